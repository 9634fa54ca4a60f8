"""From tables of points to a whole card: counts, calibration and the groups that reasons are measured from."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import expit

from aboveboard.errors import InputError
from aboveboard.scorecard import engine
from aboveboard.scorecard.card import Calibration, Card, Development, Population, Tables, Version
from aboveboard.scorecard.engine import Bins
from aboveboard.scorecard.outline import outcome_of
from aboveboard.scorecard.sample import Sample, read_applicants
from aboveboard.scorecard.spec import Spec

Floats = NDArray[np.float64]

FEWEST_NEAR_CUTOFF = 100
STORED_DIGITS = 9


def assemble(
    spec: Spec,
    tables: Tables,
    sample: Sample,
    *,
    version: Version | None = None,
    rebase: bool = False,
    refit_slope: bool = False,
    optimism: Floats | None = None,
) -> Card:
    """The points stay as given, except that `rebase` sets the base points so that scores are on the spec's scale.

    `refit_slope` is for points that were not fitted to these loans. `optimism` is the points that each loan owes to
    its own outcome, which are taken off before the development AUC is measured.
    """
    bins = engine.bins_of(tables, sample.table)
    scores = engine.scores_of(tables, bins)
    weight = population_weights(spec, sample)
    calibration = _calibrate(spec, scores, sample.bad, weight, refit_slope)
    if rebase:
        scale = spec.scale
        moved = round(scale.score - scale.points_per_logit * np.log(scale.odds) - calibration.even_odds_score)
        tables, scores = tables.replace(base_points=tables.base_points + moved), scores + moved
        calibration = calibration.replace(even_odds_score=_stored(calibration.even_odds_score + moved))
    tables = _counted(tables, bins, sample)
    auc = _auc(scores if optimism is None else scores - optimism, sample.bad, sample.weight)
    if spec.applicants:
        bins, weight = _applicants(spec, tables)
        scores = engine.scores_of(tables, bins)
    band, near = None, None
    if spec.cutoff is not None:
        band = _band(spec, spec.cutoff, scores)
        near = (scores >= spec.cutoff) & (scores <= spec.cutoff + band)
    return Card(
        name=spec.name,
        version=version or Version(),
        id_column=spec.id,
        date_column=spec.date,
        weight_column=spec.weight,
        outcome=outcome_of(spec),
        scale=spec.scale,
        calibration=calibration,
        cutoff=spec.cutoff,
        cutoff_band=band,
        reason_method=spec.reasons.method or ("all" if near is None else "cutoff"),
        thresholds=spec.monitor,
        development=Development(
            loans=_stored(sample.weight.sum()), bads=_stored(sample.weight[sample.bad].sum()), auc=round(auc, 4)
        ),
        tables=tables,
        baseline="applicants" if spec.applicants else "development",
        everyone=_population(tables, bins, scores, weight),
        near_cutoff=None if near is None else _population(tables, bins[:, near], scores[near], weight[near]),
    )


def population_weights(spec: Spec, sample: Sample) -> Floats:
    """The sample's weights, with goods and bads brought to their shares of the population if those are known."""
    if (rate := spec.target.population_bad_rate) is None:
        return sample.weight
    sampled = np.average(sample.bad, weights=sample.weight)
    return sample.weight * np.where(sample.bad, rate / sampled, (1 - rate) / (1 - sampled))


def _calibrate(
    spec: Spec, scores: NDArray[np.int64], bad: NDArray[np.bool_], weight: Floats, refit_slope: bool
) -> Calibration:
    """Maximum likelihood, by which the average `pd` equals the bad rate."""
    distinct, place = np.unique(scores, return_inverse=True)
    loans, bads = np.bincount(place, weight / weight.sum()), np.bincount(place, bad * weight / weight.sum())

    def even_odds(per_logit: float) -> float:
        low, high = distinct[0] - 50 * per_logit, distinct[-1] + 50 * per_logit
        return float(brentq(lambda middle: loans @ expit((middle - distinct) / per_logit) - bads.sum(), low, high))

    def too_flat(per_logit: float) -> float:
        return float(distinct @ (loans * expit((even_odds(per_logit) - distinct) / per_logit) - bads))

    per_logit = spec.scale.points_per_logit
    if refit_slope and len(distinct) > 1:
        steepest, flattest = np.ptp(distinct) / 200, np.ptp(distinct) * 1000.0
        if too_flat(flattest) <= 0:
            raise InputError("Higher scores are not safer on these loans. Check `bad`, and the sign of the points.")
        per_logit = steepest if too_flat(steepest) >= 0 else float(brentq(too_flat, steepest, flattest))
    is_population = spec.target.representative or spec.target.population_bad_rate is not None
    return Calibration(
        even_odds_score=_stored(even_odds(per_logit)),
        points_per_logit=_stored(per_logit),
        basis="population" if is_population else "sample",
        bad_rate=_stored(bads.sum()),
    )


def _counted(tables: Tables, bins: Bins, sample: Sample) -> Tables:
    features = []
    for feature, column in zip(tables.features, bins, strict=True):
        loans, bads = (
            _tally(column, weight, len(feature.bins)) for weight in (sample.weight, sample.weight * sample.bad)
        )
        counted = (bin.replace(loans=loans[place], bads=bads[place]) for place, bin in enumerate(feature.bins))
        features.append(feature.replace(bins=tuple(counted)))
    return tables.replace(features=tuple(features))


def _applicants(spec: Spec, tables: Tables) -> tuple[Bins, Floats]:
    table = read_applicants(spec)
    return engine.bins_of(tables, table), np.ones(table.height)


def _band(spec: Spec, cutoff: int, scores: NDArray[np.int64]) -> int:
    """How far above the cut-off the reference group reaches: half a doubling of the odds, or more if few are there."""
    above = np.sort(scores[scores >= cutoff]) - cutoff
    if not above.size:
        raise InputError(
            f"Nobody reaches the cut-off of {cutoff}: scores run from {scores.min()} to {scores.max()}. Lower `cutoff`."
        )
    if (band := spec.reasons.band) is None:
        return max(round(spec.scale.points_to_double / 2), int(above[:FEWEST_NEAR_CUTOFF][-1]))
    if above[0] > band:
        raise InputError(
            f"Nobody scores within {band} points above the cut-off. Set `reasons.band` to {above[0]} or more."
        )
    return band


def _population(tables: Tables, bins: Bins, scores: NDArray[np.int64], weight: Floats) -> Population:
    pairs = []
    for index, pair in enumerate(tables.pairs):
        rows, columns = engine.cells_of(tables, bins, index)
        width = len(pair.points[0])
        cells = _tally(rows * np.uint8(width) + columns, weight, len(pair.points) * width)
        pairs.append(tuple(cells[start : start + width] for start in range(0, len(cells), width)))
    distinct, place = np.unique(scores, return_inverse=True)
    return Population(
        size=_stored(weight.sum()),
        bins=tuple(
            _tally(column, weight, len(feature.bins)) for feature, column in zip(tables.features, bins, strict=True)
        ),
        pairs=tuple(pairs),
        scores=tuple(distinct.tolist()),
        score_weights=_tally(place, weight, len(distinct)),
    )


def _auc(scores: NDArray[Any], bad: NDArray[np.bool_], weight: Floats) -> float:
    place = np.unique(scores, return_inverse=True)[1]
    bads, goods = np.bincount(place, weight * bad), np.bincount(place, weight * ~bad)
    return float((goods * (bads.cumsum() - bads / 2)).sum() / (bads.sum() * goods.sum()))


def _tally(codes: NDArray[Any], weight: Floats, size: int) -> tuple[float, ...]:
    return tuple(map(_stored, np.bincount(codes, weight, size)))


def _stored(value: float) -> float:
    """Short of the digits in which sums differ with their order."""
    return float(f"{value:.{STORED_DIGITS}g}")
