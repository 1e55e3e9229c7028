"""Token indexers and embedders, terminologies and the knowledge graph."""
