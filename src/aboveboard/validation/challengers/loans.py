"""A difference in ranking, as loans: what two models approve when they approve equally many."""

import numpy as np

from aboveboard.validation.challengers.results import LoanCost
from aboveboard.validation.discrimination import Floats, Mask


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
