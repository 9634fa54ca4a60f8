"""One feature between its data and its table: fine bins for the fit, then the card's bins from the fit's result."""

from dataclasses import dataclass, replace

import numpy as np

from aboveboard.errors import InputError
from aboveboard.scorecard import wording
from aboveboard.scorecard.card import MAX_BINS, Bin, Feature
from aboveboard.scorecard.certificate import ELDERLY_AGE
from aboveboard.scorecard.fitting.edges import candidate_edges
from aboveboard.scorecard.fitting.effects import Layout
from aboveboard.scorecard.fitting.numerics import Floats, Indices
from aboveboard.scorecard.fitting.rounding import RoundedEffect
from aboveboard.scorecard.inputs import UNSEEN, ZERO_DIVISOR_SIZE
from aboveboard.scorecard.outline import level_keys
from aboveboard.scorecard.spec import FeatureSpec
from aboveboard.tables import Levels, Table, level_key

MAX_LEVELS = 60_000
MAX_ORDERED_LEVELS = 500
COMPACT_BINS = 10


@dataclass(frozen=True)
class FineBins:
    feature: Feature
    given: FeatureSpec
    layout: Layout
    edges: Floats | None = None
    levels: Levels | None = None

    def most_bins(self, compact: bool) -> int | None:
        """How many bins the feature's scale may have, or None if its edges were set by hand."""
        ceiling = COMPACT_BINS if compact else MAX_BINS
        room = ceiling - (len(self.feature.bins) - 1)
        if room < (self.layout.scale if self.given.edges is not None else min(2, self.layout.scale)):
            raise InputError(
                f"features.{self.feature.name}: its edges, special codes and missing values need over {ceiling} bins. "
                f"Remove some{', or set size = {!r}'.format('full') if compact else ''}."
            )
        return None if self.given.edges is not None else room

    def finished(self, rounded: RoundedEffect) -> Feature:
        scale, weights = self.layout.scale, self.layout.weights
        bins = []
        for group in range(rounded.groups[scale]):
            members = np.flatnonzero(rounded.groups == group)
            bin = self._range(members) if self.levels is None else self._level_group(members, self.levels)
            bins.append(bin.replace(points=int(rounded.points[members[0]]), seen=bool(weights[:scale].any())))
        for place, bin in enumerate(self.feature.bins[1:], start=scale):
            is_fitted = bin.kind != "unseen" and weights[place] > 0
            bins.append(
                bin.replace(points=int(rounded.points[place]), seen=True) if is_fitted else bin.replace(seen=False)
            )
        return self.feature.replace(bins=tuple(bins))

    def _range(self, members: Indices) -> Bin:
        assert self.edges is not None
        ends = [None, *self.edges.tolist(), None]
        lower, upper = ends[members[0]], ends[members[-1] + 1]
        return Bin(kind="range", lower=lower, upper=upper, label=wording.range_label(lower, upper), points=0)

    def _level_group(self, members: Indices, levels: Levels) -> Bin:
        if not levels.keys:
            return self.feature.bins[0]
        if not self.given.order:
            members = members[np.argsort(-self.layout.weights[members], kind="stable")]
        keys, labels = [levels.keys[each] for each in members], [levels.labels[each] for each in members]
        reason = None if self.given.order else wording.levels_reason(self.given, self.feature.label, keys, labels)
        return Bin(kind="levels", levels=tuple(keys), label=wording.levels_label(labels), points=0, reason=reason)


def read_levels(feature: Feature, given: FeatureSpec, table: Table) -> Levels:
    """A category's levels in the loans, in the spec's order if it gives one."""
    column = str(feature.column)
    levels = table.levels(column)
    if len(levels.keys) > MAX_LEVELS or len(given.order or ()) > MAX_ORDERED_LEVELS:
        raise InputError(
            f"{table.origin}, column {column!r}: a category may have {MAX_LEVELS:,} levels, or {MAX_ORDERED_LEVELS} "
            f"in an `order`. This has {len(levels.keys):,}; group them, or leave the column out."
        )
    if not given.order:
        return levels
    keys = list(level_keys(given.order, f"features.{feature.name}.order"))
    for code, key in enumerate(levels.keys):
        if key not in keys:
            place = table.place(int((levels.codes == code).argmax()), column)
            raise InputError(
                f"{place}: {levels.labels[code]!r} is not in the `order` of {feature.name!r}. Add it there."
            )
    spelled = {level_key(value): str(value) for value in given.order}
    codes = np.array([*map(keys.index, levels.keys), -1], np.int32)[levels.codes]
    return Levels(codes=codes, keys=keys, labels=[spelled[key] for key in keys])


def fine_levels(feature: Feature, given: FeatureSpec, levels: Levels, codes: Floats, weight: Floats) -> FineBins:
    scale = max(len(levels.keys), 1)
    return FineBins(feature, given, _layout(feature, np.where(codes < 0, scale, codes), weight, scale), levels=levels)


def fine_ranges(feature: Feature, given: FeatureSpec, values: Floats, weight: Floats) -> FineBins:
    special = [code.value for code in given.special]
    on_scale = np.isfinite(values) & ~np.isin(values, special)
    if given.edges is not None:
        edges = np.array(given.edges, np.float64)
    else:
        edges = candidate_edges(
            _without_rounding_error(values[on_scale]) if feature.formula else values[on_scale], weight[on_scale]
        )
    if (asked := feature.asked) and asked.threshold is not None and given.edges is None:
        edges = np.union1d([edge for edge in edges if asked.allows_edge(edge, feature.risk)], [asked.threshold])
    needs_age_rule = feature.age and not feature.direction
    if needs_age_rule:
        edges = np.union1d(edges, [ELDERLY_AGE])
    if feature.formula:
        feature = feature.replace(zero_divisor_seen=bool((np.abs(values) >= ZERO_DIVISOR_SIZE).any()))
    scale = len(edges) + 1
    codes = np.searchsorted(feature.thresholds_for(edges.tolist()), values, side="right")
    for place, code in enumerate(special, start=scale):
        codes[values == code] = place
    codes[np.isnan(values)] = scale + len(special)
    codes[values == UNSEEN] = scale + len(special) + 1
    layout = _layout(feature, codes, weight, scale)
    if needs_age_rule:
        layout = replace(layout, first_elderly=int(np.searchsorted(edges, ELDERLY_AGE)) + 1)
    return FineBins(feature, given, layout, edges=edges)


def _layout(feature: Feature, codes: Indices | Floats, weight: Floats, scale: int) -> Layout:
    off_scale = dict(enumerate(feature.bins[1:], start=scale))
    compact_codes = codes.astype(np.uint16)
    return Layout(
        codes=compact_codes,
        weights=np.bincount(compact_codes, weight, scale + len(off_scale)),
        scale=scale,
        is_ordered=feature.risk != "category",
        direction=-feature.direction,
        limits={
            place: 1 if bin.limit == "never_above_neutral" else -1 for place, bin in off_scale.items() if bin.limit
        },
        neutral=frozenset(place for place, bin in off_scale.items() if bin.kind == "unseen"),
    )


def _without_rounding_error(values: Floats) -> Floats:
    """0.1 + 0.2 and 0.3 are one value, and no edge may part them."""
    mantissas, exponents = np.frexp(values)
    return np.where(values == 0, 0.0, np.ldexp(np.ceil(mantissas * 2.0**42 + 0.25) / 2.0**42, exponents))
