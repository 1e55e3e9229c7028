"""Structured values for what a mention says. What is not understood in full gets no value."""
