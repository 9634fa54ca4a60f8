"""The one way to write: a transaction that appends entries, keeps the views in step and signs a checkpoint."""

import contextlib
import datetime as dt
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import entry as entries
from aboveboard.ledger import folder, lifecycle, schema
from aboveboard.ledger.checkpoints import KEPT_EVERY, Checkpoint
from aboveboard.ledger.database import insert
from aboveboard.ledger.entry import Actor, Entry, Facts, canonical, hashed_bytes
from aboveboard.ledger.errors import StorageError
from aboveboard.ledger.lifecycle import IDENTITY_FIELDS, Case
from aboveboard.ledger.merkle import Frontier, leaf_hash
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.store import RUN_VERIFY, Store, load_cases
from aboveboard.ledger.vault import APPLICATIONS, KEY_BYTES, PROTECTED, SIGNING, pledge

_DROP_CHECKPOINT = schema.checkpoints.delete().where(schema.checkpoints.c.size == sa.bindparam("old"))
_DROP_CASE = schema.cases.delete().where(schema.cases.c.entry == sa.bindparam("old"))
_DROP_KEYS = schema.keys.delete().where(schema.keys.c.entry >= sa.bindparam("size"))
MAX_SEALED_BYTES = 64_000_000


class Commit:
    """Entries gather here and are written together when `committing` ends."""

    def __init__(self, store: Store, connection: sa.Connection, actor: Actor, tree: Frontier, registry: Registry):
        self.store, self.connection, self.actor, self.registry = store, connection, actor, registry
        self.time = entries.now()
        self.today = dt.date.fromisoformat(self.time[:10])
        self._new_keys: list[tuple[int, bytes, str]] = []
        self._tree, self._start = tree, tree.size
        self._rows: list[tuple[Any, ...]] = []
        self._cases: dict[int, Case] = {}
        self._actors: dict[str, str] = {}

    def actor_for(self, kind: str) -> str:
        """The actor as entries of this kind record them. Raises unless they may write one."""
        if kind not in self._actors:
            acting = self.actor if kind == "created" else self.registry.roster.acting(self.actor, kind)
            self._actors[kind] = canonical(acting._asdict())
            if kind == "attributes":
                self.require_secret(PROTECTED)
        return self._actors[kind]

    def require_secret(self, name: str) -> None:
        if self.store.vault.fingerprint(name) != self.registry.founding["secrets"][name]:
            raise StorageError(f"{self.store.home / name} is not this ledger's. Copy the right one from a backup.")

    def _add(self, kind: str, about: int | None, subject: str, facts_json: str, sealed: bytes) -> int:
        if len(sealed) > MAX_SEALED_BYTES:
            raise InputError(f"One entry may hold {MAX_SEALED_BYTES:,} bytes, and this has {len(sealed):,}.")
        number = self._start + len(self._rows)
        row = number, self.time, kind, about, subject, self.actor_for(kind), facts_json, sealed
        self._rows.append((*row, leaf_hash(hashed_bytes(*row))))
        return number

    def append(self, kind: str, facts: Facts) -> int:
        """An entry that is about no one case."""
        number = self._add(kind, None, "", canonical(facts), b"")
        if kind in Registry.KINDS:
            self.registry = self.registry.copy()
            self.registry.apply(Entry._make(self._rows[-1]))
        return number

    def open_case(
        self, kind: str, subject: str, facts_json: str, parts: Sequence[bytes], parties: Iterable[str]
    ) -> tuple[Case, bytes]:
        """A case, and the new key that its `parts` are sealed under. `parties` are keyed hashes."""
        standing = lifecycle.opening(kind, self.time[:10], self.actor_for(kind), facts_json)
        key, listed = os.urandom(KEY_BYTES), " ".join(parties)
        sealed = pledge(key, listed) + self.store.vault.seal(key, kind, parts)
        number = self._add(kind, None, subject, facts_json, sealed)
        self._new_keys.append((number, key, listed))
        case = self._cases[number] = Case._make((number, subject, self.time, *standing))
        return case, key

    def cases(self, numbers: Iterable[int]) -> list[Case]:
        return [self.current(case) for case in load_cases(self.connection, numbers).values()]

    def current(self, case: Case) -> Case:
        """The case with this transaction's changes."""
        return self._cases.get(case.entry, case)

    def follow(self, case: Case, kind: str, facts: Facts | str, key: bytes = b"", parts: Sequence[bytes] = ()) -> int:
        """An entry that continues a case, with `parts` sealed under its key. `facts` may be canonical JSON."""
        case, actor_json = self.current(case), self.actor_for(kind)
        facts_json = facts if isinstance(facts, str) else canonical(facts)
        try:
            standing = lifecycle.advance(case[IDENTITY_FIELDS:], kind, actor_json, facts_json)
        except InputError as error:
            raise type(error)(f"Case {case.entry} {error}") from None
        if standing != case[IDENTITY_FIELDS:]:
            self._cases[case.entry] = Case._make(case[:IDENTITY_FIELDS] + standing)
        sealed = self.store.vault.seal(key, kind, parts) if any(parts) else b""
        return self._add(kind, case.entry, "", facts_json, sealed)

    def write(self) -> Checkpoint | None:
        if not self._rows:
            return None
        insert(self.connection, schema.entries, self._rows)
        if changed := [{"old": number} for number in self._cases if number < self._start]:
            self.connection.execute(_DROP_CASE, changed)
        insert(self.connection, schema.cases, list(self._cases.values()))
        # Keys are on disk before the entries that need them, so a crash in between leaves only unused keys, which the
        # next writer drops. Signing comes first: if the log's lock was lost with its connection, that fails, and the
        # keys of whoever took the lock are left alone.
        with self.store.key_store.writing() as key_store:
            checkpoint = self._sign()
            key_store.execute(_DROP_KEYS, {"size": self._start})
            insert(key_store, schema.keys, self._new_keys)
        return checkpoint

    def _sign(self) -> Checkpoint:
        tree, end, rows = self._tree, self._start + len(self._rows), []
        while tree.size < end:
            stop = min(end, tree.size - tree.size % KEPT_EVERY + KEPT_EVERY)
            tree.extend(row[-1] for row in self._rows[tree.size - self._start : stop - self._start])
            signed = Checkpoint.signed(self.store.vault.signing_key, tree.size, tree.root(), self.time)
            rows.append((signed.size, signed.root, signed.time, signed.signature, tree.packed()))
        if self._start % KEPT_EVERY:
            self.connection.execute(_DROP_CHECKPOINT, {"old": self._start})
        insert(self.connection, schema.checkpoints, rows)
        self.store.last_written = rows[-1]
        return signed


@contextlib.contextmanager
def committing(store: Store, actor: Actor) -> Iterator[Commit]:
    """Hold the log's lock. All that the block appends is durable once it ends, and none of it is if it raises."""
    with store.log.writing() as connection:
        head = store.head(connection)
        commit = Commit(store, connection, actor, *_trusted(store, connection, head))
        commit.require_secret(SIGNING)
        commit.require_secret(APPLICATIONS)
        yield commit
        checkpoint = commit.write()
    if checkpoint:
        store.remember(checkpoint.size, commit.registry)
        with contextlib.suppress(OSError):  # the commit stands, even if the disk has no room for this copy
            folder.write_private(store.home / folder.NEWEST_CHECKPOINT, checkpoint.to_json().encode(), durable=False)


def _trusted(store: Store, connection: sa.Connection, head: Any) -> tuple[Frontier, Registry]:
    """A writer builds only on what was signed, so that its own signature never vouches for a forgery."""
    registry, tree = store.registry_at(connection, head.size), Frontier(head.size, head.frontier)
    if tuple(head) != store.last_written:
        signed = store.checkpoint(head, registry).is_signed_by(registry.founding["public_key"])
        if not signed or len(tree.peaks) != tree.size.bit_count() or tree.root().hex() != head.root:
            raise StorageError(f"The newest checkpoint is not genuine, so nothing was written. {RUN_VERIFY}")
    if (witness := store.witness()) and witness.size > head.size:
        raise StorageError(f"The log has {head.size:,} entries, and once had {witness.size:,}. {RUN_VERIFY}")
    return tree, registry
