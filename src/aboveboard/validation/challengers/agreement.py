"""How far two explanations of the same declines agree. They are compared by feature, or by group where there is one."""

import statistics

import numpy as np

from aboveboard.scorecard.card import Method, Tables
from aboveboard.scorecard.scorer import DEFAULT_REASONS, Scorecard
from aboveboard.tables import Table
from aboveboard.validation.challengers.results import Agreement, Importance
from aboveboard.validation.discrimination import Floats

Names = list[list[str]]
"""For each applicant, the names of their reasons, strongest first."""


def reason_names(scorecard: Scorecard, table: Table, method: Method | None = None) -> Names:
    scored = scorecard.score(table, method=method).select(f"reason_{rank + 1}" for rank in range(DEFAULT_REASONS))
    return [[name for name in row if name is not None] for row in scored.iter_rows()]


def shap_names(tables: Tables, shap: Floats) -> Names:
    """The reasons that SHAP would give: the features or groups that add most to the risk."""
    units = [feature.group or feature.name for feature in tables.features]
    names, place = np.unique(units, return_inverse=True)
    sums = (np.bincount(place, row) for row in shap)
    return [[str(names[at]) for at in np.argsort(-row, kind="stable")[:DEFAULT_REASONS] if row[at] > 0] for row in sums]


def agreement(tables: Tables, ours: Names, theirs: Names) -> Agreement | None:
    """A reason that names a combination matches any of its members."""
    unit_of = {feature.name: feature.group or feature.name for feature in tables.features}

    def units(name: str) -> set[str]:
        return {name} if name in unit_of.values() else {unit_of.get(part, part) for part in name.split(" & ")}

    def is_among(name: str, others: list[str]) -> bool:
        return any(units(name) & units(other) for other in others)

    pairs = [(own, other) for own, other in zip(ours, theirs, strict=True) if own]
    if not pairs:
        return None
    return Agreement(
        rows=len(pairs),
        same_first=statistics.fmean(is_among(own[0], other[:1]) for own, other in pairs),
        first_in_top_four=statistics.fmean(is_among(own[0], other) for own, other in pairs),
        overlap=statistics.fmean(is_among(name, other) for own, other in pairs for name in own),
    )


def importance(tables: Tables, contributions: Floats, weight: Floats) -> list[Importance]:
    """From `contributions[row, feature]`, largest first."""
    means = np.average(np.abs(contributions), axis=0, weights=weight)
    found = (
        Importance(feature.name, float(mean), float(mean / (means.sum() or 1)))
        for feature, mean in zip(tables.features, means, strict=True)
    )
    return sorted(found, key=lambda each: -each.mean_absolute)
