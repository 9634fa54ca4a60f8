"""The examiner's extract: one row for each application, from what was asked to what happened next."""

import datetime as dt
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from aboveboard.ledger import Actor, Case, CaseFile, Item, Ledger
from aboveboard.policy import Terms
from aboveboard.progress import Progress, silent
from aboveboard.workflows.decide.record import USUAL_REASONS, standing_of
from aboveboard.workflows.past import Scope, in_batches, kept_attributes

Row = dict[str, Any]
_TEXT, _WHOLE, _NUMBER, _DAY, _FLAG = pl.String(), pl.Int64(), pl.Float64(), pl.Date(), pl.Boolean()
COLUMNS: dict[str, pl.DataType] = {
    "id": _TEXT,
    "revision": _WHOLE,
    "entry": _WHOLE,
    "product": _TEXT,
    "release": _TEXT,
    "release_hash": _TEXT,
    "received": _DAY,
    "completed": _DAY,
    "decided": _TEXT,
    "decided_by": _TEXT,
    "amount_requested": _NUMBER,
    "term_requested": _WHOLE,
    "score": _WHOLE,
    "pd": _NUMBER,
    "flags": _TEXT,
    "band": _TEXT,
    "rules": _TEXT,
    "policy_outcome": _TEXT,
    "outcome": _TEXT,
    "settled_by": _TEXT,
    "state": _TEXT,
    "signed_by": _TEXT,
    "signed": _DAY,
    "override": _TEXT,
    "signer_reason": _TEXT,
    "appeals": _WHOLE,
    "missing": _TEXT,
    "amount_offered": _NUMBER,
    "term_offered": _WHOLE,
    "rate": _NUMBER,
    "tier": _TEXT,
    "notice_due": _DAY,
    "first_mailed": _DAY,
    "days_to_notice": _WHOLE,
    "last_mailed": _DAY,
    "status": _TEXT,
    "erased": _FLAG,
    **{f"reason_{rank}{part}": _TEXT for rank in range(1, USUAL_REASONS + 1) for part in ("_code", "_text")},
}


def extract(
    ledger: Ledger,
    actor: Actor,
    scope: Scope | None = None,
    *,
    revisions: bool = False,
    names: bool = False,
    protected: bool = False,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Each application's newest revision, or all. An erased one keeps its row, with only what was never encrypted."""
    scope, releases = scope or Scope(), {item.hash: item for item in ledger.inventory.items()}
    cases = list(scope.cases(ledger)) if revisions else scope.newest_revisions(ledger)
    ledger.people.require(actor, "opened")
    attributes = kept_attributes(ledger, actor, cases, "extract") if protected else pl.DataFrame()
    ledger.privacy.log_reading(actor, "extract, with names" if names else "extract")
    frames = (_frame(ledger, batch, releases, names) for batch in in_batches(cases, progress, "Extracting"))
    frame = pl.concat([pl.DataFrame(schema=COLUMNS), *frames], how="diagonal")
    return frame.with_columns(column.alias(f"protected_{column.name}") for column in attributes)


def _frame(ledger: Ledger, cases: Sequence[Case], releases: Mapping[str, Item], names: bool) -> pl.DataFrame:
    opened = {file.case.entry: _decrypted(file, names) for file in ledger.cases.decisions(cases, history=True)}
    rows = [_in_the_clear(case, releases[case.release]) | opened.get(case.entry, {}) for case in cases]
    columns = dict.fromkeys(name for row in rows for name in row)
    # An input is kept as it was written, since releases may read one column in different ways.
    return pl.DataFrame(rows, schema={name: COLUMNS.get(name, _TEXT) for name in columns})


def _in_the_clear(case: Case, release: Item) -> Row:
    return {
        "revision": case.revision,
        "entry": case.entry,
        "product": release.product,
        "release": f"{release.name}@{release.version}",
        "release_hash": release.hash,
        "received": _day(case.received),
        "decided": case.decided,
        "policy_outcome": case.proposed,
        "outcome": case.outcome,
        "state": case.state,
        "override": case.override,
        "notice_due": _day(case.due),
        "last_mailed": _day(case.notified),
        "status": case.stage,
        "erased": case.erased,
    }


def _decrypted(file: CaseFile, names: bool) -> Row:
    standing = standing_of(file)
    record, offered = standing.record, standing.offered or Terms()
    events = (step.entry.facts for step in file.steps if step.entry.kind == "event")
    mailed = _day(min((event["day"] for event in events if event["event"] == "mailed"), default=None))
    row = {
        "id": record.id,
        "completed": record.completed,
        "decided_by": file.entry.actor.name,
        "amount_requested": _number(record.amount),
        "term_requested": record.term_months,
        "score": record.score,
        "pd": record.pd,
        "flags": _joined(record.flags),
        "band": record.band,
        "rules": _joined(record.fired),
        "settled_by": standing.stage,
        "signed_by": standing.signer,
        "signed": standing.signed,
        "signer_reason": _joined([step.reason for step in file.steps if step.entry.kind == "signed" and step.reason]),
        "appeals": sum(step.entry.kind == "appealed" for step in file.steps),
        "missing": _joined(standing.missing),
        "amount_offered": _number(offered.amount),
        "term_offered": offered.term_months,
        "rate": _number(offered.rate),
        "tier": offered.tier,
        "first_mailed": mailed,
        "days_to_notice": mailed and (mailed - (record.completed or record.received)).days,
    }
    for rank, reason in enumerate(standing.reasons, 1):
        row |= {f"reason_{rank}_code": reason.code, f"reason_{rank}_text": reason.text}
    for place, party in enumerate(record.parties if names else (), 1):
        row |= {f"party_{place}_role": party.role, f"party_{place}_name": party.name}
        row[f"party_{place}_address"] = ", ".join(party.address) or None
    return row | {f"input_{name}": cell for name, cell in record.raw.items() if name in record.inputs}


def _day(text: str | None) -> dt.date | None:
    return dt.date.fromisoformat(text) if text else None


def _number(amount: Any) -> float | None:
    return None if amount is None else float(amount)


def _joined(texts: Sequence[str]) -> str | None:
    return "; ".join(texts) or None
