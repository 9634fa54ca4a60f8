"""`scorecard.json`: its bytes, its hash, and the checks that it must pass to be loaded."""

import hashlib
import json
from pathlib import Path
from typing import Any

from aboveboard.errors import InputError
from aboveboard.scorecard.card import Card

FILE_NAME = "scorecard.json"
FORMAT = "aboveboard.scorecard"
FORMAT_VERSION = 1
MAX_CARD_BYTES = 200_000_000
WRONG_HASH = (
    "its hash is wrong, so it was changed after it was written. Restore it from a copy. "
    "To change points, use `aboveboard card edit`."
)


def content_hash(card: Card) -> str:
    return hash_of(_document(card))


def to_json(card: Card) -> str:
    document = _document(card)
    return _layout({"hash": hash_of(document)} | document, "") + "\n"


def file_of(model: str | Path) -> Path:
    """A model may be named by its card or by its folder."""
    return Path(model, FILE_NAME) if Path(model).is_dir() else Path(model)


def read_unchecked(path: str | Path) -> tuple[Card, bool]:
    """The card in a file or a model's folder, and whether its hash is right. Its directions are not checked."""
    path = file_of(path)
    try:
        if path.stat().st_size > MAX_CARD_BYTES:
            raise InputError(f"{path} is over {MAX_CARD_BYTES:,} bytes, so it is not a scorecard.")
        return parse_unchecked(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a {FILE_NAME} or its folder.") from None


def parse_unchecked(text: bytes, path: str) -> tuple[Card, bool]:
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a scorecard: {error}. Name a {FILE_NAME} or its folder.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a scorecard. Name the {FILE_NAME} that `aboveboard train` wrote.")
    if (found := document.get("format_version")) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {found!r}; this release reads {FORMAT_VERSION}. Upgrade Aboveboard."
        )
    stated_hash = document.pop("hash", None)
    content = {key: value for key, value in document.items() if key not in ("format", "format_version")}
    return Card.checked(content, path), stated_hash == hash_of(document)


def _document(card: Card) -> dict[str, Any]:
    return {"format": FORMAT, "format_version": FORMAT_VERSION} | card.model_dump(mode="json", exclude_none=True)


def hash_of(document: dict[str, Any]) -> str:
    canonical = json.dumps(document, sort_keys=True, separators=(",", ":"))
    return "sha256:" + hashlib.sha256(canonical.encode()).hexdigest()


def _layout(value: Any, indent: str) -> str:
    """JSON with each bin, and each row of a table, on a line of its own, so that a diff can be read."""
    inner = indent + "  "
    if isinstance(value, dict) and value and "kind" not in value:
        lines = (f"{inner}{_layout(key, inner)}: {_layout(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], dict | list):
        return "[\n" + ",\n".join(inner + _layout(item, inner) for item in value) + f"\n{indent}]"
    return json.dumps(value, ensure_ascii=False)
