"""Registered models. Each reads records and returns records."""
