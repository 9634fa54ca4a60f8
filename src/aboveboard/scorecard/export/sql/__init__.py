"""A card as one SELECT that works row by row, with no joins."""

from aboveboard.scorecard.export.sql.dialects import DialectName
from aboveboard.scorecard.export.sql.statement import to_sql

__all__ = ["DialectName", "to_sql"]
