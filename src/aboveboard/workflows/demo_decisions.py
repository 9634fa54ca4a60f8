"""The demo's second half: from a policy to signed decisions, a notice and a verified ledger."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from aboveboard.errors import InputError
from aboveboard.ledger import Actor, Case, Ledger
from aboveboard.progress import Progress
from aboveboard.workflows.decide.batch import decide_file
from aboveboard.workflows.decide.desk import Desk
from aboveboard.workflows.decide.record import DecisionRecord, standing_of
from aboveboard.workflows.home import DEFAULT_HOME, read_key
from aboveboard.workflows.inventory import Stewardship, add_release, approve_as
from aboveboard.workflows.notice import Issuer
from aboveboard.workflows.notice_files import write_notice
from aboveboard.workflows.release import assemble_release
from aboveboard.workflows.sign import Ruling, sign
from aboveboard.workflows.staffing import add_person

KEY_FILE, DECISIONS, NOTICE = "reviewer.key", "decisions.csv", "notice.pdf"
REVIEWER, ROLES = "Demo reviewer", ("validator", "approver", "officer", "privacy")
UNREVIEWED = "Written by the demo, on synthetic data. No person reviewed this."
SIGNED_ROWS = 240
"""The drafts among later applications are left for the user to sign."""


@dataclass(frozen=True)
class Declined:
    id: str
    name: str
    entry: int
    score: int
    pd: float
    reasons: list[dict[str, str | float | None]]
    notice: Path


@dataclass(frozen=True)
class Decisions:
    """`outcomes` are the policy's. `waiting` is the entry of a draft that is left to sign."""

    home: Path
    release: str
    outcomes: dict[str, int]
    signed: int
    unsigned: int
    waiting: int | None
    entries: int
    verified: bool
    declined: Declined


def decide_and_sign(folder: Path, progress: Progress) -> Decisions:
    """Each step that an earlier run took is left as it is."""
    progress("Approving the release")
    release = assemble_release(folder / "policy.toml")
    with Ledger.create(folder / DEFAULT_HOME) as ledger:
        me = ledger.people.authenticate()
        if REVIEWER not in ledger.people.all() or not (folder / KEY_FILE).exists():
            (folder / KEY_FILE).unlink(missing_ok=True)
            add_person(ledger, me, REVIEWER, ROLES, key_file=folder / KEY_FILE)
        reviewer = ledger.people.authenticate(read_key(folder / KEY_FILE))
        added = add_release(ledger, me, release, Stewardship(data_rights="Synthetic: the demo generates it."))
        approve_as(ledger, reviewer, added.item, UNREVIEWED)
        batch = decide_file(Desk(ledger, me, release), folder / "applications.csv", folder / DECISIONS, None, progress)
        if batch.set_aside:
            raise InputError(f"{batch.set_aside[0]} Or name a new folder for the demo.")
        progress("Signing, and writing a notice")
        early = batch.frame.head(SIGNED_ROWS)
        _sign(ledger, reviewer, ledger.cases.get_many(early["entry"]))
        declined = _typical_decline(ledger, me, early, folder / NOTICE)
        progress("Verifying the ledger")
        cases, verification = ledger.cases.get_many(batch.frame["entry"]), ledger.verify()
        drafts = [case for case in cases if case.state == "draft"]
        return Decisions(
            home=ledger.home,
            release=release.hash,
            outcomes=batch.outcomes,
            signed=sum(case.state == "signed" for case in cases),
            unsigned=len(drafts),
            waiting=next((case.entry for case in drafts if case.outcome == "decline"), None),
            entries=verification.entries,
            verified=verification.ok,
            declined=declined,
        )


def _sign(ledger: Ledger, reviewer: Actor, cases: list[Case]) -> None:
    """Drafts are signed as they stand, but for one override. Half of the referrals are approved, and the rest wait."""
    drafts = {case.entry: case for case in cases if case.state == "draft" and case.stage == "open" and not case.erased}
    counteroffers, referrals = ([case for case in cases if case.proposed == one] for one in ("counteroffer", "refer"))
    unerased = [case for case in referrals if not case.erased]
    records = {file.case.entry: DecisionRecord.of(file) for file in ledger.cases.decisions(unerased)}
    need_terms = {entry for entry, record in records.items() if record.exceeded or record.terms.rate is None}
    for case in (*counteroffers[:1], *(case for case in referrals[::2] if case.entry not in need_terms)):
        if drafts.pop(case.entry, None):
            code = "other" if case.proposed == "refer" else "collateral"
            sign(ledger, reviewer, [case.entry], Ruling(outcome="approve", reason=UNREVIEWED, code=code))
    if entries := [entry for entry, case in drafts.items() if case.outcome != "refer"]:
        sign(ledger, reviewer, entries)


def _typical_decline(ledger: Ledger, actor: Actor, decided: pl.DataFrame, notice: Path) -> Declined:
    declines = decided.filter(outcome="decline", stage="score").sort("score", "id")
    entry = declines["entry"][declines.height // 4]
    write_notice(Issuer(ledger, actor), entry, notice)
    standing = standing_of(ledger.cases.open(entry))
    record, reasons = standing.record, [reason._asdict() for reason in standing.reasons]
    return Declined(record.id, record.parties[0].name or "", entry, record.score, record.pd, reasons, notice)
