"""Backups, each a whole home on SQLite, and restoring one to either database."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import entry as entries
from aboveboard.ledger import erasure, folder, intake, opening, schema
from aboveboard.ledger.checkpoints import Checkpoint
from aboveboard.ledger.commit import committing
from aboveboard.ledger.database import Database, batches, insert, stream
from aboveboard.ledger.entry import Actor
from aboveboard.ledger.erasure import Erasures
from aboveboard.ledger.errors import ConflictError, StorageError
from aboveboard.ledger.ledger import Ledger
from aboveboard.ledger.store import Store
from aboveboard.ledger.vault import SECRETS


class Restored(NamedTuple):
    entries: int
    """How many the backup had."""
    erased_again: list[int]
    set_aside: Path | None
    """Where the home that was in the way is now."""


def back_up(ledger: Ledger, target: Path) -> Checkpoint:
    """Copy the log, the keys and the secrets, as of one moment, to a new private folder, and verify the copy."""
    with folder.building(target) as draft:
        checkpoint = _copy_home(ledger.store, draft, folder.Settings())
        with Ledger(draft) as copy:
            _require_sound(copy, "The ledger")
    return checkpoint


def restore(
    backup: Ledger,
    actor: Actor,
    home: Path,
    erasures: Sequence[Erasures] | None,
    settings: folder.Settings,
    replace: bool = False,
) -> Restored:
    """Make a home from a backup, and erase again what was erased since.

    `erasures` are the newest lists at hand, or None if there are none and the user has not said so. The list of a home
    that is replaced is always used. That home is renamed, not deleted.
    """
    backup.people.require(actor, "restored")
    home = home.resolve()
    if backup.home.resolve().is_relative_to(home):
        raise InputError(f"The backup is inside {home}. Move it elsewhere first.")
    occupied = home.exists() and (not home.is_dir() or any(home.iterdir()))
    if occupied and not (replace and any((home / name).exists() for name in (folder.SETTINGS, *SECRETS))):
        raise InputError(f"{home} is not empty. Name a new folder, or, if it is a ledger's, pass --replace.")
    if occupied and (home / folder.ERASURES).exists():
        with contextlib.suppress(StorageError):
            opening.open_store(home).close()  # finishes an erasure that a crash cut short
        erasures = [*(erasures or ()), Erasures.read(home / folder.ERASURES)]
    if erasures is None:
        raise InputError(
            f"A restore must not bring back erased people. Name the newest {folder.ERASURES} with --erasures, "
            "or pass --no-erasures if nobody was erased since the backup."
        )
    checkpoint = backup.checkpoint()
    if not all(listed.is_signed_by(checkpoint.public_key) for listed in erasures):
        raise ConflictError("The list of erasures is not signed by this backup's ledger. Check that both are its own.")
    _require_sound(backup, "The backup")
    aside = home.with_name(f"{home.name}.replaced-{entries.now().replace(':', '')}") if occupied else None
    with folder.building(home, aside) as draft:
        # Erase in a scratch copy first, so that no destroyed key ever reaches the new stores.
        scratch = draft / "scratch" if settings != folder.Settings() else draft
        _copy_home(backup.store, scratch, folder.Settings())
        with Ledger(scratch) as copy:
            erased = _erase_again(copy.store, actor, erasures, checkpoint)
            if scratch != draft:
                _copy_home(copy.store, draft, settings)
        folder.remove(draft / "scratch")
    return Restored(checkpoint.size, erased, aside)


def _require_sound(ledger: Ledger, name: str) -> None:
    if faults := ledger.verify().faults:
        raise StorageError(f"{name} does not verify, so it was not copied. {faults[0].message}")


def _erase_again(store: Store, actor: Actor, lists: Sequence[Erasures], checkpoint: Checkpoint) -> list[int]:
    wanted, erased = {application for listed in lists for application in listed.applications}, []
    with committing(store, actor) as commit:
        commit.append("restored", {"size": checkpoint.size, "root": checkpoint.root, "lists": len(lists)})
        for case in intake.revisions_of(commit, list({subject for subject, _ in wanted})):
            if (case.subject, case.revision) in wanted and not case.erased:
                commit.follow(case, "reerased", {})
                erased.append(case.entry)
        erasure.announce(store)
    erasure.finish(store)
    return sorted(erased)


def _copy_home(source: Store, home: Path, settings: folder.Settings) -> Checkpoint:
    opening.make_folder(home)
    for name in SECRETS:
        folder.write_private(home / name, source.vault.secret(name))
    with contextlib.closing(Store(home, settings)) as target, contextlib.ExitStack() as snapshots:
        # With the log's lock held, no erasure can fall between the two snapshots. Writers wait only for this.
        with source.log.writing():
            log = snapshots.enter_context(source.log.reading())
            key_store = snapshots.enter_context(source.key_store.reading())
            head, _ = source.head(log), key_store.execute(sa.select(schema.key_format)).all()
            unfinished = (source.home / folder.ERASING).exists()
        for database in (target.log, target.key_store):
            database.prepare()
        with target.log.writing() as new_log, target.key_store.writing() as new_keys:
            _copy_tables(log, target.log, new_log)
            _copy_tables(key_store, target.key_store, new_keys)
            new_keys.execute(schema.keys.delete().where(schema.keys.c.entry >= head.size))
            erasure.write_list(target, new_log)
        if unfinished:
            erasure.announce(target)
        checkpoint = source.checkpoint(head, source.registry_at(log, head.size))
    folder.write_private(home / folder.NEWEST_CHECKPOINT, checkpoint.to_json().encode())
    folder.write_private(home / folder.SETTINGS, settings.to_json().encode())
    return checkpoint


def _copy_tables(source: sa.Connection, database: Database, target: sa.Connection) -> None:
    if schema.stored_version(target, database.stamp):
        raise ConflictError(f"{database.name} holds a ledger already. Name an empty database.")
    schema.bring_up_to_date(target, database.stamp)
    for table in database.stamp.metadata.sorted_tables:
        if table is not database.stamp:
            size = 1 if table is schema.artifacts else 1000
            for rows in batches(stream(source, sa.select(table), size), size):
                insert(target, table, rows)
