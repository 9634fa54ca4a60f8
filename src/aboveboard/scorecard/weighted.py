"""Arithmetic on weighted loans that the studies of fairness and of accuracy both need."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


def effective_rows(weight: Floats) -> float:
    """Kish's count: the rows themselves if their weights are equal, and fewer if not."""
    return float(weight.sum() ** 2 / np.square(weight).sum()) if weight.any() else 0.0


def approvals(scores: NDArray[Any], weight: Floats, rate: float) -> Floats:
    """How much of each loan is approved when the best `rate` of them are. Loans tied at the margin share alike."""
    place = np.unique(-scores, return_inverse=True)[1]
    at_score = np.bincount(place, weight)
    room = rate * weight.sum() - (at_score.cumsum() - at_score)
    return np.asarray((room / at_score).round(9).clip(0, 1)[place])
