"""Unconstrained models, fitted to measure what the scorecard's constraints cost. They never decide."""

from aboveboard.validation.challengers.contest import challenge
from aboveboard.validation.challengers.results import Challenge

__all__ = ["Challenge", "challenge"]
