"""A column of numbers: one cast for the clean cells, and `amounts` for each way in which others are written."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.tables import amounts
from aboveboard.tables.amounts import PERCENT_CEILING, PERCENT_FLOOR, Amount, Percent, parse_amount
from aboveboard.tables.cells import CellError, Column, Mark, as_text, distinct_texts, is_marker, quoted

_POINT_OR_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_EXPONENT = re.compile(r"[0-9.,][eE][+-]?[0-9]")
_LITERAL = re.compile(r"(-?)[0-9]*\.([0-9]*)(?:e(-[0-9]+))?")
_LARGEST_FRACTION = 1.5


@dataclass(frozen=True)
class Marks:
    """What is known of a column's decimal mark, strongest first. Evidence is gathered only if a cell needs it."""

    option: Mark | None
    evidence: Callable[[], frozenset[Mark]]
    stored: Mark | None
    separator: str | None

    def known(self) -> Mark | None:
        if self.option:
            return self.option
        shown = self.evidence()
        return None if len(shown) > 1 else next(iter(shown), self.stored)

    def settle(self, amount: Amount, text: str) -> Mark | None:
        if known := self.known():
            return known
        contradicted = len(self.evidence()) > 1 and ("," in text or self.separator not in (",", None))
        return None if contradicted else amounts.customary_mark(amount, text, self.separator)


_OUR_OWN = Marks(".", frozenset, None, None)


def holds_numbers(cells: pl.Series) -> bool:
    return cells.dtype.is_numeric() or cells.dtype == pl.Boolean


def _shapes(cells: pl.Series) -> pl.Series:
    """The cells with every digit but zero as a nine. A million amounts have only a few hundred shapes."""
    return cells.str.replace_many(list("12345678"), ["9"] * 8)


def marks_shown(cells: pl.Series) -> frozenset[Mark]:
    """The decimal marks that the cells prove. A column that is mostly not numbers proves nothing."""
    shapes = [shape for shape in _shapes(cells).drop_nulls().unique() if not is_marker(shape)]
    found = [amount for shape in shapes if (amount := parse_amount(shape))]
    return frozenset(amount.shows for amount in found if amount.shows and 2 * len(found) >= len(shapes))


def marks_in_file(columns: Iterable[pl.Series]) -> frozenset[Mark]:
    return frozenset().union(*(marks_shown(cells) for cells in columns))


def unreadable(cells: pl.Series) -> pl.Series:
    """The cells that are neither numbers nor missing."""
    if holds_numbers(cells):
        return pl.Series(dtype=pl.String)
    texts = as_text(cells)
    rest = texts.filter(~texts.cast(pl.Float64, strict=False).is_finite().fill_null(False)).drop_nulls()
    shapes = _shapes(rest)
    others = [shape for shape in shapes.unique() if not is_marker(shape) and parse_amount(shape) is None]
    return rest.filter(shapes.is_in(others)).str.strip_chars()


def read_numbers(column: Column, marks: Marks, percent: Percent | None) -> tuple[NDArray[Any], bool]:
    """The values, in their own type if they have one, and whether any had a percent sign."""
    if holds_numbers(column.cells):
        values, signed = _stored_numbers(column.cells), None
    else:
        values, signed = _written_numbers(as_text(column.cells), column.typed, marks, percent or "points")
    if percent == "written" or (percent is None and signed is not None):
        _refuse_fractions(values if signed is None else np.where(signed, np.nan, values))
    return values, signed is not None


def percent_scale(values: NDArray[Any]) -> Percent:
    """What a percent sign would mean among these plain numbers, judged by their size."""
    sizes = np.abs(values[_tell_scale(values)].astype(np.float64))
    if len(sizes) and np.median(sizes) >= PERCENT_FLOOR:
        return "points"
    return "fraction" if len(sizes) and np.quantile(sizes, 0.9) <= _LARGEST_FRACTION else "unknown"


def _tell_scale(values: NDArray[Any]) -> NDArray[np.bool_]:
    # Zero is the same on both scales, and special codes are on neither.
    return np.asarray((values != 0) & (values > -1) & (values < PERCENT_CEILING))


def _refuse_fractions(plain: NDArray[Any]) -> None:
    telling = _tell_scale(plain)
    small = telling & (plain < PERCENT_FLOOR)
    if 2 * np.count_nonzero(small) > np.count_nonzero(telling):
        row = int(small.argmax())
        raise amounts.unsigned_percentage(float(plain[row]), row)


def _stored_numbers(cells: pl.Series) -> NDArray[Any]:
    if cells.dtype == pl.Decimal:
        cells = cells.cast(pl.String).cast(pl.Float64)  # The direct cast can miss the nearest float.
    elif cells.null_count() or cells.dtype in (pl.Int128, pl.UInt128, pl.Float16):
        cells = cells.cast(pl.Float64)
    values = cells.to_numpy()
    if values.dtype.kind == "f" and (endless := np.isinf(values)).any():
        raise amounts.infinite(int(endless.argmax()))
    return values.view(np.uint8) if values.dtype.kind == "b" else values


def _written_numbers(
    cells: pl.Series, typed: pl.Series | None, marks: Marks, percent: Percent
) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
    # Whole numbers, the commonest case, need no further look. The first rows spare other columns a wasted cast.
    if _whole_numbers(cells.head(100)) is not None and (whole := _whole_numbers(cells)) is not None:
        return whole.cast(pl.Float64).to_numpy(), None
    cast = cells.cast(pl.Float64, strict=False)
    pending = ((cells.is_not_null() & ~cast.is_finite().fill_null(False)) | _misread(cells, marks)).fill_null(False)
    if not pending.any():
        return cast.to_numpy(), None

    values, signed = cast.to_numpy(writable=True), np.zeros(len(cells), dtype=np.bool_)
    parts = [(pending, marks)] if typed is None else [(pending & ~typed, marks), (pending & typed, _OUR_OWN)]
    for chosen, their_marks in parts:
        # Reading by shape leaves over what is rare or wrong, so that an error can quote the cell itself.
        rows = chosen.arg_true().to_numpy()
        values[rows], signed[rows] = _by_shape(cells.gather(rows), their_marks, percent)
        rows = rows[~np.isfinite(values[rows])]
        try:
            values[rows], signed[rows] = _by_value(cells.gather(rows), their_marks, percent)
        except CellError as error:
            raise CellError(str(error), int(rows[error.row])) from None
    return values, signed if signed.any() else None


def _whole_numbers(cells: pl.Series) -> pl.Series | None:
    whole = cells.cast(pl.Int64, strict=False)
    return whole if whole.null_count() == cells.null_count() else None


def _misread(cells: pl.Series, marks: Marks) -> pl.Series | bool:
    """The cells whose point a plain cast may be wrong to take for the decimal mark."""
    if marks.option == "." or not (dotted := cells.str.contains(".", literal=True)).any():
        return False
    if marks.option == ",":
        return dotted
    doubtful = cells.str.contains(_POINT_OR_THOUSANDS)
    return doubtful if doubtful.any() and marks.settle(Amount("1.2", "1200"), "1.200") != "." else False


def _by_shape(cells: pl.Series, marks: Marks, percent: Percent) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Parse a shape such as ($9,900.90) once: all cells like it are their digits, negated, times 1e-2."""
    shapes, positions = distinct_texts(_shapes(cells))
    recipes: list[tuple[str | None, str, bool]] = []
    for shape in shapes:
        try:
            literal, signed = _literal(shape, marks, percent)
        except CellError:
            literal, signed = "nan", False
        parts = None if _EXPONENT.search(shape) else _LITERAL.fullmatch(literal)
        recipes.append((parts[1], f"e{int(parts[3] or 0) - len(parts[2])}", signed) if parts else (None, "", False))
    schema = {"sign": pl.String, "exponent": pl.String, "signed": pl.Boolean}
    recipe = pl.DataFrame(recipes, schema=schema, orient="row")[positions]
    digits = cells.str.replace_many(sorted({" ", *"".join(shapes)} - {"0", "9"}), [""])
    values = (recipe["sign"] + digits + recipe["exponent"]).cast(pl.Float64, strict=False)
    return values.to_numpy(), recipe["signed"].to_numpy()


def _by_value(cells: pl.Series, marks: Marks, percent: Percent) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    texts, positions = distinct_texts(cells)
    values, signed = np.empty(len(texts)), np.empty(len(texts), dtype=np.bool_)
    for position, text in enumerate(texts):
        try:
            literal, signed[position] = _literal(text, marks, percent)
            values[position] = amounts.finite(float(literal))
        except CellError as error:
            raise CellError(str(error), int(np.argmax(positions == position))) from None
    return values[positions], signed[positions]


def _literal(text: str, marks: Marks, percent: Percent) -> tuple[str, bool]:
    if is_marker(text):
        return "nan", False
    if (amount := parse_amount(text)) is None:
        raise amounts.not_a_number(text)
    if marks.option and amount.shows not in (None, marks.option):
        raise CellError(f"{quoted(text)} does not have the decimal mark {marks.option!r}. Correct it, or --decimal.")
    mark = marks.settle(amount, text) if amount.ambiguous else None
    return amounts.literal_of(amount, text, mark, percent), amount.percent
