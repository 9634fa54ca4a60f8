"""Which items training sees and how often: folds, the lifting of rare options, and the prior that undoes it."""

import math

import numpy as np

from aboveboard.models.decoder.forks import batches
from aboveboard.reader.items import Floats, Indices

LIFTED_SHARE = 0.1
MOST_LIFT = 25.0
SORTED_TOGETHER = 16  # batches


def lift_weights(labels: Indices) -> Floats:
    """By item, from labels by [item, question]: 1, or as much more as brings its rarest option to about a tenth.

    With more than five options a tenth is not rare, and the aim is half of an even share.
    """
    weights = np.ones(len(labels))
    for column in labels.T:
        if (known := column >= 0).any():
            counts = np.bincount(column[known])
            aim = min(LIFTED_SHARE, 0.5 / np.count_nonzero(counts))
            share = counts[column[known]] / known.sum()
            weights[known] = np.maximum(weights[known], aim * (1 - share) / (share * (1 - aim)))
    return np.minimum(weights, MOST_LIFT)


def prior_shift(labels: Indices, weights: Floats | None, options: int) -> Floats:
    """What to add to one question's logits so that options are again as rare as they were before lifting."""
    if weights is None:
        return np.zeros(options)
    known = labels >= 0
    counts, lifted = (np.bincount(labels[known], each, options) for each in (None, weights[known]))
    return np.log(np.divide(counts, lifted, out=np.ones(options), where=lifted > 0))


def epoch_order(weights: Floats, rng: np.random.Generator) -> Indices:
    """Positions, shuffled, each as many times on average as its weight."""
    times = np.floor(weights + rng.random(len(weights))).astype(np.int64)
    return rng.permutation(np.repeat(np.arange(len(weights)), times))


def steps_by_length(
    weights: Floats, lengths: Indices, epochs: float, most_tokens: int, seed: int
) -> list[tuple[int, Indices]]:
    """For each step, a seed of its own and its items, which are alike in length so that little is padding."""
    rng, steps = np.random.default_rng(seed), []
    size = 32 if len(weights) >= 4000 else 16
    for _ in range(math.ceil(epochs)):
        order, own = epoch_order(weights, rng), []
        for share in np.array_split(order, math.ceil(len(order) / (size * SORTED_TOGETHER))):
            share = share[np.argsort(lengths[share], kind="stable")]
            own += [share[part] for part in batches(np.maximum(lengths[share], most_tokens // size), most_tokens)]
        steps += [own[at] for at in rng.permutation(len(own))]
    kept = steps[: math.ceil(len(steps) * epochs / math.ceil(epochs))]
    return [(int(rng.integers(2**32)), items) for items in kept]


def deal_folds(labels: Indices, groups: Indices, folds: int, seed: int) -> Indices:
    """Whole groups are dealt in turn, ordered by their rarest label, so that every fold has its share of each."""
    rarity = np.full(labels.shape, np.inf)
    for at, column in enumerate(labels.T):
        known = column >= 0
        # The fraction only tells apart options that are equally rare.
        rarity[known, at] = np.bincount(column[known])[column[known]] + (at * 256 + column[known]) * 1e-6
    _, owner, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rarest = np.full(len(sizes), np.inf)
    np.minimum.at(rarest, owner, rarity.min(axis=1))
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), rarest))
    fold_of = np.empty(len(sizes), np.int64)
    fold_of[order] = (folds - 1 - np.arange(len(sizes))) % folds  # an option's only example is not held out first
    return fold_of[owner]
