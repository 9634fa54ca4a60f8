"""Embeddings already worked out, found by a hash of the model and the text. No text is kept."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import cachetools

from aboveboard.errors import InputError

MEMORY_BYTES = 64 << 20
SECONDS_TO_WAIT = 60


class Cache:
    """The most recently used in memory and, if a file is named, all of them in SQLite."""

    def __init__(self, file: Path | None = None, memory_bytes: int = MEMORY_BYTES) -> None:
        self._recent: cachetools.LRUCache[bytes, bytes] = cachetools.LRUCache(memory_bytes, getsizeof=len)
        self._lock = threading.Lock()
        self._file = file
        if file:
            with _opened(file) as database:
                database.execute("CREATE TABLE IF NOT EXISTS embeddings (key BLOB PRIMARY KEY, vector BLOB NOT NULL)")

    def find(self, keys: Iterable[bytes]) -> dict[bytes, bytes]:
        wanted = set(keys)
        with self._lock:
            found = {key: self._recent[key] for key in wanted if key in self._recent}
        if self._file and (wanted := wanted - found.keys()):
            with _opened(self._file) as database:
                query = "SELECT key, vector FROM embeddings WHERE key = ?"
                stored = dict(row for key in wanted for row in database.execute(query, [key]))
            self._remember(stored)
            found |= stored
        return found

    def keep(self, vectors: Mapping[bytes, bytes]) -> None:
        self._remember(vectors)
        if self._file:
            with _opened(self._file) as database:
                database.executemany("INSERT OR IGNORE INTO embeddings VALUES (?, ?)", vectors.items())

    def _remember(self, vectors: Mapping[bytes, bytes]) -> None:
        with self._lock:
            self._recent.update(vectors)


@contextlib.contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    try:
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch(mode=0o600)
        with contextlib.closing(sqlite3.connect(file, timeout=SECONDS_TO_WAIT)) as database, database:
            yield database
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"{file} cannot serve as a cache of embeddings: {error}. Name another file.") from error
