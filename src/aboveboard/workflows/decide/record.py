"""The stored record of a decision, and where it stands after people have signed it."""

import datetime as dt
import functools
from collections.abc import Mapping
from decimal import Decimal
from typing import Any, Literal, NamedTuple, Self

from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from aboveboard.errors import InputError
from aboveboard.ledger import CaseFile
from aboveboard.ledger.lifecycle import OFFERS
from aboveboard.policy.document import Outcome
from aboveboard.policy.verdict import SEMANTICS, Reason, Stage, Terms, Verdict
from aboveboard.records import Record

FORMAT = 1
USUAL_REASONS = 4
ADVERSE = ("decline", "counteroffer")
_THE_SCORES = "score_reasons"
"""Stored in place of reasons that are just the score's."""


class Bureau(Record):
    """One person's consumer report. `score` is None if the report had none. Key factors are never our reasons."""

    agency: str | None = None
    provider: str | None = None
    score: int | None = None
    low: int | None = None
    high: int | None = None
    date: dt.date | None = None
    key_factors: tuple[str, ...] = ()


class Party(Record):
    role: str = "applicant"
    name: str | None = None
    address: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    bureau: Bureau | None = None


class DecisionRecord(Record):
    """An application and the policy's verdict on it. The fields from `score` on are those of `policy.Verdict`."""

    format: Literal[1] = 1
    id: str
    revision: int = 1
    received: dt.date
    """The day of the decision, if the file gave none."""
    completed: dt.date | None = None
    language: str | None = None
    parties: tuple[Party, ...] = ()
    """The primary applicant is first."""
    revenue: Decimal | None = None
    amount: Decimal | None = None
    """Asked for, as is `term_months`. `terms` holds the offer."""
    term_months: int | None = None
    inputs: dict[str, float | str | None]
    """As parsed. `Decider.judge_rows` takes them."""

    raw: dict[str, str | None]
    """The same cells as they were written."""
    release: str
    semantics: int
    credit: Literal["consumer", "business"] = "consumer"

    score: int
    pd: float
    flags: tuple[str, ...] = ()
    score_reasons: tuple[Reason, ...] = ()
    outcome: Outcome
    stage: Stage
    band: str
    gray: bool = False
    fired: tuple[str, ...] = ()
    unsettled: tuple[str, ...] = ()
    reasons: tuple[Reason, ...] = ()
    missing: tuple[str, ...] = ()
    exceeded: tuple[str, ...] = ()
    terms: Terms = Terms()

    @classmethod
    def of(cls, file: CaseFile) -> Self:
        content = from_json(file.application) | _stored(file.case.entry, file.result)
        content["received"] = content.get("received") or file.case.received
        return cls.checked(content | {"release": file.case.release}, f"Case {file.case.entry}")

    @property
    def verdict(self) -> Verdict:
        return Verdict._make(getattr(self, name) for name in Verdict._fields)


def result_bytes(verdict: Verdict, raw: Mapping[str, str | None], credit: str) -> bytes:
    """The ledger's `result`. Empty lists are left out, and plain tuples and texts are twice as fast to write."""
    scored, reasons = verdict.score_reasons, verdict.reasons
    result: dict[str, Any] = {
        "format": FORMAT,
        "semantics": SEMANTICS,
        "credit": credit,
        "raw": raw,
        "score": verdict.score,
        "pd": verdict.pd,
        "score_reasons": [reason[:] for reason in scored],
        "outcome": verdict.outcome,
        "stage": verdict.stage,
        "band": verdict.band,
        "gray": verdict.gray,
        "terms": _plain_terms(verdict.terms),
    }
    if reasons:
        result["reasons"] = _THE_SCORES if reasons == scored else [reason[:] for reason in reasons]
    if verdict.flags or verdict.fired or verdict.unsettled or verdict.missing:
        result.update(flags=verdict.flags, fired=verdict.fired, unsettled=verdict.unsettled, missing=verdict.missing)
    if verdict.exceeded:
        result["exceeded"] = verdict.exceeded
    return to_json(result)


def _plain_terms(terms: Terms) -> dict[str, object]:
    amount, months, rate, payment, tier, rank, tiers = terms
    plain: dict[str, object] = {"amount": None if amount is None else str(amount), "term_months": months}
    if tier or rate is not None:
        plain.update(rate=None if rate is None else str(rate), payment=None if payment is None else str(payment))
        plain.update(tier=tier, tier_rank=rank, tiers=tiers)
    return plain


def verdict_of(entry: int, result: bytes) -> Verdict:
    """Where the rest of the record is not needed, this is several times as fast."""
    stored = _stored(entry, result)
    return _verdicts().validate_python([stored.get(name, ()) for name in Verdict._fields])


@functools.cache
def _verdicts() -> TypeAdapter[Verdict]:
    return TypeAdapter(Verdict)


def _stored(entry: int, result: bytes) -> dict[str, Any]:
    stored: dict[str, Any] = from_json(result)
    if (found := stored.get("format")) != FORMAT:
        raise InputError(f"Case {entry} has format {found!r}, and this version reads {FORMAT}. Upgrade Aboveboard.")
    if stored.get("reasons") == _THE_SCORES:
        stored["reasons"] = stored["score_reasons"]
    return stored


class Review(Record):
    """What a signer adds for the applicant: the details of a `signed` entry."""

    format: Literal[1] = 1
    reasons: tuple[Reason, ...] = ()
    missing: tuple[str, ...] = ()
    terms: Terms | None = None


class Standing(NamedTuple):
    """What stands after every signature. `record.outcome` is still the policy's own."""

    record: DecisionRecord
    outcome: Outcome
    stage: Stage | Literal["reviewer", "score and reviewer"]
    reasons: tuple[Reason, ...]
    """Empty unless the outcome is a decline or a counteroffer."""
    missing: tuple[str, ...]
    """Empty unless the outcome is `incomplete`."""
    offered: Terms | None
    """None unless the outcome is an approval or a counteroffer."""
    final: bool
    """False for a draft, and during an appeal."""
    signer: str | None
    signed: dt.date | None


def standing_of(file: CaseFile) -> Standing:
    """`file` must have its history: it comes from `cases.open`, or from `cases.decisions(..., history=True)`."""
    record = DecisionRecord.of(file)
    signatures = [step for step in file.steps if step.entry.kind == "signed"]
    if file.case.state == "signed" and not signatures:
        raise ValueError("The case was opened without its history.")
    outcome, missing, terms = record.outcome, record.missing, record.terms
    stage: Any = record.stage
    reasons = record.reasons if outcome in ADVERSE else ()
    for step in signatures:
        review = Review.model_validate_json(step.content or b"{}")
        was, outcome = outcome, step.entry.facts["outcome"]
        missing, terms = review.missing or missing, review.terms or terms
        if outcome == was:
            reasons = (*reasons, *(reason for reason in review.reasons if reason not in reasons))
        elif outcome == record.outcome and not review.reasons:
            stage, reasons = record.stage, record.reasons
        else:
            stage, reasons = _after_review(record, outcome, review.reasons)
    last = signatures[-1].entry if signatures else None
    return Standing(
        record,
        outcome,
        stage,
        reasons if outcome in ADVERSE else (),
        missing if outcome == "incomplete" else (),
        terms if outcome in OFFERS else None,
        file.case.final,
        last.actor.name if last else None,
        dt.date.fromisoformat(last.time[:10]) if last else None,
    )


def _after_review(
    record: DecisionRecord, outcome: str, reviewers: tuple[Reason, ...]
) -> tuple[str, tuple[Reason, ...]]:
    """Reasons come from each stage that was not passed: comment 9(b)(2)-7 to Regulation B."""
    if outcome not in ADVERSE:
        return "reviewer", ()
    if record.outcome == "decline":
        both = "score and reviewer" if record.stage == "score" else "reviewer"
        return both if reviewers else record.stage, (*record.reasons, *reviewers)
    if record.gray and record.score_reasons:
        scored = record.score_reasons[: max(USUAL_REASONS - len(reviewers), 1)]
        return "score and reviewer", (*scored, *reviewers)
    return "reviewer", reviewers
