"""Candidate bin edges that a person would write."""

import itertools
import math

import numpy as np

from aboveboard.scorecard.fitting.numerics import Floats
from aboveboard.scorecard.inputs import ZERO_DIVISOR_SIZE

CANDIDATES = 128


def candidate_edges(values: Floats, weights: Floats) -> Floats:
    """About CANDIDATES edges: the roundest number near each weighted quantile, and both sides of a common value."""
    distinct, place = np.unique(values, return_inverse=True)
    if len(distinct) <= CANDIDATES // 2:
        spans = list(itertools.pairwise(range(len(distinct))))
    else:
        below = np.bincount(place, weights).cumsum()
        even = np.linspace(0, 1, CANDIDATES + 1)
        quantiles = (even + (1 - np.cos(np.pi * even)) / 2) / 2  # closer together in the tails
        windows = np.searchsorted(below[:-1] / below[-1], (quantiles[1:] + quantiles[:-1]) / 2)
        spans = []
        for low, high in itertools.pairwise(windows.tolist()):
            spans += [(low, high)] if high > low else _around(low, below)
    edges = np.unique(
        [roundest(distinct[low], distinct[high]) for low, high in spans if 0 <= low < high < len(distinct)]
    )
    _, first_of_each_gap = np.unique(np.searchsorted(distinct, edges), return_index=True)
    return edges[first_of_each_gap]


def _around(common: int, below: Floats) -> list[tuple[int, int]]:
    """Room for an edge on each side of a common value. It may take in a few near neighbours for a rounder number."""
    few = below[-1] / (4 * CANDIDATES)
    first = int(np.searchsorted(below, below[common - 1] - few)) if common else -1
    last = int(np.searchsorted(below, below[common] + few))
    return [(first, common), (common, min(last, len(below) - 1))]


def roundest(above: float, up_to: float) -> float:
    """The number with the fewest digits in (above, up_to], ending in 0 or 5 if it can, and nearest the middle."""
    above, up_to = float(above), float(up_to)
    if above < 0 <= up_to:
        return 0.0
    # The result of a division by zero is no guide to where an edge belongs.
    if abs(above) < ZERO_DIVISOR_SIZE <= up_to:
        up_to = 10 * above + 1
    elif above <= -ZERO_DIVISOR_SIZE < up_to:
        above = 10 * up_to - 1
    first_digit = math.floor(math.log10(max(abs(above), abs(up_to))))
    for exponent in range(first_digit, max(first_digit - 17, -300), -1):
        for multiple in (5, 1):
            step = multiple * 10.0**exponent
            middle = round((above / 2 + up_to / 2) / step)
            for count in (middle, middle + 1, middle - 1):
                if above < (edge := float(f"{count * multiple}e{exponent}")) <= up_to:
                    return edge
    return up_to
