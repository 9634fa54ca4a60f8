"""`reader.json`: what a reader is made of and where it came from. Its hash covers every file of the reader."""

import hashlib
import json
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, JsonValue

from aboveboard.errors import InputError
from aboveboard.models.source import Pin, file_digest
from aboveboard.reader.calibration import Calibration
from aboveboard.reader.pack import Pack, Question
from aboveboard.records import Record

CARD_FILE = "reader.json"
SEEN_FILE = "seen.safetensors"
FORMAT = 1

Kind = Literal["decoder", "encoder", "matcher", "engines"]


class Step(Record):
    """One use of labelled items."""

    action: Literal["train", "calibrate"]
    data: str  # the file's name
    sha256: str | None
    items: int
    model_labelled: int
    rights: str  # under which the items were used, in the user's words
    options: dict[str, JsonValue] = Field(default_factory=dict)
    parent: str | None = None  # the hash of the reader that it started from
    version: str  # of Aboveboard


class Result(Record):
    """On the labels that were held out for calibration."""

    labels: int
    accuracy: float
    brier: float
    log_loss: float


class ReaderCard(Record):
    format: int = FORMAT
    name: str
    kind: Kind
    base: Pin | None = None
    method: str = "untrained"
    settings: dict[str, JsonValue] = Field(default_factory=dict)  # the back end's own
    pack: Pack | None = None
    trained: tuple[str, ...] = ()  # the questions that had labels, in the order that training had them
    calibration: dict[str, Calibration] = Field(default_factory=dict)
    results: dict[str, Result] = Field(default_factory=dict)
    lineage: tuple[Step, ...] = ()
    files: dict[str, str] = Field(default_factory=dict)  # name to SHA-256

    @property
    def hash(self) -> str:
        """Of the fields that are set, so that a release which adds one leaves old hashes as they were."""
        content = self.model_dump(mode="json", exclude_defaults=True)
        if self.base:  # the same weights are the same base, wherever they lie
            content["base"] = self.base.sha256
        if not self.lineage:
            del content["name"]
        return hashlib.sha256(json.dumps(content, separators=(",", ":")).encode()).hexdigest()

    @property
    def trained_questions(self) -> list[Question]:
        return [self.pack.by_id[name] for name in self.trained] if self.pack else []

    def knows(self, question: Question) -> bool:
        """Whether the reader's own pack asks this, in the same words."""
        own = self.pack.by_id.get(question.id) if self.pack else None
        return own is not None and own.asks_the_same(question)

    def to_json(self) -> str:
        content = {"format": self.format, "hash": self.hash} | self.model_dump(mode="json", exclude_defaults=True)
        return json.dumps(content, indent=1, ensure_ascii=False) + "\n"


def load_card(folder: Path) -> ReaderCard:
    """Refuses a reader of which any part is missing or changed."""
    path = folder / CARD_FILE
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
        stated, version = content.pop("hash"), int(content["format"])
    except ValueError, KeyError, TypeError, AttributeError, RecursionError:
        raise InputError(f"{path} is damaged. Restore it from a copy, or train the reader again.") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, and this release reads up to {FORMAT}. Upgrade Aboveboard.")
    card = ReaderCard.checked(content, str(path))
    if card.hash != stated:
        raise InputError(f"{path} was changed after it was written. Restore it from a copy.")
    for name, digest in card.files.items():
        if ".." in Path(name).parts or Path(name).is_absolute() or not (folder / name).is_file():
            raise InputError(f"The reader {folder} lacks its file {name}. Copy the whole folder.")
        if file_digest(folder / name) != digest:
            raise InputError(f"{folder / name} was changed after training. Restore it from a copy.")
    return card
