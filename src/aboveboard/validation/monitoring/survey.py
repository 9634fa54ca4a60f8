"""One batch against the card's baseline and its development results: overall, and period by period."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Card
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.weighted import effective_rows
from aboveboard.validation.calibration import calibration_tests, jeffreys_p
from aboveboard.validation.discrimination import Estimate, Floats, auc_interval, deterioration_p
from aboveboard.validation.monitoring.alerts import signals
from aboveboard.validation.monitoring.batch import Batch, KnownOutcomes
from aboveboard.validation.monitoring.drift import feature_drifts, score_bins, shift_p
from aboveboard.validation.monitoring.results import Change, Outcomes, PeriodDrift, Survey
from aboveboard.validation.stability import BANDS, band_edges, band_weights, psi


def survey(scorecard: Scorecard, batch: Batch, bands: int = BANDS) -> Survey:
    """The score's bands are cut from the baseline alone, so no batch can move them."""
    card, everyone, rows = scorecard.card, scorecard.card.everyone, effective_rows(batch.weight)
    edges = band_edges(everyone.scores, everyone.score_weights, bands)
    baseline = band_weights(edges, everyone.scores, everyone.score_weights)
    current = band_weights(edges, batch.scores, batch.weight)
    measured = Survey(
        rows=len(batch.scores),
        effective_rows=rows,
        alerts=[],
        cautions=[],
        score_psi=psi(baseline, current),
        score_p=shift_p(baseline, current, rows),
        mean_score=Change(
            float(np.average(everyone.scores, weights=everyone.score_weights)),
            float(np.average(batch.scores, weights=batch.weight)),
        ),
        score_edges=edges.tolist(),
        score_bins=score_bins(edges, baseline, current),
        features=feature_drifts(scorecard, batch),
        outcomes=_outcomes(card, batch, batch.outcomes) if batch.outcomes else None,
        periods=[_period(card, batch, label, edges, baseline) for label in batch.periods],
    )
    found = list(signals(measured, card.thresholds))
    return replace(
        measured,
        alerts=[alert for alert, is_alert in found if is_alert],
        cautions=[alert for alert, is_alert in found if not is_alert],
    )


def _outcomes(card: Card, batch: Batch, known: KnownOutcomes) -> Outcomes:
    scores, bad, weight = batch.scores[known.usable], known.bad[known.usable], batch.weight[known.usable]
    auc, calibration, bad_rate_p = auc_interval(scores, bad, weight), None, None
    if len(bad):
        calibration = calibration_tests(scores, card.calibration.pd(scores), bad, weight)
        # `pd` was estimated too. Without that error, any large enough batch would fail a sound card.
        overall = calibration.overall
        loans = 1 / (1 / overall.effective_rows + 1 / card.development.loans)
        bad_rate_p = jeffreys_p(loans, loans * overall.bad_rate, overall.pd)
    initial = card.development.auc
    return Outcomes(
        len(bad), int(bad.sum()), known.left_out, initial, auc, deterioration_p(initial, auc), bad_rate_p, calibration
    )


def _period(card: Card, batch: Batch, label: str, edges: NDArray[np.int64], baseline: Floats) -> PeriodDrift:
    rows = batch.periods[label]
    scores, weight = batch.scores[rows], batch.weight[rows]
    counts = baseline, band_weights(edges, scores, weight)
    found = PeriodDrift(
        label=label,
        rows=len(rows),
        mean_score=float(np.average(scores, weights=weight)),
        score_psi=psi(*counts),
        score_p=shift_p(*counts, effective_rows(weight)),
        matured_rows=0,
        pd=None,
        bad_rate=None,
        auc=Estimate(),
    )
    if batch.outcomes is None or not (usable := batch.outcomes.usable[rows]).any():
        return found
    scores, bad, weight = scores[usable], batch.outcomes.bad[rows][usable], weight[usable]
    return replace(
        found,
        matured_rows=len(bad),
        pd=float(np.average(card.calibration.pd(scores), weights=weight)),
        bad_rate=float(np.average(bad, weights=weight)),
        auc=auc_interval(scores, bad, weight),
    )
