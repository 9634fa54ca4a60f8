"""The gap that is left between applicants who are alike in the credit factors."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from aboveboard.errors import InputError
from aboveboard.fairness.groups import MOST_NUMBERS_AS_GROUPS, Attribute, Floats
from aboveboard.fairness.proportions import Interval, Z, two_sided_p
from aboveboard.fairness.regression import Design
from aboveboard.tables import Table

MAX_LEVELS = 100
MAX_CELLS = 200_000_000
_MOST_WORDS_AMONG_NUMBERS = 10


@dataclass(frozen=True, eq=False)
class Control:
    """A number, a category or both, as when "Exempt" stands among amounts. Level 0 has no term of its own."""

    name: str
    description: str
    levels: NDArray[np.intp]
    numbers: Floats | None = None

    @property
    def width(self) -> int:
        return int(self.levels.max(initial=0)) + (self.numbers is not None)

    def terms(self, rows: NDArray[np.bool_]) -> list[NDArray[Any]]:
        levels = self.levels[rows]
        terms: list[NDArray[Any]] = [levels == level for level in range(1, levels.max(initial=0) + 1)]
        if self.numbers is not None and not np.isnan(numbers := self.numbers[rows]).all():
            terms.append(np.nan_to_num((numbers - np.nanmean(numbers)) / (np.nanstd(numbers) or 1)))
        return terms


@dataclass(frozen=True)
class Adjusted:
    """`air` and `gap` compare the group's fitted rate with what the same people would get in the reference group."""

    odds_ratio: float
    odds_ratio_interval: Interval
    p: float
    air: float
    gap: float
    method: Literal["maximum likelihood", "firth"]


@dataclass(frozen=True)
class AdjustedAmount:
    gap: float
    gap_interval: Interval
    p: float


def read_control(table: Table, column: str, *, category: bool = False) -> Control:
    """Missing is a level of its own, so that no row is dropped."""
    if not category and table.kind(column) in ("number", "empty"):
        numbers = table.numbers(column)
        return Control(column, "a number", np.isnan(numbers).astype(np.intp), numbers)
    levels, words = table.levels(column), table.non_numbers(column).values
    many_numbers = len(levels.keys) - len(words) > MOST_NUMBERS_AS_GROUPS
    if not category and many_numbers and 0 < len(words) <= _MOST_WORDS_AMONG_NUMBERS:
        is_word = table.text(column).is_in(words).fill_null(False).to_numpy()
        numbers = np.full(table.height, np.nan)
        numbers[~is_word] = table.take(~is_word).numbers(column)
        codes = np.unique(np.where(np.isnan(numbers), levels.codes, -2), return_inverse=True)[1]
        return Control(column, f"a number, with {', '.join(map(repr, words))} set apart", codes, numbers)
    if len(levels.keys) > MAX_LEVELS:
        raise InputError(
            f"{table.origin}, column {column!r}: as a control it has {len(levels.keys):,} categories, and the limit "
            f"is {MAX_LEVELS}. Merge some, or leave it out."
        )
    return Control(column, f"{len(levels.keys)} categories", np.unique(levels.codes, return_inverse=True)[1])


def adjust_odds(
    attribute: Attribute, favorable: NDArray[Any], controls: Sequence[Control], weight: Floats | None = None
) -> dict[str, Adjusted]:
    """One logistic fit on every row of a known group. A group that the controls stand in for exactly is absent."""
    rows = attribute.known if weight is None else attribute.known & (weight > 0)
    outcome = np.asarray(favorable, np.float64)[rows]
    if outcome.all() or not outcome.any():
        return {}
    columns, weight = _columns(attribute, controls, rows), None if weight is None else weight[rows]
    design = Design(columns, weight)
    plain, penalised = design.logistic(outcome), None
    found = {}
    for place, group in enumerate(attribute.others):
        fit = plain
        if design.determined[place] and math.isnan(plain.errors[place]):
            fit = penalised = penalised or design.logistic(outcome, firth=True)
        effect, error = float(fit.coefficients[place]), float(fit.errors[place])
        if not error > 0:
            continue
        members = columns[:, place] * (1 if weight is None else weight)
        groups = slice(len(attribute.others))
        as_reference = columns @ fit.coefficients - columns[:, groups] @ fit.coefficients[groups]
        own, base = (float(np.average(expit(as_reference + shift), weights=members)) for shift in (effect, 0))
        found[group] = Adjusted(
            math.exp(effect),
            (math.exp(effect - Z * error), math.exp(effect + Z * error)),
            two_sided_p(effect / error),
            own / base,
            own - base,
            "maximum likelihood" if fit is plain else "firth",
        )
    return found


def adjust_amounts(
    attribute: Attribute, values: Floats, controls: Sequence[Control], weight: Floats | None = None
) -> dict[str, AdjustedAmount]:
    """The same for a price or a score, by a linear fit on the rows that have one."""
    rows = attribute.known & ~np.isnan(values) & (True if weight is None else weight > 0)
    if not rows.any():
        return {}
    fit = Design(_columns(attribute, controls, rows), None if weight is None else weight[rows]).linear(values[rows])
    exact_fit = 1e-9 * np.abs(values[rows]).max()
    return {
        group: AdjustedAmount(gap, (gap - Z * error, gap + Z * error), two_sided_p(gap / max(error, exact_fit, 1e-300)))
        for group, gap, error in zip(attribute.others, fit.coefficients.tolist(), fit.errors.tolist(), strict=False)
        if not math.isnan(error)
    }


def _columns(attribute: Attribute, controls: Sequence[Control], rows: NDArray[np.bool_]) -> Floats:
    """A column for each group but the reference, then the constant, then the controls."""
    height, width = int(rows.sum()), len(attribute.groups) + sum(control.width for control in controls)
    if height * width > MAX_CELLS:
        raise InputError(
            f"{height:,} rows with {width:,} terms for groups and controls are over the limit of {MAX_CELLS:,} cells. "
            "Use controls with fewer categories, or audit a shorter period."
        )
    terms = [attribute.membership(group)[rows] for group in attribute.others] + [np.ones(height)]
    return np.array(terms + [term for control in controls for term in control.terms(rows)], np.float64).T
