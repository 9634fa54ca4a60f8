"""Bayesian Improved Surname Geocoding: race and ethnicity as probabilities, for audits only."""

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.fairness.census import OTHER_NAMES, RACES, Counts, area_codes, read_areas, read_surnames
from aboveboard.fairness.groups import UNKNOWN, Attribute
from aboveboard.scorecard.spec import EstimatedRace
from aboveboard.tables import Table

NAME = "estimated race"

_SUFFIXES = {"JR", "SR", "II", "III", "IV", "MD", "PHD", "ESQ"}
# Matched by letter case, since Na, Nan and Null are surnames.
_NO_SURNAME = {"NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan"}
_ZIP_WIDTH = 5


def estimate_race(estimate: EstimatedRace, table: Table, *, require_matches: bool = True) -> Attribute:
    """P(race | surname, area) is in proportion to P(surname | race) P(race | area).

    In this form a table of one state's areas gives the same result as the nation's. With only a surname or only an
    area, that one is used. With neither, the group is unknown.
    """
    reference = estimate.reference.strip().lower()
    if reference not in RACES:
        raise InputError(f"{estimate.reference!r} is not an estimated group. Choose one of {', '.join(RACES)}.")
    table.require([estimate.surname, estimate.area])
    surnames, areas = read_surnames(estimate.surname_table), read_areas(estimate.area_table)
    name_rows = _rows(table.text(estimate.surname), lambda name: _surname_row(name, surnames))
    codes = area_codes(table.text(estimate.area))
    widths = sorted({len(key) for key in areas.rows})
    area_rows = _rows(codes, lambda code: _area_row(code, areas, widths))
    has_name, has_area = name_rows >= 0, area_rows >= 0
    if require_matches and not has_area.any():
        raise InputError(
            f"{table.origin}, column {estimate.area!r}: no value is an area of {estimate.area_table.name}, whose "
            f"codes look like {next(iter(areas.rows), '')!r}. Use one kind of area in both."
        )
    nation = surnames.people.sum(axis=0)
    likelihood = np.divide(surnames.people, nation, out=np.zeros_like(surnames.people), where=nation > 0)
    by_name, by_area = surnames.people[name_rows] * has_name[:, None], areas.people[area_rows] * has_area[:, None]
    joint = np.where(has_name[:, None], likelihood[name_rows], 1.0) * by_area
    # The surname stands alone where the area is unknown, or has nobody of a race that bears the name.
    joint = np.where(joint.any(axis=1, keepdims=True), joint, by_name)
    total = joint.sum(axis=1, keepdims=True)
    probabilities = np.divide(joint, total, out=joint, where=total > 0)
    likeliest = np.where(total[:, 0] > 0, probabilities.argmax(axis=1), UNKNOWN).astype(np.int32)
    unlisted = np.count_nonzero(name_rows == surnames.rows[OTHER_NAMES])
    note = (
        f"Race was estimated. Of {table.height:,} rows, {np.count_nonzero(~has_name):,} have no surname, "
        f"{unlisted:,} a surname that is not listed, and {np.count_nonzero(~has_area):,} no listed area."
    )
    return Attribute(NAME, RACES, reference, likeliest, probabilities, note)


def _rows(texts: pl.Series, find: Callable[[str], int]) -> NDArray[np.int64]:
    found = {text: find(text) for text in texts.drop_nulls().unique()}
    return texts.replace_strict(found, default=UNKNOWN, return_dtype=pl.Int64).fill_null(UNKNOWN).to_numpy()


def _surname_row(name: str, surnames: Counts) -> int:
    """The whole name, else the first of its parts that is listed, else the row for all other names."""
    letters = unicodedata.normalize("NFKD", name.upper()).encode("ascii", "ignore").decode()
    parts = re.findall("[A-Z]+", re.sub("['.]", "", letters))
    parts = parts[:1] + [part for part in parts[1:] if part not in _SUFFIXES]
    if name in _NO_SURNAME or not parts:
        return UNKNOWN
    # A particle such as "de" or "van" says little by itself, so longer parts are tried first.
    candidates = ["".join(parts), *sorted(parts, key=lambda part: len(part) <= 3), OTHER_NAMES]
    return next(surnames.rows[candidate] for candidate in candidates if candidate in surnames.rows)


def _area_row(code: str, areas: Counts, widths: list[int]) -> int:
    """Spreadsheets drop a code's leading zeros, and a ZIP+4 may come without its hyphen."""
    code = code.removesuffix(".0")
    candidates = [code, *(code.zfill(width) for width in widths if 0 < width - len(code) <= 2)]
    if widths == [_ZIP_WIDTH] and len(code) == _ZIP_WIDTH + 4:
        candidates.append(code[:_ZIP_WIDTH])
    return next((areas.rows[candidate] for candidate in candidates if candidate in areas.rows), UNKNOWN)
