"""Additions to AllenNLP's trainer: optimizers, schedules, callbacks and search."""
