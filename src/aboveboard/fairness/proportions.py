"""Intervals and tests for one or two proportions. Sizes may be effective ones, and so not whole."""

import math
from typing import NamedTuple

from scipy import optimize, special

CONFIDENCE = 0.95
Z = float(special.ndtri((1 + CONFIDENCE) / 2))
_LOG_RATIO_LIMIT = 40.0

Interval = tuple[float, float]


class Proportion(NamedTuple):
    rate: float
    size: float


def two_sided_p(z: float) -> float:
    return float(2 * special.ndtr(-abs(z)))


def wilson_interval(observed: Proportion) -> Interval:
    rate, size = observed
    centre, reach = rate + Z**2 / (2 * size), Z * math.sqrt(rate * (1 - rate) / size + Z**2 / (4 * size**2))
    low, high = ((centre + side * reach) / (1 + Z**2 / size) for side in (-1, 1))
    return low if rate > 0 else 0.0, high if rate < 1 else 1.0


def difference_interval(group: Proportion, reference: Proportion) -> Interval:
    """Newcombe's interval, which joins the two Wilson intervals."""
    (low, high), (reference_low, reference_high) = wilson_interval(group), wilson_interval(reference)
    gap = group.rate - reference.rate
    return (
        gap - math.hypot(group.rate - low, reference_high - reference.rate),
        gap + math.hypot(high - group.rate, reference.rate - reference_low),
    )


def ratio_z(group: Proportion, reference: Proportion, ratio: float = 1.0) -> float:
    """The score statistic for a ratio of rates. At a ratio of 1 it is the pooled two-proportion z."""
    hits, reference_hits = group.rate * group.size, reference.rate * reference.size
    # The likeliest reference rate under this ratio is the lower root of a quadratic.
    a, c = (group.size + reference.size) * ratio, hits + reference_hits
    b = ratio * (group.size + reference_hits) + hits + reference.size
    base = 2 * c / (b + math.sqrt(max(b * b - 4 * a * c, 0.0)))
    variance = ratio * base * (1 - ratio * base) / group.size + ratio**2 * base * (1 - base) / reference.size
    return (group.rate - ratio * reference.rate) / math.sqrt(variance) if variance > 0 else 0.0


def ratio_interval(group: Proportion, reference: Proportion) -> Interval:
    """Koopman's interval: the ratios that the score test accepts. The reference's rate must be above 0."""
    centre = math.log(group.rate / reference.rate) if group.rate else -_LOG_RATIO_LIMIT

    def bound(side: int) -> float:
        def excess(log_ratio: float) -> float:
            return ratio_z(group, reference, math.exp(log_ratio)) + side * Z

        return math.exp(optimize.brentq(excess, centre, centre + side * 2 * _LOG_RATIO_LIMIT))

    return bound(-1) if group.rate else 0.0, bound(1)


def has_small_cell(group: Proportion, reference: Proportion) -> bool:
    """Whether a cell of the two-by-two table expects under 5, where z and chi-square are unreliable."""
    pooled = (group.rate * group.size + reference.rate * reference.size) / (group.size + reference.size)
    return min(pooled, 1 - pooled) * min(group.size, reference.size) < 5


def fisher_p(group: Proportion, reference: Proportion) -> float:
    from scipy.stats import fisher_exact

    cells = [[round(size * rate), round(size * (1 - rate))] for rate, size in (group, reference)]
    return float(fisher_exact(cells).pvalue)
