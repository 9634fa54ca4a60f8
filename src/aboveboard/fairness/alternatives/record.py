"""The content of `alternatives.json`: everything that was tried, and how each card did."""

from dataclasses import dataclass
from typing import Any, Literal

from aboveboard.fairness.alternatives.approvals import Ratio
from aboveboard.fairness.proportions import Interval

Method = Literal["base", "drop", "coarser", "penalty"]


@dataclass(frozen=True)
class OnFittedRows:
    """What the search went by."""

    auc: float
    groups: tuple[Ratio, ...]


@dataclass(frozen=True)
class OnHoldout:
    """Scores above `cutoff` are approved, and `tied_share` of those on it. `auc_change` is from the base card."""

    auc: float | None
    auc_change: float | None
    auc_change_interval: Interval | None
    cutoff: int
    tied_share: float
    bad_rate_of_approved: float
    groups: tuple[Ratio, ...]

    def of(self, group: Ratio) -> Ratio:
        """This card's ratio for the group that another card's ratio is about."""
        return next(each for each in self.groups if each.name == group.name)


@dataclass(frozen=True)
class Tried:
    """A candidate has the `name` of its folder. Any other trial has `not_kept`, the reason why."""

    name: str | None
    method: Method
    description: str
    settings: dict[str, Any]
    used_group_labels: bool
    not_kept: str | None
    hash: str | None = None
    fitted: OnFittedRows | None = None
    holdout: OnHoldout | None = None


@dataclass(frozen=True)
class Rows:
    origin: str
    sha256: str
    loans: int


@dataclass(frozen=True)
class SearchRecord:
    """`behind` are the groups whose gaps were searched on, widest first. The first candidate is the base card."""

    model: str
    version: str
    approval_rate: float
    fitted: Rows
    holdout: Rows
    holdout_rule: str
    rows_left_out: dict[str, int]
    behind: tuple[str, ...]
    remarks: tuple[str, ...]
    candidates: tuple[Tried, ...]
    not_kept: tuple[Tried, ...]

    @property
    def groups(self) -> list[Ratio]:
        """The base card's ratios on the hold-out: the widest gap first, and groups too small to judge last."""
        base = self.candidates[0].holdout
        return sorted(base.groups if base else (), key=lambda each: (each.too_few, each.air is None, each.air or 0))
