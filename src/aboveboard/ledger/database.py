"""Transactions on SQLite and PostgreSQL. Whatever differs between the two is in this file."""

import contextlib
import importlib.util
import itertools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from aboveboard.errors import InputError
from aboveboard.ledger.errors import StorageError

WAIT_SECONDS = 600
ROWS_AT_ONCE = 1000
FEWEST_COPIED = 20


def batches[Item](items: Iterable[Item], size: int = ROWS_AT_ONCE) -> Iterator[list[Item]]:
    remaining = iter(items)
    while batch := list(itertools.islice(remaining, size)):
        yield batch


def stream(connection: sa.Connection, query: sa.Select[*tuple[Any, ...]], size: int = ROWS_AT_ONCE) -> Iterator[Any]:
    """The rows of a query, `size` in memory at a time, as the driver's plain tuples: wrapping them slows `verify`."""
    compiled = query.compile(connection, compile_kwargs={"render_postcompile": True})
    cursors, driver = connection.info["cursors"], _driver(connection)
    cursor = driver.cursor() if _is_sqlite(connection) else driver.cursor(f"rows_{len(cursors)}", binary=True)
    cursors.append(cursor)
    values = compiled.params  # built afresh on each access
    cursor.execute(str(compiled), [values[name] for name in compiled.positiontup or ()])
    return itertools.chain.from_iterable(iter(lambda: cursor.fetchmany(size), []))


def insert(connection: sa.Connection, table: sa.Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert tuples in the order of the table's columns, which is several times quicker than naming each value."""
    if len(rows) >= FEWEST_COPIED and not _is_sqlite(connection):
        with _driver(connection).cursor() as cursor, cursor.copy(f"COPY {table.name} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    elif rows:
        connection.exec_driver_sql(str(table.insert().compile(connection)), list(rows))


def _driver(connection: sa.Connection) -> Any:
    return connection.connection.driver_connection


def _is_sqlite(connection: sa.Connection) -> bool:
    return connection.dialect.name == "sqlite"


class Database:
    """A SQLite file, or a PostgreSQL database by its URL. `stamp` is the table that gives its format."""

    def __init__(self, place: Path | str, stamp: sa.Table) -> None:
        self.stamp = stamp
        self.file = place if isinstance(place, Path) else None
        self.engine = _sqlite(place) if isinstance(place, Path) else _postgres(place)
        self.name = str(self.file or self.engine.url.set(drivername="postgresql", query={}))

    @contextlib.contextmanager
    def _connected(self) -> Iterator[sa.Connection]:
        try:
            with self.engine.connect() as connection:
                cursors = connection.info["cursors"] = []
                try:
                    yield connection
                finally:  # in SQLite a cursor that was not read to its end would keep its snapshot
                    for cursor in cursors:
                        cursor.close()
        except (sa.exc.DBAPIError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0][:200]
            remedy = "Check that it can be reached and has free space, then run `aboveboard ledger verify`."
            raise StorageError(f"{self.name} failed: {cause}. {remedy}") from error

    @contextlib.contextmanager
    def reading(self) -> Iterator[sa.Connection]:
        """One snapshot, taken at the first query, which does not hold up writers."""
        with self._connected() as connection:
            connection.exec_driver_sql("BEGIN" if self.file else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            yield connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        """The only writer until the block ends. What it wrote is then on disk, unless it raised."""
        lock = f"SELECT pg_advisory_xact_lock({zlib.crc32(self.stamp.name.encode())})"
        with self._connected() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else lock)
            yield connection
            connection.commit()

    def prepare(self) -> None:
        """Make a SQLite file, readable by its owner alone. Its write-ahead log takes the same mode."""
        if self.file:
            self.file.touch(mode=0o600)
            with self._connected() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    def scrub(self, table: sa.Table) -> None:
        """Rewrite the storage, so that deleted rows of the table are in no free page, nor in SQLite's log."""
        with self._connected() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            connection.exec_driver_sql("VACUUM" if self.file else f"VACUUM FULL {table.name}")
            if self.file and connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
                raise StorageError(f"Another program is reading {self.name}. Close it, and run the command again.")

    def close(self) -> None:
        self.engine.dispose()


@contextlib.contextmanager
def reading_damaged_text(connection: sa.Connection) -> Iterator[None]:
    """SQLite stores bytes that are not UTF-8 as text, and then cannot return them. This lets such rows be named."""
    driver = _driver(connection)
    if _is_sqlite(connection):
        driver.text_factory = lambda raw: raw.decode(errors="replace")
    try:
        yield
    finally:
        if _is_sqlite(connection):
            driver.text_factory = str


def _sqlite(file: Path) -> sa.Engine:
    # With mode=rw a file that has gone missing is an error, not a new and empty database.
    url = sa.URL.create("sqlite", database=file.absolute().as_uri(), query={"mode": "rw", "uri": "true"})
    settings = {"timeout": WAIT_SECONDS, "isolation_level": None}
    engine = sa.create_engine(url, connect_args=settings, hide_parameters=True, max_overflow=-1)

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        for pragma in ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON", "cache_size = -32000"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgres(address: str) -> sa.Engine:
    try:
        url = sa.make_url(address)
    except sa.exc.ArgumentError, ValueError:
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise InputError("A database is named by a URL such as postgresql://USER@HOST/NAME. Leave it out for SQLite.")
    if not importlib.util.find_spec("psycopg"):
        raise InputError(
            "PostgreSQL needs the extra `postgres`. In Aboveboard's folder, run: pip install '.[postgres]'"
        )
    engine = sa.create_engine(
        url.set(drivername="postgresql+psycopg"),
        paramstyle="format",
        isolation_level="READ COMMITTED",
        hide_parameters=True,
        max_overflow=-1,
        pool_pre_ping=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        if connection.execute("SHOW synchronous_commit").fetchone()[0] == "off":
            connection.execute("SET synchronous_commit = on")
        connection.execute(f"SET lock_timeout = '{WAIT_SECONDS}s'")
        # A plan that was kept from when the tables were small reads the whole of them for every batch.
        connection.execute("SET plan_cache_mode = force_custom_plan")
        connection.commit()

    return engine
