"""The tables of the log and of the key store, and the steps from each format to the next."""

from collections.abc import Callable

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger.errors import StorageError

# In SQLite only a column declared as INTEGER becomes the row's own address.
_Number = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def _address(name: str) -> sa.Column[int]:
    return sa.Column(name, _Number, primary_key=True, autoincrement=False)


def _texts(names: str, nullable: bool = False) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=nullable) for name in names.split()]


def _bytes(name: str) -> sa.Column[bytes]:
    return sa.Column(name, sa.LargeBinary, nullable=False)


LOG = sa.MetaData()
log_format = sa.Table("ledger_format", LOG, _address("version"))
entries = sa.Table(
    "entries",
    LOG,
    _address("number"),
    *_texts("time kind"),
    sa.Column("about", _Number),
    *_texts("subject actor facts"),
    _bytes("sealed"),
    _bytes("leaf"),
    sa.Index("entries_by_kind", "kind", "number"),
)
FOLLOWS = entries.c.about.is_not(None)
ERASES = entries.c.kind.in_(["erased", "reerased"])
sa.Index("entries_by_case", entries.c.about, entries.c.number, sqlite_where=FOLLOWS, postgresql_where=FOLLOWS)
checkpoints = sa.Table("checkpoints", LOG, _address("size"), *_texts("root time signature"), _bytes("frontier"))
artifacts = sa.Table("artifacts", LOG, sa.Column("hash", sa.Text, primary_key=True), _bytes("content"))
cases = sa.Table(
    "cases",
    LOG,
    _address("entry"),
    *_texts("subject decided"),
    sa.Column("revision", _Number, nullable=False),
    *_texts("release proposed outcome state stage person retention received"),
    *_texts("due notified override erasure", nullable=True),
    sa.Index("cases_by_application", "subject", "revision", unique=True),
)

KEY_STORE = sa.MetaData()
key_format = sa.Table("key_store_format", KEY_STORE, _address("version"))
keys = sa.Table("application_keys", KEY_STORE, _address("entry"), _bytes("key"), *_texts("parties"))

Migration = Callable[[sa.Connection], None]
MIGRATIONS: dict[sa.Table, list[Migration]] = {log_format: [], key_format: []}
"""For each store, the step from format 1 to 2, then 2 to 3, and so on. No step may change an entry's hashed bytes."""


def newest_version(stamp: sa.Table) -> int:
    return len(MIGRATIONS[stamp]) + 1


def stored_version(connection: sa.Connection, stamp: sa.Table) -> int | None:
    """The format of a store, or None if its tables were never made."""
    if not sa.inspect(connection).has_table(stamp.name):
        return None
    versions = connection.scalars(sa.select(stamp)).all()
    if len(versions) != 1 or versions[0] < 1:
        raise StorageError(f"The table {stamp.name} is damaged. Restore the ledger from a backup.")
    if versions[0] > newest_version(stamp):
        raise InputError(
            f"The table {stamp.name} gives format {versions[0]}; this release reads up to {newest_version(stamp)}. "
            "Upgrade Aboveboard."
        )
    return int(versions[0])


def bring_up_to_date(connection: sa.Connection, stamp: sa.Table) -> None:
    """Make a store's tables, or migrate them, inside the caller's transaction."""
    version = stored_version(connection, stamp)
    if version is None:
        stamp.metadata.create_all(connection, checkfirst=False)
    else:
        for step in MIGRATIONS[stamp][version - 1 :]:
            step(connection)
    connection.execute(stamp.delete())
    connection.execute(stamp.insert().values(version=newest_version(stamp)))
