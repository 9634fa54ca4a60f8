"""Studies that fit the card again: cross-validation, and the same spec with one thing changed."""

import statistics
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from aboveboard.errors import InputError
from aboveboard.scorecard.sample import Sample, Split
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import ReasonSettings, Spec
from aboveboard.scorecard.training import Fit, fit
from aboveboard.validation.discrimination import Estimate, Floats, auc, paired_auc_difference
from aboveboard.validation.results import CardSize, CrossValidation, SizeCost
from aboveboard.validation.samples import capped, folds_of, scores_of

FOLDS = 5
CROSS_VALIDATION_ROWS = 25_000
REFIT_ROWS = 50_000


class Variant(NamedTuple):
    """Two cards fitted on the same rows. `gain` is the changed card's hold-out AUC less the original's."""

    rows_fitted: int
    original: Scorecard
    changed: Scorecard
    gain: Estimate


def cross_validate(spec: Spec, sample: Sample, fitted: Fit) -> CrossValidation:
    sample = capped(sample, CROSS_VALIDATION_ROWS)
    folds, aucs = folds_of(sample.bad, FOLDS), []
    if min(sample.bad.sum(), (~sample.bad).sum()) < FOLDS:
        raise InputError(f"its folds need {FOLDS} good and {FOLDS} bad loans.")
    for fold in range(FOLDS):
        card, tested = _refit(spec, sample.take(folds != fold), fitted), sample.take(folds == fold)
        value = auc(scores_of(card, tested), tested.bad, tested.weight)
        assert value is not None
        aucs.append(value)
    return CrossValidation(len(sample), aucs, statistics.fmean(aucs), statistics.stdev(aucs))


def out_of_fold_log_odds(spec: Spec, sample: Sample, fitted: Fit, folds: NDArray[np.intp]) -> Floats:
    """Each loan's log-odds of a bad outcome, by a card that was fitted on the other folds."""
    log_odds = np.zeros(len(sample))
    for fold in np.unique(folds):
        card = _refit(spec, sample.take(folds != fold), fitted)
        log_odds[folds == fold] = logit(card.pd(scores_of(card, sample.take(folds == fold))).clip(1e-9, 1 - 1e-9))
    return log_odds


def scores_under(spec: Spec, split: Split, fitted: Fit) -> Floats:
    """The hold-out's scores by another spec's card, fitted on all the same rows."""
    return scores_of(_refit(spec, split.fit, fitted), split.holdout).astype(np.float64)


def fit_variant(spec: Spec, changed_spec: Spec, split: Split, fitted: Fit) -> Variant:
    sample, held = capped(split.fit, REFIT_ROWS), split.holdout
    original = fitted.scorecard if sample is split.fit else _refit(spec, sample, fitted)
    changed = _refit(changed_spec, sample, fitted)
    gain = paired_auc_difference(scores_of(changed, held), scores_of(original, held), held.bad, held.weight)
    return Variant(len(sample), original, changed, gain)


def size_cost(spec: Spec, split: Split, fitted: Fit) -> SizeCost:
    is_full, held = spec.size == "full", split.holdout
    variant = fit_variant(spec, spec.replace(size="compact" if is_full else "full"), split, fitted)
    cards = (variant.original, variant.changed) if is_full else (variant.changed, variant.original)
    scores = [scores_of(card, held) for card in cards]
    full, compact = (
        CardSize(
            bins=sum(len(feature.bins) for feature in card.tables.features),
            pairs=len(card.tables.pairs),
            auc=auc(own, held.bad, held.weight),
        )
        for card, own in zip(cards, scores, strict=True)
    )
    cost = paired_auc_difference(scores[0], scores[1], held.bad, held.weight)
    return SizeCost(spec.size, variant.rows_fitted, full, compact, cost)


def _refit(spec: Spec, sample: Sample, like: Fit) -> Scorecard:
    """It may use no pair that the proxy gate refused. Only its scores are wanted, so it needs no reference group."""
    spec = spec.replace(cutoff=None, applicants=None, reasons=ReasonSettings())
    return fit(spec, sample, pairs=like.pairs, barred_pairs=like.barred_pairs).scorecard
