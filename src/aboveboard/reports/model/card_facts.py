"""The scorecard as its report shows it: every point, and nothing that could single out an applicant."""

from dataclasses import dataclass

from aboveboard.scorecard.card import Calibration, Limit, Method, Outcome, Risk, Scale, Thresholds

FEWEST_SHOWN = 10
"""A level held by fewer loans is not named, and a bin, a period or a group with fewer shows no rate."""


@dataclass(frozen=True)
class Line:
    """One bin. `rows` counts the loans fitted on, and `share` and `bad_rate` are weighted."""

    kind: str
    label: str
    lower: float | None
    value: float | None
    points: int
    seen: bool
    limit: Limit | None
    rows: int
    share: float
    bad_rate: float | None


@dataclass(frozen=True)
class FeatureTable:
    """`gain` is the log-likelihood that the table adds on loans left out of its fit.

    `floored` are the formula's columns in which a negative value counts as zero.
    """

    name: str
    label: str
    risk: Risk
    column: str | None
    formula: str | None
    floored: list[str]
    lookup_column: str | None
    group: str | None
    spread: int
    gain: float
    lines: list[Line]


@dataclass(frozen=True)
class PairTable:
    """`rows[r]` holds the numbers, from 1, of the first feature's lines that read row r. `columns` likewise."""

    features: tuple[str, str]
    rows: list[list[int]]
    columns: list[list[int]]
    points: tuple[tuple[int, ...], ...]
    gain: float


@dataclass(frozen=True)
class ScoreBand:
    """`pd` is that of the score `lowest`, and `share` is the baseline's from there to the next band."""

    lowest: int
    pd: float
    share: float


@dataclass(frozen=True)
class ReasonSentence:
    """`name` is the feature or group that `score` gives with it. `topic` is its code's in the catalogue, if any."""

    name: str
    code: str
    text: str
    topic: str | None


@dataclass(frozen=True)
class ReasonMap:
    method: Method
    band: int | None
    reference_size: float
    reference_score: float
    sentences: list[ReasonSentence]


@dataclass(frozen=True)
class CardFacts:
    """`approved_share` is the baseline's share at or above the cut-off."""

    size: str
    outcome: Outcome
    scale: Scale
    calibration: Calibration
    cutoff: int | None
    cutoff_pd: float | None
    approved_share: float | None
    baseline: str
    development_auc: float
    thresholds: Thresholds
    base_points: int
    features: list[FeatureTable]
    pairs: list[PairTable]
    score_bands: list[ScoreBand]
    reasons: ReasonMap

    def feature(self, name: str) -> FeatureTable:
        return next(feature for feature in self.features if feature.name == name)
