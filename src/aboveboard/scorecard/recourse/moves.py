"""The values worth trying for an applicant's inputs: the nearest ones that put some feature in another bin."""

import itertools
import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Feature
from aboveboard.scorecard.inputs import ZERO_DIVISOR_SIZE, Floats, without_special_codes
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.tables import number_of

Whole = NDArray[np.int64]

INPUT_COST = 1e6
"""More than any sum of percentiles, so that fewer inputs always win."""

MOST_GROWTH = 100
MOST_FROM_ZERO = 1e9
MOST_JOINT_MOVES = 120
_GRID_POINTS = 48
_FORBIDDEN = -1


class Moves(NamedTuple):
    """Ways to set some columns that formulas join. The first changes nothing. A category's value is its bin."""

    columns: list[str]
    features: list[int]
    values: Floats  # [move, column]
    percentiles: Floats  # [move, column]
    bins: Whole  # [move, feature]
    cost: Floats

    def take(self, chosen: NDArray[np.bool_] | Whole) -> Moves:
        parts = self.values[chosen], self.percentiles[chosen], self.bins[chosen], self.cost[chosen]
        return Moves(self.columns, self.features, *parts)


class Situation:
    """One applicant, and where their features would fall if some columns had other values."""

    def __init__(self, scorecard: Scorecard, applicant: Mapping[str, object]) -> None:
        self._tables, self._population = scorecard.tables, scorecard.card.everyone.bins
        self._inputs = {number.name: number for number in self._tables.inputs}
        self._results = scorecard.reader.read_one(applicant)[0]
        self.bins: Whole = scorecard.bins_of_one(applicant)[0][:, 0].astype(np.int64)
        self.numbers = {name: number_of(applicant[name], each.style, name) for name, each in self._inputs.items()}
        self.readers: dict[str, list[int]] = {}
        for index, feature in enumerate(self._tables.features):
            for column in feature.columns:
                self.readers.setdefault(column, []).append(index)

    def can_move(self, column: str) -> bool:
        """Whether the applicant has an ordinary value there: not missing, not a code, and not unseen."""
        own = [self._tables.features[index].bins[self.bins[index]] for index in self._own(column)]
        is_missing = math.isnan(self.numbers.get(column, 0.0))
        return not is_missing and all(bin.seen and bin.kind in ("range", "levels") for bin in own)

    def moves(self, columns: list[str]) -> Moves:
        features = sorted({index for column in columns for index in self.readers[column]})
        start = np.array([[self._value(column) for column in columns]])
        moves = self._priced(columns, features, start)
        # A second round lets each column of a formula settle, given the others' new values.
        for place in list(range(len(columns))) * min(len(columns), 2):
            rows = self._varied(columns, self._promising(moves).values, place)
            moves = self._priced(columns, features, np.concatenate([moves.values, rows]))
        return moves

    def _own(self, column: str) -> list[int]:
        return [index for index in self.readers[column] if self._tables.features[index].column]

    def _value(self, column: str) -> float:
        return self.numbers[column] if column in self.numbers else float(self.bins[self.readers[column][0]])

    def _priced(self, columns: list[str], features: list[int], values: Floats) -> Moves:
        """The cheapest of these rows for each set of bins that they reach."""
        bins, start = self._bins(features, columns, values), values[0]
        percentiles = np.stack([self._movement(*each) for each in zip(columns, values.T, strict=True)], axis=1)
        cost = (INPUT_COST * (values != start) + percentiles).sum(axis=1)
        order = np.lexsort((np.abs(values - start).sum(axis=1), cost))
        order = order[(bins[order] != _FORBIDDEN).all(axis=1)]
        cheapest = np.sort(np.unique(bins[order], axis=0, return_index=True)[1])
        return Moves(columns, features, values, percentiles, bins, cost).take(order[cheapest])

    def _promising(self, moves: Moves) -> Moves:
        """Too many to extend are thinned to those that gain more than any cheaper one, and an even spread of others."""
        if len(moves.cost) <= MOST_JOINT_MOVES:
            return moves
        points = np.sum([self._tables.features[f].points[moves.bins[:, at]] for at, f in enumerate(moves.features)], 0)
        records = np.unique(np.maximum.accumulate(points), return_index=True)[1]
        return moves.take(np.union1d(records, np.linspace(0, len(points) - 1, MOST_JOINT_MOVES).astype(np.int64)))

    def _varied(self, columns: list[str], rows: Floats, place: int) -> Floats:
        """Each row, with the column at `place` set to either side of every edge that it can cross."""
        column = columns[place]

        def with_values(parents: Whole, values: Floats) -> Floats:
            varied = rows[parents]
            varied[:, place] = values
            return varied

        if column not in self.numbers:
            count = self._tables.features[self.readers[column][0]].missing_bin
            return with_values(np.arange(len(rows)).repeat(count), np.tile(np.arange(float(count)), len(rows)))
        value = self.numbers[column]
        edges = [edge for index in self._own(column) for edge in self._tables.features[index].edges]
        per_unit = _steps_per_unit(value, edges)
        marks = np.array([*edges, *self._inputs[column].special, value, 0.0]) * per_unit
        steps = (np.floor(marks)[:, None] + np.arange(-2, 3)).ravel()
        formulas = [index for index in self.readers[column] if index not in self._own(column)]
        if formulas:
            top = (MOST_GROWTH * abs(value) or MOST_FROM_ZERO) * per_unit
            steps = np.concatenate([steps, np.geomspace(1, max(top, 1), _GRID_POINTS).round()])
        steps = np.unique(steps[steps >= min(value, 0) * per_unit])
        parents, steps = np.arange(len(rows)).repeat(len(steps)), np.tile(steps, len(rows))
        found = [with_values(parents, steps / per_unit)]
        # Bisect each stretch over which a formula changes bin, down to neighbouring values.
        within = parents[1:] == parents[:-1]
        parents, low, high = parents[1:][within], steps[:-1][within], steps[1:][within]
        while formulas and len(parents):
            ends = [with_values(parents, end / per_unit) for end in (low, high)]
            crosses = (self._bins(formulas, columns, ends[0]) != self._bins(formulas, columns, ends[1])).any(axis=1)
            middle = np.floor((low + high) / 2)
            is_wide = (low < middle) & (middle < high)
            found += [end[crosses & ~is_wide] for end in ends]
            parents, low, middle, high = (part[crosses & is_wide] for part in (parents, low, middle, high))
            parents, low, high = np.tile(parents, 2), np.concatenate([low, middle]), np.concatenate([middle, high])
        return np.concatenate(found)

    def _result(self, feature: Feature, changed: Mapping[str, Floats]) -> Floats:
        if not feature.expression:
            return changed[str(feature.column)]
        height, operands = len(next(iter(changed.values()))), {}
        for column in feature.columns:
            number = self._inputs[column]
            values = changed[column] if column in changed else np.full(height, self.numbers[column])
            values = without_special_codes(values, number)
            operands[column] = np.maximum(values, 0) if number.nonnegative else values
        return feature.expression.evaluate(operands)

    def _bins(self, features: list[int], columns: list[str], values: Floats) -> Whole:
        changed, found = dict(zip(columns, values.T, strict=True)), []
        for index in features:
            feature, now = self._tables.features[index], self.bins[index]
            results = self._result(feature, changed)
            bins = (
                results.astype(np.int64)
                if feature.reads_text
                else np.searchsorted(feature.thresholds, results, "right")
            )
            bins[np.isnan(results)] = feature.missing_bin
            ordinary = np.array([bin.seen and bin.kind in ("range", "levels") for bin in feature.bins])
            allowed = (bins == now) | (ordinary[bins] & ordinary[now])
            allowed &= ~np.isin(results, [bin.value for bin in feature.bins if bin.value is not None])
            allowed &= ~(np.abs(results) >= ZERO_DIVISOR_SIZE) | (abs(self._results[index]) >= ZERO_DIVISOR_SIZE)
            found.append(np.where(allowed, bins, _FORBIDDEN))
        return np.stack(found, axis=1)

    def _movement(self, column: str, values: Floats) -> Floats:
        """Percentiles passed on the column's own scale; if the card has none, the most on any formula that it feeds."""
        features, shifts = self._tables.features, []
        own = [index for index in self._own(column) if features[index].edges or features[index].reads_text]
        for index in own[:1] or self.readers[column]:
            feature = features[index]
            if not feature.ordered:
                return np.where(values == self._value(column), 0.0, 100.0)
            results = self._result(feature, {column: np.append(values, self._value(column))})
            ranks = percentiles_of(feature, self._population[index], results)
            shifts.append(np.nan_to_num(np.abs(ranks[:-1] - ranks[-1])))
        return np.asarray(np.max(shifts, axis=0))


def percentiles_of(feature: Feature, weights: Sequence[float], values: Floats) -> Floats:
    """Applicants are taken to be spread evenly over each bin, and an open bin to be as wide as the average one."""
    below = np.cumsum([0, *weights[: feature.ordered]])
    below = 100 * below / (below[-1] or 1)
    if feature.reads_text:
        return np.asarray(np.interp(values + 0.5, np.arange(len(below)), below))
    edges = feature.edges or (0.0,)
    width = (edges[-1] - edges[0]) / (len(edges) - 1) if len(edges) > 1 else abs(edges[0]) or 1.0
    return np.asarray(np.interp(values, [edges[0] - width, *feature.edges, edges[-1] + width], below))


def _steps_per_unit(value: float, edges: list[float]) -> float:
    """1 for a whole number, if whole numbers reach every bin. Else hundredths, or as fine as the edges need."""
    if value == int(value) and all(math.ceil(low) < high for low, high in itertools.pairwise(sorted({0.0, *edges}))):
        return 1.0
    written = [Decimal(f"{round(each, 12):.10g}") for each in (*edges, float(f"{value:.2g}"))]
    return float(10 ** max(2, *(-int(each.as_tuple().exponent) for each in written)))
