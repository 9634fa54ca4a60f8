"""The proof, from the integer tables alone, that a card keeps its declared directions for every possible applicant.

Changing one feature changes its own points and one row of each pair that it is in. Each pair has a different partner,
so all of them can be at their worst at once: the own step plus the worst step of each pair is the exact minimum.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from aboveboard.errors import InputError
from aboveboard.scorecard.card import Bin, Feature, Tables
from aboveboard.scorecard.directions import carried_directions

ELDERLY_AGE = 62  # 12 CFR 1002.2(o)


@dataclass(frozen=True)
class Applicant:
    """A value for each feature, and the score that those values get."""

    values: dict[str, float | str | None]
    score: int


@dataclass(frozen=True)
class Check:
    """One claim. `margin` is the fewest points by which it holds; when it fails, `safer` scores below `riskier`."""

    kind: Literal["direction", "formula", "age", "limit"]
    feature: str
    claim: str
    holds: bool
    margin: int | None = None
    fault: str | None = None
    riskier: Applicant | None = None
    safer: Applicant | None = None


@dataclass(frozen=True)
class Certificate:
    checks: list[Check] = field(default_factory=list)

    @property
    def failures(self) -> list[Check]:
        return [check for check in self.checks if not check.holds]

    @property
    def holds(self) -> bool:
        return not self.failures

    def require(self, origin: str) -> None:
        if self.failures:
            raise InputError("\n".join(f"{origin} cannot be certified: {check.fault}" for check in self.failures))


def certify(tables: Tables) -> Certificate:
    checks = [check for feature in tables.features for check in _checks_of(tables, feature)]
    for declared, other, fault in carried_directions(tables):
        claim = f"The direction of {declared.label} also holds through {other.label}"
        checks.append(Check("formula", declared.name, claim, fault is None, fault=fault))
    return Certificate(checks)


def required_moves(feature: Feature) -> dict[Literal["direction", "age"], list[tuple[int, int]]]:
    """The moves from one bin to another that must never lower a score."""
    moves: dict[Literal["direction", "age"], list[tuple[int, int]]] = {}
    if feature.direction:
        steps = [(low, low + 1) for low in range(feature.ordered - 1)]
        moves["direction"] = steps if feature.direction > 0 else [(high, low) for low, high in reversed(steps)]
    if feature.age:
        ranges = list(enumerate(feature.bins[: feature.ordered]))
        younger = [index for index, bin in ranges if bin.lower is None or bin.lower < ELDERLY_AGE]
        elderly = [index for index, bin in ranges if bin.upper is None or bin.upper > ELDERLY_AGE]
        moves["age"] = [(young, old) for old in elderly for young in younger]
    return moves


def limit_margin(tables: Tables, feature: Feature, index: int) -> int:
    """By how many points a bin keeps its limit, at its worst. Neutral is the feature's rounded average."""
    sign = 1 if feature.bins[index].limit == "never_above_neutral" else -1
    neutral = np.average(feature.points, weights=[bin.loans + 1e-9 for bin in feature.bins])
    extreme = sum(int((sign * link.points[link.slots[index]]).max()) for link in tables.links(feature))
    return math.floor(sign * neutral + 0.5) - sign * feature.bins[index].points - extreme


def _checks_of(tables: Tables, feature: Feature) -> Iterator[Check]:
    least, _ = tables.gain_bounds(feature)
    for kind, moves in required_moves(feature).items():
        claim = (
            f"Age {ELDERLY_AGE} and over never gets fewer points than any younger age"
            if kind == "age"
            else f"The score never {'falls' if feature.direction > 0 else 'rises'} as {feature.label} rises"
        )
        start, end = min(moves, key=lambda move: int(least[move]), default=(0, 0))
        margin = int(least[start, end])
        if margin >= 0:
            yield Check(kind, feature.name, claim, True, margin)
            continue
        fault = (
            f"going from {feature.bins[start].label} to {feature.bins[end].label} in {feature.name!r} can cost "
            f"{-margin} points, which breaks the claim: {claim}. Correct those points, or train again."
        )
        yield Check(kind, feature.name, claim, False, margin, fault, *_counterexample(tables, feature, start, end))
    if feature.age and (feature.reads_text or feature.formula):
        fault = f"{feature.name!r} is an age, so it must be a column of years. Score that column itself, or remove it."
        yield Check("age", feature.name, "Age is scored in years", False, fault=fault)
    for index, bin in enumerate(feature.bins):
        if bin.limit:
            margin = limit_margin(tables, feature, index)
            claim = f"{feature.label}: {bin.label} is {bin.limit.replace('_', ' ')}"
            breach = f"{feature.name!r}, {bin.label}, passes its limit {bin.limit} by {-margin} points. Correct them."
            yield Check("limit", feature.name, claim, margin >= 0, margin, None if margin >= 0 else breach)


def _counterexample(tables: Tables, feature: Feature, start: int, end: int) -> tuple[Applicant, Applicant]:
    bins = {other.name: 0 for other in tables.features}
    for link in tables.links(feature):
        bins[link.partner.name] = int(link.gains()[start, end][link.partner_slots].argmin())
    return _applicant(tables, bins | {feature.name: start}), _applicant(tables, bins | {feature.name: end})


def _applicant(tables: Tables, bins: dict[str, int]) -> Applicant:
    score = tables.base_points + sum(feature.bins[bins[feature.name]].points for feature in tables.features)
    for pair in tables.pairs:
        score += pair.points[pair.rows[bins[pair.features[0]]]][pair.columns[bins[pair.features[1]]]]
    return Applicant({each.name: value_in(each, each.bins[bins[each.name]]) for each in tables.features}, score)


def value_in(feature: Feature, bin: Bin) -> float | str | None:
    """A value that falls in the bin."""
    if bin.kind != "range":
        return bin.levels[0] if bin.levels else "(a value never seen)" if bin.kind == "unseen" else bin.value
    upper = bin.upper if bin.upper is not None else (bin.lower or 0) + abs(bin.lower or 0) + 2
    value = bin.lower if bin.lower is not None else 0.0 if upper > 0 else 2 * upper - 1
    if value != float(f"{value:.12g}"):  # just above a round number, and too close to type
        value = (value + upper) / 2
    for other in sorted(feature.bins[feature.ordered :], key=lambda special: special.value or 0):
        if other.value == value:
            value = (value + upper) / 2
    return value
