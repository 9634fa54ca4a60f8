"""What all readers share: a stored column, missing values, and the text of a typed value."""

import datetime
import json
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

Mark = Literal[".", ","]

MISSING_MARKERS = frozenset({"", "na", "n/a", "#n/a", "nan", "null"})
"""Text that stands for no value, once trimmed and in lower case."""

NUMBER_TYPES = (int, float, Decimal, np.integer, np.floating)
_LONGEST_QUOTATION = 40


class CellError(Exception):
    """A value that cannot be read. Whoever knows the cell's place turns this into an InputError."""

    def __init__(self, problem: str, row: int = 0) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True)
class Column:
    """Cells as stored. Where numbers and text share a column, all are text and `typed` marks the numbers."""

    cells: pl.Series
    typed: pl.Series | None = None

    def take(self, rows: pl.Series) -> Column:
        return Column(self.cells.gather(rows), None if self.typed is None else self.typed.gather(rows))

    def written(self) -> pl.Series:
        """The text that people wrote, whose decimal mark is theirs; null elsewhere."""
        if self.cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
            return pl.Series(dtype=pl.String)
        cells = self.cells.cast(pl.String)
        return cells if self.typed is None else cells.set(self.typed, None)


def column_of(values: Sequence[object]) -> Column:
    """Store Python values, of any mixture of types, without changing one."""
    types = set(map(type, values)) - {type(None)}
    for plain, dtype in (({str}, pl.String), ({bool}, pl.Boolean), ({float}, pl.Float64)):
        if types <= plain:
            return Column(pl.Series(values, dtype=dtype))
    if types <= {int, float}:
        numbers = pl.Series(values, dtype=pl.Int64 if types == {int} else pl.Float64, strict=False)
        sizes = numbers.cast(pl.Float64).abs().fill_nan(0)
        if numbers.null_count() == values.count(None) and (types == {int} or (sizes < 2**53).all()):
            return Column(numbers)
    typed = pl.Series([isinstance(value, NUMBER_TYPES) for value in values], dtype=pl.Boolean)
    return Column(pl.Series([cell_text(value) for value in values], dtype=pl.String), typed)


def is_marker(text: str) -> bool:
    return text.strip().lower() in MISSING_MARKERS


def cell_text(value: object) -> str | None:
    """A value as a person would type it: no exponent, no ".0", no midnight. None for a null."""
    if isinstance(value, str):
        return str(value)
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return None if np.isnan(value) else np.format_float_positional(float(value) + 0.0, trim="-")
    if isinstance(value, Decimal):
        return None if value.is_nan() else format(value, "f")
    if isinstance(value, np.datetime64):
        return cell_text(value.astype("datetime64[us]").item())
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_text(cells: pl.Series) -> pl.Series:
    """`cell_text` of every cell."""
    if cells.dtype.is_integer() or cells.dtype in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Date, pl.Null):
        return cells.cast(pl.String)
    if cells.dtype.is_float():
        numbers = cells.cast(pl.Float64).fill_nan(None)
        texts = numbers.cast(pl.String).str.strip_suffix(".0")
        unusual = (texts.str.contains("e", literal=True) | (texts == "-0")).arg_true()
        return texts.scatter(unusual, [cell_text(n) for n in numbers.gather(unusual)]) if len(unusual) else texts
    return pl.Series(cells.name, [cell_text(value) for value in cells.to_list()], dtype=pl.String)


def distinct_texts(cells: pl.Series) -> tuple[list[str], NDArray[np.uint32]]:
    """The texts in order of first appearance, and each cell's position among them. A null's is one past the last."""
    distinct = cells.unique(maintain_order=True).drop_nulls()
    positions = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.UInt32).fill_null(len(distinct))
    return distinct.to_list(), positions.to_numpy()


def quoted(text: str) -> str:
    """A cell's text for a message, cut short if it is long."""
    text = text.strip()
    return repr(text if len(text) <= _LONGEST_QUOTATION else text[:_LONGEST_QUOTATION] + "...")
