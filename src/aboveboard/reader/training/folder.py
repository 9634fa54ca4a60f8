"""A reader's folder is drafted beside its place, and moves in only when it is whole."""

import contextlib
import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.models.source import file_digest
from aboveboard.reader.card import CARD_FILE, ReaderCard
from aboveboard.reader.training.model_card import MODEL_CARD_FILE, model_card


@contextlib.contextmanager
def drafting(output: Path, job: str) -> Iterator[tuple[Path, Path]]:
    """A folder for the draft, and one for checkpoints, which the same `job` finds again after an interruption."""
    output = output.resolve()
    if output.is_file() or (output.is_dir() and any(output.iterdir()) and not (output / CARD_FILE).is_file()):
        raise InputError(f"{output} exists, and is not a reader's folder. Name a new or empty folder.")
    unfinished = output.with_name(f".{output.name}.unfinished")
    draft, checkpoints = unfinished / "draft", unfinished / job[:16]
    for stale in unfinished.glob("*"):
        if stale != checkpoints:
            shutil.rmtree(stale)
    draft.mkdir(parents=True)
    checkpoints.mkdir(exist_ok=True)
    try:
        yield draft, checkpoints
        shutil.rmtree(checkpoints)
    finally:
        shutil.rmtree(draft if checkpoints.exists() and any(checkpoints.iterdir()) else unfinished, ignore_errors=True)


def publish(card: ReaderCard, draft: Path, output: Path) -> ReaderCard:
    """An earlier reader in `output` is replaced; files that a user put beside it stay."""
    paths = sorted(path for path in draft.rglob("*") if path.is_file())
    card = card.replace(files={path.relative_to(draft).as_posix(): file_digest(path) for path in paths})
    (draft / MODEL_CARD_FILE).write_text(model_card(card), "utf-8")
    (draft / CARD_FILE).write_text(card.to_json(), "utf-8")
    for path in paths:  # Safetensors writes for the owner alone, whatever the user's umask allows.
        shutil.copymode(draft / CARD_FILE, path)
    if (output / CARD_FILE).is_file():
        earlier = {CARD_FILE, MODEL_CARD_FILE, *_listed_files(output / CARD_FILE)}
        for path in sorted(output.rglob("*")):
            name = path.relative_to(output).as_posix()
            if path.is_file() and name not in earlier and not (draft / name).exists():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(path, draft / name)
        output.resolve().rename(draft.with_name("earlier"))
    draft.replace(output.resolve())
    return card


def _listed_files(card: Path) -> list[str]:
    try:
        return list(json.loads(card.read_bytes())["files"])
    except ValueError, KeyError, TypeError:
        return []
