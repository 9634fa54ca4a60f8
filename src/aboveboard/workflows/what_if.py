"""The past under another policy or model: who swaps in and out, by group, expected loss and reason."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aboveboard.errors import InputError
from aboveboard.fairness.disparity import Comparison, compare_groups
from aboveboard.fairness.groups import Attribute
from aboveboard.ledger import OUTCOMES, Case, Ledger
from aboveboard.ledger.lifecycle import OFFERS
from aboveboard.policy import Decider, Verdict
from aboveboard.progress import Progress, silent
from aboveboard.workflows.decide.record import DecisionRecord
from aboveboard.workflows.inventory import find_item, names_a_file
from aboveboard.workflows.inventory_evidence import measures_loss
from aboveboard.workflows.monitor_ledger import BOOKED
from aboveboard.workflows.past import Grouping, Joined, Scope, in_batches
from aboveboard.workflows.release import assemble_release, decider_of, load_release
from aboveboard.workflows.what_if_inputs import KeptCells

DEFAULT_LGD = 0.45
_SIDE = {"outcome": pl.String, "score": pl.Int64, "pd": pl.Float64, "amount": pl.Float64, "rate": pl.Float64}
_SCHEMA: dict[str, Any] = {
    "id": pl.String,
    "entry": pl.Int64,
    "standing_outcome": pl.String,
    "status": pl.String,
    "problem": pl.String,
    **{f"{side}_{name}": kind for side in ("old", "new") for name, kind in (_SIDE | {"reason": pl.String}).items()},
}


@dataclass(frozen=True)
class Offers:
    """Some applications and what is offered to them. Each card values the same loans, as each flatters its own choice.

    An amount or a loss is None if any part of it is unknown. `booked` and `defaulted` are what really happened.
    """

    applications: int
    amount: float | None
    loss_by_old_card: float | None
    loss_by_new_card: float | None
    booked: int
    defaulted: int


@dataclass(frozen=True)
class GroupSwaps:
    """`old` and `new` compare the shares that get an offer. For an estimated attribute, swaps are expected counts."""

    attribute: str
    old: Comparison
    new: Comparison
    swapped_in: dict[str, float]
    swapped_out: dict[str, float]


@dataclass(frozen=True)
class WhatIf:
    """`applications` is `compared` plus `erased` plus `set_aside`. `moves[old][new]` counts each pair of outcomes."""

    applications: int
    compared: int
    erased: int
    set_aside: int
    moves: dict[str, dict[str, int]]
    changed: int
    repriced: int
    """Offered both times, at another amount or rate."""
    lgd: float
    old: Offers
    new: Offers
    swapped_in: Offers
    swapped_out: Offers
    reasons_in: dict[str, int]
    """What had kept each of them out."""
    reasons_out: dict[str, int]
    groups: list[GroupSwaps]
    notes: list[str]


def candidate(ledger: Ledger, policy: str, model: Path | None = None) -> tuple[Decider, list[Path]]:
    """From a policy's file or a release of the inventory, approved or not. Also returns the files that it read."""
    if names_a_file(policy):
        release = assemble_release(policy, model)
        return release.decider, release.paths
    release = load_release(ledger, find_item(ledger, policy).hash)
    return (decider_of(model, release.policy, policy).decider, [model]) if model else (release.decider, [])


def what_if(
    ledger: Ledger,
    decider: Decider,
    scope: Scope | None = None,
    grouping: Grouping | None = None,
    *,
    lgd: float = DEFAULT_LGD,
    key: str | None = None,
    progress: Progress = silent,
) -> tuple[WhatIf, pl.DataFrame]:
    """The summary, and a row for each application that was not erased. Nothing is decided."""
    if not 0 < lgd <= 1:
        raise InputError(f"{lgd:g} is not a loss given default. Give a share above 0 and up to 1, such as 0.45.")
    scope, grouping = scope or Scope(), grouping or Grouping()
    if scope.product is None and scope.release is None:
        scope = replace(scope, product=decider.policy.product)
    every = scope.newest_revisions(ledger)
    if not (cases := [case for case in every if not case.erased]):
        raise InputError("The ledger has no such decisions to replay. Widen the dates, or name another --product.")
    attributes = grouping.attributes(ledger, key, cases, "what-if")
    rows = _rows(ledger, decider, cases, grouping.joined, progress)
    judged = rows["problem"].is_null()
    both = rows.filter(judged)
    offered_old, offered_new = (pl.col(f"{side}_outcome").is_in(OFFERS) for side in ("old", "new"))
    swapped_in, swapped_out = (both.filter(pl.col("swap") == way) for way in ("in", "out"))
    offers = functools.partial(_offers, lgd=lgd)
    terms_differ = (pl.col(f"old_{name}").ne_missing(pl.col(f"new_{name}")) for name in ("amount", "rate"))
    moves = {(old, new): count for old, new, count in both.group_by("old_outcome", "new_outcome").len().iter_rows()}
    summary = WhatIf(
        applications=len(every),
        compared=both.height,
        erased=len(every) - len(cases),
        set_aside=rows.height - both.height,
        moves={old: {new: moves.get((old, new), 0) for new in OUTCOMES} for old in OUTCOMES},
        changed=sum(count for (old, new), count in moves.items() if old != new),
        repriced=both.filter(offered_old, offered_new, pl.any_horizontal(terms_differ)).height,
        lgd=lgd,
        old=offers(both.filter(offered_old), "old"),
        new=offers(both.filter(offered_new), "new"),
        swapped_in=offers(swapped_in, "new"),
        swapped_out=offers(swapped_out, "old"),
        reasons_in=_commonest(swapped_in["old_reason"]),
        reasons_out=_commonest(swapped_out["new_reason"]),
        groups=[
            _of_groups(one.take(judged.to_numpy()), both, decider.scorecard.card.thresholds.air) for one in attributes
        ],
        notes=_notes(rows, both),
    )
    return summary, rows


def _rows(
    ledger: Ledger, decider: Decider, cases: Sequence[Case], joined: Joined | None, progress: Progress
) -> pl.DataFrame:
    calibrated = functools.cache(lambda release: measures_loss(load_release(ledger, release).scorecard))
    frames, absent = [], set()
    for batch in in_batches(cases, progress, "Deciding the past again"):
        frame, lacking = _batch(ledger, decider, batch, joined, calibrated)
        frames.append(frame)
        absent |= lacking
    rows = pl.concat(frames)
    if absent and not rows["problem"].has_nulls():
        raise InputError(
            f"The new release reads {', '.join(sorted(absent))}, which the ledger did not keep with these decisions. "
            "Give a file with each application's id and those columns, as --join FILE."
        )
    was, now = (pl.col(f"{side}_outcome").is_in(OFFERS) for side in ("old", "new"))
    return rows.with_columns(swap=pl.when(now & ~was).then(pl.lit("in")).when(was & ~now).then(pl.lit("out")))


def _batch(
    ledger: Ledger, decider: Decider, cases: Sequence[Case], joined: Joined | None, calibrated: Callable[[str], bool]
) -> tuple[pl.DataFrame, set[str]]:
    records = [DecisionRecord.of(file) for file in ledger.cases.decisions(cases)]
    cells = KeptCells(records, *((joined.table, joined.rows_of(cases)) if joined else (None, np.full(len(cases), -1))))
    columns = decider.inputs.read(cells)
    fine = [row for row in range(len(cases)) if row not in cells.problems]
    verdicts, has_pd = (
        dict(zip(fine, decider.judge(decider.with_text_read(cells, columns, fine)), strict=True)),
        measures_loss(decider.scorecard),
    )
    rows = [
        (
            *(record.id, case.entry, case.outcome, case.stage, cells.problems.get(row)),
            *_side(record.verdict, calibrated(case.release)),
            *_side(verdicts.get(row), has_pd),
        )
        for row, (case, record) in enumerate(zip(cases, records, strict=True))
    ]
    return pl.DataFrame(rows, schema=_SCHEMA, orient="row"), cells.absent


def _side(verdict: Verdict | None, has_pd: bool) -> tuple[Any, ...]:
    if verdict is None:
        return (None,) * (len(_SIDE) + 1)
    offer = (verdict.terms.amount, verdict.terms.rate) if verdict.outcome in OFFERS else (None, None)
    amount, rate = (None if part is None else float(part) for part in offer)
    return verdict.outcome, verdict.score, verdict.pd if has_pd else None, amount, rate, _reason(verdict)


def _reason(verdict: Verdict) -> str | None:
    """The first of its reasons, or else what kept it from an approval."""
    if verdict.outcome == "approve":
        return None
    if verdict.outcome == "incomplete":
        return f"Incomplete: {verdict.missing[0]}"
    if verdict.outcome != "refer":
        return verdict.reasons[0].text
    causes = {
        "flag": f"flagged {', '.join(verdict.flags)}",
        "rule": verdict.reasons[0].text if verdict.reasons else "",
        "missing": f"a value is missing for {', '.join(verdict.unsettled)}",
        "score": f"in the band {verdict.band}",
    }
    return f"Referred: {causes[verdict.stage]}"


def _offers(rows: pl.DataFrame, side: str, lgd: float) -> Offers:
    def total(values: pl.Series) -> float | None:
        return None if values.has_nulls() else round(float(values.sum()), 2)

    amounts, status = rows[f"{side}_amount"], rows["status"]
    old_loss, new_loss = (total(amounts * rows[f"{card}_pd"] * lgd) for card in ("old", "new"))
    booked, defaulted = int(status.is_in(BOOKED).sum()), int((status == "defaulted").sum())
    return Offers(rows.height, total(amounts), old_loss, new_loss, booked, defaulted)


def _commonest(reasons: pl.Series) -> dict[str, int]:
    return dict(reasons.value_counts().sort("count", reasons.name, descending=[True, False]).iter_rows())


def _of_groups(attribute: Attribute, rows: pl.DataFrame, flag_below: float) -> GroupSwaps:
    was, now = (rows[f"{side}_outcome"].is_in(OFFERS).to_numpy() for side in ("old", "new"))
    old, new = (compare_groups(attribute, offered, flag_below=flag_below) for offered in (was, now))
    swapped_in, swapped_out = (
        dict(zip(attribute.groups, attribute.totals(swapped.astype(np.float64)).round(1).tolist(), strict=True))
        for swapped in (now & ~was, was & ~now)
    )
    return GroupSwaps(attribute.name, old, new, swapped_in, swapped_out)


def _notes(rows: pl.DataFrame, compared: pl.DataFrame) -> list[str]:
    if compared.is_empty():
        raise InputError(
            f"The new release would set every application aside. Entry {rows['entry'][0]}: {rows['problem'][0]}"
        )
    notes = [
        f"No expected loss is given by the {side} card: its `pd` is not a population's rate of default."
        for side in ("old", "new")
        if compared[f"{side}_pd"].has_nulls()
    ]
    if aside := rows.height - compared.height:
        notes.append(
            f"The new release would set aside {aside:,} applications, which are in no figure. -o gives each cause."
        )
    return notes
