"""Goes through a table's columns, and decides what to propose for each."""

import hashlib
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from aboveboard.errors import InputError
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.card import MAX_FEATURES
from aboveboard.scorecard.proposal import leaks, outcomes, screening, vocabulary
from aboveboard.scorecard.proposal.columns import Column, read_column
from aboveboard.scorecard.proposal.draft import Draft, Entry, Group, LeftOut
from aboveboard.scorecard.proposal.evidence import Mask, places_of
from aboveboard.scorecard.proposal.groups import are_indicators_of_one, group_of, holds_years
from aboveboard.scorecard.proposal.remarks import checks_of
from aboveboard.scorecard.proposal.trends import Trend, find_trends
from aboveboard.tables import Table

MOST_ROWS_STUDIED = 60_000


class Standing(NamedTuple):
    """What fair-lending rules make of a column's name. `basis` is a prohibited basis other than age."""

    basis: str | None = None
    is_age: bool = False
    is_small_area: bool = False
    caution: str | None = None


def propose(
    table: Table,
    target: str,
    bad: Sequence[str],
    good: Sequence[str],
    protected: Collection[str],
    standing_of: Callable[[str], Standing],
    progress: Progress = silent,
) -> Draft:
    table.require([target, *protected])
    target, protected = table.resolve(target), set(map(table.resolve, protected))
    if target in protected:
        raise InputError(f"{target!r} is the target, so it cannot be a protected attribute too. Name another column.")
    if len(table.names) > MAX_FEATURES + 1:
        raise InputError(f"{table.origin} has over {MAX_FEATURES:,} columns beside the target. Remove some of them.")
    sample = outcomes.loans_to_fit(table, target, bad, good)
    described = outcomes.describe(sample, target, bad, good)
    studied = _studied(sample.bad)
    is_bad, is_decision = sample.bad[studied], described.kind == "decision"

    progress("Reading each column")
    columns = _sharing_codes([read_column(table, name, sample.rows[studied]) for name in table.names if name != target])
    standings = _standings(columns, standing_of)
    entries = {column.name: _entry(column, standings[column.name]) for column in columns}

    def leave_out(name: str, found: LeftOut | None) -> None:
        if found:
            entries[name].cause, entries[name].why = found

    def weigh(name: str, suspicion: leaks.Suspicion | None) -> None:
        if suspicion and suspicion.decisive:
            leave_out(name, LeftOut("leak", f"it gives away the outcome: {suspicion.evidence}"))
        elif suspicion:
            entries[name].checks.append(f"Make sure that it is known at application: {suspicion.evidence}.")

    def kept() -> list[Column]:
        return [column for column in columns if entries[column.name].cause is None]

    progress("Looking for columns that give away the outcome")
    for column in columns:
        leave_out(column.name, _by_law(column, standings[column.name], column.name in protected))
    for column in kept():
        leave_out(column.name, screening.by_shape(column, table.height))
        weigh(column.name, leaks.suspect(column, is_bad, is_decision))
    for name, suspicion in leaks.suspect_ratios(kept(), is_bad, is_decision).items():
        weigh(name, suspicion)
    for name, original in _repeats(kept()).items():
        leave_out(name, LeftOut("unusable", f"it says the same as {original!r}"))
    if not kept():
        examples = "; ".join(f"{entry.name!r}: {entry.why}" for entry in list(entries.values())[:5])
        raise InputError(f"{table.origin} has no column that could be a feature. Add some. {examples}".strip())

    progress("Finding directions")
    trends = find_trends(kept(), {each.name for each in kept() if screening.is_category(each)}, is_bad)
    for column in kept():
        _settle(entries[column.name], column, trends.get(column.name))
        entries[column.name].checks += checks_of(column, is_bad)
    for column in columns:
        if entries[column.name].cause:
            entries[column.name].checks = [column.fault] if column.fault else []

    def named(cause: str) -> list[Column]:
        return [column for column in columns if entries[column.name].cause == cause]

    return Draft(
        target=described,
        entries=list(entries.values()),
        groups=_groups(columns, standings, protected, table.origin),
        id=next((each.name for each in named("id") if each.distinct == table.height), None),
        date=next((each.name for each in named("date") if each.kind == "date" and vocabulary.BOOKING(each.name)), None),
        weight=next((each.name for each in named("unusable") if vocabulary.WEIGHT(each.name)), None),
    )


def _studied(bad: Mask) -> Mask:
    """A large table is sampled, but never so that the rarer outcome is lost."""
    chosen = np.random.default_rng(0).random(len(bad)) < MOST_ROWS_STUDIED / len(bad)
    return chosen if min(bad[chosen].sum(), (~bad[chosen]).sum()) >= outcomes.FEW_BADS else np.ones(len(bad), np.bool_)


def _sharing_codes(columns: list[Column]) -> list[Column]:
    """A bureau uses one set of codes, so a column that shows some of them may meet the rest when it is scored."""
    uses = Counter(code for column in columns for code in column.special if code < 0)
    shared = {code for code, count in uses.items() if count >= 2}
    return [
        replace(each, special=tuple(sorted({*each.special, *(shared - set(each.numbers[each.numbers < 0]))})))
        if shared & set(each.special) and np.isin(each.numbers[each.numbers < 0], each.special).all()
        else each
        for each in columns
    ]


def _standings(columns: list[Column], standing_of: Callable[[str], Standing]) -> dict[str, Standing]:
    """An indicator with an obscure name shares the basis of the indicators that it goes with."""
    standings = {column.name: standing_of(column.name) for column in columns}
    for known in [column for column in columns if standings[column.name].basis and column.distinct == 2]:
        for column in columns:
            if not standings[column.name].basis and column.distinct == 2 and are_indicators_of_one(column, known):
                standings[column.name] = standings[known.name]
    return standings


def _entry(column: Column, standing: Standing) -> Entry:
    is_scale = column.kind == "number" and not screening.is_category(column) and not standing.is_small_area
    return Entry(
        column.name,
        "free" if is_scale else "category",
        special=list(column.special) if is_scale else [],
        age=standing.is_age,
        checks=[standing.caution] if standing.caution else [],
    )


def _by_law(column: Column, standing: Standing, is_protected: bool) -> LeftOut | None:
    if is_protected:
        return LeftOut("protected", "a protected attribute, read for testing only")
    if standing.basis:
        return LeftOut("prohibited", f"a prohibited basis: {standing.basis}")
    if standing.is_age and not holds_years(column):
        return LeftOut(
            "prohibited", "age, which can be scored only in years, so that the rule for 62 and over is proved"
        )
    if standing.is_small_area:
        return LeftOut("geography", "a small area, which can stand in for race; a `lookup` can give facts about it")
    return None


def _repeats(columns: list[Column]) -> dict[str, str]:
    """Columns that put the loans in the same order as an earlier one, such as a term in days beside it in months."""
    first: dict[bytes, str] = {}
    originals = {
        each.name: first.setdefault(hashlib.sha256(places_of(each.values).tobytes()).digest(), each.name)
        for each in columns
    }
    return {name: original for name, original in originals.items() if name != original}


def _settle(entry: Entry, column: Column, trend: Trend | None) -> None:
    if trend is None or (column.kind == "bands" and trend.risk == "free"):
        entry.why = f"{column.distinct:,} {'codes, not amounts' if column.kind == 'number' else 'levels'}"
        return
    entry.risk, entry.why = trend
    if column.kind == "bands":
        entry.order = column.labels
    elif entry.age and entry.risk != "falls":
        entry.risk, entry.why = "free", "62 and over will get no fewer points than any younger age"
    elif entry.risk == "category":
        entry.special = []


def _groups(columns: list[Column], standings: dict[str, Standing], asked: set[str], origin: str) -> list[Group]:
    groups = []
    for column in columns:
        name, standing = column.name, standings[column.name]
        if name in asked or standing.basis or standing.is_age:
            if group := group_of(column, is_age=standing.is_age, offered=name not in asked):
                groups.append(group)
            elif name in asked:
                raise InputError(f"{origin}, column {name!r} does not divide the loans into groups. Name another.")
    return groups
