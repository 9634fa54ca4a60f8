"""The reducer for cases: how each entry changes one, and which entries cannot follow which.

Writers and `verify` both go through `opening` and `advance`. These see only a case's standing, which is all of it but
its identity, so that the thousands of cases which stand alike are worked out once.
"""

import functools
import json
from typing import Any, NamedTuple

from aboveboard.ledger.entry import Facts
from aboveboard.ledger.errors import ConflictError, ErasedError, NotAllowedError

OUTCOMES = ("approve", "counteroffer", "refer", "decline", "incomplete")
ROUTES = ("close", "review", "escalate")
READING, DISPOSED = "reading", "disposed"
OPENINGS = ("decision", READING)
"""The kinds of entry that open a case."""
OFFERS = ("approve", "counteroffer")
WAITING = ("draft", "appealed")
EVENTS = ("consent", "mailed", "withdrawn", "accepted", "expired", "booked", "repaid", "defaulted")
ERASED = "erased"
REQUESTED_BY = "requested by "

Standing = tuple[Any, ...]
IDENTITY_FIELDS = 3


class Case(NamedTuple):
    """One revision of an application, and where it stands. Nothing here is encrypted. Dates are ISO 8601 text.

    A reading is a case too. Its release is a routing, its outcomes are routes, and it is `routed`, then `disposed`.
    """

    entry: int
    """The number of its decision's entry, by which the case is known."""
    subject: str
    """The keyed hash of the application's id, which its revisions share."""
    decided: str
    """The time of that entry."""
    revision: int
    release: str
    proposed: str
    """The policy's outcome, which never changes."""
    outcome: str
    """The outcome that stands."""
    state: str
    """`draft`, `automatic`, `signed` or `appealed`."""
    stage: str
    """`open`, `superseded`, `withdrawn`, `accepted`, `expired`, `booked`, `repaid` or `defaulted`."""
    person: str
    """Who signed it last, or else who ran the decision."""
    retention: str
    received: str
    due: str | None
    """The last day for mailing the notice that is owed, if one is."""
    notified: str | None
    """The day of the latest mailing."""
    override: str | None
    """The code of the reason, if a person has replaced the policy's outcome. Settling a referral is no override."""
    erasure: str | None
    """`requested by NAME`, then `erased`."""

    @property
    def final(self) -> bool:
        return self.state not in WAITING

    @property
    def erased(self) -> bool:
        return self.erasure == ERASED

    @property
    def is_reading(self) -> bool:
        return self.proposed in ROUTES


@functools.lru_cache(maxsize=8192)
def opening(kind: str, day: str, actor_json: str, facts_json: str) -> Standing:
    facts, person = json.loads(facts_json), json.loads(actor_json)["name"]
    if kind == READING:
        route = facts["route"]
        _require(route in ROUTES, f"cannot have the route {route!r}. Use one of {', '.join(ROUTES)}")
        start = facts["revision"], facts["routing"], route, route, "routed", "open", person
        return *start, READING, day, None, None, None, None
    outcome, state = facts["outcome"], "automatic" if facts["automatic"] else "draft"
    _require(outcome in OUTCOMES, f"cannot have the outcome {outcome!r}. Use one of {', '.join(OUTCOMES)}")
    _require((outcome, state) != ("refer", "automatic"), "is a referral, which cannot be automatic")
    start = facts["revision"], facts["release"], outcome, outcome, state, "open", person
    return *start, facts["retention"], facts["received"], facts["due"], None, None, None


@functools.lru_cache(maxsize=8192)
def advance(standing: Standing, kind: str, actor_json: str, facts_json: str) -> Standing:
    """Raises, with words that follow "Case 12 ", if the entry cannot come next."""
    case = Case(0, "", "", *standing)
    if case.erased:
        raise ErasedError("was erased.")
    if kind not in _OF_ANY_CASE and case.is_reading != (kind == DISPOSED):
        raise ConflictError("is a reading, not a decision." if case.is_reading else "is a decision, not a reading.")
    changes = _STEPS[kind](case, json.loads(actor_json)["name"], json.loads(facts_json))
    return case._replace(**changes)[IDENTITY_FIELDS:]


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise ConflictError(otherwise + ".")


def _require_stage(case: Case, what: str, *stages: str) -> None:
    _require(case.stage in stages, f"is {case.stage}, and {what} needs it to be {' or '.join(stages)}")


def _signed(case: Case, person: str, facts: Facts) -> Facts:
    outcome = facts["outcome"]
    _require(case.state != "signed", f"was signed by {case.person} already. Only an appeal opens it again")
    _require(case.state != "automatic" or outcome != case.outcome, "was decided automatically, and needs no signature")
    _require_stage(case, "signing", "open")
    _require(
        outcome in OUTCOMES and outcome != "refer", "needs an outcome: approve, counteroffer, decline or incomplete"
    )
    _require(facts["code"] or (outcome == case.outcome and case.state == "draft"), "needs a reason for this outcome")
    if case.state == "appealed" and person == case.person:
        raise NotAllowedError(f"was decided by {person}, so someone else must review its appeal.")
    override = None if case.proposed in (outcome, "refer") else facts["code"]
    if override and outcome == case.outcome:
        override = case.override
    return {"state": "signed", "outcome": outcome, "person": person, "override": override, "due": facts["due"]}


def _disposed(case: Case, person: str, facts: Facts) -> Facts:
    outcome = facts["outcome"]
    _require(outcome in ("close", "escalate"), "needs an outcome: close or escalate")
    _require(facts["explained"] or (case.outcome, outcome) != ("escalate", "close"), "is escalated. Give a reason")
    override = None if case.proposed in (outcome, "review") else outcome
    return {"state": DISPOSED, "outcome": outcome, "person": person, "override": override}


def _appealed(case: Case, person: str, facts: Facts) -> Facts:
    _require(
        case.final, f"is {'under appeal already' if case.state == 'appealed' else 'a draft, with nothing to appeal'}"
    )
    _require_stage(case, "an appeal", "open", "expired")
    return {"state": "appealed", "stage": "open"}


def _superseded(case: Case, person: str, facts: Facts) -> Facts:
    _require(can_be_superseded(case), "was settled, and a later revision does not replace it")
    return {"stage": "superseded", "due": None}


def can_be_superseded(case: Case) -> bool:
    return case.stage == "open" and not case.erased and (case.state == "draft" or case.outcome == "incomplete")


def _notice(case: Case, person: str, facts: Facts) -> Facts:
    _require(case.state != "draft", "is a draft. Sign it first")
    return {}


def _event(case: Case, person: str, facts: Facts) -> Facts:
    event, day = facts["event"], facts["day"]
    _require(event in EVENTS, f"cannot take the event {event!r}. Use one of {', '.join(EVENTS)}")
    if event == "consent":
        return {}
    _require(day >= case.received, f"was received on {case.received}, so it cannot have been {event} on {day}")
    if event == "withdrawn":
        _require_stage(case, "a withdrawal", "open", "accepted")
        # Withdrawing after a refusal does not cancel the notice of it.
        return {"stage": event, "due": case.due if case.final and case.outcome == "decline" else None}
    _notice(case, person, facts)
    if event == "mailed":
        return {"notified": max(day, case.notified or ""), "due": facts["due"]}
    _require(case.final, "is under appeal. Sign its review first")
    if event in ("accepted", "expired"):
        _require(case.outcome == "counteroffer", f"has the outcome {case.outcome}, so no counteroffer can have {event}")
        _require_stage(case, f"a counteroffer's being {event}", "open")
        return {"stage": event, "due": case.due if event == "expired" else None}
    if event == "booked":
        _require(case.outcome in OFFERS, f"has the outcome {case.outcome}, and cannot be booked")
        _require_stage(case, "booking", "open" if case.outcome == "approve" else "accepted")
        return {"stage": event, "due": None}
    _require_stage(case, f"being {event}", "booked")
    return {"stage": event}


def _erased(case: Case, person: str, facts: Facts) -> Facts:
    _require(case.erasure, "has no request for erasure")
    if case.erasure == REQUESTED_BY + person:
        raise NotAllowedError(f"has its erasure requested by {person}, so someone else must confirm it.")
    return _gone(case, person, facts)


def _gone(case: Case, person: str, facts: Facts) -> Facts:
    return {"erasure": ERASED, "due": None}


def _unchanged(case: Case, person: str, facts: Facts) -> Facts:
    return {}


_OF_ANY_CASE = {
    "erasure-requested": lambda case, person, facts: {"erasure": REQUESTED_BY + person},
    "erased": _erased,
    "reerased": _gone,
    "note": _unchanged,
}
_STEPS = _OF_ANY_CASE | {
    DISPOSED: _disposed,
    "signed": _signed,
    "appealed": _appealed,
    "superseded": _superseded,
    "notice": _notice,
    "event": _event,
    "attributes": _unchanged,
}
KINDS = frozenset(_STEPS)
"""The kinds of entry that continue a case."""
