"""Tensor functions that features and modules share."""
