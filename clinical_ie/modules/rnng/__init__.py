"""The parts of the recurrent neural network grammar, and of its baselines."""
