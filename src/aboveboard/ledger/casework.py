"""What people do with cases: decide, sign, appeal, send notices and record what happened next."""

import datetime as dt
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.ledger import intake
from aboveboard.ledger.cases import CaseReader
from aboveboard.ledger.commit import Commit, committing
from aboveboard.ledger.entry import Actor, Facts, canonical
from aboveboard.ledger.errors import ConflictError, NotAllowedError
from aboveboard.ledger.intake import NOTICE_PERIOD, Decision, Receipt
from aboveboard.ledger.lifecycle import OFFERS, Case
from aboveboard.ledger.store import load_entries

_CODE = re.compile("[a-z][a-z0-9_-]{0,39}")


class Event(NamedTuple):
    case: int
    name: str
    """One of `EVENTS`. `accepted` and `expired` are of a counteroffer, which must be accepted before it is booked."""
    day: dt.date | None = None
    """When it happened: today, if left out."""
    details: bytes = b""
    """Encrypted: a consent's purpose, a tracking number, a loan's number."""
    next_due: dt.date | None = None
    """With `mailed`: the last day for a further notice, as after a counteroffer that gave no reasons."""


class Notice(NamedTuple):
    case: int
    content: bytes
    """Encrypted, and kept whole."""
    facts: Facts
    """In the clear: its kind, language, format and the like."""


class Cases(CaseReader):
    """Each method is one transaction: durable when it returns, and without effect if it raises."""

    _READINGS = False

    def decide(self, actor: Actor, release: str, decisions: Sequence[Decision]) -> list[Receipt]:
        """Record decisions made under the release in force, and give a receipt for each, in order.

        An id and revision that the log has already gets its first case back if `application` is the same, and a
        `problem` if not; the others go on. Other writers wait meanwhile, so hand over about 20,000 at a time.
        """
        with committing(self._store, actor) as commit:
            return intake.record(commit, release, decisions)

    def decide_one(self, actor: Actor, release: str, decision: Decision) -> Case:
        """As `decide`, but a problem raises `ConflictError`."""
        (receipt,) = self.decide(actor, release, [decision])
        if receipt.case is None:
            raise ConflictError(receipt.problem)
        return receipt.case

    def sign(
        self,
        actor: Actor,
        cases: Iterable[int],
        outcome: str | None = None,
        *,
        reason: str = "",
        code: str = "other",
        details: bytes = b"",
        amount: Decimal | None = None,
    ) -> list[Case]:
        """Sign drafts or appeals as they stand, or with another `outcome`. An automatic decision can be overridden.

        Another outcome or amount, a referral and an appeal need a `reason`, which is encrypted, as are `details` (such
        as the reasons for the applicant, or new terms). `code` sorts reasons for monitoring, and is in the clear.
        An offer must be within the signer's limit: `amount` if given, else the amount that stands.
        """
        reason = reason.strip()
        if not _CODE.fullmatch(code):
            raise InputError("A reason's code is a short lower-case word, such as `collateral`. It is not encrypted.")
        if amount is not None and not (reason and Decimal(amount).is_finite() and amount > 0):
            raise InputError("Signing for another amount needs a reason, and an amount above 0.")
        with committing(self._store, actor) as commit:
            commit.actor_for("signed")
            found = commit.cases(cases)
            keys = self._store.keys(found)
            parts = reason.encode(), details, b"" if amount is None else str(amount).encode()
            for case in found:
                # A new outcome, or the answer to an appeal, is owed a notice of its own.
                due = str(commit.today + NOTICE_PERIOD)
                if case.due:  # one that is owed already never gets more time
                    due = min(case.due, due) if case.notified else case.due
                facts = {
                    "outcome": outcome or case.outcome,
                    "was": case.outcome,
                    "code": code if reason else None,
                    "due": due,
                }
                commit.follow(case, "signed", facts, keys[case.entry], parts)
            signed = [commit.current(case) for case in found]
            self._require_limit(commit, [case for case in signed if case.outcome in OFFERS], amount)
            return signed

    def _require_limit(self, commit: Commit, offers: list[Case], amount: Decimal | None) -> None:
        signer = commit.registry.roster.person(commit.registry.roster.acting(commit.actor, "signed").name)
        if signer.limit is None:
            return
        for file in self._opened(commit.connection, offers, history=True):
            offered = file.amount if amount is None else amount
            if offered is None or not offered.is_finite() or offered > signer.limit:
                fault = "has no amount to compare with" if offered is None else "is above"
                raise NotAllowedError(
                    f"Case {file.case.entry} {fault} {signer.name}'s signing limit of {signer.limit:,}. "
                    "Leave it to someone with a higher limit."
                )

    def appeal(self, actor: Actor, case: int, grounds: str) -> Case:
        """Put a final decision back in the queue, for `sign` by someone other than `Case.person`."""
        if not grounds.strip():
            raise InputError("An appeal needs the applicant's grounds.")
        with committing(self._store, actor) as commit:
            (found,) = commit.cases([case])
            commit.follow(found, "appealed", {}, self._store.keys([found])[found.entry], [grounds.encode()])
            return commit.current(found)

    def keep_notices(self, actor: Actor, notices: Sequence[Notice]) -> list[int]:
        """Keep notices of decisions that are no longer drafts, and return their entries. A repeat gets its first."""
        steps = [(notice.case, notice.facts, notice.content) for notice in notices]
        with committing(self._store, actor) as commit:
            return self._continue(commit, "notice", steps)

    def record(self, actor: Actor, events: Sequence[Event], notices: Sequence[Notice] = ()) -> list[int]:
        """Record events in the order given, and return their entries. An exact repeat gets its first.

        `notices` are kept in the same transaction, for a mailing and what was mailed.
        """
        with committing(self._store, actor) as commit:
            steps = []
            for event in events:
                day = f"{event.day or commit.today:%F}"
                if day > str(commit.today + dt.timedelta(days=1)):  # east of Greenwich it is tomorrow already
                    raise InputError(f"Case {event.case} cannot have been {event.name} on {day}, which is yet to come.")
                steps.append((event.case, {"event": event.name, "day": day, "due": event.next_due}, event.details))
            self._continue(commit, "notice", [(notice.case, notice.facts, notice.content) for notice in notices])
            return self._continue(commit, "event", steps)

    def note(self, actor: Actor, case: int, facts: Facts, content: bytes = b"") -> int:
        """Add anything else to a case's history. `facts` are in the clear, and `content` is encrypted."""
        with committing(self._store, actor) as commit:
            return self._continue(commit, "note", [(case, facts, content)])[0]

    def _continue(self, commit: Commit, kind: str, steps: Sequence[tuple[int, Facts, bytes]]) -> list[int]:
        cases = {case.entry: case for case in commit.cases(step[0] for step in steps)}
        keys = self._store.keys(cases.values())
        before: dict[int, dict[tuple[str, bytes], int]] = {number: {} for number in cases}
        for entry in load_entries(commit.connection, "about", cases, kind, "signed"):
            assert entry.about is not None
            if entry.kind == "signed":  # what follows a new signature is new, even if it reads the same
                before[entry.about].clear()
            else:
                content = b"".join(self._store.unseal(entry, keys[entry.about]))
                before[entry.about][entry.facts_json, content] = entry.number
        numbers = []
        for number, facts, content in steps:
            step = canonical(facts), content
            if step not in before[number]:
                before[number][step] = commit.follow(cases[number], kind, facts, keys[number], [content])
            numbers.append(before[number][step])
        return numbers
