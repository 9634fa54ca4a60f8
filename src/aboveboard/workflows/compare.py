"""Two cards on the same loans: accuracy, calibration, who would be decided differently, and what changed."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.scorecard.assembly import population_weights
from aboveboard.scorecard.inputs import Floats
from aboveboard.scorecard.points_table.changes import TableChange, table_changes
from aboveboard.scorecard.sample import Sample, split_sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import load_spec
from aboveboard.validation.discrimination import Estimate, auc_interval, paired_auc_difference
from aboveboard.workflows.versions import Loans, reading_spec

DEFAULT_APPROVAL_RATE = 0.8


@dataclass(frozen=True)
class Group:
    """A share of all the loans, and its bad rate."""

    share: float
    bad_rate: float | None


@dataclass(frozen=True)
class Side:
    """`lowest_approved` is the score at which this card reaches the common approval rate."""

    hash: str
    auc: Estimate
    mean_pd: float
    brier: float
    lowest_approved: int
    approved: Group


@dataclass(frozen=True)
class Comparison:
    """`auc_gain` is the new card's AUC less the old one's. Only the new card approves those `swapped_in`."""

    loans: int
    sample: str
    bad_rate: float
    old: Side
    new: Side
    auc_gain: Estimate
    approval_rate: float
    swapped_in: Group
    swapped_out: Group
    changes: list[TableChange]
    remarks: list[str]


def compare_cards(old: Scorecard, new: Scorecard, loans: Loans, approval_rate: float | None = None) -> Comparison:
    """The approval rate is by default that of the old card at its cut-off."""
    if approval_rate is not None and not 0 < approval_rate < 1:
        raise InputError(f"{approval_rate:g} is not an approval rate. Give a share between 0 and 1, such as 0.8.")
    spec = reading_spec(load_spec(loans.spec), old, new)
    split = split_sample(spec, loans.data or spec.data or loans.holdout, loans.holdout)
    sample = split.holdout
    if sample.bad.all() or not sample.bad.any():
        raise InputError(f"The hold-out ({split.holdout_rule}) needs both good and bad loans. Give --holdout FILE.")
    weight = population_weights(spec, sample)
    old_scores, new_scores = (each.scores(each.bins(sample.table)) for each in (old, new))
    if approval_rate is None:
        at_cutoff = 0.0 if old.card.cutoff is None else float(np.average(old_scores >= old.card.cutoff, weights=weight))
        approval_rate = at_cutoff if 0 < at_cutoff < 1 else DEFAULT_APPROVAL_RATE
    before, after = (_approved(scores, weight, approval_rate) for scores in (old_scores, new_scores))
    return Comparison(
        loans=len(sample),
        sample=split.holdout_rule,
        bad_rate=float(np.average(sample.bad, weights=weight)),
        old=_side(old, old_scores, before, sample, weight),
        new=_side(new, new_scores, after, sample, weight),
        auc_gain=paired_auc_difference(new_scores, old_scores, sample.bad, sample.weight),
        approval_rate=approval_rate,
        swapped_in=_group(np.maximum(after - before, 0), sample, weight),
        swapped_out=_group(np.maximum(before - after, 0), sample, weight),
        changes=table_changes(old.tables, new.tables),
        remarks=(split.holdout_file or split.data).notes,
    )


def _approved(scores: NDArray[np.int64], weight: Floats, rate: float) -> Floats:
    """How much of each loan is approved. Those tied at the last score count in part, so that the rate is exact."""
    place = np.unique(-scores, return_inverse=True)[1]
    shares = np.bincount(place, weight) / weight.sum()
    return np.asarray(np.clip((rate - shares.cumsum() + shares) / shares, 0, 1).round(9)[place])


def _group(part: Floats, sample: Sample, weight: Floats) -> Group:
    size = part @ weight
    return Group(float(size / weight.sum()), float((part * weight) @ sample.bad / size) if size else None)


def _side(scorecard: Scorecard, scores: NDArray[np.int64], approved: Floats, sample: Sample, weight: Floats) -> Side:
    pd = scorecard.pd(scores)
    return Side(
        hash=scorecard.hash,
        auc=auc_interval(scores, sample.bad, sample.weight),
        mean_pd=float(np.average(pd, weights=weight)),
        brier=float(np.average((pd - sample.bad) ** 2, weights=weight)),
        lowest_approved=int(scores[approved > 0].min(initial=scores.max())),
        approved=_group(approved, sample, weight),
    )
