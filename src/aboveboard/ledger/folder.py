"""The files of a home."""

import contextlib
import fcntl
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from aboveboard.ledger.checkpoints import Document
from aboveboard.ledger.errors import StorageError

SETTINGS = "ledger.json"
LOG = "ledger.db"
KEY_STORE = "keys.db"
NEWEST_CHECKPOINT = "checkpoint.json"
ERASURES = "erasures.json"
ERASING = "erasing"
"""Exists from just before an erasure is committed until its keys are gone."""
RENDERED = ("notices", "cache")
"""Folders for whatever can be made again from the log. Every erasure empties them."""


class Settings(Document):
    """Where the two stores are: a PostgreSQL URL, or None for a SQLite file in the home."""

    format: Literal["aboveboard.home/1"] = "aboveboard.home/1"
    database: str | None = None
    key_store: str | None = None


def write_private(path: Path, content: bytes, durable: bool = True) -> None:
    """Replace a file whole, readable by its owner alone."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=".draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(descriptor)
        Path(draft).replace(path)
    except OSError:
        Path(draft).unlink()
        raise
    if durable:
        with _opened(path.parent) as folder:
            os.fsync(folder)


@contextlib.contextmanager
def locked(home: Path) -> Iterator[None]:
    """Keeps apart two processes that would both set up, or both scrub, one home."""
    with _opened(home) as folder:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield


@contextlib.contextmanager
def naming_failures(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        place = error.filename or home
        raise StorageError(f"{place} cannot be used: {error.strerror}. Check its owner and the free space.") from error


@contextlib.contextmanager
def _opened(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
