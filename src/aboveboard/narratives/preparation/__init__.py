"""What is done to an applicant's text before any model reads it."""

from aboveboard.narratives.preparation.prepared import VERSION, Prepared, prepare
from aboveboard.narratives.preparation.swaps import swapped

__all__ = ["VERSION", "Prepared", "prepare", "swapped"]
