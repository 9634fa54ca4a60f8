"""Columns that give away the outcome, found by kind. Being a strong predictor is not one of the kinds."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import binom, rankdata

from aboveboard.scorecard.proposal import vocabulary
from aboveboard.scorecard.proposal.columns import Column
from aboveboard.scorecard.proposal.evidence import Mask, auc, bins_of, left_out_rates, places_of

COPY_AUC = 0.99
SERVICING_AUC = 0.93
RATIO_AUC, RATIO_GAIN = 0.9, 0.15
RATIO_ROWS, RATIO_COLUMNS = 2_000, 60


class Suspicion(NamedTuple):
    """One that is not `decisive` stays in the spec, for the modeller to check."""

    evidence: str
    decisive: bool


class Trace(NamedTuple):
    """A column that rests at one value unless the loan has one outcome, as recoveries are 0 unless it went bad."""

    text: str
    marks_bad: bool
    rows: int
    share: float
    purity: float
    lift: float
    chance: float


def suspect(column: Column, bad: Mask, is_decision: bool) -> Suspicion | None:
    name = column.name
    is_late = vocabulary.SERVICING(name) or (is_decision and vocabulary.PRICING(name))
    evidence = _evidence(column, bad, is_late)
    if vocabulary.AFTER_BOOKING(name):
        return Suspicion(evidence or "its name is that of something known only afterwards", True)
    # A rule such as "no prior bankruptcy" leaves the same mark on past decisions as a leak does.
    is_innocent = vocabulary.KNOWN_BEFORE(name) and not is_late and (is_decision or _strength(column, bad) < COPY_AUC)
    return Suspicion(evidence, not is_innocent) if evidence else None


def suspect_ratios(columns: Sequence[Column], bad: Mask, is_decision: bool) -> dict[str, Suspicion]:
    """An amount repaid says little on its own, and everything once it is divided by the amount lent."""
    rows = np.arange(len(bad))[:: max(len(bad) // RATIO_ROWS, 1)]
    bad = bad[rows]
    amounts = {
        column.name: np.where(column.on_scale, column.values, 0)[rows]
        for column in columns
        if column.kind == "number" and column.distinct > 20 and (column.values[rows] > 0).mean() > 0.8
    }
    if len(amounts) < 2 or min(bad.sum(), (~bad).sum()) < 20:
        return {}
    alone = {name: 0.5 + abs(auc(values, bad) - 0.5) for name, values in amounts.items()}
    found: dict[str, Suspicion] = {}
    for pair in _moving_together(amounts):
        # The amount lent is the one that says less about the outcome.
        base, name = sorted(pair, key=alone.__getitem__)
        together = 0.5 + abs(auc(np.arctan2(amounts[name], amounts[base]), bad) - 0.5)
        if together >= max(RATIO_AUC, alone[name] + RATIO_GAIN) and name not in found:
            evidence = f"divided by {base!r} it has an AUC of {together:.2f}, against {alone[name]:.2f} alone"
            is_innocent = is_decision or any(map(vocabulary.KNOWN_BEFORE, pair))
            found[name] = Suspicion(evidence, vocabulary.SERVICING(name) or not is_innocent)
    return found


def _moving_together(amounts: dict[str, np.ndarray]) -> Iterator[tuple[str, str]]:
    ranks = np.array([rankdata(values) for values in amounts.values()])
    with np.errstate(invalid="ignore", divide="ignore"):
        alike = np.nan_to_num(np.corrcoef(ranks))
    names = list(amounts)
    pairs = sorted(itertools.combinations(range(len(names)), 2), key=lambda pair: -alike[pair])
    return ((names[a], names[b]) for a, b in pairs[: 20 * RATIO_COLUMNS] if alike[a, b] >= 0.5)


def _evidence(column: Column, bad: Mask, is_late: bool) -> str | None:
    """A name that suggests servicing or pricing lowers the bar."""
    for trace in _traces(column, bad):
        is_wide = trace.share >= 0.2
        is_stark = trace.lift >= 30 and trace.chance < 1e-6
        if is_stark and (is_wide or (trace.marks_bad and trace.purity >= 0.98)):
            return trace.text
        if is_late and trace.lift >= 10 and trace.purity >= 0.97 and trace.chance < 1e-3:
            return trace.text
    strength = _strength(column, bad)
    if strength >= (SERVICING_AUC if is_late else COPY_AUC) and min(bad.sum(), (~bad).sum()) >= 10:
        return f"it alone has an AUC of {strength:.3f}"
    return None


def _strength(column: Column, bad: Mask) -> float:
    bins = bins_of(column, 50)[0] if column.kind == "number" else places_of(column.values)
    return auc(left_out_rates(bins, bad), bad)


def _traces(column: Column, bad: Mask) -> Iterator[Trace]:
    values, places = np.unique(column.values, return_inverse=True)
    for marks_bad, marked in ((True, bad), (False, ~bad)):
        resting = int(np.bincount(places[~marked]).argmax())
        moved = places != resting
        rows, hits = int(moved.sum()), int((moved & marked).sum())
        if not rows:
            continue
        share = hits / marked.sum()
        others_share = (rows - hits + 0.5) / (~marked).sum()
        chance = float(binom.sf(hits - 1, rows, marked.mean()))
        state = "filled in" if np.isnan(values[resting]) else f"not {column.shown(values[resting])}"
        text = f"{hits / rows:.0%} of the {rows:,} loans where it is {state} are {'bad' if marks_bad else 'good'}"
        # With very few of the others moving, the lift is limited only by the size of the sample.
        lift = np.inf if hits == rows else share / others_share
        yield Trace(text, marks_bad, rows, share, hits / rows, lift, chance)
