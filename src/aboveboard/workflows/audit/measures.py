"""Every measure that the evidence allows, for the groups of one attribute."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.fairness.amounts import compare_amounts
from aboveboard.fairness.controls import Control, adjust_odds
from aboveboard.fairness.disparity import compare_groups
from aboveboard.fairness.groups import Attribute, Floats
from aboveboard.fairness.repayment import ErrorRates, calibration_by_group, error_rates
from aboveboard.fairness.score_gap import Counterfactual, score_gaps
from aboveboard.scorecard.engine import Bins
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.validation.discrimination import auc_interval
from aboveboard.workflows.audit.cases import Mask
from aboveboard.workflows.audit.result import AuditedAttribute, AuditedGroup

Measures = dict[str, dict[str, Any]]
"""By the name of a field of `AuditedGroup`, then by group."""


@dataclass(frozen=True)
class Evidence:
    """What is known about each decision. `bad` has a meaning only where `matured` is true."""

    favorable: Mask
    flag_below: float
    weight: Floats | None
    controls: list[Control]
    scores: NDArray[Any] | None
    price: Floats | None
    pd: Floats | None
    scorecard: Scorecard | None
    bins: Bins | None
    cutoff: float | None
    bad: Mask | None = None
    matured: Mask | None = None

    def weight_of(self, rows: Mask) -> Floats | None:
        return None if self.weight is None else self.weight[rows]


def measure(
    attribute: Attribute, evidence: Evidence, counterfactual: Counterfactual | None
) -> tuple[AuditedAttribute, list[AuditedGroup]]:
    weight = evidence.weight
    comparison = compare_groups(attribute, evidence.favorable, weight, flag_below=evidence.flag_below)
    measures = _after_controls(attribute, evidence) if evidence.controls else {}
    for name, values in {"score": evidence.scores, "price": evidence.price}.items():
        if values is not None:
            measures[name] = compare_amounts(attribute, values.astype(np.float64), weight, evidence.controls)
    if evidence.scorecard and evidence.bins is not None:
        measures["score_gap"] = score_gaps(evidence.scorecard, evidence.bins, attribute, weight, evidence.cutoff)
    errors = _error_rates(attribute, evidence)
    if errors:
        measures["among_good"] = {each.group: each for each in errors.good.groups}
        measures["among_bad"] = {each.group: each for each in errors.bad.groups}
    measures |= _accuracy(attribute, evidence)
    summary = AuditedAttribute(
        attribute.name,
        attribute.reference,
        attribute.estimated,
        attribute.unknown,
        comparison.demographic_parity_difference,
        comparison.demographic_parity_ratio,
        errors.equal_opportunity_difference if errors else None,
        errors.equalized_odds_difference if errors else None,
        counterfactual,
    )
    groups = []
    for rate in comparison.groups:
        own: dict[str, Any] = {name: by_group.get(rate.group) for name, by_group in measures.items()}
        groups.append(AuditedGroup(attribute=attribute.name, **vars(rate), **own))
    return summary, groups


def _after_controls(attribute: Attribute, evidence: Evidence) -> Measures:
    measures: Measures = defaultdict(dict, adjusted_odds_ratio={attribute.reference: 1.0})
    for group, adjusted in adjust_odds(attribute, evidence.favorable, evidence.controls, evidence.weight).items():
        for name, value in vars(adjusted).items():
            measures[f"adjusted_{name}"][group] = value
    return measures


def _error_rates(attribute: Attribute, evidence: Evidence) -> ErrorRates | None:
    """None if only approved loans have results: every group would then look perfectly equal."""
    rows = evidence.matured
    if evidence.bad is None or rows is None or evidence.favorable[rows].all():
        return None
    favorable, bad, weight = evidence.favorable[rows], evidence.bad[rows], evidence.weight_of(rows)
    return error_rates(attribute.take(rows), favorable, bad, weight, flag_below=evidence.flag_below)


def _accuracy(attribute: Attribute, evidence: Evidence) -> Measures:
    bad, matured, pd = evidence.bad, evidence.matured, evidence.pd
    measures: Measures = {}
    if bad is None or matured is None:
        return measures
    if pd is not None:
        rows = matured & ~np.isnan(pd)
        weight = evidence.weight_of(rows)
        measures["calibration"] = calibration_by_group(attribute.take(rows), pd[rows], bad[rows], weight)
    if (ranks := -pd if evidence.scores is None and pd is not None else evidence.scores) is not None:
        measures["auc"] = {}
        for group in attribute.groups:
            members = attribute.membership(group) * (1.0 if evidence.weight is None else evidence.weight)
            rows = matured & ~np.isnan(ranks) & (members > 0)
            measures["auc"][group] = auc_interval(ranks[rows], bad[rows], members[rows])
    return measures
