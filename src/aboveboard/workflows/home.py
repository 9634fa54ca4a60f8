"""Which home a command uses, and who is acting in it."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.ledger import Actor, Checkpoint, Ledger, StorageError
from aboveboard.ledger.verification import Verification, unreadable
from aboveboard.progress import Progress

DEFAULT_HOME = Path(".aboveboard")
MAX_KEY_BYTES = 1000


def find_home(home: Path | None = None) -> Path:
    return home or Path(os.environ.get("ABOVEBOARD_HOME") or DEFAULT_HOME)


def open_ledger(home: Path | None = None, *, create: bool = False) -> Ledger:
    """Only a command that can be the first, such as registering a release, should pass `create`."""
    return Ledger.create(find_home(home)) if create else Ledger(find_home(home))


def read_key(key_file: Path | None = None) -> str | None:
    """The personal key: in `--key FILE`, else in the file `$ABOVEBOARD_KEY_FILE`, else `$ABOVEBOARD_KEY` itself."""
    named = key_file or os.environ.get("ABOVEBOARD_KEY_FILE")
    if named is None:
        return os.environ.get("ABOVEBOARD_KEY")  # set but empty is a wrong key, never the account
    try:
        with Path(named).open(encoding="utf-8-sig", errors="replace") as file:
            return file.read(MAX_KEY_BYTES)
    except OSError as error:
        raise InputError(f"The key file {named} cannot be read: {error.strerror}.") from None


@contextlib.contextmanager
def acting(home: Path | None, key_file: Path | None, *, create: bool = False) -> Iterator[tuple[Ledger, Actor]]:
    """The open ledger, and the holder of the key, or with no key this process's account."""
    key = read_key(key_file)
    with open_ledger(home, create=create and key is None) as ledger:
        yield ledger, ledger.people.authenticate(key)


def verify_home(home: Path | None, checkpoints: Sequence[Checkpoint], progress: Progress) -> Verification:
    """A ledger too damaged to open has failed the check. One that is not there is bad input."""
    try:
        with open_ledger(home) as ledger:
            return ledger.verify(checkpoints, progress)
    except StorageError as error:
        return unreadable(error)
