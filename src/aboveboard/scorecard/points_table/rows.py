"""A card's tables as rows of feature, bin and points, and the rows of such a table as people lay it out."""

import itertools
import re
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from aboveboard import tables as table_files
from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard import wording
from aboveboard.scorecard.card import MAX_POINTS, Feature, Tables
from aboveboard.scorecard.points_table.bins import CONTINUED, GROUP_OF, bin_text, levels_text
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import Table

BASE = "(base points)"
UNSEEN_FLAG = "unseen"
MAX_ROWS = 100_000
_LEVELS_PER_ROW = 200
_LEVELS_IN_A_PAIR = 8

_HEADINGS = {
    "feature": ("feature", "characteristic", "variable", "predictor", "factor", "field", "name", "attribute"),
    "bin": ("bin", "attribute", "range", "band", "interval", "bucket", "category", "class", "level", "value", "group"),
    "points": ("points", "score points", "scorecard points", "point", "pts", "partial score", "score"),
    "feature_2": ("feature 2",),
    "bin_2": ("bin 2",),
    "flag": ("flag",),
}
_BASE_NAMES = re.compile(r"(base|basis|initial|starting) ?(points?|score)?|intercept|constant|offset")


class Cell(NamedTuple):
    """A bin as it was written, and where."""

    text: str
    place: str

    def fault(self, message: str) -> InputError:
        return InputError(f"{self.place}, bin {self.text[:80]!r}: {message}")


class Row(NamedTuple):
    """One bin of a feature, or one of each feature of a pair."""

    cells: tuple[Cell, ...]
    points: int
    seen: bool


class Sheet(NamedTuple):
    """`rows` are by the spec's name for a feature, or by the two names of a pair."""

    origin: str
    base_points: int | None
    rows: dict[tuple[str, ...], list[Row]]
    notes: list[str]


def points_frame(tables: Tables) -> pl.DataFrame:
    rows: list[dict[str, object]] = [{"feature": BASE, "points": tables.base_points}]
    for feature in tables.features:
        for bin in feature.bins:
            levels = bin.levels or ()
            first, *rest = [levels[at : at + _LEVELS_PER_ROW] for at in range(0, len(levels) or 1, _LEVELS_PER_ROW)]
            text = levels_text(first) if levels else bin_text(feature, bin)
            details = {"flag": None if bin.seen else UNSEEN_FLAG, "loans": bin.loans, "bads": bin.bads}
            rows.append({"feature": feature.name, "bin": text, "points": bin.points} | details)
            rows += [{"feature": feature.name, "bin": CONTINUED + levels_text(more)} for more in rest]
    for pair in tables.pairs:
        first_name, second_name = pair.features
        down, across = (
            slot_texts(tables.feature(first_name), pair.rows),
            slot_texts(tables.feature(second_name), pair.columns),
        )
        for (row, text), (column, other) in itertools.product(enumerate(down), enumerate(across)):
            cell = {"feature": first_name, "bin": text, "feature_2": second_name, "bin_2": other}
            rows.append({**cell, "points": pair.points[row][column]})
    texts = ["feature", "bin", *(["feature_2", "bin_2"] if tables.pairs else [])]
    numbers = {"points": pl.Int64, "flag": pl.String, "loans": pl.Float64, "bads": pl.Float64}
    return pl.DataFrame(rows, schema={**dict.fromkeys(texts, pl.String), **numbers})


def slot_texts(feature: Feature, slots: tuple[int, ...]) -> list[str]:
    """The bins in each row or column of a pair's table. Neighbouring ranges are written as one."""
    texts: list[list[str]] = [[] for _ in range(max(slots) + 1)]
    placed = zip(slots, feature.bins, strict=True)
    for (slot, kind), run in itertools.groupby(placed, lambda each: (each[0], each[1].kind)):
        bins = [bin for _, bin in run]
        for bin in [bins[0].replace(upper=bins[-1].upper)] if kind == "range" else bins:
            levels = bin.levels or ()
            is_long = len(levels) > _LEVELS_IN_A_PAIR
            texts[slot].append(GROUP_OF + levels_text(levels[:1]) if is_long else bin_text(feature, bin))
    return [" | ".join(each) for each in texts]


def read_sheet(source: Any, spec: Spec, **reading: Any) -> Sheet:
    table = table_files.read(source, columns=[name for names in _HEADINGS.values() for name in names], **reading)
    if table.height > MAX_ROWS:
        raise InputError(f"{table.origin} has over {MAX_ROWS:,} rows, so it is not a points table. Name one instead.")
    base, rows = None, dict[tuple[str, ...], list[Row]]()
    aliases = _aliases(spec)
    for place, written, texts, points, flag in _lines(table):
        if _BASE_NAMES.fullmatch(_folded(written[0])) and _folded(written[0]) not in aliases:
            if points is None:
                raise InputError(f"{place}: the base row has no points. Fill them in, or remove the row.")
            if base is not None:
                raise InputError(f"{place}: the base points are given twice. Keep one row.")
            base = points
            continue
        names = tuple(_feature_named(name, spec, aliases, place) for name in written)
        found = rows.setdefault(names, [])
        if points is None and found and len(names) == 1 and texts[0].startswith(CONTINUED + "["):
            (cell,) = found[-1].cells
            longer = cell.text.removesuffix("]") + ", " + texts[0].removeprefix(CONTINUED + "[")
            found[-1] = found[-1]._replace(cells=(cell._replace(text=longer),))
        elif points is None or not all(texts):
            lacking = "points" if points is None else "bin (for missing values, write Missing)"
            raise InputError(f"{place}: this row has no {lacking}. Fill it in, or remove the row.")
        else:
            found.append(Row(tuple(Cell(text, place) for text in texts), points, flag != UNSEEN_FLAG))
    if not rows:
        raise InputError(f"{table.origin} gives points to no feature. Add a row for each bin.")
    return Sheet(table.origin, base, rows, table.notes)


def _lines(table: Table) -> Iterator[tuple[str, list[str], list[str], int | None, str]]:
    """Each row's place, features, bins, points and flag. A blank feature, as under a merged cell, is the one above."""
    columns = _columns(table)
    cells = {role: table.text(name).fill_null("").to_list() for role, name in columns.items()}
    above = ""
    for at, points in enumerate(table.numbers(columns["points"]).tolist()):
        row = dict.fromkeys(_HEADINGS, "") | {role: texts[at] for role, texts in cells.items()}
        above = row["feature"] or (row["bin"] if not above and _BASE_NAMES.fullmatch(_folded(row["bin"])) else above)
        if np.isnan(points) and not row["bin"] and not _BASE_NAMES.fullmatch(_folded(row["feature"])):
            continue
        if not above:
            raise InputError(f"{table.place(at)}: this row names no feature. Fill it in, or name it Base.")
        if not np.isnan(points) and (points != round(points) or abs(points) > MAX_POINTS):
            raise InputError(
                f"{table.place(at, columns['points'])}: {points:g} is not a whole number up to {MAX_POINTS:,}. "
                "Round the card's points as production does, or multiply them all by 10 or 100."
            )
        sides = [(above, row["bin"]), *([(row["feature_2"], row["bin_2"])] if row["feature_2"] or row["bin_2"] else [])]
        whole = None if np.isnan(points) else round(points)
        yield table.place(at), [name for name, _ in sides], [text for _, text in sides], whole, row["flag"].lower()


def _columns(table: Table) -> dict[str, str]:
    """For each role, the heading that comes first among its usual names."""
    found: dict[str, str] = {}
    for role, usual in _HEADINGS.items():
        names = [
            name
            for word in usual
            for name in table.names
            if _folded(name) in (word, f"{word}s", f"{word} name", f"{word} label") and name not in found.values()
        ]
        if names:
            found[role] = names[0]
        elif role in ("feature", "bin", "points"):
            raise InputError(f"{table.origin} has no column for the {role}. Head one with any of: {', '.join(usual)}.")
    return found


def _aliases(spec: Spec) -> dict[str, set[str]]:
    aliases: dict[str, set[str]] = {}
    for name, label in wording.labels_of(spec).items():
        for alias in name, label, spec.features[name].column or name:
            aliases.setdefault(_folded(alias), set()).add(name)
    return aliases


def _feature_named(written: str, spec: Spec, aliases: dict[str, set[str]], place: str) -> str:
    if written in spec.features:
        return written
    names: Collection[str] = aliases.get(_folded(written), ())
    if len(names) == 1:
        return next(iter(names))
    if names:
        raise InputError(f"{place}: {written!r} could be any of {sorted(names)}. Use the spec's own name.")
    hint = suggestion(written, spec.features) or " Add it under [features], or use the spec's name or label here."
    raise InputError(f"{place}: the spec has no feature {written!r}.{hint}")


def _folded(text: str) -> str:
    return " ".join(re.sub(r"[\W_]", " ", text.casefold()).split())
