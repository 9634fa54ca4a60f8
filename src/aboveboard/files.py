"""Outputs appear whole or not at all."""

import contextlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from aboveboard.errors import InputError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path with the same name, which replaces `path` if the block ends without an error."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write instead.")
    # The nearest folder that exists is on the same file system, and a failure then leaves no empty folder behind.
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    try:
        with tempfile.TemporaryDirectory(dir=nearest, prefix=".aboveboard-") as scratch:
            draft = Path(scratch, path.name)
            yield draft
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}. Choose another place.") from error


def refuse_overwriting(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is also an input, and would be lost. Choose another name for the output.")


def write_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write every file in full before any of them takes its name."""
    with contextlib.ExitStack() as drafts:
        for path, content in contents.items():
            drafts.enter_context(replacing(path)).write_bytes(content.encode() if isinstance(content, str) else content)
