"""What each feature adds on the hold-out, without the cost of a whole refit for each."""

import numpy as np
from threadpoolctl import threadpool_limits

from aboveboard.scorecard import engine
from aboveboard.scorecard.card import Card
from aboveboard.scorecard.engine import Bins
from aboveboard.scorecard.sample import Split
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.validation.discrimination import Floats, auc, paired_auc_difference
from aboveboard.validation.results import Ablated, Ablation
from aboveboard.validation.samples import TESTED_ROWS, capped, rows_allowed

FITTED_ROWS = 25_000
MOST_REWEIGHTED = 60
_PULL = 1e-3

METHOD = (
    "The feature's table is removed, its pair tables are averaged over it, and the other tables are reweighted to "
    "make up for it as far as they can. Bins and pairs are not searched again, so a whole refit may lose less."
)


def ablate(split: Split, scorecard: Scorecard) -> Ablation:
    card, width = scorecard.card, len(scorecard.tables.features) + len(scorecard.tables.pairs)
    fitted = capped(split.fit, rows_allowed(FITTED_ROWS, width))
    held = capped(split.holdout, rows_allowed(TESTED_ROWS, width))
    bins = [scorecard.bins(sample.table) for sample in (fitted, held)]
    whole = [_terms(card, each) for each in bins]
    on_fitted, with_all = (terms.sum(axis=0).round(9) for terms in whole)
    weight = fitted.weight / fitted.weight.sum()

    def scores(own: Floats, other: Floats) -> Floats:
        # A wide card reweights its strongest tables alone, as the cost grows with the square of their number.
        free = np.argsort(-own.std(axis=1), kind="stable")[:MOST_REWEIGHTED]
        changes = _stand_ins(on_fitted - own.sum(axis=0), own[free], weight)
        return np.asarray(other.sum(axis=0) + changes @ other[free]).round(9)

    found = []
    with threadpool_limits(1, "blas"):
        for index, feature in enumerate(card.tables.features):
            without = scores(*(_without(card, index, terms, each) for terms, each in zip(whole, bins, strict=True)))
            loss = paired_auc_difference(with_all, without, held.bad, held.weight)
            found.append(Ablated(feature.name, auc(without, held.bad, held.weight), loss))
    thinning = "" if held is split.holdout else f" It was measured on {len(held):,} of the held-out rows."
    return Ablation(METHOD + thinning, len(fitted), sorted(found, key=lambda each: -(each.auc_loss.value or 0)))


def _terms(card: Card, bins: Bins) -> Floats:
    """[table, row], in log-odds of being good: the features, then the pairs."""
    tables = card.tables
    own = [feature.points[column] for feature, column in zip(tables.features, bins, strict=True)]
    pairs = [np.array(pair.points)[engine.cells_of(tables, bins, index)] for index, pair in enumerate(tables.pairs)]
    return np.asarray(np.array([*own, *pairs]) / card.calibration.points_per_logit)


def _without(card: Card, index: int, terms: Floats, bins: Bins) -> Floats:
    tables, terms = card.tables, terms.copy()
    terms[index] = 0
    for link in tables.links(tables.features[index]):
        own_weights = np.sum(card.everyone.pairs[link.pair], axis=1 - link.side)
        by_slot = np.average(link.points, axis=0, weights=own_weights) / card.calibration.points_per_logit
        terms[len(tables.features) + link.pair] = by_slot[link.partner_slots][bins[tables.position[link.partner.name]]]
    return terms


def _stand_ins(lost: Floats, terms: Floats, weight: Floats) -> Floats:
    """How much more of each table best makes up for the points lost, by ridge regression.

    Outcomes are not used: the tables were fitted to them, so they would undo each table's shrinkage and overfit.
    """
    centred = terms - (terms @ weight)[:, None]
    weighted = centred * weight
    return np.asarray(np.linalg.solve(weighted @ centred.T + _PULL * np.eye(len(terms)), weighted @ lost), np.float64)
