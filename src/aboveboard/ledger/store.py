"""An open home: its log, its key store and its secrets, and the reads that every other part shares."""

import contextlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import folder, schema
from aboveboard.ledger.checkpoints import Checkpoint
from aboveboard.ledger.database import Database, batches, stream
from aboveboard.ledger.entry import Entry
from aboveboard.ledger.errors import ErasedError, NotFoundError, StorageError
from aboveboard.ledger.lifecycle import OPENINGS, Case
from aboveboard.ledger.merkle import leaf_hash
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.vault import PLEDGE_BYTES, Vault

RUN_VERIFY = "Run `aboveboard ledger verify`."
MAX_NUMBER = 2**63 - 1
_HEAD = sa.select(schema.checkpoints).order_by(schema.checkpoints.c.size.desc()).limit(1)
_CASES = sa.select(schema.cases).where(schema.cases.c.entry.in_(sa.bindparam("numbers")))
_KEYS = sa.select(schema.keys.c.entry, schema.keys.c.key).where(schema.keys.c.entry.in_(sa.bindparam("numbers")))


class Store:
    def __init__(self, home: Path, settings: folder.Settings) -> None:
        self.home = home
        self.vault = Vault(home)
        self.log = Database(settings.database or home / folder.LOG, schema.log_format)
        self.key_store = Database(settings.key_store or home / folder.KEY_STORE, schema.key_format)
        self.last_written: tuple[Any, ...] = ()
        """The row of the checkpoint that this process signed last, which need not be checked again."""
        self._known = 0, Registry()

    def close(self) -> None:
        self.log.close()
        self.key_store.close()

    def head(self, connection: sa.Connection) -> Any:
        """The row of the newest checkpoint."""
        row = connection.execute(_HEAD).first()
        if row is None:
            raise StorageError(f"{self.log.name} has no checkpoint. {RUN_VERIFY}")
        return row

    def checkpoint(self, row: Any, registry: Registry) -> Checkpoint:
        return checkpoint_in(row, registry.founding["public_key"])

    def witness(self) -> Checkpoint | None:
        """The copy of a recent checkpoint in the home. It is not flushed, so a power cut may leave it unreadable."""
        with contextlib.suppress(InputError):
            return Checkpoint.read(self.home / folder.NEWEST_CHECKPOINT)
        return None

    def registry(self) -> Registry:
        """People, inventory and holds as they are now. Do not change it: it is shared."""
        with self.log.reading() as connection:
            return self.registry_at(connection, self.head(connection).size)

    def registry_at(self, connection: sa.Connection, size: int) -> Registry:
        seen, registry = self._known
        if seen >= size:
            return registry
        columns = schema.entries.c
        news = columns.kind.in_(sorted(Registry.KINDS)), columns.number >= seen, columns.number < size
        rows = connection.execute(sa.select(schema.entries).where(*news)).all()
        registry = registry.copy() if rows else registry
        for entry in sorted(map(Entry._make, rows)):
            try:
                registry.apply(intact(entry))
            except (ValueError, KeyError, TypeError) as error:
                raise StorageError(f"Entry {entry.number} is damaged. {RUN_VERIFY}") from error
        if not registry.founding:
            raise StorageError(f"Entry 0 is missing. {RUN_VERIFY}")
        self._known = size, registry
        return registry

    def remember(self, size: int, registry: Registry) -> None:
        self._known = size, registry

    def entries(self, *conditions: sa.ColumnElement[bool]) -> Iterator[Entry]:
        query = sa.select(schema.entries).where(*conditions).order_by(schema.entries.c.number)
        with self.log.reading() as connection:
            yield from map(Entry._make, stream(connection, query))

    def keys(self, cases: Collection[Case]) -> dict[int, bytes]:
        """The key of each case, by its number. Raises if one was erased."""
        if erased := next((case for case in cases if case.erased), None):
            raise ErasedError(f"Case {erased.entry} was erased.")
        found: dict[int, bytes] = {}
        for numbers in batches(case.entry for case in cases):
            with self.key_store.reading() as connection:
                found.update(connection.execute(_KEYS, {"numbers": numbers}).all())
        if lost := next((case for case in cases if case.entry not in found), None):
            raise StorageError(f"The key of case {lost.entry} is missing. {RUN_VERIFY}")
        return found

    def unseal(self, entry: Entry, key: bytes) -> list[bytes]:
        sealed = intact(entry).sealed[PLEDGE_BYTES if entry.kind in OPENINGS else 0 :]
        return self.vault.unseal(key, entry.kind, sealed, entry.number) if sealed else []


def checkpoint_in(row: Any, public_key: str) -> Checkpoint:
    """Unvalidated: its signature is what says whether the row is right."""
    signed = {"size": row[0], "root": row[1], "time": row[2], "signature": str(row[3])}
    return Checkpoint.model_construct(public_key=public_key, **signed)


def intact(entry: Entry) -> Entry:
    if not isinstance(entry.sealed, bytes) or leaf_hash(entry.hashed()) != entry.leaf:
        raise StorageError(f"Entry {entry.number} does not match its hash. {RUN_VERIFY}")
    return entry


def load_cases(connection: sa.Connection, numbers: Iterable[int], readings: bool | None = None) -> dict[int, Case]:
    """The cases, in the order asked for. Raises if a number is no case's, or, with `readings`, the wrong sort's."""
    wanted = list(dict.fromkeys(map(int, numbers)))
    found: dict[int, Case] = {}
    for batch in batches(number for number in wanted if 0 <= number <= MAX_NUMBER):
        found.update((row[0], Case._make(row)) for row in connection.execute(_CASES, {"numbers": batch}).all())
    for number in wanted:
        if number not in found or readings not in (None, found[number].is_reading):
            sort, command = ("reading", "reader queue") if readings else ("decision", "decide")
            raise NotFoundError(f"Entry {number} is not a {sort}. Use a number from the `entry` column of `{command}`.")
    return {number: found[number] for number in wanted}


def load_entries(connection: sa.Connection, column: str, numbers: Iterable[int], *kinds: str) -> Iterator[Entry]:
    """The entries whose `number` or `about` is among the numbers; those of one case come oldest first."""
    query = sa.select(schema.entries).where(schema.entries.c[column].in_(sa.bindparam("numbers")))
    for batch in batches(numbers):
        rows = connection.execute(query, {"numbers": batch}).all()
        yield from sorted(Entry._make(row) for row in rows if not kinds or row.kind in kinds)
