"""Recording what happened after a decision, from one event or from a file of them."""

import datetime as dt
import json
import re
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from aboveboard.errors import InputError, suggestion
from aboveboard.ledger import EVENTS, Actor, CaseFile, ConflictError, ErasedError, Event, Ledger, NotFoundError
from aboveboard.ledger.entry import today
from aboveboard.ledger.store import MAX_NUMBER
from aboveboard.tables import Table
from aboveboard.workflows.notice import kept_letters, since_signature

AFTER_OFFER = dt.timedelta(days=90)
"""12 CFR 1002.9(a)(1)(iv)."""
WAYS = ("post", "electronic", "own", "offer")
"""What `mailed` means: our letter by post or electronically, a complete notice of the lender's own, or a counteroffer
that was told without one."""
E_SIGN = "e-sign"
COLUMNS = ("entry", "id", "event", "date", "details", "sent")
MOST_EVENTS = 100_000
LONGEST_DETAILS = 1000
_SAME_DAY_ORDER = sorted(EVENTS, key=lambda name: name == "withdrawn")


class Happening(NamedTuple):
    case: int
    name: str
    day: dt.date | None = None
    """Today, if left out."""
    details: str = ""
    """A consent's purpose, a tracking number, a loan's number."""
    sent: str = ""
    """With `mailed`, one of `WAYS`. By post, if left out."""
    place: str = ""
    """Where a file says so."""

    @property
    def content(self) -> bytes:
        return json.dumps({"details": self.details, "sent": self.sent}).encode()


class Recorded(NamedTuple):
    entries: list[int]
    repeats: int
    """Events that the ledger had already."""
    late: list[int]
    """Cases whose notice was mailed after its last day."""


def record_events(ledger: Ledger, actor: Actor, happenings: Sequence[Happening]) -> Recorded:
    """All of them or none, in the order in which they happened, whatever the order given."""
    checked = [_checked(happening) for happening in happenings]
    checked.sort(key=lambda one: (one.day, _SAME_DAY_ORDER.index(one.name)))
    try:
        cases = ledger.cases.get_many(one.case for one in checked)
        for case in cases:
            if case.erased:
                raise ErasedError(f"Case {case.entry} was erased.")
        histories = {file.case.entry: _History(file) for file in ledger.cases.decisions(cases, history=True)}
        events = [event for one in checked if (event := histories[one.case].add(one))]
        entries = ledger.cases.record(actor, events)
    except (ConflictError, NotFoundError) as error:
        raise _placed(error, checked) from None
    return Recorded(entries, len(checked) - len(events), [case for case, known in histories.items() if known.late])


def read_events(ledger: Ledger, table: Table, defaults: Happening) -> list[Happening]:
    """`defaults` fills in for a column that the table lacks, and for a blank cell."""
    if table.height > MOST_EVENTS:
        raise InputError(f"A file of events has {MOST_EVENTS:,} rows at most. Split it.")
    key = "entry" if table.has("entry") or not table.has("id") else "id"
    table.require([key, *["event"] * (not defaults.name), *["date"] * (not defaults.day)])
    blank = [None] * table.height
    days = table.dates("date").to_list() if table.has("date") else blank
    cells = [table.text(name).to_list() if table.has(name) else blank for name in ("event", "details", "sent")]
    cases = table.text(key) if key == "id" else pl.Series(table.numbers(key), nan_to_null=True)
    happenings = []
    for row, (day, case, name, details, sent) in enumerate(zip(days, cases, *cells, strict=True)):
        for column, value in ((key, case), ("date", day or defaults.day)):
            if value is None:
                raise InputError(f"{table.place(row, column)} is blank. Fill it in, or remove the row.")
        if name and defaults.name not in ("", name.casefold()):
            raise InputError(f"{table.place(row, 'event')} is not {defaults.name!r}. Name no event with this file.")
        try:
            number = _entry(case) if key == "entry" else ledger.cases.entry_of(case)
        except InputError as error:
            raise InputError(f"{table.place(row, key)}: {error}") from None
        said = name or defaults.name, day or defaults.day, details or defaults.details, sent or defaults.sent
        happenings.append(Happening(number, *said, table.place(row)))
    return happenings


class _History:
    """What a case's decision has been through, including the events that are about to be recorded."""

    def __init__(self, file: CaseFile) -> None:
        self._file, self._due, self.late = file, file.case.due, False
        self._seen = {(s.entry.facts["event"], s.entry.facts["day"], s.content) for s in since_signature(file, "event")}
        self._notified = any(name == "mailed" for name, _, _ in self._seen)
        consents = [step for step in file.steps if step.entry.facts.get("event") == "consent"]
        self._e_sign = [s.entry.facts["day"] for s in consents if s.content == Happening(0, "", None, E_SIGN).content]

    def add(self, one: Happening) -> Event | None:
        """None for a repeat."""
        if (identity := (one.name, str(one.day), one.content)) in self._seen:
            return None
        self._seen.add(identity)
        if (one.name, one.details) == ("consent", E_SIGN):
            self._e_sign.append(str(one.day))
        next_due = self._mail(one) if one.name == "mailed" and self._file.case.state != "draft" else None
        return Event(one.case, one.name, one.day, one.content, next_due)

    def _mail(self, one: Happening) -> dt.date | None:
        assert one.day
        if fault := self._fault(one, one.day):
            raise ConflictError(f"Case {one.case} {fault}")
        self.late |= self._due is not None and str(one.day) > self._due
        if one.sent != "offer":
            self._due = None
        elif not self._notified:  # repeating an offer does not start its clock again
            self._due = str(one.day + AFTER_OFFER)
        self._notified = True
        return dt.date.fromisoformat(self._due) if self._due else None

    def _fault(self, one: Happening, day: dt.date) -> str | None:
        case = self._file.case
        if one.sent == "offer" and case.outcome != "counteroffer":
            return f"has the outcome {case.outcome}, so there was no counteroffer to tell."
        if one.sent in ("own", "offer"):
            return None
        if not kept_letters(self._file):
            return "has no notice to mail. Run `aboveboard notice` first, or use `--sent own` for a letter of your own."
        # A letter is dated in UTC, which in America may be tomorrow.
        if str(day + dt.timedelta(days=1)) < (written := since_signature(self._file, "notice")[0].entry.time[:10]):
            return f"has a notice dated {written}, which cannot have been mailed on {day}."
        if one.sent == "electronic" and not any(given <= str(day) for given in self._e_sign):
            return f"has no consent to electronic notices by {day}. Record `consent --details {E_SIGN}` first."
        return None


def _checked(one: Happening) -> Happening:
    name, sent, details = one.name.strip().casefold(), one.sent.strip().casefold(), one.details.strip()
    fault = None
    if name not in EVENTS:
        fault = f"That is not an event.{suggestion(name, EVENTS)} Use one of {', '.join(EVENTS)}."
    elif sent and (name != "mailed" or sent not in WAYS):
        fault = f"`sent` goes only with mailed, and is one of {', '.join(WAYS)}."
    elif name == "consent" and not details:
        fault = f"A consent is for one purpose. Give it as the details, such as `scoring` or `{E_SIGN}`."
    elif len(details) > LONGEST_DETAILS:
        fault = f"The details have {LONGEST_DETAILS:,} characters at most."
    elif one.day and one.day > today() + dt.timedelta(days=1):
        fault = f"{one.day} is yet to come. Record only what has happened."
    if fault:
        raise InputError(f"{one.place}: {fault}" if one.place else fault)
    details = details.casefold() if name == "consent" else details
    return one._replace(name=name, day=one.day or today(), details=details, sent=sent or "post" * (name == "mailed"))


def _entry(number: float) -> int:
    if not (number.is_integer() and 0 <= number <= MAX_NUMBER):
        raise InputError("An entry is a whole number, as `decide` gives it.")
    return int(number)


def _placed(error: InputError, happenings: Sequence[Happening]) -> InputError:
    """The ledger names the case, and this adds where the file does."""
    named = re.search(r"\d+", str(error))
    places = [one.place for one in happenings if named and one.case == int(named[0]) and one.place]
    return type(error)(f"{'; '.join(places[:3])}: {error} Nothing was recorded.") if places else error
