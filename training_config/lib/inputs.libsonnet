// An input is a token indexer, its embedder, and the embedder's size.
{
  hashed(dim=96, word_dropout=0.1, buckets=32768):: {
    indexer: { type: 'hashed' },
    embedder: { type: 'hashed', embedding_dim: dim, num_buckets: buckets, word_dropout: word_dropout },
    dim: dim,
  },
  speaker(dim=16):: {
    indexer: { type: 'speaker' },
    embedder: { type: 'embedding', num_embeddings: 10, embedding_dim: dim, vocab_namespace: null },
    dim: dim,
  },
  // `name` is a hub name or a folder, and `dim` its hidden size.
  transformer(name, dim):: {
    indexer: { type: 'windowed_transformer', model_name: name },
    embedder: { type: 'windowed_transformer', model_name: name },
    dim: dim,
  },

  // `name` is the transformer that the vectors are taken from. With null, they come from a trained model.
  distilled_words(name, dim=64):: {
    indexer: { type: 'hashed' },
    embedder: { type: 'distilled_words', model_name: name, embedding_dim: dim },
    dim: dim,
  },

  // These take an object of inputs.
  indexers(inputs):: { [name]: inputs[name].indexer for name in std.objectFields(inputs) },
  embedder(inputs):: { token_embedders: { [name]: inputs[name].embedder for name in std.objectFields(inputs) } },
  dim(inputs):: std.foldl(function(sum, name) sum + inputs[name].dim, std.objectFields(inputs), 0),
}
