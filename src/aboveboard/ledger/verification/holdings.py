"""Checks what the log only names: the kept files, the indexes and the files of the home."""

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger import folder, schema
from aboveboard.ledger.catalog import content_hash
from aboveboard.ledger.checkpoints import Checkpoint
from aboveboard.ledger.database import stream
from aboveboard.ledger.erasure import Erasures
from aboveboard.ledger.registry import Registry
from aboveboard.ledger.store import Store
from aboveboard.ledger.vault import PROTECTED
from aboveboard.ledger.verification.faults import Faults
from aboveboard.ledger.verification.tree import Stop


def check_artifacts(faults: Faults, connection: sa.Connection, registry: Registry) -> int:
    items = reversed(registry.catalog.items.values())
    owners = {kept: (f"{name} of the {item.label}", item.entry) for item in items for name, kept in item.files.items()}
    missing = dict(owners)
    for kept, content in stream(connection, sa.select(schema.artifacts), size=1):
        if missing.pop(kept, None) is None:
            faults.add("artifacts", f"The kept file {kept!r} belongs to no item of the inventory.")
        elif not isinstance(content, bytes) or content_hash(content) != kept:
            faults.add("artifacts", f"The file {owners[kept][0]} was changed.", owners[kept][1])
    for name, entry in missing.values():
        faults.add("artifacts", f"The file {name} is missing.", entry)
    return len(owners)


def check_indexes(faults: Faults, connection: sa.Connection, applications_sum: int, registry_sum: int) -> None:
    """A changed index could hide an application or a revocation. The sums are of `hash` over what each should list."""
    cases, entries = schema.cases.c, schema.entries.c
    applications = sa.select(cases.subject, cases.revision, cases.entry).order_by(cases.subject, cases.revision)
    registry = sa.select(entries.kind, entries.number).where(entries.kind.in_(sorted(Registry.KINDS)))
    checks = ("cases_by_application", applications, applications_sum), ("entries_by_kind", registry, registry_sum)
    for name, query, expected in checks:
        if sum(map(hash, stream(connection, query))) != expected:
            faults.add("home", f"The index {name} disagrees with its table. Rebuild it with the SQL command REINDEX.")


def check_secrets(faults: Faults, store: Store, registry: Registry) -> list[str]:
    notes = []
    for name, fingerprint in registry.founding["secrets"].items():
        try:
            if store.vault.fingerprint(name) != fingerprint:
                faults.add("home", f"{store.home / name} was changed.")
        except InputError as error:
            if name == PROTECTED and isinstance(error.__cause__, OSError):
                notes.append(f"{name} was not checked: it is not here, or not yours to read.")
            else:
                faults.add("home", str(error))
    return notes


def check_erasure_list(faults: Faults, store: Store, public_key: str, erased: int) -> None:
    path = store.home / folder.ERASURES
    try:
        listed = Erasures.read(path)
    except InputError:
        listed = None
    if listed is None or not listed.is_signed_by(public_key) or len(listed.applications) < erased:
        faults.add("home", f"{path} is missing, changed or out of date. The next erasure writes it again.")


def own_checkpoint(faults: Faults, store: Store) -> list[Stop]:
    """The home's copy of a recent checkpoint, which shows if the database was put back to an earlier day."""
    path = store.home / folder.NEWEST_CHECKPOINT
    with folder.naming_failures(store.home):
        if not path.exists() or not path.read_bytes().strip(b"\0"):  # as a power cut can leave it
            return []
    try:
        return [Stop(Checkpoint.read(path), str(path))]
    except InputError:
        faults.add("checkpoints", f"{path} is not a checkpoint.")
        return []
