"""The loans that the proposal may learn from, and what is worth saying about their outcomes."""

from collections.abc import Iterator, Sequence

import numpy as np

from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard.proposal import vocabulary
from aboveboard.scorecard.proposal.draft import Outcomes
from aboveboard.scorecard.sample import Sample, split_sample
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import Table, level_key

BALANCED = (0.45, 0.55)
HIGH_BAD_RATE = 0.25
FEW_BADS = 100
MOST_VALUES_NAMED = 12


def loans_to_fit(table: Table, column: str, bad: Sequence[str], good: Sequence[str]) -> Sample:
    """The very rows that `train` will fit on, so that no outcome in its hold-out shapes the spec."""
    levels = table.levels(column)
    for value in (*bad, *good):
        if level_key(value) not in levels.keys:
            raise InputError(
                f"{table.origin}, column {column!r} never holds {value!r}. Its values include "
                f"{_listed(levels.labels)}.{suggestion(value, levels.labels)}"
            )
    target = {"column": column, "bad": bad, "good": good or None}
    spec = Spec.checked({"target": target, "features": {column: {"risk": "category"}}}, "The target")
    return split_sample(spec, table).fit


def describe(sample: Sample, column: str, bad: Sequence[str], good: Sequence[str]) -> Outcomes:
    is_decision = any(map(vocabulary.DECISION, (column, *bad)))
    # With `good` given, every other value is already left out.
    others = [] if good else sample.table.take(~sample.bad).levels(column).labels
    unfinished, also_bad = (list(filter(term, others)) for term in (vocabulary.UNFINISHED, vocabulary.BAD_OUTCOME))
    finished = [value for value in others if value not in (*unfinished, *also_bad)]
    checks = [*_value_checks(others, unfinished, also_bad), *_sample_checks(sample, is_decision)]
    return Outcomes(
        column=column,
        bad=list(bad),
        good=list(good),
        kind="decision" if is_decision else None,
        loans=len(sample),
        bads=int(sample.bad.sum()),
        finished=finished if 1 < len(others) <= MOST_VALUES_NAMED else [],
        checks=checks,
    )


def _value_checks(others: list[str], unfinished: list[str], also_bad: list[str]) -> Iterator[str]:
    if unfinished:
        yield (
            f"Outcomes that look unfinished count as good: {_listed(unfinished)}. Such loans may yet go bad. Leave "
            "them out by listing `good`, or give every loan the same time with `date`, `window_months` and `as_of`."
        )
    if also_bad:
        yield f"Outcomes that look bad count as good: {_listed(also_bad)}. Add them to `bad` if they are."
    if len(others) > 1 and not (unfinished or also_bad):
        yield f"Every other value counts as good: {_listed(others)}. If some are neither, list the rest as `good`."


def _sample_checks(sample: Sample, is_decision: bool) -> Iterator[str]:
    rate = sample.bad.mean()
    if is_decision:
        yield "The target is a past decision. The card will copy it, with any bias in it, and not predict default."
    if BALANCED[0] <= rate <= BALANCED[1] or (rate >= HIGH_BAD_RATE and not is_decision):
        yield (
            f"{rate:.0%} of these loans are bad, so the sample looks balanced or oversampled. Set "
            "`population_bad_rate`, or `pd` will be the sample's and far too high."
        )
    if (fewer := min(int(sample.bad.sum()), int((~sample.bad).sum()))) < FEW_BADS:
        yield f"The rarer outcome has only {fewer} loans to fit on. Expect a coarse card and uncertain figures."
    elif np.count_nonzero(np.diff(sample.bad)) == 1:
        yield "The rows are sorted by outcome, which suggests that goods and bads were drawn separately."


def _listed(values: Sequence[str]) -> str:
    more = ", ..." if len(values) > MOST_VALUES_NAMED else ""
    return ", ".join(repr(value[:60]) for value in values[:MOST_VALUES_NAMED]) + more
