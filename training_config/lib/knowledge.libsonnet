// Inputs from outside knowledge, in the form of inputs.libsonnet. docs/knowledge.md explains them.
{
  // BIO tags by type for the terms of these files.
  terminology(sources, types=['medication', 'symptom', 'disease'], dim=10):: {
    indexer: { type: 'terminology', sources: sources, types: types },
    embedder: { type: 'embedding', num_embeddings: 2 * std.length(types) + 3, embedding_dim: dim, vocab_namespace: null },
    dim: dim,
  },
}
