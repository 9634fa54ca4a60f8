"""What validation hands to the report: plain values, with None for whatever the rows cannot give.

`rows` and `bad_rows` count rows. Rates are weighted, to the population's bad rate if the spec gives one.
"""

from dataclasses import dataclass
from typing import Literal

from aboveboard.validation.discrimination import Estimate


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Literal["high", "medium", "low"]
    text: str


@dataclass(frozen=True)
class Band:
    """Scores from `lowest` to `highest`. `low` and `high` are the 95% Jeffreys interval of `bad_rate`.

    A small p says that `pd` is too low. The tests count `effective_rows`, which is never more than `rows`.
    """

    lowest: int
    highest: int
    rows: int
    bad_rows: int
    effective_rows: float
    pd: float
    bad_rate: float
    low: float
    high: float
    jeffreys_p: float
    binomial_p: float


@dataclass(frozen=True)
class HosmerLemeshow:
    statistic: float
    degrees_of_freedom: int
    p: float


@dataclass(frozen=True)
class CalibrationTests:
    """The calibration plot is each band's `bad_rate` against its `pd`. Bands run from the lowest scores."""

    brier: float
    overall: Band
    bands: list[Band]
    hosmer_lemeshow: HosmerLemeshow


@dataclass(frozen=True)
class Cutoff:
    """Scores of `cutoff` or more are approved. A positive is a bad loan declined. The four cells sum to the rows.

    `role` marks the card's own cut-off, and the one at which `pd` is one half.
    """

    cutoff: int
    role: Literal["card", "even_odds"] | None
    approval_rate: float
    approved_bad_rate: float | None
    bad_declined: float
    good_declined: float
    bad_approved: float
    good_approved: float
    accuracy: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Performance:
    """`roc` is points of (share of good loans declined, share of bad loans declined). `accuracy` is at even odds."""

    rows: int
    bad_rows: int
    auc: Estimate
    gini: Estimate
    ks: float | None
    accuracy: float | None
    roc: list[tuple[float, float]]
    calibration: CalibrationTests | None
    cutoffs: list[Cutoff]


@dataclass(frozen=True)
class CrossValidation:
    """The whole fit, binning included, repeated on folds of `rows` of the fitted rows."""

    rows: int
    aucs: list[float]
    mean: float
    standard_deviation: float


@dataclass(frozen=True)
class Period:
    """`label` is like "2024", "2024-Q1" or "2024-03". `score_psi` is against the fitted rows."""

    label: str
    rows: int
    bad_rows: int
    held_out_rows: int
    mean_score: float
    score_psi: float
    pd: float
    bad_rate: float
    auc: Estimate


@dataclass(frozen=True)
class Ablated:
    """`auc_loss` is the hold-out AUC with the feature, less `auc` without it."""

    feature: str
    auc: float | None
    auc_loss: Estimate


@dataclass(frozen=True)
class Ablation:
    """Largest loss first. `method` is a sentence for the reader."""

    method: str
    rows_fitted: int
    features: list[Ablated]


@dataclass(frozen=True)
class CardSize:
    bins: int
    pairs: int
    auc: float | None


@dataclass(frozen=True)
class SizeCost:
    """`auc_cost` is the full card's hold-out AUC less the compact one's. `size` is what the spec asked for."""

    size: Literal["full", "compact"]
    rows_fitted: int
    full: CardSize
    compact: CardSize
    auc_cost: Estimate


@dataclass(frozen=True)
class Validation:
    """`out_of_time` says that every held-out loan is newer than every fitted one: `holdout` is then that result."""

    holdout_rule: str
    out_of_time: bool
    holdout: Performance
    fitted: Performance
    holdout_score_psi: float | None
    cross_validation: CrossValidation | None
    periods: list[Period]
    ablation: Ablation | None
    size_cost: SizeCost | None
    findings: list[Finding]
    notes: list[str]
