"""What a back end's training is handed, and what it hands back."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field, JsonValue

from aboveboard.models.source import Pin
from aboveboard.progress import Progress
from aboveboard.reader.backend import Scored
from aboveboard.reader.items import Floats, Indices, Item
from aboveboard.reader.pack import Pack
from aboveboard.records import Record

FOLDS = 10

BackendName = Literal["decoder", "encoder", "matcher"]
Method = Literal["frozen", "lora", "qlora", "full"]


class TrainingOptions(Record):
    """What is left as None is chosen to suit the machine and the data."""

    backend: BackendName | None = None
    base: str | None = None
    method: Method | None = None
    rank: Annotated[int, Field(ge=1, le=512)] = 16
    slots: bool | None = None
    epochs: Annotated[float, Field(gt=0, le=1000)] | None = None
    learning_rate: Annotated[float, Field(gt=0, le=1)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0


class Run(NamedTuple):
    seed: int
    checkpoints: Path
    progress: Progress


@dataclass(frozen=True)
class Job:
    pack: Pack  # only the questions that have labels
    items: list[Item]  # each readable, and with a label
    labels: Indices  # [item, question]: the option's position, or -1
    folds: Indices  # by item, from 0 to FOLDS - 1: alike in their labels, with groups and near copies kept together
    options: TrainingOptions
    folder: Path  # empty, for the reader's own files
    checkpoints: Path  # outlives an interruption, and is only ever offered to the same job
    progress: Progress

    @property
    def run(self) -> Run:
        return Run(self.options.seed, self.checkpoints, self.progress)

    @property
    def held_out(self) -> Indices:
        """The items to keep back for calibration where cross-validation would cost too much."""
        share = 1 if len(self.items) >= 3000 else 2
        return (self.folds < share).nonzero()[0]

    @property
    def fitted(self) -> Indices:
        """The others."""
        return np.setdiff1d(np.arange(len(self.items)), self.held_out)


@dataclass(frozen=True)
class Trained:
    base: Pin | None
    method: str
    held_out: Indices  # positions among the job's items
    scored: Scored  # those items, each by a model that was not fitted on it
    lift: Floats | None = None  # by item of the job: the weight that it had, if rare options were lifted
    settings: dict[str, JsonValue] = field(default_factory=dict)  # comes back as `card.settings`
