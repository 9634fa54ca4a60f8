"""From an applicant's columns to one number for each feature. The card's stored types decide how each is read."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard.answers import flag_masks
from aboveboard.scorecard.card import Feature, NumberInput, Tables
from aboveboard.tables import Table, level_key, number_of

UNSEEN = math.inf
"""The value of a level that the card does not know. No real value is infinite."""

ZERO_DIVISOR_SIZE = 1e20
"""A formula's result is this large only after a division by zero."""

NEEDS_READER = "This card reads text. Open it with `aboveboard.load`, which finds its reader."

Floats = NDArray[np.float64]


class Inputs(NamedTuple):
    """A column of values for each feature, and for each flag raised so far, the rows that have it."""

    values: list[NDArray[Any]]
    flags: dict[str, NDArray[np.bool_]]


class InputReader:
    """A number stays itself, a formula and a lookup give their result, and a category gives the number of its bin."""

    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._numbers = {number.name: number for number in tables.inputs}
        self._from_level = {each.name: _level_reader(each) for each in tables.features if each.reads_text}
        self._formulas = [(index, each) for index, each in enumerate(tables.features) if each.expression]
        self._operands = [
            self._numbers[name] for name in dict.fromkeys(c for _, each in self._formulas for c in each.columns)
        ]
        self._plain = [
            (index, str(each.column), *self._reader_of(each))
            for index, each in enumerate(tables.features)
            if not each.expression
        ]

    def read(self, table: Table) -> Inputs:
        if not self._tables.questions.keys() <= table.added.keys():
            raise InputError(NEEDS_READER)
        table.require(self._tables.columns)
        results, flags = self._evaluate({each.name: table.numbers(each.name, each.style) for each in self._operands})
        values = []
        for index, feature in enumerate(self._tables.features):
            if feature.column is None:
                values.append(results[index])
            elif feature.reads_text:
                levels = table.levels(feature.column)
                values.append(np.array([*map(self._from_level[feature.name], levels.keys), math.nan])[levels.codes])
            else:
                values.append(table.native_numbers(feature.column, self._numbers[feature.column].style))
        return Inputs(values, flags | flag_masks(table) if self._tables.questions else flags)

    def read_one(self, applicant: Mapping[str, object]) -> tuple[list[float], list[str]]:
        """The same for one applicant, without the cost of a table."""
        values = [math.nan] * len(self._tables.features)
        try:
            for index, column, plain_types, reader in self._plain:
                value: Any = applicant[column]  # an everyday number needs no reading
                values[index] = value if type(value) in plain_types and -1e9 < value < 1e9 else reader(value)
            if not self._formulas:
                return values, []
            operands = {
                each.name: np.array([number_of(applicant[each.name], each.style, each.name)]) for each in self._operands
            }
        except KeyError:
            return self.read_one(self.by_column(applicant))
        results, flags = self._evaluate(operands)
        for index, result in results.items():
            values[index] = result[0]
        return values, list(flags)

    def by_column(self, applicant: Mapping[str, object]) -> dict[str, object]:
        """The applicant's values under the card's own spelling of each column."""
        found, given = {}, dict(applicant)
        for column in self._tables.given_columns:
            alike = [key for key in given if str(key).strip().casefold() == column.strip().casefold()]
            if column not in given and len(alike) != 1:
                hint = suggestion(column, map(str, given))
                raise InputError(f"The applicant has no {column!r}. Give it, with None if the value is missing.{hint}")
            found[column] = given[column if column in given else alike[0]]
        return found

    def _reader_of(self, feature: Feature) -> tuple[tuple[type, ...], Callable[[Any], float]]:
        """The types that can be taken as they are, and how to read a value of any other."""
        if feature.reads_text:
            return (), self._from_level[feature.name]
        style = self._numbers[str(feature.column)].style
        plain_types = () if style and style.percent == "written" else (float, int)
        return plain_types, partial(number_of, style=style, name=str(feature.column))

    def _evaluate(self, columns: Mapping[str, Floats]) -> tuple[dict[int, Floats], dict[str, NDArray[np.bool_]]]:
        flags, operands, results = {}, {}, {}
        for number in self._operands:
            operand = without_special_codes(columns[number.name], number)
            if number.nonnegative and (negative := operand < 0).any():
                flags[f"negative:{number.name}"] = negative
                operand = np.where(negative, 0.0, operand)
            operands[number.name] = operand
        for index, feature in self._formulas:
            assert feature.expression
            results[index] = feature.expression.evaluate(operands)
            if not feature.zero_divisor_seen and (unbounded := np.abs(results[index]) >= ZERO_DIVISOR_SIZE).any():
                flags[f"zero_divisor:{feature.name}"] = unbounded
        return results, flags


def without_special_codes(values: Floats, number: NumberInput) -> Floats:
    for code in number.special:
        values = np.where(values == code, np.nan, values)
    return values


def _level_reader(feature: Feature) -> Callable[[Any], float]:
    lookup = feature.lookup
    known = (
        lookup.values if lookup else {key: float(at) for at, bin in enumerate(feature.bins) for key in bin.levels or ()}
    )

    def read(value: object) -> float:
        key = level_key(value)
        found = None if key is None else known.get(lookup.key(key) if lookup else key, UNSEEN)
        return math.nan if found is None else found

    return read
