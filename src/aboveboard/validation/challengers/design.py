"""The card's features before binning, as matrices for trees and for a linear model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.scorecard.card import Tables
from aboveboard.scorecard.inputs import UNSEEN, ZERO_DIVISOR_SIZE
from aboveboard.scorecard.outline import level_keys
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import Table
from aboveboard.validation.discrimination import Floats

MOST_LEVELS = 60
TAILS = 0.01
_MISSING = 1

Matrix = NDArray[np.float32]


class Column(NamedTuple):
    """`values` is NaN off the feature's scale. There, `kinds` counts from 1: missing, then special codes or levels."""

    values: Floats
    kinds: NDArray[np.int16]


class Design(NamedTuple):
    """`owners` is the feature that each column of the two matrices belongs to."""

    fitted: Matrix
    held: Matrix
    owners: NDArray[np.intp]


def width(tables: Tables) -> int:
    """About how many columns a matrix has."""
    levels = (sum(len(bin.levels or ()) for bin in feature.bins) for feature in tables.features)
    return sum(1 + min(count, MOST_LEVELS) for count in levels)


def read_columns(spec: Spec, scorecard: Scorecard, fitted: Table, held: Table) -> list[tuple[Column, Column]]:
    """Each feature on the fitted and on the held-out rows. A category keeps its commonest levels, ungrouped."""
    found = []
    numbers = zip(scorecard.reader.read(fitted).values, scorecard.reader.read(held).values, strict=True)
    for feature, both in zip(scorecard.tables.features, numbers, strict=True):
        given, name = spec.features[feature.name], str(feature.column)
        if given.is_text:
            keys = level_keys(given.order, feature.name) if given.order else _commonest(fitted, name)
            first, second = (_levels(table, name, keys, bool(given.order)) for table in (fitted, held))
        else:
            first, second = (_numbers(values, [code.value for code in given.special]) for values in both)
        found.append((first, second))
    return found


def for_trees(columns: list[tuple[Column, Column]]) -> Design:
    """Missing stays missing, and each special code gets a value of its own below the scale."""

    def encode(fitted: Column, column: Column) -> list[NDArray[np.generic]]:
        if np.isnan(fitted.values).all():
            return _indicators(fitted, column)
        low = np.nanmin(fitted.values)
        values = np.maximum(column.values, low)
        return [np.where(column.kinds > _MISSING, low - column.kinds * max(abs(low), 1), values)]

    return _design(columns, encode)


def for_linear(columns: list[tuple[Column, Column]]) -> Design:
    """Numbers are clipped at their tails and standardised, with an indicator for each value off the scale."""

    def encode(fitted: Column, column: Column) -> list[NDArray[np.generic]]:
        known = fitted.values[np.abs(fitted.values) < ZERO_DIVISOR_SIZE]
        if not len(known):
            return _indicators(fitted, column)
        low, high = np.quantile(known, [TAILS, 1 - TAILS])
        if low == high:
            low, high = known.min(), known.max()
        known = known.clip(low, high)
        scaled = (column.values.clip(low, high) - known.mean()) / (known.std() or 1)
        return [np.nan_to_num(scaled), *_indicators(fitted, column)]

    return _design(columns, encode)


def _design(
    columns: list[tuple[Column, Column]], encode: Callable[[Column, Column], list[NDArray[np.generic]]]
) -> Design:
    blocks = [[np.array(encode(both[0], both[side]), np.float32) for both in columns] for side in (0, 1)]
    fitted, held = (np.ascontiguousarray(np.concatenate(side).T) for side in blocks)
    return Design(fitted, held, np.repeat(np.arange(len(columns)), [len(block) for block in blocks[0]]))


def _indicators(fitted: Column, column: Column) -> list[NDArray[np.generic]]:
    return [column.kinds == kind for kind in np.unique(fitted.kinds) if kind]


def _numbers(values: NDArray[np.generic], special: list[float]) -> Column:
    numbers = values.astype(np.float64)
    kinds = (np.isnan(numbers) | (numbers == UNSEEN)).astype(np.int16)
    for kind, code in enumerate(special, start=_MISSING + 1):
        kinds[numbers == code] = kind
    return Column(np.where(kinds, np.nan, numbers.clip(-ZERO_DIVISOR_SIZE, ZERO_DIVISOR_SIZE)), kinds)


def _commonest(table: Table, name: str) -> tuple[str, ...]:
    levels = table.levels(name)
    counts = np.bincount(levels.codes + 1, minlength=len(levels.keys) + 1)[1:]
    return tuple(key for _, key in sorted(zip(-counts, levels.keys, strict=True))[:MOST_LEVELS])


def _levels(table: Table, name: str, keys: tuple[str, ...], ordered: bool) -> Column:
    levels, places = table.levels(name), {key: place for place, key in enumerate(keys)}
    if ordered:
        return _numbers(np.array([*(places.get(key, np.nan) for key in levels.keys), np.nan])[levels.codes], [])
    kinds = [_MISSING + 1 + places.get(key, len(keys)) for key in levels.keys]
    return Column(np.full(table.height, np.nan), np.array([*kinds, _MISSING], np.int16)[levels.codes])
