"""Additions to AllenNLP's trainer: batching, optimizers, schedules and callbacks."""
