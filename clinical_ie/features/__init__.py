"""Token indexers and embedders."""
