"""Which features get a direction.

A feature's own trend is not enough: it can reverse once the other inputs are known, and the card must then go without
what the feature says. So each is also read in an additive model of them all, and within halves of every other feature.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import isotonic_regression, minimize
from scipy.special import expit, logit
from scipy.stats import chi2

from aboveboard.scorecard.card import Risk
from aboveboard.scorecard.proposal.columns import Column, Floats
from aboveboard.scorecard.proposal.evidence import Mask, Places, bins_of, left_out_rates, places_of

BINS = 12
RIDGE = 4.0
CLEAR_Z = 3.0
REVERSAL_Z = 4.0
MISFIT_CHANCE, MISFIT_SHARE = 0.02, 0.03
MOST_HALVES = 100


class Trend(NamedTuple):
    risk: Risk
    why: str


class Shape(NamedTuple):
    """The log-odds of each bin on a feature's scale, and their precision."""

    log_odds: Floats
    precision: Floats

    @property
    def z(self) -> float:
        """Of the slope across the bins."""
        places = np.arange(len(self.log_odds), dtype=np.float64)
        places -= np.average(places, weights=self.precision)
        return float((self.precision * places) @ self.log_odds / np.sqrt(self.precision @ places**2))

    def monotone(self, sign: float) -> Floats:
        return np.asarray(isotonic_regression(self.log_odds, weights=self.precision, increasing=sign > 0).x)

    def departs_from(self, fitted: Floats) -> bool:
        """Whether the fit misses more than noise would, and enough to matter."""
        misfit = self.precision @ (self.log_odds - fitted) ** 2
        spread = self.precision @ (self.log_odds - np.average(self.log_odds, weights=self.precision)) ** 2
        return bool(misfit > max(chi2.isf(MISFIT_CHANCE, max(len(fitted) / 2, 1)), MISFIT_SHARE * spread))


def find_trends(columns: Sequence[Column], categories: Collection[str], bad: Mask) -> dict[str, Trend]:
    """A trend for each column that is not among the `categories`."""
    binned = [bins_of(_ranked(each, bad) if each.name in categories else each, BINS) for each in columns]
    effects, log_odds = _additive_fit([bins for bins, _ in binned], bad)
    residual, weight = bad - expit(log_odds), np.maximum(expit(log_odds) * expit(-log_odds), 1e-9)
    strongest = np.argsort([-effect[bins].std() for effect, (bins, _) in zip(effects, binned, strict=True)])
    lower = {int(index): _lower_half(binned[index][0]) for index in strongest[:MOST_HALVES]}
    halves = np.array([half for each in lower.values() for half in (each, ~each)], np.float32)
    owners = np.repeat(list(lower), 2)
    is_sliver = halves.mean(axis=1) < 0.05
    trends = {}
    for index, (column, (bins, scale), effect) in enumerate(zip(columns, binned, effects, strict=True)):
        if column.name in categories:
            continue
        if scale < 2:
            trends[column.name] = Trend("free", "too few values to show a trend")
            continue
        sums = (np.bincount(bins, each)[:scale].astype(np.float64) for each in (None, bad, weight, residual))
        loans, bads, precision, pull = sums
        alone = Shape((bads / loans - bad.mean()) / bad.var(), loans * bad.var())
        joint = Shape(effect[:scale] + pull / precision, precision)
        trend = _judge(alone, joint, _rates(loans, bads), column.is_whole and column.distinct == scale < BINS)
        if trend.risk in ("rises", "falls"):
            steps = joint.monotone(1 if trend.risk == "rises" else -1)
            z = _z_within(halves, bins, steps, residual, weight)
            z[(owners == index) | is_sliver] = 0
            if z.min() < -REVERSAL_Z:
                other = columns[owners[z.argmin()]].name
                trend = Trend("free", f"risk {trend.risk} overall, but not for some values of {other!r}")
        trends[column.name] = trend
    return trends


def _judge(alone: Shape, joint: Shape, rates: str, may_be_codes: bool) -> Trend:
    sign = np.sign(alone.z)
    risk: Risk = "rises" if sign > 0 else "falls"
    if joint.departs_from(joint.monotone(np.sign(joint.z))):
        if may_be_codes and _zigzags(joint) and _zigzags(alone):
            return Trend("category", "a few whole numbers whose risk follows no order, so probably codes")
        return Trend("free", "risk moves both ways, given the other inputs")
    if abs(alone.z) < CLEAR_Z:
        return Trend("free", "no clear trend")
    if sign * joint.z < -CLEAR_Z:
        return Trend("free", f"alone, risk {risk}; given the other inputs it reverses")
    if sign * joint.z < 0 or (sign * joint.z < CLEAR_Z and alone.departs_from(alone.monotone(sign))):
        return Trend("free", f"alone, risk {risk}; given the other inputs there is no clear trend")
    return Trend(risk, rates)


def _zigzags(shape: Shape) -> bool:
    """Whether no curve with a single peak or trough fits."""
    for turn in range(1, len(shape.log_odds)):
        left, right = (Shape(shape.log_odds[part], shape.precision[part]) for part in (slice(turn), slice(turn, None)))
        if not all(shape.departs_from(np.append(left.monotone(sign), right.monotone(-sign))) for sign in (1, -1)):
            return False
    return True


def _rates(loans: Floats, bads: Floats) -> str:
    """The bad rates at the two ends, each taking in bins until it holds enough loans to quote."""
    ends = []
    for order in (slice(None), slice(None, None, -1)):
        count = min(int(np.searchsorted(loans[order].cumsum(), min(50, loans.sum() / 4))) + 1, len(loans) - 1)
        ends.append(bads[order][:count].sum() / loans[order][:count].sum())
    return f"{ends[0]:.1%} bad at the low end, {ends[1]:.1%} at the high end"


def _ranked(column: Column, bad: Mask) -> Column:
    """A category as its levels' bad rates in other rows, so that thousands of levels cannot absorb the outcome."""
    if column.distinct <= BINS:
        return column
    return replace(column, values=left_out_rates(places_of(column.values), bad, prior=20), special=())


def _additive_fit(binned: Sequence[Places], bad: Mask) -> tuple[list[Floats], Floats]:
    """Ridge logistic regression on every feature's bins: each feature's effects, and each row's log-odds."""
    ends = np.cumsum([bins.max() + 1 for bins in binned])
    places = np.column_stack(binned) + np.append(0, ends[:-1])
    design = sparse.csr_array((np.ones(places.size), places.ravel(), np.arange(0, places.size + 1, len(binned))))
    # Bins of very different sizes would slow the search, so each effect is measured in its own standard errors.
    unit = 1 / np.sqrt(design.sum(axis=0) * bad.var() + RIDGE)
    base = logit(bad.mean())

    def loss(scaled: Floats) -> tuple[float, Floats]:
        effects = scaled * unit
        log_odds = base + design @ effects
        value = np.logaddexp(0, log_odds).sum() - log_odds[bad].sum() + RIDGE / 2 * effects @ effects
        return float(value), unit * (design.T @ (expit(log_odds) - bad) + RIDGE * effects)

    effects = unit * minimize(loss, np.zeros(ends[-1]), jac=True, method="L-BFGS-B", options={"maxiter": 60}).x
    return np.split(effects, ends[:-1]), base + design @ effects


def _lower_half(bins: Places) -> Mask:
    return np.asarray(bins <= np.abs(np.bincount(bins).cumsum() - len(bins) / 2).argmin())


def _z_within(halves: np.ndarray, bins: Places, steps: Floats, residual: Floats, weight: Floats) -> Floats:
    """For each half of the loans, the z-score of the multiple of `steps` that fits there. Negative is reversed."""
    on_scale = bins < len(steps)
    effect, weight, residual = steps[np.minimum(bins, len(steps) - 1)], weight * on_scale, residual * on_scale
    terms = np.array([weight, weight * effect, weight * effect**2, residual, residual * effect], np.float32)
    total, first, second, pull, moment = (terms @ halves.T).astype(np.float64)
    mean = first / np.maximum(total, 1e-9)
    information = np.maximum(second - mean * first, 0)
    return np.asarray(np.where(information > 0.1, (information + moment - mean * pull) / np.sqrt(information + 0.1), 0))
