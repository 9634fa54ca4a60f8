"""A penalty on the gap in approvals, as a push on the fitter's gradient.

With approval smoothed into a logistic step at the cut-off, a group's approval rate has a gradient, which is large only
for loans near the cut-off. Each loan stands in it for the chance that a loan with its inputs is in the group, not for
its own label: the card can use no more than that, and would otherwise fit the labels' noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from aboveboard.fairness.groups import Floats
from aboveboard.fairness.proxies.auc import additive_log_odds
from aboveboard.fairness.proxies.cells import Codes
from aboveboard.scorecard.weighted import effective_rows

STEP_WIDTH = 0.17
"""In standard deviations of the log-odds."""
DAMPING = 0.4
FADING_GAP = 0.02
"""The push fades over this last part of a gap in approval rates, so that it closes gaps and does not reverse them."""


class Gap(NamedTuple):
    """For each loan, its weight in a group less its weight in the reference: as labelled, and as its inputs suggest."""

    labelled: Floats
    expected: Floats


def gap_of(own: Floats, reference: Floats, weight: Floats, terms: Sequence[Codes]) -> Gap:
    def difference(first: Floats, second: Floats) -> Floats:
        return np.asarray(first / np.average(first, weights=weight) - second / np.average(second, weights=weight))

    return Gap(difference(own, reference), difference(*(_chance_of(each, weight, terms) for each in (own, reference))))


class Penalty:
    """A `Tilt`. Each gap counts by its `importance`. `weight` is the loans' weight among applicants."""

    def __init__(
        self, gaps: Sequence[Gap], importance: Sequence[float], weight: Floats, rate: float, strength: float
    ) -> None:
        self._gaps, self._weight, self._rate = gaps, weight, rate
        combined = sum(each * gap.expected for each, gap in zip(importance, gaps, strict=True))
        size = float(np.sqrt(np.average(np.square(combined), weights=weight))) or 1.0
        self._strengths = [strength * each / size for each in importance]
        self._push = np.zeros(len(weight))

    def __call__(self, log_odds: Floats) -> Floats:
        weight = self._weight
        if (spread := np.sqrt(np.cov(log_odds, aweights=weight))) < 1e-6:  # a fit is starting
            self._push = np.zeros(len(weight))
            return self._push
        cutoff = np.quantile(log_odds, self._rate, weights=weight, method="inverted_cdf")
        approved = expit((cutoff - log_odds) / (STEP_WIDTH * spread))
        near = weight * approved * (1 - approved)
        leaning = np.zeros(len(weight))
        for strength, gap in zip(self._strengths, self._gaps, strict=True):
            shortfall = -np.average(approved * gap.labelled, weights=weight)
            leaning += strength * np.clip(shortfall / FADING_GAP, 0, 1) * gap.expected
        # The cut-off moves to hold the approval rate, so only a loan's lead over others near it counts.
        push = near * (np.average(leaning, weights=near) - leaning) * weight.sum() / near.sum()
        self._push = DAMPING * self._push + (1 - DAMPING) * push
        return self._push


def _chance_of(membership: Floats, weight: Floats, terms: Sequence[Codes]) -> Floats:
    inside, outside = membership * weight, (1 - membership) * weight
    rarer = min(effective_rows(inside), effective_rows(outside))
    balanced = additive_log_odds(terms, inside * rarer / inside.sum(), outside * rarer / outside.sum())
    return np.asarray(expit(balanced + np.log(inside.sum() / outside.sum())))
