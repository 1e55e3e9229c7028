"""Runs a trained model on records."""
