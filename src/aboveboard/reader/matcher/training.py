"""Training a matcher: a logistic regression in which more agreement can never count against a match."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from aboveboard.errors import InputError
from aboveboard.reader.backend import Scored
from aboveboard.reader.items import Floats, Item
from aboveboard.reader.matcher.fields import LONGEST_VALUE, sides_of
from aboveboard.reader.matcher.model import KNEES, MODEL_FILE, Matcher, Odds, count_common_words, evidence_of, terms_of
from aboveboard.reader.matcher.profile import Pair, pair_of
from aboveboard.reader.passages import whole
from aboveboard.reader.training.job import Job, Trained

USUAL_SLOPE = 0.5
"""Slopes shrink to this, not to 0, so a conflict that the labelled pairs never showed still counts for something."""
INTERCEPT_VARIANCE = 100.0


def suits(items: Sequence[Item]) -> bool:
    """Whether every state is a pair of records or names, as opposed to text or a pair of documents."""
    return all(
        (sides := sides_of(item.state))
        and not any(isinstance(side, str) and len(side) > LONGEST_VALUE for side in sides)
        for item in items
    )


def train(job: Job) -> Trained:
    job.progress(f"Comparing {len(job.items):,} pairs")
    pairs = {at: pair for at, item in enumerate(job.items) if (pair := pair_of(item.state))}
    _check(job, pairs)
    common_words = count_common_words(_words_by_group(job.items, pairs))
    evidence = evidence_of(pairs.values(), common_words)
    comparisons = list(dict.fromkeys(name for each in evidence for name in each))
    used = np.array(list(pairs))
    terms, folds = terms_of(evidence, comparisons), job.folds[used]

    left_out = len(job.items) - len(pairs)
    job.progress(f"Fitting, without the {left_out:,} that lack a name or are too large" if left_out else "Fitting")
    questions: dict[str, dict[str, Odds]] = defaultdict(dict)
    logits = [np.zeros((len(used), len(question.options))) for question in job.pack.questions]
    for question, labels, table in zip(job.pack.questions, job.labels[used].T, logits, strict=True):
        for column, option in enumerate(question.options):
            known, chosen = labels >= 0, labels == column
            questions[question.id][option] = _fit(terms[known], chosen[known], comparisons)
            for fold in np.unique(folds):
                others, own = known & (folds != fold), np.flatnonzero(folds == fold)
                odds = _fit(terms[others], chosen[others], comparisons)
                table[own, column] = odds.log_probability([evidence[at] for at in own.tolist()])
    matcher = Matcher(common_words=common_words, questions=questions)
    (job.folder / MODEL_FILE).write_text(matcher.model_dump_json(indent=1) + "\n", "utf-8")
    scored = Scored([[whole(job.items[at].state)] for at in pairs], logits, [None] * len(pairs))
    return Trained(None, "field comparisons", used, scored, settings={"pairs_left_out": left_out})


def _check(job: Job, pairs: dict[int, Pair]) -> None:
    if job.options.base or job.options.method:
        raise InputError("The matcher uses no language model. Leave out --base and --method.")
    if 2 * len(pairs) < len(job.items):
        first = next(item for at, item in enumerate(job.items) if at not in pairs)
        raise InputError(
            f"{first.place or first.id}: the matcher needs a name on each side, and most items lack one. Give "
            'states as {"left": {"name": ...}, "right": {"name": ...}}, or the columns left_name and right_name.'
        )


def _words_by_group(items: Sequence[Item], pairs: dict[int, Pair]) -> list[set[str]]:
    groups: dict[str, set[str]] = defaultdict(set)
    for at, pair in pairs.items():
        group = items[at].group or min(side.names[0].spelling for side in pair)
        groups[group].update(word for side in pair for name in side.names for word in name.sounds)
    return list(groups.values())


def _fit(terms: Floats, chosen: np.ndarray, comparisons: Sequence[str]) -> Odds:
    """Every slope has one sign: positive for an option that goes with likeness, such as "yes", and else negative."""
    from scipy.optimize import minimize

    centre = terms.sum(axis=0) / max(len(terms), 1)
    sign = 1.0 if (terms - centre)[chosen].sum() >= 0 else -1.0
    signed = sign * (terms - centre)
    usual = np.tile([USUAL_SLOPE, *[0.0] * len(KNEES)], len(comparisons))

    def loss(point: Floats) -> tuple[float, Floats]:
        intercept, excess = point[0], point[1:] - usual
        odds = signed @ point[1:] + intercept
        softened = np.logaddexp(0, odds)
        error = np.exp(odds - softened) - chosen
        value = softened.sum() - odds[chosen].sum() + (excess @ excess + intercept**2 / INTERCEPT_VARIANCE) / 2
        return float(value), np.array([error.sum() + intercept / INTERCEPT_VARIANCE, *(error @ signed + excess)])

    bounds = [(None, None), *[(0, None)] * len(usual)]
    best = minimize(loss, np.array([0.0, *usual]), jac=True, method="L-BFGS-B", bounds=bounds).x
    slopes = (sign * best[1:]).round(4) + 0.0  # adding 0 clears the sign of -0.0
    by_comparison = zip(comparisons, slopes.reshape(len(comparisons), -1).tolist(), strict=True)
    return Odds(intercept=round(best[0] - centre @ slopes, 4), slopes=dict(by_comparison))
