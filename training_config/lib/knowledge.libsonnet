// Inputs from outside knowledge, in the form of inputs.libsonnet. docs/knowledge.md explains them.
local ids(indexer, count, dim) = {
  indexer: indexer,
  embedder: { type: 'embedding', num_embeddings: count, embedding_dim: dim, vocab_namespace: null },
  dim: dim,
};
local from_graph(embedder, graph, dim) = {
  indexer: { type: 'graph_nodes', graph: graph },
  embedder: { type: embedder, graph: graph, embedding_dim: dim },
  dim: dim,
};

{
  // BIO tags by type for the terms of these files.
  terminology(sources, types=['medication', 'symptom', 'disease'], dim=10)::
    ids({ type: 'terminology', sources: sources, types: types }, 2 * std.length(types) + 3, dim),

  // `graph` is a folder from `clinical-ie build-graph`. R-SAT has `nodes` in `inputs`, and the other two in `features`.
  nodes(graph, dim=32):: from_graph('graph_nodes', graph, dim),
  node_types(graph, dim=16):: from_graph('graph_node_types', graph, dim),
  pos(pipeline='en_core_web_sm', dim=16, num_tags=96)::
    ids({ type: 'pos', pipeline: pipeline, num_tags: num_tags }, num_tags, dim),
}
