// Pretrained embeddings, in the form of inputs.libsonnet. docs/rnng.md explains them.
{
  // A text file of vectors, such as fastText's .vec.
  vectors(path, dim, max_words=null):: {
    indexer: { type: 'word_vectors', path: path, max_words: max_words },
    embedder: { type: 'word_vectors', path: path, max_words: max_words, embedding_dim: dim },
    dim: dim,
  },
  // `folder` is where language_model.jsonnet was trained, with this `size` and these `layers`.
  language_model(folder, size=256, layers=2):: {
    indexer: { type: 'elmo_characters' },
    embedder: { type: 'notes_language_model', folder: folder },
    dim: size * (1 + 2 * layers),
  },
}
