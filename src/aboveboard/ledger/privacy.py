"""A person's rights and the lender's duties: access, retention, legal holds and erasure."""

import calendar
import datetime as dt
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.ledger import attributes, erasure
from aboveboard.ledger import entry as entries
from aboveboard.ledger.cases import CaseFile, CaseReader
from aboveboard.ledger.commit import committing
from aboveboard.ledger.entry import Actor
from aboveboard.ledger.lifecycle import REQUESTED_BY, Case
from aboveboard.ledger.registry import RETENTION_MONTHS, Hold, Registry
from aboveboard.ledger.store import Store

MAX_MONTHS = 1200


class Erasure(NamedTuple):
    erased: list[int]
    requested: list[int]
    """Cases that now wait for a second person."""
    refused: dict[int, str]
    """Cases that must be kept, each with why."""


class Privacy:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cases = CaseReader(store)

    def disclose(self, actor: Actor, cases: Iterable[int]) -> list[tuple[CaseFile, dict[str, bytes]]]:
        """All that is held in the cases, protected attributes too, for a person's access request. It is logged."""
        with committing(self._store, actor) as commit:
            found = [case for case in commit.cases(cases) if not case.erased]
            commit.append("disclosed", {"cases": [case.entry for case in found]})
        held = (contents for _, contents in attributes.unsealed(self._store, found))
        return list(zip(self._cases.decisions(found, history=True), held, strict=True))

    def log_reading(self, actor: Actor, purpose: str, cases: Iterable[int] | None = None) -> int:
        """Check that the actor may see applicants' data, and log it. Call before showing or extracting any.

        `cases` is None for a reading of many, such as an extract.
        """
        with committing(self._store, actor) as commit:
            return commit.append("opened", {"purpose": purpose, "cases": None if cases is None else sorted(cases)})

    def holds(self) -> list[Hold]:
        return list(self._store.registry().holds.values())

    def hold(self, actor: Actor, matter: str, cases: Iterable[int] | None = None) -> int:
        """Block the erasure of some applications, or with None of all. `matter` names the hold, and is in the clear."""
        if not matter.strip():
            raise InputError("A hold needs a name, such as the number of the matter.")
        with committing(self._store, actor) as commit:
            held = None if cases is None else sorted(case.entry for case in commit.cases(cases))
            return commit.append("held", {"matter": matter, "cases": held})

    def release(self, actor: Actor, matter: str) -> int:
        with committing(self._store, actor) as commit:
            return commit.append("released", {"matter": matter})

    def retention(self) -> dict[str, int]:
        """Months to keep `consumer` and `business` applications, and each `reading`."""
        return dict(self._store.registry().retention)

    def set_retention(self, actor: Actor, months: Mapping[str, int], reason: str) -> int:
        if not reason.strip():
            raise InputError("Changing a retention period needs a reason, such as the rule that sets it.")
        if any(kind not in RETENTION_MONTHS or not 0 <= count <= MAX_MONTHS for kind, count in months.items()):
            raise InputError(
                f"A retention period is 0 to {MAX_MONTHS} months, for one of {', '.join(RETENTION_MONTHS)}."
            )
        with committing(self._store, actor) as commit:
            return commit.append("retention", {"months": dict(months), "reason": reason})

    def expired(self) -> Iterator[Case]:
        """The cases that nothing obliges the lender to keep."""
        registry, today = self._store.registry(), entries.today()
        return (case for case in self._cases.select(erased=False) if not _why_kept(case, registry, today))

    def erase(self, actor: Actor, cases: Iterable[int]) -> Erasure:
        """Request the erasure of cases, or confirm it where someone else has requested it, which destroys their keys.

        Holds and retention periods are checked both times.
        """
        result = Erasure([], [], {})
        with committing(self._store, actor) as commit:
            mine = REQUESTED_BY + commit.registry.roster.acting(actor, "erased").name
            for case in commit.cases(cases):
                if case.erased:
                    result.erased.append(case.entry)
                elif why := _why_kept(case, commit.registry, commit.today):
                    result.refused[case.entry] = why
                elif case.erasure in (None, mine):
                    if case.erasure is None:
                        commit.follow(case, "erasure-requested", {})
                    result.requested.append(case.entry)
                else:
                    commit.follow(case, "erased", {})
                    result.erased.append(case.entry)
            if result.erased:
                erasure.announce(self._store)
        erasure.finish(self._store)
        return result


def _why_kept(case: Case, registry: Registry, today: dt.date) -> str | None:
    if hold := registry.hold_on(case.entry):
        return f"it is under the legal hold {hold.matter!r}"
    months = registry.retention[case.retention]
    if not months:
        return None
    # The period runs from notification, and for a withdrawn application from receipt: 12 CFR 1002.12(b).
    start = case.notified or (case.received if case.stage == "withdrawn" else case.decided[:10])
    if today <= (last := _months_after(dt.date.fromisoformat(start), months)):
        what = "a reading" if case.is_reading else f"{case.retention} credit"
        return f"it must be kept until {last} ({months} months for {what})"
    if case.state == "appealed" and case.stage == "open":
        return "its appeal is still open"
    return None


def _months_after(day: dt.date, months: int) -> dt.date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return dt.date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))
