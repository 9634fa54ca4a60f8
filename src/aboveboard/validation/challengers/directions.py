"""What the declared directions cost: all together by a refit, and one by one by a correction to one table."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from aboveboard.scorecard.card import Feature
from aboveboard.scorecard.sample import Sample, Split
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec
from aboveboard.scorecard.training import Fit
from aboveboard.validation.challengers.design import Column
from aboveboard.validation.challengers.results import DirectionCost, Directions
from aboveboard.validation.discrimination import Estimate, Floats, paired_auc_difference
from aboveboard.validation.refits import fit_variant

STEPS = 16
_SHRINKAGE = 10.0

METHOD = (
    f"The feature's table is corrected on up to {STEPS} equal steps of the fitted rows, once freely and once in its "
    "direction, with the other tables held fixed. A cost below zero means that the direction helps."
)


class _Rows(NamedTuple):
    """`own[feature, row]` is the points of each feature's own table. All points are in log-odds of being good."""

    sample: Sample
    total: Floats
    own: Floats


def direction_costs(
    spec: Spec, split: Split, fit: Fit, fitted: Sample, held: Sample, columns: list[tuple[Column, Column]]
) -> Directions | None:
    """None if there is no direction to lift. The law sets age's, so it stays, in every feature that reads age."""
    scorecard, features = fit.scorecard, fit.scorecard.tables.features
    ages = {column for feature in features if feature.age for column in feature.columns}
    lifted = {index: each for index, each in enumerate(features) if each.direction and not ages & set(each.columns)}
    if not lifted:
        return None
    freed = {
        name: given.replace(risk="category" if given.order else "free", order=None)
        for name, given in spec.features.items()
        if scorecard.tables.position[name] in lifted
    }
    variant = fit_variant(spec, spec.replace(features=spec.features | freed), split, fit)
    rows = _rows(scorecard, fitted), _rows(scorecard, held)
    costs = [
        DirectionCost(feature.name, feature.risk, _cost(feature, index, columns[index], *rows))
        for index, feature in lifted.items()
    ]
    costs.sort(key=lambda each: -(each.auc_cost.value or 0))
    return Directions(variant.gain, variant.rows_fitted, METHOD, costs)


def _rows(scorecard: Scorecard, sample: Sample) -> _Rows:
    bins, calibration = scorecard.bins(sample.table), scorecard.card.calibration
    own = np.array([feature.points[column] for feature, column in zip(scorecard.tables.features, bins, strict=True)])
    # The correction is fitted at the sample's own odds, which `pd` may have been moved away from.
    development = scorecard.card.development
    moved = np.log((development.loans / development.bads - 1) / (1 / calibration.bad_rate - 1))
    total = (scorecard.scores(bins) - calibration.even_odds_score) / calibration.points_per_logit + moved
    return _Rows(sample, total, own / calibration.points_per_logit)


def _cost(feature: Feature, index: int, columns: tuple[Column, Column], fitted: _Rows, held: _Rows) -> Estimate:
    on_scale = columns[0].kinds == 0
    if not on_scale.any():
        return Estimate()
    values, weight = columns[0].values[on_scale], (fitted.sample.weight / fitted.sample.weight.mean())[on_scale]
    starts = np.unique(np.quantile(values, np.arange(STEPS) / STEPS, method="lower"))
    step = np.searchsorted(starts[1:], values, side="right")
    good = 1 / (1 + np.exp(-fitted.total[on_scale].clip(-30, 30)))
    curvature = np.bincount(step, weight * good * (1 - good)) + _SHRINKAGE
    current = np.bincount(step, weight * fitted.own[index, on_scale]) / np.bincount(step, weight)
    free = current + np.bincount(step, weight * (~fitted.sample.bad[on_scale] - good)) / curvature
    directed = isotonic_regression(free, weights=curvature, increasing=feature.direction > 0).x
    held_step = np.searchsorted(starts[1:], columns[1].values, side="right")
    with_free, with_directed = (
        held.total + np.where(columns[1].kinds == 0, (table - current)[held_step], 0) for table in (free, directed)
    )
    return paired_auc_difference(with_free, with_directed, held.sample.bad, held.sample.weight)
