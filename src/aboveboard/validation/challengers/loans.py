"""A difference in ranking, as loans: what two models approve when they approve equally many."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.validation.challengers.results import LoanCost
from aboveboard.validation.discrimination import Floats, Mask


def approvals(scores: NDArray[Any], weight: Floats, rate: float) -> Floats:
    """How much of each loan is approved when the best `rate` of them are. Loans tied at the margin share alike."""
    place = np.unique(-scores, return_inverse=True)[1]
    at_score = np.bincount(place, weight)
    room = rate * weight.sum() - (at_score.cumsum() - at_score)
    return np.asarray((room / at_score).round(9).clip(0, 1)[place])


def loan_cost(ours: Floats, theirs: Floats, bad: Mask, weight: Floats) -> LoanCost:
    """`ours` and `theirs` are approvals."""
    weight = weight / weight.mean()
    approved, our_bads, their_bads = (float((weight * part).sum()) for part in (ours, ours * bad, theirs * bad))
    return LoanCost(
        approved=approved,
        scorecard_bads=our_bads,
        challenger_bads=their_bads,
        extra_bads=our_bads - their_bads,
        extra_bads_per_1000_approved=1000 * (our_bads - their_bads) / approved if approved else None,
        swapped=float((weight * np.maximum(ours - theirs, 0)).sum()),
    )
