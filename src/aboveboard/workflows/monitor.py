"""From a released card and new applicants to drift, outcomes, disparities and alerts."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.fairness import groups
from aboveboard.scorecard.card import Card, Thresholds
from aboveboard.scorecard.sample import read_outcomes, read_weights
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Protected, Spec, Value, load_spec
from aboveboard.tables import Table
from aboveboard.validation.monitoring.alerts import Signal, tested
from aboveboard.validation.monitoring.batch import Batch, KnownOutcomes
from aboveboard.validation.monitoring.results import Alert, Survey
from aboveboard.validation.monitoring.survey import survey
from aboveboard.validation.stability import BANDS, band_edges, periods_of
from aboveboard.workflows.loading import load

if TYPE_CHECKING:
    from aboveboard.fairness.disparity import Comparison

MOST_BINS = 100
FEW_ROWS = 200
BADS_TO_EXPECT_ONE = 10


@dataclass(frozen=True)
class Disparity:
    """Each group's share at or above `cutoff`, against the reference's: overall, and in each period."""

    cutoff: int
    overall: Comparison
    periods: dict[str, Comparison]


@dataclass(frozen=True)
class Monitoring(Survey):
    """`model` is the card's hash. `baseline` is whom the batch was compared with."""

    model: str
    baseline: str
    thresholds: dict[str, float]
    disparities: list[Disparity]
    notes: list[str]


def monitor(
    model: str | Path | Scorecard,
    data: Any,
    *,
    bins: int = BANDS,
    as_of: datetime.date | None = None,
    weight: str | None = None,
    references: Mapping[str, Value] | None = None,
    spec: str | Path | Spec | None = None,
    cutoff: int | None = None,
    **reading: Any,
) -> Monitoring:
    """`data` is a path or a data frame, and `reading` goes to `tables.read`. Outcomes were read on `as_of`.

    Disparities are measured for the columns in `references`, each with its reference group, and for those of `spec`.
    """
    if not 2 <= bins <= MOST_BINS:
        raise InputError(f"{bins} is not a number of score bins. Ask for 2 to {MOST_BINS}.")
    references, spec = references or {}, load_spec(spec) if isinstance(spec, str | Path) else spec
    if spec and not groups.attribute_columns(spec):
        raise InputError("The spec names no protected attribute. Add one under [protected], or leave the spec out.")
    if cutoff is not None and not (references or spec):
        raise InputError("A cut-off is used only to compare groups. Give --group and --reference, or --spec.")
    scorecard = model if isinstance(model, Scorecard) else load(model)
    card = scorecard.card
    others = [card.date_column, card.outcome.column, card.outcome.bad_date, weight or card.weight_column, *references]
    columns = [*card.tables.given_columns, *filter(None, others), *(groups.attribute_columns(spec) if spec else ())]
    table = tables.read(data, columns=columns, **reading)
    notes = list(table.notes)
    if not weight and card.weight_column and table.has(card.weight_column):
        weight = card.weight_column
        notes.append(f"Rows are weighted by {weight!r}, as they were in development.")
    table, batch = _read_batch(scorecard, table, as_of, weight, notes)
    attributes = groups.attributes_of(spec, table, require_reference=False) if spec else []
    for column, reference in references.items():
        attributes.append(groups.read_attribute(column, Protected(reference=(reference,)), table))
    found = monitor_batch(scorecard, batch, attributes, bins=bins, cutoff=cutoff)
    return replace(found, notes=[*notes, *found.notes])


def monitor_batch(
    scorecard: Scorecard,
    batch: Batch,
    attributes: Sequence[groups.Attribute] = (),
    *,
    bins: int = BANDS,
    cutoff: int | None = None,
) -> Monitoring:
    """The same for applicants from any source."""
    card, found = scorecard.card, survey(scorecard, batch, bins)
    notes = list(_notes(card, found, bins))
    cutoff = card.cutoff if cutoff is None else cutoff
    if cutoff is None:
        cutoff = int([*band_edges(card.everyone.scores, card.everyone.score_weights, 5), *card.everyone.scores][0])
        if attributes:
            notes.append(f"With no cut-off, groups are compared at {cutoff}, which about 80% of the baseline reach.")
    disparities = [_disparity(attribute, batch, cutoff, card.thresholds) for attribute in attributes]
    signals = [signal for disparity in disparities for signal in _disparity_signals(disparity, card.thresholds)]
    found = replace(
        found,
        alerts=found.alerts + [alert for alert, is_alert in signals if is_alert],
        cautions=found.cautions + [alert for alert, is_alert in signals if not is_alert],
    )
    return Monitoring(
        **vars(found),
        model=scorecard.hash,
        baseline=card.baseline,
        thresholds=card.thresholds.model_dump(),
        disparities=disparities,
        notes=notes,
    )


def _read_batch(
    scorecard: Scorecard, table: Table, as_of: datetime.date | None, weight_column: str | None, notes: list[str]
) -> tuple[Table, Batch]:
    """The rows that count, as a table and as a batch. What could not be measured is added to `notes`."""
    card, weight = scorecard.card, read_weights(table, weight_column) if weight_column else np.ones(table.height)
    if not weight.any():
        raise InputError(f"{table.origin} has no row to monitor. Give rows, with weights above zero if any are used.")
    if not weight.all():
        notes.append(f"{(weight == 0).sum():,} rows with a weight of zero were left out.")
        table, weight = table.take(weight > 0), weight[weight > 0]
    bins, dates = scorecard.bins(table), None
    if card.date_column and table.has(card.date_column):
        dates = table.dates(card.date_column)
        if dates.has_nulls():
            notes.append(f"{dates.null_count():,} rows have no date, and are in no period.")
    elif card.date_column:
        notes.append(f"There are no periods, as {table.origin} has no column {card.date_column!r}.")
    if obstacle := _no_outcomes_because(card, table, as_of):
        notes.append(f"Outcomes were not measured: {obstacle}")
    elif as_of and not card.outcome.window_months:
        notes.append("The card has no outcome window, so --as-of has no effect and every outcome counts as matured.")
    outcomes = None if obstacle else _known_outcomes(card, table, dates, as_of)
    return table, Batch(bins, scorecard.scores(bins), weight, outcomes, {} if dates is None else periods_of(dates))


def _no_outcomes_because(card: Card, table: Table, as_of: datetime.date | None) -> str | None:
    outcome = card.outcome
    for column in filter(
        None, [outcome.column, *([card.date_column, outcome.bad_date] if outcome.window_months else [])]
    ):
        if not table.has(column):
            return f"{table.origin} has no column {column!r}."
    if outcome.window_months and as_of is None:
        return f"they take {outcome.window_months} months to mature. Give the day that they were read as --as-of."
    levels = table.levels(outcome.column)
    expected_bads = (levels.codes >= 0).sum() * card.calibration.bad_rate
    if expected_bads >= BADS_TO_EXPECT_ONE and len(levels.keys) > 1 and not set(outcome.bad) & set(levels.keys):
        return f"column {outcome.column!r} never holds {list(outcome.bad)}. Code its bad outcomes as in development."
    return None


def _known_outcomes(card: Card, table: Table, dates: pl.Series | None, as_of: datetime.date | None) -> KnownOutcomes:
    bad, causes = read_outcomes(table, card.outcome, dates, as_of)
    if card.outcome.window_months and dates is not None:
        causes = {"No date": dates.is_null().to_numpy()} | causes
    usable, left_out = np.ones(table.height, np.bool_), {}
    for cause, rows in causes.items():
        if count := int((usable & rows).sum()):
            left_out[cause] = count
        usable &= ~rows
    return KnownOutcomes(bad, usable, left_out)


def _disparity(attribute: groups.Attribute, batch: Batch, cutoff: int, limits: Thresholds) -> Disparity:
    # Slow to import, and most runs compare no groups.
    from aboveboard.fairness.disparity import compare_groups

    passes = batch.scores >= cutoff
    periods = {
        label: compare_groups(attribute.take(rows), passes[rows], batch.weight[rows], flag_below=limits.air)
        for label, rows in batch.periods.items()
    }
    return Disparity(cutoff, compare_groups(attribute, passes, batch.weight, flag_below=limits.air), periods)


def _disparity_signals(disparity: Disparity, limits: Thresholds) -> Iterator[Signal]:
    """A group that is flagged overall, or else in the newest period."""
    overall, newest = disparity.overall, list(disparity.periods.items())[-1:]
    flagged = {each.group: (period, each) for period, found in (*newest, (None, overall)) for each in found.flagged}
    for group, (period, rate) in flagged.items():
        text = (
            f"{overall.attribute}: {group} reaches {disparity.cutoff} at {rate.air:.2f} times the rate of "
            f"{overall.reference}{f' in {period}' if period else ''}, against a threshold of {limits.air:g}."
        )
        yield tested(Alert("disparity", text, f"{overall.attribute}: {group}", period), rate.p, limits.significance)


def _notes(card: Card, found: Survey, bins: int) -> Iterator[str]:
    if found.effective_rows < FEW_ROWS:
        yield f"With only {found.effective_rows:,.0f} rows PSI runs high by chance, and only a gross change can alert."
    if len(found.score_bins) < bins:
        yield f"The baseline has only {len(found.score_bins)} different scores, so it makes that many bins."
    sampled_rate = card.development.bads / card.development.loans
    if abs(sampled_rate - card.calibration.bad_rate) > 1e-6:
        weighted = "The baseline and pd are" if card.baseline == "development" else "pd is"
        yield (
            f"{weighted} set to the population's bad rate of {card.calibration.bad_rate:.2%}, not the development "
            f"sample's {sampled_rate:.2%}. A file that is itself a sample needs --weight."
        )
    if found.outcomes and card.calibration.basis == "sample":
        yield "pd is the development sample's only, so a gap from the bad rate may come from how that was drawn."
