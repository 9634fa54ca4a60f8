"""Loans with identical inputs, taken together.

The fit sees only these patterns, in the order of their hash. So neither the order of the rows, nor whether a repeated
row is written out or given as a weight, changes a card.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.fitting.numerics import Floats, Indices

_ODD_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Patterns:
    first_rows: Indices
    of_row: Indices
    weight: Floats
    bad_weight: Floats


def find_patterns(columns: Iterable[Floats], bad: NDArray[np.bool_], weight: Floats) -> Patterns:
    hashes = np.zeros(len(bad), np.uint64)
    for column in columns:
        # Adding 0.0 makes -0.0 and 0.0 alike; NaN has many bit patterns too.
        hashes ^= np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _ODD_MULTIPLIER
        hashes ^= hashes >> np.uint64(29)
    _, first_rows, of_row = np.unique(hashes, return_index=True, return_inverse=True)
    return Patterns(first_rows, of_row, np.bincount(of_row, weight), np.bincount(of_row, weight * bad))
