"""Where a card came from: its files, the loans that were used, and how to make it again."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class InputFile:
    """`path` is relative to the spec's folder. A data frame has none, and its hash covers its names and cells."""

    role: str
    path: str | None
    sha256: str


@dataclass(frozen=True)
class Funnel:
    """From the rows of one table to its usable loans. `notes` tell of anything odd in reading it."""

    origin: str
    rows_read: int
    exclusions: dict[str, int]
    rows_kept: int
    notes: list[str]


@dataclass(frozen=True)
class SampleFacts:
    """`loans` and `bads` count rows, and `bad_rate` is weighted."""

    loans: int
    bads: int
    bad_rate: float | None
    first_date: str | None
    last_date: str | None


@dataclass(frozen=True)
class DataFacts:
    files: list[InputFile]
    funnels: list[Funnel]
    holdout_rule: str
    holdout_repeats_data: bool
    weight_column: str | None
    fit: SampleFacts
    holdout: SampleFacts


@dataclass(frozen=True)
class Reproduction:
    """`command` is None if the spec or the loans were Python objects."""

    command: str | None
    file_sha256: str
    software: dict[str, str]
    spec: dict[str, Any]
