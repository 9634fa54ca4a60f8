"""Which loans a card is fitted on and which are held out, with a count at every exclusion."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import Field

from aboveboard import tables
from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard.card import Outcome
from aboveboard.scorecard.outline import columns_of, outcome_of
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import Table

HOLDOUT_ONE_IN = 5
_LEVELS_SEARCHED = 1000
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    """Loans with a known outcome. `rows` are their places in the table that they were read from."""

    table: Table
    rows: NDArray[np.int64]
    bad: Mask
    weight: NDArray[np.float64]
    dates: pl.Series | None = None

    def take(self, chosen: Mask) -> Self:
        dates = None if self.dates is None else self.dates.filter(chosen)
        return type(self)(self.table.take(chosen), self.rows[chosen], self.bad[chosen], self.weight[chosen], dates)

    def __len__(self) -> int:
        return len(self.bad)


class Exclusion(NamedTuple):
    cause: str
    rows: int


class Source(NamedTuple):
    """A table as it was read, and how many of its rows each rule left out. A data frame has no `path`.

    `notes` tell of lines that were not read as rows, and of outcomes that the spec lists but no row has.
    """

    table: Table
    exclusions: list[Exclusion]
    notes: list[str]
    path: Path | None = None


@dataclass(frozen=True)
class Split:
    fit: Sample
    holdout: Sample
    holdout_rule: str
    data: Source
    holdout_file: Source | None = None

    @property
    def rows_left_out(self) -> dict[str, int]:
        """By cause, in the data and the hold-out file together."""
        return dict(sum((Counter(dict(source.exclusions)) for source in self._sources), Counter()))

    @property
    def notes(self) -> list[str]:
        return [note for source in self._sources for note in source.notes]

    @property
    def _sources(self) -> list[Source]:
        return [self.data] if self.holdout_file is None else [self.data, self.holdout_file]


def split_sample(spec: Spec, data: Any = None, holdout: Any = None) -> Split:
    """`data` and `holdout` are paths or frames. The outcomes of held-out loans play no part in choosing them."""
    if data is None and spec.data is None:
        raise InputError('The spec names no loans. Add data = "loans.csv" to it, or give --data.')
    sample, source = read_sample(spec, spec.data if data is None else data)
    if holdout is not None:
        held, held_source = read_sample(spec, holdout)
        split = Split(sample, held, f"every loan in {held.table.origin}", source, held_source)
    else:
        chosen, rule = _held_out(sample)
        split = Split(sample.take(~chosen), sample.take(chosen), rule, source)
    require_both_outcomes(spec, split.fit, source)
    return split


class AnsweredSpec(Spec):
    """A spec with text features, and its applicants with their answers."""

    answered_applicants: Annotated[Any, Field(exclude=True)]


def read_applicants(spec: Spec) -> Table:
    return spec.answered_applicants if isinstance(spec, AnsweredSpec) else read_table(spec, spec.applicants)


def read_table(spec: Spec, source: Any) -> Table:
    needed = [*columns_of(spec), spec.target.column]
    return tables.read(source, columns=needed, **spec.reading.model_dump())


def read_sample(spec: Spec, source: Any) -> tuple[Sample, Source]:
    table, target = read_table(spec, source), spec.target
    table.require([*columns_of(spec), *filter(None, [target.column, spec.id, spec.date, spec.weight, target.bad_date])])
    weight = read_weights(table, spec.weight) if spec.weight else np.ones(table.height)
    dates = table.dates(spec.date) if spec.date else None
    bad, reasons = read_outcomes(table, outcome_of(spec), dates, target.as_of)
    if dates is not None:
        reasons = {"No date": dates.is_null().to_numpy()} | reasons
    kept, exclusions = np.ones(table.height, np.bool_), []
    for cause, excluded in (reasons | ({"Weight of zero": weight == 0} if spec.weight else {})).items():
        exclusions.append(Exclusion(cause, int((kept & excluded).sum())))
        kept &= ~excluded
    sample = Sample(table, np.arange(table.height), bad, weight, dates)
    path = Path(source) if isinstance(source, str | PathLike) else None
    notes = [*table.notes, *_outcomes_not_held(spec, table)]
    return sample if kept.all() else sample.take(kept), Source(table, exclusions, notes, path)


def _outcomes_not_held(spec: Spec, table: Table) -> Iterator[str]:
    """A misspelt bad value would otherwise pass its loans off as good."""
    target, levels = spec.target, table.levels(spec.target.column)
    for key, values in (("bad", target.bad), ("good", target.good or ())):
        for value in values:
            if tables.level_key(value) not in levels.keys:
                told = f"{table.origin}, column {target.column!r}: no row has {value!r}, which `{key}` lists."
                yield told + suggestion(str(value), levels.labels[:_LEVELS_SEARCHED])


def read_outcomes(table: Table, outcome: Outcome, dates: pl.Series | None, as_of: Any) -> tuple[Mask, dict[str, Mask]]:
    """Which loans are bad, and for each cause, the loans whose outcome cannot be used."""
    levels = table.levels(outcome.column)

    def among(keys: tuple[str, ...]) -> Mask:
        return np.array([*(key in keys for key in levels.keys), False])[levels.codes]

    bad, unusable = among(outcome.bad), {}
    if outcome.window_months and dates is not None and as_of is not None:
        window_ends = dates.dt.offset_by(f"{outcome.window_months}mo")
        unusable[f"Younger than the {outcome.window_months}-month window on {as_of}"] = (
            (window_ends > as_of).fill_null(False).to_numpy()
        )
    unusable["No outcome"] = levels.codes < 0
    if outcome.good is not None:
        unusable["Outcome neither good nor bad"] = ~bad & ~among(outcome.good)
    if outcome.window_months and outcome.bad_date and dates is not None:
        went_bad = table.dates(outcome.bad_date)
        unusable["Bad, with no date for it"] = bad & went_bad.is_null().to_numpy()
        bad = bad & (went_bad <= dates.dt.offset_by(f"{outcome.window_months}mo")).fill_null(False).to_numpy()
    return bad, unusable


def require_both_outcomes(spec: Spec, sample: Sample, source: Source) -> None:
    if sample.bad.any() and not sample.bad.all():
        return
    place, target = f"{sample.table.origin}, column {spec.target.column!r}", spec.target
    left_out = "".join(f" {cause}: {rows:,} left out." for cause, rows in source.exclusions if rows)
    if not len(sample):
        remedy = "Check `bad`, `good` and the window under [target]." if left_out else "Add loans."
        raise InputError(f"{place}: no loan is left to fit on.{left_out} {remedy}")
    labels = source.table.levels(target.column).labels
    only, lacking = ("bad", target.good) if sample.bad.any() else ("good", target.bad)
    hint = suggestion(str(lacking[0]), labels) if lacking else ""
    raise InputError(
        f"{place}: only one class, as all {len(sample):,} loans to fit on are {only}.{left_out} "
        f"Bad is {list(target.bad)}, and the column holds {labels[:10]}. Correct [target], or add loans of both kinds."
        + hint
    )


def read_weights(table: Table, column: str) -> NDArray[np.float64]:
    weight = table.numbers(column)
    if (faulty := np.flatnonzero(~(weight >= 0))).size:
        raise InputError(f"{table.place(int(faulty[0]), column)}: the weight is missing or negative. Give 0 or more.")
    return weight


def _held_out(sample: Sample) -> tuple[Mask, str]:
    if sample.dates is None or sample.dates.n_unique() < 2:
        return sample.rows % HOLDOUT_ONE_IN == 0, f"one row in {HOLDOUT_ONE_IN}, starting with the first"
    # A day is never split, and the day that comes nearest to the wanted share starts the hold-out.
    days, counts = np.unique(sample.dates.to_numpy(), return_counts=True)
    newer = counts[::-1].cumsum()[::-1][1:]
    first_day = days[1:][np.abs(newer - len(sample) / HOLDOUT_ONE_IN).argmin()]
    return sample.dates.to_numpy() >= first_day, f"the newest loans, dated {first_day} or later"
