"""A spec and its loans in, a certified scorecard out."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from aboveboard.progress import Progress, silent
from aboveboard.scorecard import binning
from aboveboard.scorecard.assembly import assemble
from aboveboard.scorecard.binning import FineBins
from aboveboard.scorecard.card import Pair, Tables
from aboveboard.scorecard.fitting.descent import Descent, Tilt
from aboveboard.scorecard.fitting.effects import Curve, Effect, Levels
from aboveboard.scorecard.fitting.pairing import add_pairs, prune
from aboveboard.scorecard.fitting.patterns import Patterns, find_patterns
from aboveboard.scorecard.fitting.rounding import RoundedEffect, RoundedPair, round_effect, round_pairs
from aboveboard.scorecard.inputs import InputReader
from aboveboard.scorecard.outline import outline
from aboveboard.scorecard.sample import Sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec

FIRST_ROUNDS, FIRST_SWEEPS = 9, 4
LAST_ROUNDS, LAST_SWEEPS = 2, 12
TIGHTENINGS, TIGHTENING = 3, 3.0


@dataclass(frozen=True)
class Fit:
    """`gains` is the log-likelihood that each feature, and each pair of names, adds on loans left out of its fit.

    `pairs` and `barred_pairs` are as they were given, so that a study can fit again under the same limits.
    """

    scorecard: Scorecard
    gains: dict[str | tuple[str, str], float]
    pairs: bool = True
    barred_pairs: tuple[tuple[str, ...], ...] = ()


def fit(
    spec: Spec,
    sample: Sample,
    *,
    pairs: bool = True,
    barred_pairs: Collection[tuple[str, ...]] = (),
    most_bins: int | None = None,
    tilt: Tilt | None = None,
    progress: Progress = silent,
) -> Fit:
    """`pairs`, `most_bins` (on each feature's scale) and `tilt` are for studies of other cards than the spec's own."""
    progress("Binning")
    outlined = outline(spec, sample.table)
    patterns, fine = _fine_bins(spec, outlined, sample)
    caps = [bins.most_bins(spec.size == "compact") for bins in fine]
    per_logit = spec.scale.points_per_logit
    # Threads would change the order of sums, and with it the bytes of the card.
    with threadpool_limits(1, "blas"):
        progress("Fitting each feature")
        effects: list[Effect] = [Curve(bins.layout) if bins.layout.is_ordered else Levels(bins.layout) for bins in fine]
        descent = Descent(patterns, effects, tilt)
        descent.run(FIRST_ROUNDS, FIRST_SWEEPS)
        if pairs and spec.size == "full":
            progress("Searching for pairs")
            named = dict(zip(spec.features, effects, strict=True))
            add_pairs(descent, [{named[name] for name in pair} for pair in barred_pairs])
        descent.run(LAST_ROUNDS, LAST_SWEEPS)
        prune(descent)
        for _ in range(TIGHTENINGS):
            descent.tighten(TIGHTENING)
            descent.run(1, LAST_SWEEPS, learn=False)
        progress("Rounding to whole points")
        rounded_pairs = round_pairs(descent, per_logit)
        rounded = {
            effect: round_effect(descent, effect, rounded_pairs, per_logit, cap and min(cap, most_bins or cap))
            for effect, cap in zip(effects, caps, strict=True)
        }
        names = dict(zip(effects, spec.features, strict=True))
        tables = outlined.replace(
            features=tuple(bins.finished(rounded[effect]) for bins, effect in zip(fine, effects, strict=True)),
            pairs=tuple(_pair(pair, names, rounded) for pair in rounded_pairs),
        )
        optimism = -per_logit * descent.left_out_shift()[patterns.of_row]
        card = assemble(spec, tables, sample, rebase=True, refit_slope=tilt is not None, optimism=optimism)
    return Fit(Scorecard(card), _gains(descent, names), pairs, tuple(barred_pairs))


def _fine_bins(spec: Spec, outlined: Tables, sample: Sample) -> tuple[Patterns, list[FineBins]]:
    columns = InputReader(outlined).read(sample.table).values
    levels = {}
    for index, feature in enumerate(outlined.features):
        if spec.features[feature.name].is_text:
            levels[index] = binning.read_levels(feature, spec.features[feature.name], sample.table)
            columns[index] = levels[index].codes
    patterns = find_patterns((column.astype(np.float64) for column in columns), sample.bad, sample.weight)
    fine = []
    for index, (feature, column) in enumerate(zip(outlined.features, columns, strict=True)):
        given, values = spec.features[feature.name], column[patterns.first_rows].astype(np.float64)
        if index in levels:
            fine.append(binning.fine_levels(feature, given, levels[index], values, patterns.weight))
        else:
            fine.append(binning.fine_ranges(feature, given, values, patterns.weight))
    return patterns, fine


def _pair(pair: RoundedPair, names: dict[Effect, str], rounded: dict[Effect, RoundedEffect]) -> Pair:
    """The pair on the card's bins, with each distinct row and column once, in the order of the bins."""
    points, places = pair.points, []
    for axis in pair.axes:
        first_fine_bins = np.unique(rounded[axis.effect].groups, return_index=True)[1]
        lines: dict[tuple[int, ...], int] = {}
        places.append(tuple(lines.setdefault(tuple(points[slot]), len(lines)) for slot in axis.slots[first_fine_bins]))
        points = np.array(list(lines)).T
    first, second = (names[axis.effect] for axis in pair.axes)
    return Pair(features=(first, second), rows=places[0], columns=places[1], points=points.tolist())


def _gains(descent: Descent, names: dict[Effect, str]) -> dict[str | tuple[str, str], float]:
    gains: dict[str | tuple[str, str], float] = {name: descent.left_out_gain(effect) for effect, name in names.items()}
    for surface in descent.surfaces:
        pair = names[surface.axes[0].effect], names[surface.axes[1].effect]
        gains[pair] = gains.get(pair, 0) + descent.left_out_gain(surface)
    return gains
