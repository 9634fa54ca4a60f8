"""Loans as the studies need them: scored, weighted to the population, thinned to a cap, or dealt into folds."""

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.assembly import population_weights
from aboveboard.scorecard.sample import Sample, Split
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec
from aboveboard.validation.discrimination import Floats, Mask

SEED = 0
TESTED_ROWS = 200_000
MOST_CELLS = 12_000_000


def scores_of(scorecard: Scorecard, sample: Sample) -> NDArray[np.int64]:
    return scorecard.scores(scorecard.bins(sample.table)) if len(sample) else np.empty(0, np.int64)


def has_both_outcomes(sample: Sample) -> bool:
    return bool(sample.bad.any() and not sample.bad.all())


def holdout_weights(spec: Spec, split: Split) -> Floats:
    """Rows held out of the data were sampled as the fitted ones were, so they take the same factors, and a change in
    their bad rate still shows. Nothing is known of how a separate file was sampled: it is set to the population's rate.
    """
    if split.holdout_file and has_both_outcomes(split.holdout):
        return population_weights(spec, split.holdout)
    of_good, of_bad = population_factors(spec, split.fit)
    return split.holdout.weight * np.where(split.holdout.bad, of_bad, of_good)


def population_factors(spec: Spec, sample: Sample) -> tuple[float, float]:
    """What the weight of a good and of a bad loan is multiplied by."""
    factors = population_weights(spec, sample) / sample.weight
    return float(factors[sample.bad.argmin()]), float(factors[sample.bad.argmax()])


def rows_allowed(most: int, columns: int) -> int:
    """A cap on rows, lowered for a wide card so that its matrices stay small."""
    return min(most, MOST_CELLS // columns)


def capped(sample: Sample, most: int) -> Sample:
    return sample if len(sample) <= most else sample.take(thinned(sample.bad, most))


def thinned(bad: Mask, most: int) -> Mask:
    """At most `most` rows, drawn at random with the same share of bad loans, and at least one of each outcome."""
    chosen = np.zeros(len(bad), np.bool_)
    chosen[_shuffled_by_outcome(bad)[np.linspace(0, len(bad) - 1, min(most, len(bad))).round().astype(np.intp)]] = True
    return chosen


def folds_of(bad: Mask, count: int) -> NDArray[np.intp]:
    """Each row's fold, at random, with bad loans spread evenly."""
    return np.argsort(_shuffled_by_outcome(bad)) % count


def _shuffled_by_outcome(bad: Mask) -> NDArray[np.intp]:
    order = np.random.default_rng(SEED).permutation(len(bad))
    return order[np.argsort(bad[order], kind="stable")]
