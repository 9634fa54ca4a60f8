"""Numbers that are not amounts: codes such as -9 for "no record" and 99999999 for "not given"."""

import re

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.proposal import vocabulary

SPIKE = 10
"""A code is this many times as common as the values next to it."""

_SMALL_NEGATIVE = re.compile(r"-([1-9]|9\d)")
_FILLED_FIELD = re.compile(r"-?(9+[4-9]|9{4,}\d|8{3,}|7{3,}|1{4})(\.9+)?")

Floats = NDArray[np.float64]


def special_codes(name: str, numbers: Floats, counts: NDArray[np.int64]) -> tuple[float, ...]:
    """`numbers` are a column's distinct values in order. A code must look like one and stand apart from the rest."""
    codes = _beyond_the_end(numbers, counts) + [-code for code in _beyond_the_end(-numbers[::-1], counts[::-1], -1)]
    codes += _spikes(numbers, counts)
    rest = numbers[~np.isin(numbers, codes)]
    codes += _below_zero(rest)
    positive = rest[rest > 0]
    if vocabulary.SCORE(name) and 0 in rest and len(positive) > SPIKE and positive[0] > 0.2 * positive[-1]:
        codes.append(0.0)
    return tuple(sorted(set(codes))) if len(set(codes)) <= len(numbers) - 2 else ()


def _looks(pattern: re.Pattern[str], number: float) -> bool:
    return pattern.fullmatch(f"{number:.15g}") is not None


def _beyond_the_end(numbers: Floats, counts: NDArray[np.int64], sign: int = 1) -> list[float]:
    """Runs of nines and the like above every other value, with a gap below them."""
    start = len(numbers)
    while start > 1 and numbers[start - 1] > 0 and _looks(_FILLED_FIELD, numbers[start - 1]):
        start -= 1
    for first in range(start, len(numbers)):
        codes, below = numbers[first:], numbers[first - 1]
        gap = 0.6 if codes[0] < 100 else 0.9
        is_repeated = counts[first:].sum() >= 3 or (codes[0] >= 999 and below < codes[0] / 5)
        # On its own, 96 is likelier eight years in months.
        if below < gap * codes[0] and is_repeated and (sign < 0 or codes[-1] >= 97):
            return list(map(float, codes))
    return []


def _spikes(numbers: Floats, counts: NDArray[np.int64]) -> list[float]:
    """A field filled with nines can lie among real amounts, and then only its frequency gives it away."""
    spikes = []
    for place in np.flatnonzero((np.abs(numbers) >= 999) & (counts >= SPIKE)).tolist():
        near = np.delete(counts[max(place - SPIKE, 0) : place + SPIKE + 1], min(place, SPIKE))
        if re.fullmatch("-?9+", f"{numbers[place]:.15g}") and len(near) and counts[place] >= SPIKE * np.median(near):
            spikes.append(float(numbers[place]))
    return spikes


def _below_zero(numbers: Floats) -> list[float]:
    """A few small whole negatives under a scale that starts at zero. Those that continue the scale are ordinary."""
    negatives, scale = numbers[numbers < 0], numbers[numbers >= 0]
    if not 0 < len(negatives) <= 9 or len(scale) < 2 or not all(_looks(_SMALL_NEGATIVE, each) for each in negatives):
        return []
    step = np.diff(scale[:SPIKE]).min()
    is_apart = scale[0] - negatives[-1] > 2 * step and (len(negatives) > 1 or scale[-1] > 1 or negatives[0] <= -7)
    is_lone = negatives.tolist() == [-1] and len(scale) >= SPIKE
    is_off_the_grid = bool((scale[:SPIKE] != scale[:SPIKE].round()).any())
    return list(map(float, negatives)) if is_apart or is_lone or is_off_the_grid else []
