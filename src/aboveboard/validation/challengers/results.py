"""What the challengers hand to the report: plain values, all measured on the hold-out."""

from dataclasses import dataclass
from typing import Literal

from aboveboard.validation.discrimination import Estimate
from aboveboard.validation.results import Finding


@dataclass(frozen=True)
class OperatingPoint:
    """Where loans are compared: at the card's cut-off, or with none, at a stated approval rate."""

    cutoff: int | None
    approval_rate: float
    rows: int
    declined_rows: int


@dataclass(frozen=True)
class LoanCost:
    """Both models approve as many loans, ties pro rata. Weighted, and scaled so that the hold-out sums to its rows.

    `extra_bads` is the scorecard's approved bad loans less the challenger's. `swapped` is how many of the loans that
    the scorecard approves the challenger would decline.
    """

    approved: float
    scorecard_bads: float
    challenger_bads: float
    extra_bads: float
    extra_bads_per_1000_approved: float | None
    swapped: float


@dataclass(frozen=True)
class Importance:
    """A feature's mean absolute contribution, and its share of all of them."""

    feature: str
    mean_absolute: float
    share: float


@dataclass(frozen=True)
class Contribution:
    feature: str
    value: float


@dataclass(frozen=True)
class Explanation:
    """One held-out loan, by its table's row, from 1. `base` plus the contributions is `output`; more is riskier."""

    row: int
    score: int
    reasons: list[str]
    base: float
    output: float
    contributions: list[Contribution]


@dataclass(frozen=True)
class Agreement:
    """Over declined loans that have a reason: how often the first reasons are the same, how often the card's first is
    among the other's first four, and the share of the card's first four that are."""

    rows: int
    same_first: float
    first_in_top_four: float
    overlap: float


@dataclass(frozen=True)
class Challenger:
    """`auc_gain` is its AUC less the scorecard's. `accuracy` is at even odds. `roc` is as in `Performance`."""

    name: Literal["logistic", "forest", "xgboost", "xgboost_tuned"]
    label: str
    settings: dict[str, float]
    auc: Estimate
    auc_gain: Estimate
    ks: float | None
    brier: float
    accuracy: float
    roc: list[tuple[float, float]]
    loans: LoanCost
    shap_unit: Literal["log-odds", "probability"]
    importance: list[Importance]
    examples: list[Explanation]
    agreement: Agreement | None


@dataclass(frozen=True)
class DirectionCost:
    """`auc_cost` is the hold-out AUC with this feature's direction lifted, less that with it held."""

    feature: str
    risk: str
    auc_cost: Estimate


@dataclass(frozen=True)
class Directions:
    """`all_lifted` is from a whole refit with no directions. `features` is costliest first, measured by `method`."""

    all_lifted: Estimate
    rows_fitted: int
    method: str
    features: list[DirectionCost]


@dataclass(frozen=True)
class Challenge:
    """`best` names the challenger with the highest AUC: its `auc_gain` and `loans` are the cost of the constraints.

    With a hold-out that lacks good or bad loans there are no challengers, and `notes` says so. `importance` is the
    scorecard's own, in points. `methods_agreement` is of reason methods A and B, and needs a cut-off.
    """

    rows_fitted: int
    rows_explained: int
    scorecard_auc: Estimate
    operating_point: OperatingPoint | None
    challengers: list[Challenger]
    best: str | None
    importance: list[Importance]
    directions: Directions | None
    methods_agreement: Agreement | None
    findings: list[Finding]
    notes: list[str]
