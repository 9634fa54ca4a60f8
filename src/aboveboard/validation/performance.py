"""Every measure of one card on one set of loans: ranking, calibration and the confusion matrix across cut-offs."""

import math
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Card
from aboveboard.validation.calibration import calibration_tests
from aboveboard.validation.discrimination import Estimate, Floats, Mask, Ranking, auc_interval, ks, rank
from aboveboard.validation.results import Cutoff, Performance
from aboveboard.validation.stability import band_edges

CUTOFF_STEPS = 20
ROC_STEPS = 200


def performance(card: Card, scores: NDArray[np.int64], bad: Mask, weight: Floats) -> Performance:
    if not len(scores):
        return Performance(0, 0, Estimate(), Estimate(), None, None, [], None, [])
    ranking, auc = rank(scores, bad, weight / weight.mean()), auc_interval(scores, bad, weight)
    even_odds = math.ceil(card.calibration.even_odds_score)
    roles: dict[int, Literal["card", "even_odds"] | None] = dict.fromkeys(
        band_edges(scores, weight, CUTOFF_STEPS).tolist()
    )
    roles[even_odds] = "even_odds"
    if card.cutoff is not None:
        roles[card.cutoff] = "card"
    cutoffs = {cutoff: _at_cutoff(ranking, cutoff, roles[cutoff]) for cutoff in sorted(roles)}
    return Performance(
        rows=len(bad),
        bad_rows=int(bad.sum()),
        auc=auc,
        gini=_gini(auc),
        ks=ks(scores, bad, weight),
        accuracy=cutoffs[even_odds].accuracy,
        roc=roc_points(ranking),
        calibration=calibration_tests(scores, card.calibration.pd(scores), bad, weight),
        cutoffs=list(cutoffs.values()),
    )


def roc_points(ranking: Ranking) -> list[tuple[float, float]]:
    """Points of the curve, evenly spaced along it."""
    if not ranking.has_both:
        return []
    goods, bads = ranking.roc()
    kept = np.unique(np.searchsorted(goods + bads, np.linspace(0, 2, ROC_STEPS + 1)[1:-1]))
    points = zip(goods[kept].round(5).tolist(), bads[kept].round(5).tolist(), strict=True)
    return list(dict.fromkeys([(0.0, 0.0), *points, (1.0, 1.0)]))


def _gini(auc: Estimate) -> Estimate:
    value, low, high = (None if each is None else 2 * each - 1 for each in (auc.value, auc.low, auc.high))
    return Estimate(value, low, high, None if auc.standard_error is None else 2 * auc.standard_error)


def _at_cutoff(ranking: Ranking, cutoff: int, role: Literal["card", "even_odds"] | None) -> Cutoff:
    declined = ranking.scores < cutoff
    caught, lost, missed, won = (
        float(loans[side].sum()) for side in (declined, ~declined) for loans in (ranking.bads, ranking.goods)
    )
    total = caught + lost + missed + won
    return Cutoff(
        cutoff=cutoff,
        role=role,
        approval_rate=(missed + won) / total,
        approved_bad_rate=_ratio(missed, missed + won),
        bad_declined=caught,
        good_declined=lost,
        bad_approved=missed,
        good_approved=won,
        accuracy=(caught + won) / total,
        precision=_ratio(caught, caught + lost),
        recall=_ratio(caught, caught + missed),
        f1=_ratio(2 * caught, 2 * caught + lost + missed),
    )


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
