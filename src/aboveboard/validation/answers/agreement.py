"""How far labellers agree on one question. `labels` is [item, labeller]: an option's place, or -1 for none."""

import itertools
from typing import NamedTuple

import numpy as np

from aboveboard.validation.answers.resampling import Places, Resampler, estimate, ratio, share_of
from aboveboard.validation.discrimination import Estimate


class _Pairs(NamedTuple):
    """Every two labels that one item has."""

    items: Places
    first: Places
    second: Places


def raw_agreement(labels: Places, resampler: Resampler) -> Estimate:
    """The share of pairs of labels on one item that are the same."""
    pairs = _pairs(labels)
    return share_of(resampler.take(pairs.items).mean(pairs.first == pairs.second), len(np.unique(pairs.items)))


def cohens_kappa(labels: Places, resampler: Resampler) -> Estimate:
    """For two labellers, on the items that both labelled (Cohen, 1960)."""
    pairs, width = _pairs(labels), int(labels.max(initial=0)) + 1
    resampler, ones = resampler.take(pairs.items), np.ones(len(pairs.items))
    first, second = (resampler.totals(ones, each, width) for each in (pairs.first, pairs.second))
    chance = ratio((first * second).sum(axis=1), resampler.total(ones) ** 2)
    return estimate(ratio(resampler.mean(pairs.first == pairs.second) - chance, 1 - chance))


def krippendorffs_alpha(labels: Places, resampler: Resampler, *, ordinal: bool) -> Estimate:
    """One less the ratio of observed to expected disagreement. With `ordinal`, nearer levels disagree less."""
    pairs, width = _pairs(labels), int(labels.max(initial=0)) + 1
    resampler, weight = resampler.take(pairs.items), 1 / ((labels >= 0).sum(axis=1)[pairs.items] - 1)
    uses = resampler.totals(weight, pairs.first, width) + resampler.totals(weight, pairs.second, width)
    total = uses.sum(axis=1)
    if ordinal:
        # The ordinal distance is the squared difference of the two levels' middle ranks.
        ranks = uses.cumsum(axis=1) - uses / 2 - total[:, None] / 2
        cells, cell = np.unique(pairs.first * width + pairs.second, return_inverse=True)
        distances = np.square(ranks[:, cells // width] - ranks[:, cells % width])
        observed = 2 * (resampler.totals(weight, cell, max(len(cells), 1)) * distances).sum(axis=1)
        expected = 2 * total * (uses * np.square(ranks)).sum(axis=1)
    else:
        observed = 2 * resampler.total(weight * (pairs.first != pairs.second))
        expected = np.square(total) - np.square(uses).sum(axis=1)
    return estimate(1 - ratio((total - 1) * observed, expected))


def _pairs(labels: Places) -> _Pairs:
    columns = np.array(list(itertools.combinations(range(labels.shape[1]), 2)))
    items, pair = np.nonzero((labels[:, columns] >= 0).all(axis=2))
    return _Pairs(items, labels[items, columns[pair, 0]], labels[items, columns[pair, 1]])
