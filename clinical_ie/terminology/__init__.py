"""Terminology files, the matcher of their terms, and the knowledge graph built from them."""
