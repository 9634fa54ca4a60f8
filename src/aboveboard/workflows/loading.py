"""Opening a scorecard so that it can score raw text, if it has text features."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from aboveboard.progress import Progress, silent
from aboveboard.scorecard import scorer, storage
from aboveboard.scorecard.asked import Answers, Asked, Texts

if TYPE_CHECKING:
    from aboveboard.narratives.answering import Answerer

ReaderFolders = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None


def load(path: str | Path, *, reader: ReaderFolders = None) -> scorer.Scorecard:
    """Read a `scorecard.json` or its folder. A card with a wrong hash, or that fails its certificate, is refused.

    `reader` says where the readers of its text features are, if they have moved. They are opened on first use.
    """
    return scorer.load(path, answering_for(path, reader))


def load_for_files(path: str | Path, reader: ReaderFolders = None, progress: Progress = silent) -> scorer.Scorecard:
    """The same, with answers kept on disk, so that a long reading which is cut short goes on where it stopped."""
    return scorer.load(path, answering_for(path, reader, on_disk=True, progress=progress))


def able_to_read(fitted: scorer.Scorecard) -> scorer.Scorecard:
    """A card that was just fitted, as `load` would give it."""
    return scorer.Scorecard(fitted.card, answering=answering_for(None)) if fitted.tables.questions else fitted


def answering_for(
    model: str | Path | None, reader: ReaderFolders = None, *, on_disk: bool = False, progress: Progress = silent
) -> LazyAnswerer:
    given = [reader] if isinstance(reader, str | os.PathLike) else reader or ()
    near = [Path.cwd(), *map(Path, filter(None, os.environ.get("ABOVEBOARD_READERS", "").split(os.pathsep)))]
    if model is not None:
        folder = storage.file_of(Path(model).resolve()).parent
        near = [folder, folder.parent, *near]
    return LazyAnswerer([Path(each).resolve() for each in given], near, on_disk, progress)


@dataclass
class LazyAnswerer:
    """Most cards have no text, and should not pay for importing what reads it."""

    given: list[Path]
    near: list[Path]
    on_disk: bool
    progress: Progress = field(repr=False)

    @cached_property
    def answerer(self) -> Answerer:
        from aboveboard.narratives.answering import Answerer
        from aboveboard.narratives.readers import Readers

        return Answerer(Readers(self.given, self.near), on_disk=self.on_disk, progress=self.progress)

    def __call__(self, questions: Mapping[str, Asked], texts: Texts) -> Answers:
        return self.answerer(questions, texts)
