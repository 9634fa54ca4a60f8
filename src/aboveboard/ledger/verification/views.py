"""Checks the view of cases and the key store against the log.

The log's decisions, their later entries, the view and the keys all come in the order of case numbers, so they are
walked side by side, and only one case is in memory at a time.
"""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa

from aboveboard.ledger import schema
from aboveboard.ledger.database import stream
from aboveboard.ledger.lifecycle import ERASED, Case, advance, opening
from aboveboard.ledger.store import Store
from aboveboard.ledger.vault import PLEDGE_BYTES, pledge
from aboveboard.ledger.verification.faults import DAMAGE, Faults

_END = (math.inf,)


def _endless(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]]) -> Iterator[Any]:
    return itertools.chain(stream(connection, query), itertools.repeat(_END))


class ViewCheck:
    def __init__(self, faults: Faults, store: Store, log: sa.Connection, key_store: sa.Connection, erasing: bool):
        """`erasing` says that an erasure is under way, so that its keys may still be there."""
        self.cases = self.erased = self.applications_sum = 0
        self._faults, self._store, self._log, self._erasing = faults, store, log, erasing
        columns = schema.entries.c
        later = sa.select(columns.about, columns.number, columns.kind, columns.actor, columns.facts)
        self._steps = _endless(log, later.where(schema.FOLLOWS).order_by(columns.about, columns.number))
        self._rows = _endless(log, sa.select(schema.cases).order_by(schema.cases.c.entry))
        self._keys = _endless(key_store, sa.select(schema.keys).order_by(schema.keys.c.entry))
        self._step, self._row, self._key = next(self._steps), next(self._rows), next(self._keys)

    def check(self, number: int, time: str, kind: str, subject: str, actor: str, facts: str, sealed: bytes) -> None:
        """Take the next entry that opens a case."""
        self.cases += 1
        if self._row[0] != number or self._key[0] != number or self._step_case() < number:
            self._pass_strays(number)
        at = number
        try:
            standing = opening(kind, time[:10], actor, facts)
            while self._step[0] == number:
                _, at, kind, actor, facts = self._step
                self._step = next(self._steps)
                if at < number:
                    raise ValueError("had not been decided.")
                standing = advance(standing, kind, actor, facts)
        except DAMAGE as error:
            why = f"Case {number} {error}" if isinstance(error, ValueError) else "It is malformed."
            self._faults.add("entries", f"Entry {at} breaks a rule. {why}", at)
            self.skip(number)
            return
        self.applications_sum += hash((subject, standing[0], number))
        expected = (number, subject, time, *standing)
        if self._row == expected:
            self._row = next(self._rows)
        else:
            self._wrong_row(Case._make(expected))
        if self._key[0] == number and standing[-1] != ERASED:
            _, key, parties = self._key
            self._key = next(self._keys)
            if type(key) is not bytes or type(parties) is not str or pledge(key, parties) != sealed[:PLEDGE_BYTES]:
                self._faults.add("keys", f"The key of case {number}, or its list of parties, was changed.", number)
        else:
            self._check_erasure(number, standing[-1] == ERASED)

    def skip(self, number: int) -> None:
        """Pass over an entry that is damaged or missing: whatever hangs on it cannot be judged."""
        self._pass_strays(number)
        while self._step[0] == number:
            self._step = next(self._steps)
        if self._row[0] == number:
            self._row = next(self._rows)
        if self._key[0] == number:
            self._key = next(self._keys)

    def finish(self, size: int) -> None:
        self._pass_strays(size)
        self._key = _END  # keys beyond the log are of a commit that is under way, or that never ended
        self._pass_strays(math.inf)
        columns = schema.cases.c
        repeats = sa.select(sa.func.max(columns.entry)).group_by(columns.subject, columns.revision)
        for (number,) in stream(self._log, repeats.having(sa.func.count() > 1)):
            self._faults.add("cases", f"Case {number} decides an application and revision a second time.", number)

    def _step_case(self) -> Any:
        about = self._step[0]
        return about if isinstance(about, int | float) else -1

    def _pass_strays(self, before: float) -> None:
        while self._step_case() < before:
            self._faults.add("entries", f"Entry {self._step[1]} continues a case that was not decided.", self._step[1])
            self._step = next(self._steps)
        while (number := self._row[0]) < before:
            self._faults.add("cases", f"The table of cases has a row for {number}, which is no decision.", number)
            self._row = next(self._rows)
        while (number := self._key[0]) < before:
            self._faults.add("keys", f"The key store has a key for {number}, which is no decision.", number)
            self._key = next(self._keys)

    def _wrong_row(self, case: Case) -> None:
        if self._row[0] != case.entry:
            self._faults.add("cases", f"Case {case.entry} is missing from the table of cases.", case.entry)
            return
        wrong = [name for name, right, stored in zip(Case._fields, case, self._row, strict=True) if right != stored]
        self._faults.add("cases", f"Case {case.entry} differs from the log in: {', '.join(wrong)}.", case.entry)
        self._row = next(self._rows)

    def _check_erasure(self, number: int, erased: bool) -> None:
        self.erased += erased
        if self._key[0] == number:
            self._key = next(self._keys)
            if not self._erasing:
                self._faults.add("keys", f"Case {number} was erased, but its key is still there.", number)
        # The keys were read a moment after the log, so the erasure may be newer than this snapshot of it.
        elif not erased and not list(self._store.entries(schema.entries.c.about == number, schema.ERASES)):
            self._faults.add("keys", f"The key of case {number} is missing, and no entry erased it.", number)
