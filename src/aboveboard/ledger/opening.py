"""Making a home, and opening one."""

import os
from pathlib import Path

import sqlalchemy as sa

from aboveboard.ledger import erasure, folder, people, schema
from aboveboard.ledger.checkpoints import public_key_of
from aboveboard.ledger.commit import Commit
from aboveboard.ledger.errors import ConflictError, NotFoundError, StorageError
from aboveboard.ledger.merkle import Frontier
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.roster import ROLES, Person
from aboveboard.ledger.store import Store
from aboveboard.ledger.vault import SECRETS


def exists(home: Path) -> bool:
    """The settings are written last, so a home that has them is whole."""
    with folder.naming_failures(home):
        return (home / folder.SETTINGS).exists()


def open_store(home: Path) -> Store:
    if not exists(home):
        raise NotFoundError(
            f"There is no ledger in {home}. Name its folder with --home or ABOVEBOARD_HOME, "
            "or make one with `aboveboard ledger init`."
        )
    store = Store(home, folder.Settings.read(home / folder.SETTINGS))
    try:
        for database in (store.log, store.key_store):
            with database.reading() as connection:
                version = schema.stored_version(connection, database.stamp)
            if version is None:
                raise StorageError(f"{database.name} has lost its tables. Restore the ledger from a backup.")
            if version < schema.newest_version(database.stamp):
                with database.writing() as connection:
                    schema.bring_up_to_date(connection, database.stamp)
        erasure.finish(store)
    except BaseException:
        store.close()
        raise
    return store


def make_folder(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(home.iterdir()):
        home.chmod(0o700)
        (home / ".gitignore").write_text("*\n")


def create(home: Path, settings: folder.Settings) -> None:
    """Make a home unless there is one. After a crash part of the way through, this picks up where it stopped."""
    if exists(home):
        return
    store = Store(home, settings)
    try:
        with folder.naming_failures(home):
            make_folder(home)
            with folder.locked(home):
                if not exists(home):
                    _found(store)
                    folder.write_private(home / folder.SETTINGS, settings.to_json().encode())
    finally:
        store.close()


def _found(store: Store) -> None:
    store.log.prepare()
    store.key_store.prepare()
    with store.log.writing() as connection:
        if schema.stored_version(connection, schema.log_format):
            _require_own(store, connection)
            return
        with store.key_store.writing() as key_store:
            claimed = not store.key_store.file and schema.stored_version(key_store, schema.key_format)
            schema.bring_up_to_date(key_store, schema.key_format)
            if claimed or key_store.execute(sa.select(schema.keys.c.entry).limit(1)).first():
                raise ConflictError(f"{store.key_store.name} is another ledger's key store. Choose an empty one.")
        store.vault.create()
        schema.bring_up_to_date(connection, schema.log_format)
        actor = people.founder()
        first = Person(actor.name, tuple(sorted(set(ROLES) - {"system"})), None)
        facts = people.person_facts(first, actor.method, people.account_credential(os.getuid())) | {
            "public_key": public_key_of(store.vault.signing_key),
            "secrets": {name: store.vault.fingerprint(name) for name in SECRETS},
        }
        commit = Commit(store, connection, actor, Frontier(), Registry())
        commit.append("created", facts)
        commit.write()
        erasure.write_list(store, connection)


def _require_own(store: Store, connection: sa.Connection) -> None:
    fingerprints = store.registry_at(connection, 1).founding["secrets"]
    if not all(
        (store.home / name).exists() and store.vault.fingerprint(name) == fingerprints[name] for name in SECRETS
    ):
        raise ConflictError(f"{store.log.name} holds another home's ledger. Use that home, or an empty database.")
