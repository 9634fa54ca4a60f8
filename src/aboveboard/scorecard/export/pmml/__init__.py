"""A card as a PMML 4.4 Scorecard, whose outputs are the score, `pd` and the flags."""

from aboveboard.scorecard.export.pmml.document import to_pmml

__all__ = ["to_pmml"]
