"""A person's part: the queue, signatures, overrides and appeals."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, StringConstraints

from aboveboard.errors import InputError, suggestion
from aboveboard.ledger import OUTCOMES, Actor, Case, CaseFile, ConflictError, ErasedError, Ledger
from aboveboard.ledger.lifecycle import OFFERS
from aboveboard.policy import Reason, Terms
from aboveboard.policy.inputs import MAX_AMOUNT, MAX_TERM_MONTHS
from aboveboard.policy.judging import priced
from aboveboard.policy.wording import wording_fault
from aboveboard.records import Record
from aboveboard.workflows.decide.record import ADVERSE, Review, Standing, standing_of
from aboveboard.workflows.release import load_release

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


class Ruling(Record):
    """What a signer changes. `reason` is for the file; `tell` and `ask` are for the applicant's notice."""

    outcome: Literal["approve", "counteroffer", "decline", "incomplete"] | None = None
    reason: Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)] = ""
    code: str = "other"
    tell: tuple[Words, ...] = ()
    ask: tuple[Words, ...] = ()
    amount: Annotated[Decimal, Field(gt=0, lt=MAX_AMOUNT, decimal_places=2)] | None = None
    term_months: Annotated[int, Field(ge=1, le=MAX_TERM_MONTHS)] | None = None
    rate: Annotated[Decimal, Field(ge=0, le=1)] | None = None


class Signed(NamedTuple):
    cases: list[Case]
    left: dict[str, int]
    """How many cases a signature in bulk passed over, by cause."""


def find_cases(ledger: Ledger, entries: Sequence[int], applications: Sequence[str]) -> list[int]:
    found = [*entries, *map(ledger.cases.entry_of, applications)]
    if not found:
        raise InputError("Say which case: give its entry's number, or --application ID.")
    return found


def sign(ledger: Ledger, actor: Actor, entries: Sequence[int], ruling: Ruling | None = None) -> list[Case]:
    """Sign cases as they stand, or override them. Either all are signed or none is."""
    ruling = ruling or Ruling()
    ledger.people.require(actor, "signed")
    for text in ruling.tell:
        if fault := wording_fault(text):
            raise InputError(fault)
    cases = ledger.cases.get_many(entries)
    if erased := next((case for case in cases if case.erased), None):
        raise ErasedError(f"Case {erased.entry} was erased.")
    reviews = {_review(ledger, file, ruling) for file in ledger.cases.decisions(cases, history=True)}
    if len(reviews) > 1:
        raise InputError("These cases would get different terms or reasons. Sign them one at a time.")
    review = reviews.pop() if reviews else Review()
    details = b"" if review == Review() else review.model_dump_json().encode()
    amount = review.terms.amount if review.terms else None
    return ledger.cases.sign(
        actor, entries, ruling.outcome, reason=ruling.reason, code=ruling.code, details=details, amount=amount
    )


def sign_all(ledger: Ledger, actor: Actor, outcomes: Sequence[str] = ()) -> Signed:
    """Sign every draft as it stands, or those with some outcomes.

    Left are those that need a judgement or a higher limit, and those whose release has since been retired.
    """
    ledger.people.require(actor, "signed")
    waiting = list(ledger.cases.queue(**_having(outcomes)))
    drafts = [case for case in waiting if case.state == "draft" and case.outcome != "refer"]
    retired = {item.hash for item in ledger.inventory.items() if item.status == "retired"}
    current = [case for case in drafts if case.release not in retired]
    limit = ledger.store.registry().roster.person(actor.name).limit
    above = {
        file.case.entry
        for file in ledger.cases.decisions(current, history=True)  # which checks each against the log
        if limit is not None and file.case.outcome in OFFERS and (file.amount is None or file.amount > limit)
    }
    appeals = sum(case.state == "appealed" for case in waiting)
    left = {"referred": len(waiting) - len(drafts) - appeals, "appealed": appeals, "above_limit": len(above)}
    left["retired_release"] = len(drafts) - len(current)
    chosen = [case.entry for case in current if case.entry not in above]
    return Signed(ledger.cases.sign(actor, chosen) if chosen else [], left)


def waiting_cases(ledger: Ledger, actor: Actor, outcomes: Sequence[str], most: int) -> tuple[int, list[dict[str, Any]]]:
    """How many wait, and the most urgent of them. Showing them is logged."""
    cases = sorted(ledger.cases.queue(**_having(outcomes)), key=lambda case: (case.due or "", case.entry))
    return len(cases), list(case_pages(ledger, actor, cases[:most]))


def case_pages(ledger: Ledger, actor: Actor, cases: Sequence[Case]) -> Iterator[dict[str, Any]]:
    """What a reviewer needs of each case, as plain data. It never has protected attributes."""
    if cases:
        ledger.privacy.log_reading(actor, "queue", [case.entry for case in cases])
    for file in ledger.cases.decisions(cases, history=True):
        standing, case = standing_of(file), file.case
        record = standing.record
        yield {
            "entry": case.entry,
            "id": record.id,
            "revision": record.revision,
            "state": case.state,
            "due": case.due,
            "proposed": record.outcome,
            "outcome": standing.outcome,
            "stage": standing.stage,
            "amount": file.amount,
            "score": record.score,
            "band": record.band,
            "flags": record.flags,
            "fired": record.fired,
            "unsettled": record.unsettled,
            "exceeded": record.exceeded,
            "reasons": [reason.text for reason in standing.reasons or record.reasons],
            "score_reasons": [reason.text for reason in record.score_reasons],
            "missing": standing.missing,
            "offered": standing.offered and standing.offered._asdict(),
            "inputs": record.raw,
            "history": [
                {"time": step.entry.time, "by": step.entry.actor.name, "did": step.entry.kind, "reason": step.reason}
                for step in file.steps
            ],
        }


def _having(outcomes: Sequence[str]) -> dict[str, Any]:
    if unknown := [outcome for outcome in outcomes if outcome not in OUTCOMES]:
        raise InputError(f"There is no outcome {unknown[0]!r}. Use one of {', '.join(OUTCOMES)}.")
    return {"outcome": list(outcomes)} if outcomes else {}


def _review(ledger: Ledger, file: CaseFile, ruling: Ruling) -> Review:
    """Refuses a ruling that would leave the applicant's notice without its reasons, items or terms."""
    standing, case = standing_of(file), file.case
    record, outcome = standing.record, ruling.outcome or standing.outcome
    changes = outcome != standing.outcome

    def require(condition: object, otherwise: str) -> None:
        if not condition:
            raise ConflictError(f"Case {case.entry} {otherwise}")

    new_terms = (ruling.amount, ruling.term_months, ruling.rate) != (None, None, None)
    require(case.state != "signed", f"was signed by {case.person} already. Only an appeal opens it again.")
    require(outcome != "refer", "is a referral. Settle it with --outcome and --reason.")
    needs_reason = changes or new_terms or ruling.tell or ruling.ask or case.state == "appealed"
    require(ruling.reason or not needs_reason, "needs your reason for this, for the file. Give it with --reason.")
    require(outcome in ADVERSE or not ruling.tell, f"would be {outcome!r}, which gives no reasons. Leave out --tell.")
    require(outcome == "incomplete" or not ruling.ask, "would not be incomplete. Leave out --ask.")
    require(outcome in OFFERS or not new_terms, f"would be {outcome!r}, which has no terms. Leave them out.")
    if changes and outcome in ADVERSE and record.outcome not in (outcome, "decline"):
        require(ruling.tell, "needs the reasons that the applicant will be told. Give each with --tell.")
    if outcome == "approve" and record.exceeded:
        over = f"asks for more than {' and '.join(map(repr, record.exceeded))} allows."
        require(
            ruling.amount or ruling.term_months,
            f"{over} Make a counteroffer, or confirm the whole request with --amount.",
        )
    if outcome == "incomplete":
        require(ruling.ask or standing.missing or record.missing, "needs the missing items. Name each with --ask.")
    rules = [rule.name for rule in load_release(ledger, record.release).policy.rules] if ruling.tell else []
    reasons = tuple(dict.fromkeys(_reason(standing, text, rules) for text in ruling.tell))
    terms = _terms(ledger, file, standing, outcome, ruling) if outcome in OFFERS and (changes or new_terms) else None
    return Review(reasons=reasons, missing=ruling.ask, terms=terms)


def _reason(standing: Standing, text: str, rules: Sequence[str]) -> Reason:
    """The name of a rule that referred the case stands for its wording."""
    if rule := next((one for one in standing.record.reasons if one.source == "rule" and one.name == text), None):
        return rule._replace(source="reviewer")
    if text in rules:
        raise InputError(f"{text!r} is a rule that did not refer this case. Write the reason out.")
    if " " not in text and (hint := suggestion(text, rules)):
        raise InputError(f"{text!r} would be printed as it is, and looks like a rule's name.{hint} Or write it out.")
    return Reason("reviewer", "REVIEWER", text, None, "reviewer")


def _terms(ledger: Ledger, file: CaseFile, standing: Standing, outcome: str, ruling: Ruling) -> Terms | None:
    """None if they are the terms that the case has already."""
    record, place = standing.record, f"Case {file.case.entry}"
    base, asked = standing.offered or record.terms, (record.amount, record.term_months)
    amount, months = asked if outcome == "approve" else (base.amount, base.term_months)
    offer = ruling.amount or amount, ruling.term_months or months
    is_as_asked = all(wanted in (None, offered) for wanted, offered in zip(asked, offer, strict=True))
    if outcome == "approve" and not is_as_asked:
        raise ConflictError(f"{place} asked for other terms, so that would be --outcome counteroffer.")
    if outcome == "counteroffer" and offer == asked:
        raise ConflictError(f"{place} would get what was asked. Give --amount or --term-months, or approve it.")
    if ruling.amount and record.amount and ruling.amount > record.amount:
        raise ConflictError(f"{place} asked for less than that. Correct --amount, or decide a new revision.")
    rate = base.rate if ruling.rate is None else ruling.rate
    if rate is None and load_release(ledger, record.release).policy.tiers:
        raise ConflictError(f"{place} was not priced by any tier. Give --rate, such as 0.125 for 12.5% a year.")
    terms = Terms(*priced(*offer, rate)[:4], *(base[4:] if rate == base.rate else ()))
    was_changed = any(step.entry.kind == "signed" for step in file.steps)
    return terms if was_changed or terms != record.terms else None
