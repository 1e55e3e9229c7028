"""The record: its shape, validation and tokens. Nothing here uses torch."""
