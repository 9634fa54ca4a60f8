"""Short proofs that an entry is in the log, and that the log only grew. Checking one needs no ledger."""

import base64
from typing import Literal

import sqlalchemy as sa

from aboveboard.ledger import merkle, schema
from aboveboard.ledger.checkpoints import KEPT_EVERY, Checkpoint, Document, Hash
from aboveboard.ledger.errors import ConflictError, NotFoundError
from aboveboard.ledger.ledger import Ledger


class Proof(Document):
    """With `entry`, that it is under `checkpoint`; with `since`, that `checkpoint` extends that older one."""

    format: Literal["aboveboard.proof/1"] = "aboveboard.proof/1"
    checkpoint: Checkpoint
    entry: int | None = None
    content: str | None = None
    """The entry's hashed bytes, in base64."""
    since: Checkpoint | None = None
    path: list[Hash]

    def holds(self, public_key: str) -> bool:
        head, path = self.checkpoint, [bytes.fromhex(node) for node in self.path]
        if not head.is_signed_by(public_key):
            return False
        root = bytes.fromhex(head.root)
        if self.since and self.entry is None and self.content is None:
            old_root = bytes.fromhex(self.since.root)
            return self.since.is_signed_by(public_key) and merkle.extends(
                root, head.size, old_root, self.since.size, path
            )
        if self.since or self.entry is None or self.content is None:
            return False
        try:
            content = base64.b64decode(self.content, validate=True)
        except ValueError:
            return False
        return merkle.includes(root, head.size, merkle.leaf_hash(content), self.entry, path)


def inclusion(ledger: Ledger, number: int, checkpoint: Checkpoint | None = None) -> Proof:
    """Proves that an entry is under a checkpoint, or under the newest."""
    entry, checkpoint = ledger.entry(number), checkpoint or ledger.checkpoint()
    if number >= checkpoint.size:
        raise NotFoundError(f"Entry {number} is newer than that checkpoint, which covers {checkpoint.size:,} entries.")
    content = base64.b64encode(entry.hashed()).decode()
    path = _roots(ledger, merkle.inclusion_spans(number, checkpoint.size))
    return _checked(ledger, Proof(checkpoint=checkpoint, entry=number, content=content, path=path))


def consistency(ledger: Ledger, since: Checkpoint, checkpoint: Checkpoint | None = None) -> Proof:
    """Proves that a checkpoint, or the newest, extends an older one."""
    checkpoint = checkpoint or ledger.checkpoint()
    spans = merkle.consistency_spans(since.size, checkpoint.size)
    return _checked(ledger, Proof(checkpoint=checkpoint, since=since, path=_roots(ledger, spans)))


def _checked(ledger: Ledger, proof: Proof) -> Proof:
    if not proof.holds(ledger.checkpoint().public_key):
        raise ConflictError(
            "There is no such proof: the log does not agree with the checkpoint. "
            "`aboveboard ledger verify --checkpoint FILE` says where."
        )
    return proof


def _roots(ledger: Ledger, spans: list[merkle.Span]) -> list[str]:
    with ledger.store.log.reading() as connection:
        return [_root(connection, start, end).hex() for start, end in spans]


def _root(connection: sa.Connection, start: int, end: int) -> bytes:
    """Just before a subtree's last leaf, the rest of it is the tail of the frontier. A checkpoint nearly has it."""
    kept, columns = (end - 1) // KEPT_EVERY * KEPT_EVERY, schema.entries.c
    tree = merkle.Frontier(
        kept, connection.scalar(sa.select(schema.checkpoints.c.frontier).filter_by(size=kept)) or b""
    )
    query = sa.select(columns.leaf).where(columns.number >= kept, columns.number < end).order_by(columns.number)
    leaves = connection.scalars(query).all()
    if len(leaves) != end - kept or len(tree.peaks) != kept.bit_count():
        return bytes(merkle.HASH_BYTES)  # the log lacks these entries, and the proof will not hold
    tree.extend(leaves[:-1])
    return merkle.fold([*tree.peaks[start.bit_count() :], leaves[-1]])
