"""The files of a home."""

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from aboveboard.errors import InputError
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
        _flush(path.parent)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


@contextlib.contextmanager
def building(target: Path, aside: Path | None = None) -> Iterator[Path]:
    """Yield a private folder that becomes `target` if the block ends well. With `aside`, the old one moves there."""
    with naming_failures(target):
        if not aside and target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError(f"{target} exists already. Name a new or empty folder.")
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=target.parent, prefix=".aboveboard-"))
        try:
            yield draft
            if aside:
                target.rename(aside)
            draft.replace(target)
            _flush(target.parent)
        finally:
            remove(draft)


def _flush(folder: Path) -> None:
    with _opened(folder) as descriptor:
        os.fsync(descriptor)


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
