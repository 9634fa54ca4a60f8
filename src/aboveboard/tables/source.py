"""What every format hands to `Table`: names, columns on demand, and where each row came from."""

import collections
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.tables.cells import Column

EVIDENCE_ROWS = 1000


@dataclass(frozen=True)
class Source:
    origin: str
    names: list[str]
    height: int
    load: Callable[[int], Column]
    """The column at a position in `names`."""
    sample: Callable[[], Iterable[pl.Series]] | None = None
    """The first rows of the text columns, if there is a cheaper way to them than `load`."""
    unit: str = "row"
    row_numbers: NDArray[np.int64] | None = None
    """The line or row on which a user finds each record. None counts from 1."""
    separator: str | None = None
    """What parts the cells in a text file, "" in a workbook, and None in formats that only programs write."""
    notes: Sequence[str] = ()


def column_names(headings: Iterable[object], place: str) -> list[str]:
    """Trimmed names, with a name for each column that has none. Two columns of one name are refused."""
    names = [str(heading).strip() or f"column_{number}" for number, heading in enumerate(headings, 1)]
    if len(set(names)) < len(names):
        name = collections.Counter(names).most_common(1)[0][0]
        first, second, *_ = (number for number, other in enumerate(names, 1) if other == name)
        raise InputError(f"{place}: columns {first} and {second} are both named {name!r}. Rename or remove one.")
    return names


def folded(name: str) -> str:
    """A name with the differences that people cannot see, and letter case, taken out."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
