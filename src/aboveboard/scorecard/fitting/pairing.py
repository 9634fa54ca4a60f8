"""Choosing pairs: the evidence for each proposes it, and it stays only if it helps on loans left out of its fit."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from aboveboard.scorecard.card import MAX_PAIRS
from aboveboard.scorecard.fitting.axes import Axis, axis_of
from aboveboard.scorecard.fitting.descent import Descent
from aboveboard.scorecard.fitting.effects import Effect
from aboveboard.scorecard.fitting.numerics import Floats, cell_totals, shares
from aboveboard.scorecard.fitting.surfaces import Surface, smooth_basis

STAGES = 2
PER_STAGE = 40
SPARE = 8
ROUNDS = 3
SWEEPS = 8
LEAST_EVIDENCE = 0.2
LEAST_JOINT_EVIDENCE = 1.0
LEAST_GAIN = 0.1
MOST_FEATURES = 32
MOST_PATTERNS = 300_000
SCREENED_SHAPES = 5
VARIANCES = 10.0 ** np.arange(-4, 0.6, 0.25)
ROUGH_VARIANCES = 3 * VARIANCES
PRIOR_PAIRS = 20
NULL_SHARE = 0.3


class Candidate(NamedTuple):
    evidence: float
    first: Axis
    second: Axis
    variance: float
    rough: bool


def add_pairs(descent: Descent, barred: Collection[set[Effect]] = ()) -> None:
    effects = descent.effects
    if len(effects) > MOST_FEATURES:
        strongest = sorted(effects, key=descent.left_out_gain, reverse=True)[:MOST_FEATURES]
        effects = [effect for effect in effects if effect in strongest]
    axes = [axis for effect in effects if (axis := axis_of(effect))]
    allowed = [pair for pair in itertools.combinations(axes, 2) if {axis.effect for axis in pair} not in barred]
    untried = {rough: [pair for pair in allowed if not rough or _can_be_rough(pair)] for rough in (False, True)}
    for _ in range(STAGES):
        candidates = [candidate for rough, pairs in untried.items() for candidate in _screen(descent, pairs, rough)]
        before = len(descent.surfaces)
        for evidence, first, second, variance, rough in sorted(candidates, key=lambda each: -each.evidence):
            pairs = {surface.axes for surface in descent.surfaces} | {(first, second)}
            if (
                evidence > LEAST_EVIDENCE
                and len(descent.surfaces) < before + PER_STAGE
                and len(pairs) <= MAX_PAIRS + SPARE
            ):
                curvature = _cells(descent, first, second, None)[1]
                descent.surfaces.append(Surface(first, second, curvature, variance, rough))
                untried[rough].remove((first, second))
        if len(descent.surfaces) == before:
            break
        descent.run(ROUNDS, SWEEPS)
        prune(descent)


def prune(descent: Descent) -> None:
    gains = {surface: descent.left_out_gain(surface) for surface in descent.surfaces}
    ranked = sorted((surface for surface, gain in gains.items() if gain > LEAST_GAIN), key=lambda each: -gains[each])
    kept = list(dict.fromkeys(surface.axes for surface in ranked))[:MAX_PAIRS]
    descent.drop([surface for surface in gains if surface not in ranked or surface.axes not in kept])


def _can_be_rough(pair: tuple[Axis, Axis]) -> bool:
    return all(axis.size > 3 and not axis.effect.layout.direction for axis in pair)


def _cells(descent: Descent, first: Axis, second: Axis, most: int | None) -> tuple[Floats, Floats]:
    # Patterns are in the order of their hash, so the first of them are a random sample.
    sums = cell_totals(
        first.codes, second.codes, descent.gradient[:most], descent.curvature[:most], first.size, second.size
    )
    return sums[..., 0], sums[..., 1]


def _screen(descent: Descent, pairs: list[tuple[Axis, Axis]], rough: bool) -> list[Candidate]:
    if not pairs:
        return []
    curves = []
    for first, second in pairs:
        gradient, curvature = _cells(descent, first, second, MOST_PATTERNS)
        curves.append(
            _rough_evidence(gradient, curvature) if rough else _smooth_evidence(first, second, gradient, curvature)
        )
    evidence, grid = np.array(curves), ROUGH_VARIANCES if rough else VARIANCES
    posterior, joint_evidence = _posterior(evidence)
    # A few clear interactions are no reason to believe in the rest, which must make their case together.
    admitted = evidence.max(axis=1) > np.log(len(pairs)) + LEAST_JOINT_EVIDENCE
    if not admitted.all() and _posterior(evidence[~admitted])[1] > LEAST_JOINT_EVIDENCE:
        admitted[:] = True
    return [
        Candidate(float(np.interp(np.log(variance), np.log(grid), curve, left=0)), *pair, variance, rough)
        for pair, curve, variance, is_in in zip(pairs, curves, posterior @ grid + 1e-12, admitted, strict=True)
        if is_in and joint_evidence > LEAST_JOINT_EVIDENCE
    ]


def _smooth_evidence(first: Axis, second: Axis, gradient: Floats, curvature: Floats) -> Floats:
    """The log Bayes factor for the pair, at each prior variance."""
    basis = smooth_basis(first, second, curvature, SCREENED_SHAPES)
    information, directions = np.linalg.eigh((basis.T * curvature.ravel()) @ basis)
    scaled = VARIANCES[:, None] * np.maximum(information, 0)
    pull = gradient.ravel() @ basis @ directions
    return np.asarray((VARIANCES[:, None] * pull**2 / (1 + scaled) - np.log1p(scaled)).sum(axis=1) / 2)


def _rough_evidence(gradient: Floats, curvature: Floats) -> Floats:
    """The same for cells that move independently, allowing for what the margins have already absorbed."""
    gradient, curvature = gradient[:-1, :-1], curvature[:-1, :-1]
    of_margins = [curvature / (curvature.sum(axis=side, keepdims=True) + 1e-9) for side in (0, 1)]
    for side in (0, 1) * 3:
        gradient = gradient - of_margins[side] * gradient.sum(axis=side, keepdims=True)
    variances = ROUGH_VARIANCES[:, None, None]
    freedom = (1 - of_margins[0]) * (1 - of_margins[1])
    by_cell = variances * gradient**2 / (1 + variances * curvature) - freedom * np.log1p(variances * curvature)
    return np.asarray(by_cell.sum(axis=(1, 2)) / 2)


def _posterior(evidence: Floats) -> tuple[Floats, float]:
    """[pair, variance], under a prior learned from all the pairs: where most are noise, a lucky one is doubted.

    Also the log Bayes factor of that prior against having no interactions at all.
    """
    evidence = np.pad(evidence, ((0, 0), (0, 1)))  # the last variance is zero
    peaks = evidence.max(axis=1, keepdims=True)
    likelihood = np.exp(evidence - peaks)
    prior = start = np.append((1 - NULL_SHARE) * shares(VARIANCES**-0.5), NULL_SHARE)
    for _ in range(30):
        posterior = likelihood * prior / (likelihood @ prior)[:, None]
        prior = shares(posterior.sum(axis=0) + PRIOR_PAIRS * start)
    return posterior[:, :-1], float(np.log(likelihood @ prior).sum() + peaks.sum())
