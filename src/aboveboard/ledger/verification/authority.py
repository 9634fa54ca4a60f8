"""Checks that each entry was allowed when it was written: its actor, its release, and the rules of approval."""

import datetime as dt

from aboveboard.ledger import lifecycle
from aboveboard.ledger.entry import Entry
from aboveboard.ledger.errors import ConflictError, NotAllowedError
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.verification.faults import DAMAGE, Faults

MOST_REMEMBERED = 8192


class AuthorityCheck:
    def __init__(self, faults: Faults) -> None:
        self.registry = Registry()
        self.passed: set[tuple[str, str, str, str]] = set()
        """Kind, actor, facts and day of entries that need no second look while the registry stays as it is."""
        self.sound = True
        """False once the registry may be wrong, after which every entry would seem to be at fault."""
        self.registry_sum = 0
        self._faults = faults

    def check(self, entry: Entry) -> None:
        try:
            self._apply(entry)
        except DAMAGE as error:
            if self.sound:
                why = error if isinstance(error, ValueError) else "It is malformed."
                self._faults.add("entries", f"Entry {entry.number} breaks a rule. {why}", entry.number)
            self.sound = self.sound and entry.kind not in Registry.KINDS

    def _apply(self, entry: Entry) -> None:
        if entry.kind != "created" and self.registry.roster.acting(entry.actor, entry.kind) != entry.actor:
            raise NotAllowedError("Its actor is not as the log's people were then.")
        if entry.kind != "note" and (entry.about is not None) != (entry.kind in lifecycle.KINDS):
            raise ConflictError("Only an entry that continues a case names one.")
        if entry.kind in Registry.KINDS:
            self.passed.clear()
            self.registry.apply(entry)
            self.registry_sum += hash((entry.kind, entry.number))
        elif entry.kind == "erased" and entry.about is not None:
            if hold := self.registry.hold_on(entry.about):
                raise ConflictError(f"It erases a case under the hold {hold.matter!r}.")
        else:
            if entry.kind == "decision":
                self.registry.catalog.require_in_force(entry.facts["release"], dt.date.fromisoformat(entry.day))
            elif entry.kind == lifecycle.READING:
                self.registry.catalog.require_in_use(entry.facts["routing"])
            if len(self.passed) >= MOST_REMEMBERED:
                self.passed.clear()
            self.passed.add((entry.kind, entry.actor_json, entry.facts_json, entry.day))
