"""Destroying the keys of erased cases, and the signed list that lets a restore do so again."""

from typing import Literal

import sqlalchemy as sa

from aboveboard.ledger import folder, schema
from aboveboard.ledger.checkpoints import Document, Hash, public_key_of, signature_holds
from aboveboard.ledger.database import batches
from aboveboard.ledger.entry import canonical
from aboveboard.ledger.lifecycle import ERASED
from aboveboard.ledger.store import Store, intact


class Erasures(Document):
    format: Literal["aboveboard.erasures/1"] = "aboveboard.erasures/1"
    public_key: Hash
    applications: list[tuple[str, int]]
    """The keyed hash of the id, and the revision."""
    signature: str = ""

    def message(self) -> bytes:
        return canonical(self.model_dump(exclude={"signature"})).encode()

    def is_signed_by(self, public_key: str) -> bool:
        return self.public_key == public_key and signature_holds(public_key, self.signature, self.message())


def write_list(store: Store, connection: sa.Connection) -> None:
    columns, key = schema.cases.c, store.vault.signing_key
    query = sa.select(columns.subject, columns.revision).where(columns.erasure == ERASED).order_by(columns.entry)
    applications = [(subject, revision) for subject, revision in connection.execute(query)]
    listed = Erasures(public_key=public_key_of(key), applications=applications)
    signed = listed.model_copy(update={"signature": key.sign(listed.message()).hex()})
    folder.write_private(store.home / folder.ERASURES, signed.model_dump_json().encode())


def announce(store: Store) -> None:
    """Call under the log's lock, before committing an erasure: after a crash, opening the home finishes it."""
    with folder.naming_failures(store.home):
        folder.write_private(store.home / folder.ERASING, b"")


def finish(store: Store) -> None:
    """Destroy the key of every case that the log says was erased, and whatever was rendered under the home."""
    marker = store.home / folder.ERASING
    if not marker.exists():
        return
    with folder.naming_failures(store.home), store.log.writing() as connection:
        write_list(store, connection)
        # By the entries, not by the view: a changed row must never cost a key.
        erasing = store.entries(schema.ERASES)
        with store.key_store.writing() as key_store:
            for numbers in batches(intact(entry).about for entry in erasing):
                key_store.execute(schema.keys.delete().where(schema.keys.c.entry.in_(numbers)))
        store.key_store.scrub(schema.keys)
        for name in folder.RENDERED:
            folder.remove(store.home / name)
        marker.unlink(missing_ok=True)
