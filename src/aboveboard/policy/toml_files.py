"""Reading the TOML files that policies and routings are written in."""

import tomllib
from pathlib import Path
from typing import Any

from aboveboard.errors import InputError

MAX_BYTES = 1_000_000


def text_of(path: Path, what: str, writer: str) -> str:
    """`writer` is the command that writes such a file."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES:,} bytes, so it is not a {what}. Name its TOML file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. `aboveboard {writer}` writes one.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def parsed(text: str, origin: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid TOML: {error}. Correct it and save it again.") from None
