"""One applicant's score, line by line."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from aboveboard.scorecard.card import Feature, Method
from aboveboard.scorecard.results import Reason
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.shortfalls import UNIT


@dataclass(frozen=True)
class FeatureLine:
    """`shortfall` includes the feature's share of each pair that it is in. It is negative for a strength."""

    name: str
    label: str
    value: float | str | None
    bin: str
    points: int
    shortfall: float


@dataclass(frozen=True)
class PairLine:
    features: tuple[str, str]
    bins: tuple[str, str]
    points: int


@dataclass(frozen=True)
class Breakdown:
    """The points add up to `score`, and the shortfalls to `reference_score - score`."""

    score: int
    pd: float
    base_points: int
    features: list[FeatureLine]
    pairs: list[PairLine]
    method: Method
    reference_score: float
    reasons: list[Reason]
    flags: list[str]


def break_down(scorecard: Scorecard, applicant: Mapping[str, object], method: Method | None = None) -> Breakdown:
    tables, given = scorecard.tables, scorecard.reader.by_column(applicant)
    result = scorecard.score_one(given, method=method)
    values, _ = scorecard.reader.read_one(given)
    bins, _ = scorecard.bins_of_one(given)
    places, shortfalls = bins[:, 0].tolist(), scorecard.shortfalls(bins, method)[:, 0].tolist()
    lines = []
    for feature, value, place, shortfall in zip(tables.features, values, places, shortfalls, strict=True):
        bin, shown = feature.bins[place], _shown(feature, value, given)
        lines.append(FeatureLine(feature.name, feature.label, shown, bin.label, bin.points, shortfall))
    pairs = []
    for pair in tables.pairs:
        first, second = (tables.position[name] for name in pair.features)
        points = pair.points[pair.rows[places[first]]][pair.columns[places[second]]]
        pairs.append(PairLine(pair.features, (lines[first].bin, lines[second].bin), points))
    return Breakdown(
        score=result.score,
        pd=result.pd,
        base_points=tables.base_points,
        features=lines,
        pairs=pairs,
        method=method or scorecard.card.reason_method,
        reference_score=scorecard.shortfall_tables(method).average / UNIT,
        reasons=result.reasons,
        flags=result.flags,
    )


def _shown(feature: Feature, value: float, given: Mapping[str, object]) -> float | str | None:
    """The number that was binned, or else the applicant's own text."""
    if math.isnan(value):
        return None
    is_number = feature.bins[0].kind == "range" and math.isfinite(value)
    return float(value) if is_number else str(given[str(feature.column)]).strip()
