"""What monitoring finds, as plain values."""

from dataclasses import dataclass
from typing import Literal

from aboveboard.validation.discrimination import Estimate
from aboveboard.validation.results import CalibrationTests

Kind = Literal[
    "score_psi",
    "feature_psi",
    "missing",
    "special",
    "unseen",
    "auc",
    "calibration",
    "disparity",
    "reader_psi",
    "reader_misses",
]


@dataclass(frozen=True)
class Alert:
    """`subject` is the feature or group concerned, and `period` is set if it concerns the newest period alone."""

    kind: Kind
    text: str
    subject: str | None = None
    period: str | None = None


@dataclass(frozen=True)
class Change:
    baseline: float
    current: float


@dataclass(frozen=True)
class BinShare:
    label: str
    baseline: float
    current: float


@dataclass(frozen=True)
class FeatureDrift:
    """`p` is the chance of such a shift with no drift. `points_moved` sums over features to the mean score's change."""

    psi: float
    p: float
    points_moved: float
    missing: Change
    special: Change
    unseen: Change
    bins: list[BinShare]


@dataclass(frozen=True)
class Outcomes:
    """Loans with a usable outcome. `left_out` counts the others by cause. `auc_p` tests for a fall from development.

    `bad_rate_p` tests for a `pd` that is too low, allowing for the error in the development sample's own bad rate.
    """

    rows: int
    bad_rows: int
    left_out: dict[str, int]
    development_auc: float
    auc: Estimate
    auc_p: float | None
    bad_rate_p: float | None
    calibration: CalibrationTests | None


@dataclass(frozen=True)
class PeriodDrift:
    """`pd`, `bad_rate` and `auc` are of the period's `matured_rows`."""

    label: str
    rows: int
    mean_score: float
    score_psi: float
    score_p: float
    matured_rows: int
    pd: float | None
    bad_rate: float | None
    auc: Estimate


@dataclass(frozen=True)
class Survey:
    """A caution is worth a look but is no alert: mostly, a threshold crossed on too few rows to rule out chance."""

    rows: int
    effective_rows: float
    alerts: list[Alert]
    cautions: list[Alert]
    score_psi: float
    score_p: float
    mean_score: Change
    score_edges: list[int]
    score_bins: list[BinShare]
    features: dict[str, FeatureDrift]
    outcomes: Outcomes | None
    periods: list[PeriodDrift]
