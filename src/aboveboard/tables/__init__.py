"""Turn a user's file or data frame into typed columns, or say what is wrong with it."""

from aboveboard.tables.amounts import NumberStyle, number_of
from aboveboard.tables.cells import MISSING_MARKERS
from aboveboard.tables.levels import TYPED_AS, Levels, level_key
from aboveboard.tables.reading import read
from aboveboard.tables.table import NonNumbers, Table
from aboveboard.tables.writing import check_writable, write

__all__ = [
    "MISSING_MARKERS",
    "TYPED_AS",
    "Levels",
    "NonNumbers",
    "NumberStyle",
    "Table",
    "check_writable",
    "level_key",
    "number_of",
    "read",
    "write",
]
