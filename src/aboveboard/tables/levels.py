"""Categories, matched by meaning."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.tables.cells import MISSING_MARKERS, as_text, cell_text, distinct_texts

_DECIMAL = re.compile(r"-?(?:0|[1-9][0-9]*)\.[0-9]+")
_DECIMAL_COMMA = re.compile(r"-?(?:0|[1-9][0-9]*),[0-9]+|-?[1-9][0-9]{0,2}(?:\.[0-9]{3})+(?:,[0-9]+)?")
_LARGEST_LOOKUP = 1 << 16

TYPED_AS = {"\u2018": "'", "\u2019": "'", "\u201c": '"', "\u201d": '"', "\u2013": "-", "\u2014": "-", "\u00a0": " "}
"""The curly quotes, dashes and fixed space that office programs put in place of what was typed."""
_TO_TYPED = str.maketrans(TYPED_AS)


@dataclass(frozen=True, eq=False)
class Levels:
    """Each row's position in `keys`, or -1 if it is missing. `labels` spells each key as the data does."""

    codes: NDArray[np.int32]
    keys: list[str]
    labels: list[str]


def level_key(value: object) -> str | None:
    """The text by which a value is matched: trimmed, in lower case, and without a decimal's trailing zeros."""
    text = cell_text(value)
    if text is None:
        return None
    key = unicodedata.normalize("NFC", text.strip().lower().translate(_TO_TYPED))
    if _DECIMAL.fullmatch(key):
        key = key.rstrip("0").removesuffix(".")
    return None if key in MISSING_MARKERS else key


def read_levels(cells: pl.Series, has_decimal_comma: Callable[[], bool]) -> Levels:
    spellings, positions = _distinct(cells)
    labels: dict[str, str] = {}
    key_of: dict[str | None, str | None] = {None: None}
    for spelling in sorted(filter(None, spellings)):
        label = text = spelling.strip()
        if not cells.dtype.is_numeric() and _DECIMAL_COMMA.fullmatch(text) and has_decimal_comma():
            text = text.replace(".", "").replace(",", ".")
        key_of[spelling] = key = level_key(text)
        if key is not None and _plainness(label) <= _plainness(labels.setdefault(key, label)):
            labels[key] = label
    keys = sorted(labels)
    code_of: dict[str | None, int] = {key: code for code, key in enumerate(keys)}
    codes = np.array([code_of.get(key_of.get(spelling), -1) for spelling in spellings], dtype=np.int32)
    return Levels(codes.take(positions), keys, [labels[key] for key in keys])


def _plainness(label: str) -> tuple[int, bool, str]:
    """Chooses "Rent" over "RENT" and "1" over "1.0", whatever the order of the rows."""
    return len(label), label.isupper(), label


def _distinct(cells: pl.Series) -> tuple[list[str | None], NDArray[np.integer]]:
    """The text of each value that occurs, with None among them, and each row's position in that list."""
    if cells.dtype.is_integer() or cells.dtype in (pl.Enum, pl.Categorical):
        physical = cells.to_physical()
        low, high = physical.min(), physical.max()
        if isinstance(low, int) and isinstance(high, int) and abs(low) < 2**62 and high - low < _LARGEST_LOOKUP:
            # Small whole numbers are their own positions, which spares hashing every row.
            positions = (physical.cast(pl.Int64) - low).fill_null(high - low + 1).to_numpy()
            example_row = np.full(high - low + 2, -1)
            example_row[positions] = np.arange(len(cells))
            examples = pl.Series(example_row).replace(-1, None)
            return as_text(cells.gather(examples)).to_list(), positions
    if cells.dtype.is_float():
        distinct = cells.drop_nulls().unique().sort()
        return [*as_text(distinct), None], np.searchsorted(distinct.to_numpy(), cells.to_numpy())
    texts, places = distinct_texts(as_text(cells))
    return [*texts, None], places
