"""The reducer for all that is not a case. Its entries are few, so it is rebuilt from the log and has no table."""

import copy
from typing import Any, NamedTuple, Self

from aboveboard.ledger.catalog import Catalog
from aboveboard.ledger.entry import Entry
from aboveboard.ledger.errors import ConflictError, NotFoundError
from aboveboard.ledger.roster import Roster

RETENTION_MONTHS = {"consumer": 25, "business": 12, "reading": 25}
"""12 CFR 1002.12(b). A reading may bear on an application of either kind, so it has the longer period."""


class Hold(NamedTuple):
    matter: str
    cases: frozenset[int] | None
    """None holds every case, later ones too."""
    placed_by: str
    entry: int


class Registry:
    KINDS = frozenset((*Roster.KINDS, *Catalog.KINDS, "held", "released", "retention"))

    def __init__(self) -> None:
        self.founding: dict[str, Any] = {}
        """The facts of entry 0: the public key, and the fingerprints of the secrets."""
        self.roster = Roster()
        self.catalog = Catalog()
        self.holds: dict[str, Hold] = {}
        self.retention = RETENTION_MONTHS

    def copy(self) -> Self:
        """Its records are immutable, so copying the tables that hold them is enough."""
        twin = copy.copy(self)
        twin.roster, twin.catalog, twin.holds = Roster(), Catalog(), dict(self.holds)
        twin.roster.people, twin.roster.credentials = dict(self.roster.people), dict(self.roster.credentials)
        twin.catalog.items = dict(self.catalog.items)
        return twin

    def hold_on(self, case: int) -> Hold | None:
        return next((hold for hold in self.holds.values() if hold.cases is None or case in hold.cases), None)

    def apply(self, entry: Entry) -> None:
        """Take in an entry of one of `KINDS`, or raise if it breaks a rule."""
        facts = entry.facts
        if (entry.kind == "created") != (entry.number == 0):
            raise ConflictError("A log is created by its first entry, and by no other.")
        if entry.kind == "created":
            self.founding = facts
        if entry.kind in Roster.KINDS:
            self.roster.apply(entry)
        elif entry.kind in Catalog.KINDS:
            self.catalog.apply(entry)
        elif entry.kind == "retention":
            self.retention = self.retention | facts["months"]
        elif entry.kind == "held":
            if facts["matter"] in self.holds:
                raise ConflictError(f"There is a hold called {facts['matter']!r} already. Give this one another name.")
            cases = None if facts["cases"] is None else frozenset(facts["cases"])
            self.holds[facts["matter"]] = Hold(facts["matter"], cases, entry.actor.name, entry.number)
        elif self.holds.pop(facts["matter"], None) is None:
            raise NotFoundError(f"No hold is called {facts['matter']!r}. See `aboveboard ledger hold`.")
