"""Corpora that ship with the package, or that it can fetch."""
