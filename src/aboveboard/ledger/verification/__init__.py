"""Checks a whole home in one pass and in constant memory."""

import contextlib
import json
from collections.abc import Sequence

import sqlalchemy as sa

from aboveboard.ledger import folder, schema
from aboveboard.ledger.checkpoints import Checkpoint, public_key_of
from aboveboard.ledger.database import reading_damaged_text, stream
from aboveboard.ledger.entry import Entry, hashed_bytes
from aboveboard.ledger.errors import StorageError
from aboveboard.ledger.lifecycle import OPENINGS
from aboveboard.ledger.merkle import leaf_hash
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.store import Store, intact
from aboveboard.ledger.verification import holdings
from aboveboard.ledger.verification.authority import AuthorityCheck
from aboveboard.ledger.verification.faults import DAMAGE, Fault, Faults, entries_are
from aboveboard.ledger.verification.tree import Stop, TreeCheck
from aboveboard.ledger.verification.views import ViewCheck
from aboveboard.progress import Progress
from aboveboard.records import Record

PROGRESS_EVERY = 250_000


class Verification(Record):
    ok: bool
    entries: int = 0
    cases: int = 0
    """Decisions and readings."""
    erased: int = 0
    files: int = 0
    root: str | None = None
    public_key: str | None = None
    fault_count: int
    faults: list[Fault]
    """The first thousand."""
    notes: list[str]


def unreadable(error: StorageError) -> Verification:
    fault = Fault(part="home", entry=None, last=None, message=str(error))
    return Verification(ok=False, fault_count=1, faults=[fault], notes=[])


def verify(store: Store, checkpoints: Sequence[Checkpoint], progress: Progress) -> Verification:
    with contextlib.suppress(StorageError):
        return _verify(store, checkpoints, progress, lenient=False)
    try:
        return _verify(store, checkpoints, progress, lenient=True)
    except StorageError as error:
        return unreadable(error)


def _verify(store: Store, given: Sequence[Checkpoint], progress: Progress, lenient: bool) -> Verification:
    faults = Faults()
    outside = [Stop(checkpoint, f"The given checkpoint of size {checkpoint.size}") for checkpoint in given]
    outside += holdings.own_checkpoint(faults, store)
    with store.log.reading() as log, store.key_store.reading() as key_store, contextlib.ExitStack() as leniency:
        for connection in (log, key_store) if lenient else ():
            leniency.enter_context(reading_damaged_text(connection))
        public_key = _public_key(store, log)
        erasing = (store.home / folder.ERASING).exists()
        stored = stream(log, sa.select(schema.checkpoints).order_by(schema.checkpoints.c.size))
        tree, authority = TreeCheck(faults, public_key, stored, outside), AuthorityCheck(faults)
        views = ViewCheck(faults, store, log, key_store, erasing)
        size = _walk(log, faults, tree, authority, views, progress)
        tree.finish(size)
        views.finish(size)
        if not faults.count:
            holdings.check_indexes(faults, log, views.applications_sum, authority.registry_sum)
        files, notes = 0, []
        if authority.sound and authority.registry.founding:
            files = holdings.check_artifacts(faults, log, authority.registry)
            notes = holdings.check_secrets(faults, store, authority.registry)
        else:
            faults.add(
                "entries", "People and the inventory cannot be rebuilt, so roles and files were not all checked."
            )
        if not erasing:
            holdings.check_erasure_list(faults, store, public_key, views.erased)
    return Verification(
        ok=not faults.count,
        entries=size,
        cases=views.cases,
        erased=views.erased,
        files=files,
        root=tree.head.root if tree.head else None,
        public_key=public_key,
        fault_count=faults.count,
        faults=faults.listed,
        notes=notes,
    )


def _public_key(store: Store, log: sa.Connection) -> str:
    first = log.execute(sa.select(schema.entries).filter_by(number=0)).all()
    try:
        return str(json.loads(intact(Entry._make(first[0])).facts_json)["public_key"])
    except DAMAGE:
        return public_key_of(store.vault.signing_key)


def _walk(
    log: sa.Connection, faults: Faults, tree: TreeCheck, authority: AuthorityCheck, views: ViewCheck, progress: Progress
) -> int:
    """Hand each entry to the checks, and return the number that would come next."""
    size, report_at, passed, leaves = 0, PROGRESS_EVERY, authority.passed, tree.leaves
    for row in stream(log, sa.select(schema.entries).order_by(schema.entries.c.number), size=250):
        number, time, kind, about, subject, actor, facts, sealed, leaf = row
        if number >= tree.next_stop or number != size:
            if number < 0:
                faults.add("entries", f"Entry {number} was inserted.", number)
                continue
            if number > size:
                _damaged(faults, f"{entries_are(size, number - 1)} missing.", size, number - 1)
                views.skip(size)
            tree.reach(number)
            if number >= report_at:
                progress(f"Checked {report_at:,} entries")
                report_at += PROGRESS_EVERY
        size = number + 1
        computed = type(sealed) is bytes and leaf_hash(
            hashed_bytes(number, time, kind, about, subject, actor, facts, sealed)
        )
        leaves.append(computed or b"")
        if not computed or computed != leaf:
            _damaged(faults, f"Entry {number} was changed or moved: it does not match its hash.", number, number)
            authority.sound = authority.sound and kind not in Registry.KINDS
            views.skip(number)
            continue
        if (kind, actor, facts, time[:10]) not in passed:
            authority.check(Entry._make(row))
        if kind in OPENINGS:
            views.check(number, time, kind, subject, actor, facts, sealed)
    return size


def _damaged(faults: Faults, message: str, first: int, last: int) -> None:
    faults.add("entries", message, first, last)
    faults.last_damaged = last
