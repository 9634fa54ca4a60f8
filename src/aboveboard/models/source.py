"""Where a model's files are, and the hash that pins them."""

import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.records import Record

_WEIGHTS = "model*.safetensors"
# All that decides a model's output, and nothing that could hold code.
_PINNED = (
    _WEIGHTS,
    "model.safetensors.index.json",
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "chat_template.jinja",
    "vocab.json",
    "vocab.txt",
    "merges.txt",
    "bpe.codes",
    "*.model",
    "modules.json",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
)
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


class Pin(Record):
    name: str  # on the hub, or a folder
    sha256: str
    revision: str | None = None
    licence: str | None = None  # as the model's own card states it


class Located(NamedTuple):
    pin: Pin
    folder: Path


def locate(model: str | Path | Pin) -> Located:
    """A folder, or a hub model, which is downloaded once. A pinned model must still have its hash."""
    name, revision = (model.name, model.revision) if isinstance(model, Pin) else (str(model), None)
    if Path(name).is_dir():
        folder, revision = Path(name).resolve(), None
        name = str(folder)
    else:
        folder = from_hub(name, revision)
        revision = folder.name
    if not _is_whole(folder):
        raise InputError(f"{name} has no config.json with weights in safetensors. Name a model that has both.")
    files = {path for pattern in _PINNED for path in folder.glob(pattern)}
    pin = Pin(name=name, sha256=_digest(folder, files), revision=revision, licence=_licence(folder))
    if isinstance(model, Pin) and model.sha256 != pin.sha256:
        raise InputError(
            f"{name} has the hash {pin.sha256[:12]}, but {model.sha256[:12]} is pinned. "
            "Restore the model's files, or give --base a folder that holds them."
        )
    return Located(pin, folder)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_folder() -> Path:
    """For what is worked out from a model and can be made again. It never holds a user's text."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "aboveboard")
    return Path(os.environ.get("ABOVEBOARD_CACHE") or usual)


def _digest(folder: Path, files: Iterable[Path]) -> str:
    """The SHA-256 of what `sha256sum` prints for the files, in the order of their names."""
    names = sorted(path.relative_to(folder).as_posix() for path in files)
    return hashlib.sha256("".join(f"{file_digest(folder / name)}  {name}\n" for name in names).encode()).hexdigest()


def _is_whole(folder: Path) -> bool:
    return (folder / "config.json").is_file() and any(folder.glob(_WEIGHTS))


def _licence(folder: Path) -> str | None:
    card = folder / "README.md"
    stated = card.is_file() and re.search(r"^license: *(\S+)", card.read_text("utf-8", "replace"), re.MULTILINE)
    return stated[1] if stated else None


def from_hub(name: str, revision: str | None) -> Path:
    if not _HUB_NAME.fullmatch(name):
        raise InputError(f"There is no folder {name}. Name a reader's or a model's folder, or a model on the hub.")
    # A note of each finished download lets later runs start without the network, or even the hub's library.
    note = cache_folder() / "downloads" / f"{name.replace('/', '--')}@{revision or 'main'}"
    if note.is_file() and _is_whole(known := Path(note.read_text())):
        return known
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    disable_progress_bars()
    try:
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=[*_PINNED, "README.md"]))
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name} is not a folder, and could not be fetched from the model hub ({type(error).__name__}). "
            "Check the name, or download the model elsewhere and name its folder."
        ) from error
    write_files(dict.fromkeys({note, note.with_name(f"{name.replace('/', '--')}@{folder.name}")}, str(folder)))
    return folder
