"""What an audit found. These are the fields of its JSON."""

from dataclasses import dataclass
from typing import Self

from aboveboard.fairness.amounts import GroupAmount
from aboveboard.fairness.disparity import GroupRate, is_below
from aboveboard.fairness.proportions import CONFIDENCE, Interval
from aboveboard.fairness.repayment import GroupCalibration
from aboveboard.fairness.score_gap import Counterfactual, ScoreGap
from aboveboard.validation.discrimination import Estimate
from aboveboard.workflows.audit.cases import LeftOut


@dataclass(frozen=True, kw_only=True)
class AuditedGroup(GroupRate):
    """A measure that was not asked for, or that the rows cannot give, is None."""

    attribute: str
    adjusted_odds_ratio: float | None = None
    adjusted_odds_ratio_interval: Interval | None = None
    adjusted_p: float | None = None
    adjusted_air: float | None = None
    adjusted_gap: float | None = None
    adjusted_method: str | None = None
    score: GroupAmount | None = None
    price: GroupAmount | None = None
    among_good: GroupRate | None = None
    among_bad: GroupRate | None = None
    calibration: GroupCalibration | None = None
    auc: Estimate | None = None
    score_gap: ScoreGap | None = None


@dataclass(frozen=True)
class AuditedAttribute:
    name: str
    reference: str
    estimated: bool
    unknown: int
    demographic_parity_difference: float | None
    demographic_parity_ratio: float | None
    equal_opportunity_difference: float | None
    equalized_odds_difference: float | None
    counterfactual: Counterfactual | None


@dataclass(frozen=True)
class Check:
    """Groups by "attribute: group". With no group large enough to judge, the check fails."""

    fail_below: float
    failed: bool
    below: list[str]
    not_judged: list[str]

    @classmethod
    def of(cls, groups: list[AuditedGroup], line: float) -> Self:
        below: list[str] = []
        not_judged: list[str] = []
        compared = [each for each in groups if each.verdict != "reference"]
        for each in compared:
            name = f"{each.attribute}: {each.group}"
            if each.verdict == "too few to tell":
                (below if _surely_below(each, line) else not_judged).append(name)
            elif is_below(each, line):
                below.append(name)
            elif not each.air_interval:
                not_judged.append(name)
        return cls(line, bool(below) or len(not_judged) == len(compared), below, not_judged)


def _surely_below(group: GroupRate, line: float) -> bool:
    """Even a small group fails a check when its whole interval is under the line."""
    significant = group.p is not None and group.p < 1 - CONFIDENCE
    return significant and group.air_interval is not None and group.air_interval[1] < line


@dataclass(frozen=True)
class Audit:
    """`groups` holds the groups of every attribute, each attribute's reference first."""

    file: str
    outcome: str
    rows: int
    audited: int
    left_out: list[LeftOut]
    flag_below: float
    groups: list[AuditedGroup]
    attributes: list[AuditedAttribute]
    controls: dict[str, str]
    model: str | None
    check: Check | None
    notes: list[str]

    def group(self, name: str, attribute: str | None = None) -> AuditedGroup:
        """The first group of this name, within `attribute` if that is given."""
        return {each.group: each for each in reversed(self.groups) if attribute in (None, each.attribute)}[name]
