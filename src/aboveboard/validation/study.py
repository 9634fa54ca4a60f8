"""The validation of a fitted card: on the hold-out, on the fitted rows, across folds and across time."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.progress import Progress, silent
from aboveboard.scorecard.assembly import population_weights
from aboveboard.scorecard.card import Card
from aboveboard.scorecard.sample import Split
from aboveboard.scorecard.spec import Spec
from aboveboard.scorecard.training import Fit
from aboveboard.validation.ablation import ablate
from aboveboard.validation.attempts import Attempts
from aboveboard.validation.discrimination import Floats, auc_interval
from aboveboard.validation.findings import findings_of
from aboveboard.validation.performance import performance
from aboveboard.validation.refits import cross_validate, size_cost
from aboveboard.validation.results import CrossValidation, Period, SizeCost, Validation
from aboveboard.validation.samples import has_both_outcomes, holdout_weights, scores_of
from aboveboard.validation.stability import band_edges, band_weights, periods_of, psi

ScorePsi = Callable[[slice | NDArray[np.uint32]], float]


def validate(spec: Spec, split: Split, fit: Fit, progress: Progress = silent) -> Validation:
    """The same spec and loans always give the same result."""
    scorecard, card, testable = fit.scorecard, fit.scorecard.card, has_both_outcomes(split.holdout)
    progress("Validating on the hold-out")
    scores = np.concatenate([scores_of(scorecard, split.fit), scores_of(scorecard, split.holdout)])
    weight = np.concatenate([population_weights(spec, split.fit), holdout_weights(spec, split)])
    fitted, held = slice(len(split.fit)), slice(len(split.fit), None)
    holdout = performance(card, scores[held], split.holdout.bad, weight[held])
    score_psi = _psi_against(scores, weight, fitted)
    shift = score_psi(held) if len(split.holdout) else None
    out_of_time = _is_out_of_time(split)
    progress("Cross-validating")
    attempts, ablation, cost = Attempts(), None, None
    folds = attempts.measure("The cross-validated AUC", lambda: cross_validate(spec, split.fit, fit))
    progress("Measuring what each feature adds")
    if testable:
        ablation = attempts.measure("What each feature adds", lambda: ablate(split, scorecard))
        cost = attempts.measure("The cost of a compact card", lambda: size_cost(spec, split, fit))
    return Validation(
        holdout_rule=split.holdout_rule,
        out_of_time=out_of_time,
        holdout=holdout,
        fitted=performance(card, scores[fitted], split.fit.bad, weight[fitted]),
        holdout_score_psi=shift,
        cross_validation=folds,
        periods=list(_periods(card, split, scores, weight, score_psi)),
        ablation=ablation,
        size_cost=cost,
        findings=findings_of(card, holdout, shift, out_of_time) + attempts.findings,
        notes=[*_notes(spec, split, folds, cost), *attempts.failures],
    )


def _is_out_of_time(split: Split) -> bool:
    older, newer = split.fit.dates, split.holdout.dates
    if older is None or newer is None or newer.is_empty():
        return False
    return bool(older.to_numpy().max() < newer.to_numpy().min())


def _psi_against(scores: NDArray[np.int64], weight: Floats, baseline: slice) -> ScorePsi:
    edges = band_edges(scores[baseline], weight[baseline])
    before = band_weights(edges, scores[baseline], weight[baseline])
    return lambda rows: psi(before, band_weights(edges, scores[rows], weight[rows]))


def _periods(
    card: Card, split: Split, scores: NDArray[np.int64], weight: Floats, score_psi: ScorePsi
) -> Iterator[Period]:
    if split.fit.dates is None or split.holdout.dates is None:
        return
    bad = np.concatenate([split.fit.bad, split.holdout.bad])
    for label, rows in periods_of(pl.concat([split.fit.dates, split.holdout.dates])).items():
        yield Period(
            label=label,
            rows=len(rows),
            bad_rows=int(bad[rows].sum()),
            held_out_rows=int((rows >= len(split.fit)).sum()),
            mean_score=float(np.average(scores[rows], weights=weight[rows])),
            score_psi=score_psi(rows),
            pd=float(np.average(card.calibration.pd(scores[rows]), weights=weight[rows])),
            bad_rate=float(np.average(bad[rows], weights=weight[rows])),
            auc=auc_interval(scores[rows], bad[rows], weight[rows]),
        )


def _notes(spec: Spec, split: Split, folds: CrossValidation | None, cost: SizeCost | None) -> Iterator[str]:
    yield "Results on the fitted rows flatter the card, and are for comparison only."
    if spec.weight:
        yield "Weights move each estimate, but intervals and tests never count more loans than there are rows."
    if (rate := spec.target.population_bad_rate) is not None:
        yield f"Loans are reweighted to the population's bad rate of {rate:.2%}."
        if split.holdout_file:
            yield "The hold-out file is set to that rate too, so its overall bad rate tests little; see the bands."
    if folds and folds.rows < len(split.fit):
        yield f"Cross-validation used {folds.rows:,} of the {len(split.fit):,} fitted rows, so it understates AUC."
    if not has_both_outcomes(split.holdout):
        yield "The hold-out lacks good or bad loans, so ablation and the cost of a compact card are undefined."
    if cost and cost.rows_fitted < len(split.fit):
        yield f"The full and the compact card were both fitted on {cost.rows_fitted:,} of the rows."
