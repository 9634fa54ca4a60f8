"""The content of `evaluation.json`. The page and the PDF are made from these facts alone, which hold no item's text."""

from dataclasses import dataclass
from typing import Literal

from aboveboard.reader.card import Step
from aboveboard.validation.answers.accuracy import Bin, Measures
from aboveboard.validation.discrimination import Estimate
from aboveboard.validation.results import Finding

Against = Literal["untrained", "seed", "reader", "option_order", "irrelevant_text"]


@dataclass(frozen=True)
class Fault:
    place: str
    cause: str

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" + "." * (not self.cause.endswith((".", "?")))


@dataclass(frozen=True)
class Tested:
    name: str
    hash: str
    kind: str
    method: str
    base: str | None
    lineage: tuple[Step, ...]
    run: dict[str, str]
    """How the answers were worked out, such as the device and precision."""


@dataclass(frozen=True)
class Mistake:
    label: str
    answer: str
    items: int


@dataclass(frozen=True)
class QuestionResult:
    """`commonest` is the share of the commonest label, which is the accuracy of always giving it."""

    text: str
    options: int
    costly: tuple[str, ...]
    calibrated: bool
    labels: int
    costly_labels: int
    model_labelled: int
    commonest: float
    measures: Measures
    review: Estimate | None
    """The share of items that this answer does not settle. None for a detail, which never routes."""
    bins: list[Bin]
    mistakes: list[Mistake]


@dataclass(frozen=True)
class Routes:
    """Shares of all items, unreadable ones included. A hit is an item whose labels call for escalation."""

    close: Estimate
    review: Estimate
    escalate: Estimate
    hits: int
    hits_closed: Estimate
    routing: str | None
    """The routing file's name, or None for the default bands."""


@dataclass(frozen=True)
class Compared:
    """On the labelled items that both answered. `lead` is `own` less `other`, paired."""

    labels: int
    own: Measures
    other: Measures
    lead: Measures
    answers_changed: Estimate
    largest_change: float | None
    """In the probability of any option."""


@dataclass(frozen=True)
class Comparison:
    against: Against
    description: str
    items: int
    questions: dict[str, Compared]
    reader: Tested | None = None


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    format: Literal["aboveboard.reader-evaluation"] = "aboveboard.reader-evaluation"
    format_version: Literal[1] = 1
    version: str
    pack: str
    pack_hash: str
    file: str
    sha256: str | None
    reader: Tested
    items: int
    groups: int
    seen_in_training: list[str]
    """The places of the items that were left out for that."""
    faults: list[Fault]
    seed: int
    findings: list[Finding]
    questions: dict[str, QuestionResult]
    routes: Routes
    comparisons: list[Comparison]
    not_measured: list[str]
