"""Runs trained models on a user's records: what `extract`, the Python API and the spaCy component share."""
