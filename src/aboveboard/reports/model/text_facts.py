"""What a report knows of a model's use of text. None of it quotes an applicant."""

from dataclasses import dataclass

from aboveboard.fairness.proxies.record import Measured
from aboveboard.narratives.advisory.model import Topic
from aboveboard.validation.discrimination import Estimate


@dataclass(frozen=True)
class TextFeature:
    name: str
    columns: tuple[str, ...]
    question: str
    reader: str
    reader_hash: str
    is_scored: bool


@dataclass(frozen=True)
class Lifts:
    """Gains in hold-out AUC, each with a paired interval.

    `questions` and `together` are over a card with no text. The others are over the card as it is.
    """

    questions: Estimate | None
    advisory: Estimate | None
    together: Estimate | None
    parts: dict[str, Estimate]
    without_gate: Estimate | None


@dataclass(frozen=True)
class AdvisoryFacts:
    """`referred` has, for some values of `refer_below`, the share of the hold-out below it and their bad rate."""

    hash: str
    columns: tuple[str, ...]
    encoder: str
    is_tuned: bool
    barred: str | None
    gated: tuple[Measured, ...]
    candidates: list[Topic]
    referred: list[tuple[int, float, float | None]]
    bad_rate: float | None


@dataclass(frozen=True)
class LayerProbe:
    """The highest held-out AUC for any group against its reference. Layer 0 is before any attention."""

    layer: int
    raw: Measured
    masked: Measured


@dataclass(frozen=True)
class Swaps:
    """Of `loans` held out whose text was changed, how many had another score, side of the cut-off or advisory."""

    loans: int
    cutoff: int
    scores: int
    outcomes: int
    advisory_points: int | None
    most_advisory_points: int | None


@dataclass(frozen=True)
class TextFacts:
    """The counts are of all loans, fitted and held out."""

    loans: int
    with_text: int
    masked: dict[str, int]
    set_aside: int
    features: list[TextFeature]
    lifts: Lifts
    advisory: AdvisoryFacts | None
    probed_encoder: str | None
    probed_loans: int
    layers: list[LayerProbe]
    swaps: Swaps
