"""From anyone's decisions to the disparities in them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from aboveboard.errors import InputError
from aboveboard.fairness import hmda
from aboveboard.fairness.bisg import estimate_race
from aboveboard.fairness.controls import Control, read_control
from aboveboard.fairness.disparity import FOUR_FIFTHS
from aboveboard.fairness.groups import Attribute, crossed, read_attribute, source_columns
from aboveboard.fairness.score_gap import Counterfactual, counterfactual
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.sample import read_weights
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import EstimatedRace, Protected
from aboveboard.workflows.audit.cases import Cases, Mask, read_cases, read_sides
from aboveboard.workflows.audit.measures import Evidence, measure
from aboveboard.workflows.audit.request import Request
from aboveboard.workflows.audit.result import Audit, Check
from aboveboard.workflows.loading import load

_OUTCOME_OPTIONS: tuple[str, str] | None = ("--favorable", "--unfavorable")


@dataclass(frozen=True)
class _Grouping:
    """An attribute, and the columns that would differ if an applicant were in another of its groups."""

    attribute: Attribute
    columns: tuple[str, ...]


def audit(source: Any, *, progress: Progress = silent, **options: Any) -> Audit:
    """Audit a path or a data frame. The keywords are the command's options: `outcome`, `favorable`, `group`...

    `model` may be a loaded scorecard, and `join` a data frame.
    """
    request = Request.checked(options, "audit")
    protected, estimate = request.groupings()
    scorecard = load(request.model) if not isinstance(request.model, Scorecard | None) else request.model
    progress("Reading the decisions")
    columns = _columns(request, protected, estimate, scorecard)
    ids = request.id, request.join_id or request.id
    cases = read_cases(source, request.join, ids, columns, decimal=request.decimal, sheet=request.sheet)
    if request.weight:
        counted = read_weights(cases.holding(request.weight), request.weight) > 0
        cases.keep(counted, {"Weight of zero": int((~counted).sum())})
    evidence, outcome = _evidence(request, cases, scorecard)
    groups, attributes = [], []
    for grouping in _groupings(request, protected, estimate, cases):
        progress(f"Comparing groups by {grouping.attribute.name}")
        test = _counterfactual(scorecard, cases, grouping, request) if scorecard else None
        summary, found = measure(grouping.attribute, evidence, test)
        attributes.append(summary)
        groups += found
    return Audit(
        cases.tables[0].origin,
        outcome,
        cases.rows_read,
        len(evidence.favorable),
        cases.left_out,
        evidence.flag_below,
        groups,
        attributes,
        {control.name: control.description for control in evidence.controls},
        scorecard.hash if scorecard else None,
        Check.of(groups, request.fail_below) if request.fail_below else None,
        cases.notes,
    )


def _columns(
    request: Request, protected: dict[str, Protected], estimate: EstimatedRace | None, scorecard: Scorecard | None
) -> list[str]:
    outcome = request.outcome or (hmda.OUTCOME if request.preset else None)
    named = [outcome, request.weight, request.score, request.price, request.pd, request.actual]
    named += [column for name, each in protected.items() for column in source_columns(name, each)]
    named += [estimate.surname, estimate.area] if estimate else []
    return [
        *filter(None, named),
        *request.control,
        *request.category,
        *(scorecard.tables.given_columns if scorecard else ()),
    ]


def _evidence(request: Request, cases: Cases, scorecard: Scorecard | None) -> tuple[Evidence, str]:
    """Leaves out the rows with no decision, and reads the rest. Also says what counts as favorable."""

    def numbers(column: str | None) -> Any:
        return cases.holding(column).numbers(column) if column else None

    favorable, outcome = _decisions(request, cases)
    bins, scores, pd, cutoff = None, numbers(request.score), numbers(request.pd), request.cutoff
    if scorecard:
        bins = scorecard.bins(cases.holding(*scorecard.tables.given_columns))
        scores = scorecard.scores(bins)
        pd, cutoff = scorecard.pd(scores), scorecard.card.cutoff if cutoff is None else cutoff
    if favorable is None:
        if cutoff is None:
            raise InputError("The model has no cut-off. Give --cutoff, or name the decisions with --outcome.")
        favorable, outcome = scores >= cutoff, f"a score of {cutoff:g} or more"
    if request.pd and (faulty := np.flatnonzero((pd < 0) | (pd > 1))).size:
        place = cases.holding(request.pd).place(int(faulty[0]), request.pd)
        raise InputError(f"{place}: a probability must be from 0 to 1. Write 5% as 0.05.")
    flag_below = request.flag_below or request.fail_below or FOUR_FIFTHS
    weight, price, controls = numbers(request.weight), numbers(request.price), _controls(request, cases)
    evidence = Evidence(favorable, flag_below, weight, controls, scores, price, pd, scorecard, bins, cutoff)
    if request.actual:
        results = read_sides(
            cases.holding(request.actual), request.actual, request.bad, request.good, ("--bad", "--good")
        )
        cases.notes += [*results.notes, f"{results.known.sum():,} of the decisions have a known result."]
        if favorable[results.known].all():
            cases.notes.append("No declined loan has a known result, so equal opportunity cannot be measured.")
        evidence = replace(evidence, bad=results.yes, matured=results.known)
    return evidence, outcome


def _decisions(request: Request, cases: Cases) -> tuple[Mask | None, str]:
    """None if the decisions are to come from a cut-off."""
    meanings = hmda.NO_DECISION if request.preset and not request.outcome else {}
    if request.outcome:
        column, yes, no, options = request.outcome, request.favorable, request.unfavorable, _OUTCOME_OPTIONS
    elif request.preset:
        column, yes, no, options = hmda.OUTCOME, hmda.FAVORABLE, hmda.UNFAVORABLE, None
    else:
        if request.score:
            scored = ~np.isnan(cases.holding(request.score).numbers(request.score))
            cases.keep(scored, {f"{request.score} is missing": int((~scored).sum())})
        return None, ""
    sides = read_sides(cases.holding(column), column, yes, no, options)
    causes = {
        f"{column} is {value or 'missing'}" + (f" ({meanings[value]})" if value in meanings else ""): rows
        for value, rows in sides.others.items()
    }
    cases.keep(sides.known, causes)
    cases.notes += sides.notes
    return sides.yes[sides.known], f"{column} is {' or '.join(map(str, yes))}"


def _controls(request: Request, cases: Cases) -> list[Control]:
    coded = {*request.category, *(hmda.CODED_COLUMNS if request.preset else ())}
    columns = dict.fromkeys([*request.control, *request.category])
    return [read_control(cases.holding(column), column, category=column in coded) for column in columns]


def _groupings(
    request: Request, protected: dict[str, Protected], estimate: EstimatedRace | None, cases: Cases
) -> list[_Grouping]:
    found = []
    for name, each in protected.items():
        columns = source_columns(name, each)
        # A small lender's file may lack a reference that the preset chose, and that is no slip of the user's.
        chosen = protected is not hmda.PROTECTED
        found.append(_Grouping(read_attribute(name, each, cases.holding(*columns), require_reference=chosen), columns))
    if estimate:
        attribute = estimate_race(estimate, cases.holding(estimate.surname, estimate.area))
        found.append(_Grouping(attribute, (estimate.surname,)))
        cases.notes += filter(None, [attribute.note])
    if not found:
        raise InputError(f"{request.spec} names no protected attribute. Add one under [protected], or give --group.")
    if request.intersect:
        if len(found) < 2 or protected is hmda.PROTECTED:
            raise InputError("--intersect crosses two attributes or more. Name each with --group.")
        columns = tuple(dict.fromkeys(column for each in found for column in each.columns))
        found.append(_Grouping(crossed([each.attribute for each in found]), columns))
    return found


def _counterfactual(scorecard: Scorecard, cases: Cases, grouping: _Grouping, request: Request) -> Counterfactual:
    inputs = cases.holding(*scorecard.tables.given_columns)
    cells = {inputs.resolve(column): inputs.raw(column) for column in scorecard.tables.given_columns}
    changed = [cases.holding(column).raw(column) for column in grouping.columns]
    frame = pl.DataFrame({each.name: each for each in changed} | cells)
    return counterfactual(scorecard, frame, grouping.attribute, [each.name for each in changed], request.decimal)
