"""Typed questions about text in, a probability for every option out."""
