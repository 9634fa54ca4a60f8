"""Finding and reading cases. Readers stream, so a million cases take no more memory than a thousand."""

import datetime as dt
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import accumulate
from typing import Any, NamedTuple

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import schema
from aboveboard.ledger.database import batches, stream
from aboveboard.ledger.entry import Entry
from aboveboard.ledger.errors import ErasedError, NotFoundError, StorageError
from aboveboard.ledger.lifecycle import DISPOSED, ERASED, IDENTITY_FIELDS, ROUTES, WAITING, Case, advance, opening
from aboveboard.ledger.store import Store, load_cases, load_entries
from aboveboard.ledger.vault import ATTRIBUTES

_COLUMNS = schema.cases.c


class Step(NamedTuple):
    """A later entry of a case, decrypted."""

    entry: Entry
    reason: str = ""
    """A signer's reason, or the grounds of an appeal."""
    content: bytes = b""
    """A signer's or an event's details, a reviewer's labels, a notice, or a note."""
    amount: Decimal | None = None
    """The amount that a signer chose."""


class CaseFile(NamedTuple):
    """A case, decrypted. It never holds protected attributes."""

    case: Case
    entry: Entry
    id: str
    amount: Decimal | None
    """The last amount that a signer chose, among `steps`, or else the decision's."""
    application: bytes
    result: bytes
    steps: tuple[Step, ...]
    """Oldest first."""


class CaseReader:
    _READINGS: bool | None = None
    """Whether it sees readings alone, decisions alone, or with None both."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def get(self, case: int) -> Case:
        return self.get_many([case])[0]

    def get_many(self, cases: Iterable[int]) -> list[Case]:
        """In the order given, without repeats."""
        with self._store.log.reading() as connection:
            return list(load_cases(connection, cases, self._READINGS).values())

    def of_application(self, application_id: str) -> list[Case]:
        """Every revision, lowest first."""
        return sorted(self.select(subject=self._store.vault.subject(application_id)), key=lambda case: case.revision)

    def entry_of(self, application_id: str) -> int:
        """The one revision that no other has replaced. Where several stand, it does not guess which is meant."""
        cases = [case for case in self.of_application(application_id) if case.stage != "superseded"]
        if not cases:
            raise NotFoundError("No case has this application id. Ids must match exactly, zeros and all.")
        if len(cases) > 1:
            listed = ", ".join(f"{case.entry} (revision {case.revision}, {case.outcome})" for case in cases)
            raise InputError(f"This application has the cases {listed}. Name one by its entry.")
        return cases[0].entry

    def of_party(self, party_id: str) -> list[Case]:
        """The cases of a person or a business. An erased case can no longer be found this way."""
        return self._mentioning(self._store.vault.party(party_id))

    def _mentioning(self, keyed_hash: str) -> list[Case]:
        mentions = schema.keys.c.parties.contains(keyed_hash)
        with self._store.log.reading() as connection:
            size = self._store.head(connection).size  # keys beyond it are of a commit that has not happened
            query = sa.select(schema.keys.c.entry).where(mentions, schema.keys.c.entry < size)
            with self._store.key_store.reading() as key_store:
                found = load_cases(connection, sorted(key_store.scalars(query)))
        return [case for case in found.values() if self._READINGS in (None, case.is_reading)]

    def select(
        self,
        *,
        since: dt.date | None = None,
        until: dt.date | None = None,
        after: int | None = None,
        limit: int | None = None,
        **fields: Any,
    ) -> Iterator[Case]:
        """Cases, oldest first: decided from `since` to `until` inclusive, numbered above `after`, `limit` at most.

        Any field of `Case` narrows them to a value, or to a list of values: `select(state="draft", outcome=[...])`.
        """
        conditions = self._matching(fields)
        if since:
            conditions.append(_COLUMNS.decided >= str(since))
        if until:
            conditions.append(sa.func.substr(_COLUMNS.decided, 1, 10) <= str(until))
        if after is not None:
            conditions.append(_COLUMNS.entry > after)
        return self._stream(sa.select(schema.cases).where(*conditions).order_by(_COLUMNS.entry).limit(limit))

    def queue(self, **filters: Any) -> Iterator[Case]:
        """Drafts and appeals that wait for a signature, oldest first. Takes the filters of `select`."""
        waiting: dict[str, Any] = {"state": WAITING, "stage": "open", "erased": False}
        return self.select(**waiting | filters)

    def notices_due(self, by: dt.date | None = None, **fields: Any) -> Iterator[Case]:
        """Cases that owe a notice, soonest first, drafts too; with `by`, those due on that day or earlier."""
        owed = _COLUMNS.due <= str(by) if by else _COLUMNS.due.is_not(None)
        query = sa.select(schema.cases).where(owed, *self._matching(fields))
        return self._stream(query.order_by(_COLUMNS.due, _COLUMNS.entry))

    def count_by(self, *names: str, **fields: Any) -> dict[tuple[Any, ...], int]:
        """The number of cases for each combination of some fields' values: `count_by("person", "override")`."""
        groups = [_COLUMNS[name] for name in names]
        query = sa.select(*groups, sa.func.count()).select_from(schema.cases).where(*self._matching(fields))
        with self._store.log.reading() as connection:
            return {tuple(row[:-1]): row[-1] for row in connection.execute(query.group_by(*groups))}

    def history(self, case: int) -> list[Entry]:
        """A case's entries, oldest first, still sealed. An erased case has them too."""
        columns, number = schema.entries.c, self.get(case).entry
        return [*self._store.entries(columns.number == number), *self._store.entries(columns.about == number)]

    def open(self, case: int) -> CaseFile:
        """One case with its history, decrypted. Raises `ErasedError` if it was erased."""
        for file in self.decisions([self.get(case)], history=True):
            return file
        raise ErasedError(f"Case {case} was erased.")

    def decisions(self, cases: Iterable[Case] | None = None, *, history: bool = False) -> Iterator[CaseFile]:
        """Decrypt the given cases, or all, in order, passing over erased ones. `history` fills in `steps`."""
        for batch in batches(self.select() if cases is None else cases, 500):
            with self._store.log.reading() as connection:
                files = list(self._opened(connection, batch, history))
            yield from map(_vouched_for, files) if history else files

    def _opened(self, connection: sa.Connection, cases: list[Case], history: bool) -> Iterator[CaseFile]:
        cases = [case for case in cases if not case.erased]
        keys = self._store.keys(cases)
        entries = {entry.number: entry for entry in load_entries(connection, "number", keys)}
        later = defaultdict(list)
        for entry in load_entries(connection, "about", keys if history else ()):
            if entry.kind != ATTRIBUTES:
                later[entry.about].append(entry)
        for case in cases:
            if case.entry not in entries:
                raise StorageError(f"Entry {case.entry} is missing. Run `aboveboard ledger verify`.")
            entry, key = entries[case.entry], keys[case.entry]
            application_id, amount, application, result = self._store.unseal(entry, key)
            steps = tuple(_step(step, self._store.unseal(step, key)) for step in later.get(case.entry, ()))
            standing = next((step.amount for step in reversed(steps) if step.amount), _amount(amount))
            yield CaseFile(case, entry, application_id.decode(), standing, application, result, steps)

    def _matching(self, fields: dict[str, Any]) -> list[sa.ColumnElement[bool]]:
        conditions = [_condition(name, wanted) for name, wanted in fields.items()]
        if self._READINGS is not None:
            conditions.append(_COLUMNS.proposed.in_(ROUTES) if self._READINGS else _COLUMNS.proposed.not_in(ROUTES))
        return conditions

    def _stream(self, query: sa.Select[*tuple[Any, ...]]) -> Iterator[Case]:
        with self._store.log.reading() as connection:
            yield from map(Case._make, stream(connection, query))


def _vouched_for(file: CaseFile) -> CaseFile:
    """The view is not hashed, so nobody acts on a row that its entries never gave. It may be older than they are."""
    standings = accumulate(
        (step.entry for step in file.steps),
        lambda standing, entry: advance(standing, entry.kind, entry.actor_json, entry.facts_json),
        initial=opening(file.entry.kind, file.entry.day, file.entry.actor_json, file.entry.facts_json),
    )
    with suppress(InputError):  # the entries themselves do not follow from one another
        if file.case[IDENTITY_FIELDS:] in standings:
            return file
    raise StorageError(f"Case {file.case.entry} differs from the log. Run `aboveboard ledger verify`.")


def _condition(name: str, wanted: Any) -> sa.ColumnElement[bool]:
    if name == "erased":
        return (sa.func.coalesce(_COLUMNS.erasure, "") == ERASED) == sa.literal(bool(wanted))
    if name not in _COLUMNS:
        raise InputError(f"A case has no field {name!r}. It has {', '.join(Case._fields)}.")
    if isinstance(wanted, list | tuple | set | frozenset):
        return _COLUMNS[name].in_(list(wanted))
    return sa.and_(_COLUMNS[name] == wanted)


def _amount(text: bytes) -> Decimal | None:
    return Decimal(text.decode()) if text else None


def _step(entry: Entry, parts: list[bytes]) -> Step:
    if entry.kind in ("signed", DISPOSED) and parts:
        return Step(entry, parts[0].decode(), parts[1], _amount(parts[2]))
    if entry.kind == "appealed":
        return Step(entry, reason=parts[0].decode())
    return Step(entry, content=b"".join(parts))
