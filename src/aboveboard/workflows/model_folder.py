"""A model's folder: the scorecard, and the report that belongs to it."""

from pathlib import Path
from typing import TYPE_CHECKING

from aboveboard.progress import Progress

if TYPE_CHECKING:
    from aboveboard.workflows.train import Training


def write_model(training: "Training", folder: Path, report: bool, progress: Progress) -> list[Path]:
    return [training.scorecard.save(folder)]
