"""Unconstrained models, fitted to measure what the scorecard's constraints cost. They never decide."""
