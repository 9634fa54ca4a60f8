"""Who belongs to which group: from a column, from cuts of a number, from several of these crossed, or estimated."""

import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError, suggestion
from aboveboard.scorecard.spec import Protected, Spec, Value
from aboveboard.tables import Levels, Table, level_key

MAX_GROUPS = 200
MOST_NUMBERS_AS_GROUPS = 20
"""A column with more distinct numbers than this is an amount, not a set of codes."""
ELDERLY_AGE = 62.0
UNKNOWN = -1

_AGE = re.compile(r"(?<![A-Za-z])(age|Age|AGE)(?![a-z])|(?<=[a-z])Age(?![a-z])")
_SHOWN = 12

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Attribute:
    """A protected attribute of each row. `codes` are places in `groups`, or -1 where the group is unknown.

    An estimated attribute also has `probabilities`, [row, group], which every measure must weight by: its `codes`
    give only the likeliest group. A group may have no rows.
    """

    name: str
    groups: tuple[str, ...]
    reference: str
    codes: NDArray[np.int32]
    probabilities: Floats | None = None
    note: str | None = None

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def estimated(self) -> bool:
        return self.probabilities is not None

    @property
    def others(self) -> tuple[str, ...]:
        """Every group but the reference."""
        return tuple(group for group in self.groups if group != self.reference)

    @property
    def known(self) -> NDArray[np.bool_]:
        return self.codes >= 0

    @property
    def unknown(self) -> int:
        """How many rows belong to no group."""
        return len(self) - int(np.count_nonzero(self.known))

    def membership(self, group: str) -> Floats:
        """For each row, 1 or 0, or the probability that it belongs to the group. 0 where the group is unknown."""
        place = self.groups.index(group)
        return (self.codes == place).astype(np.float64) if self.probabilities is None else self.probabilities[:, place]

    def totals(self, values: NDArray[Any], power: int = 1) -> Floats:
        """For each group, the sum of `values` times membership raised to `power`."""
        if self.probabilities is None:
            return np.bincount(self.codes + 1, values, len(self.groups) + 1)[1:].astype(np.float64)
        return np.asarray(values @ (self.probabilities if power == 1 else self.probabilities**power))

    def take(self, rows: NDArray[Any]) -> Self:
        """The rows at these positions, or where this mask is true."""
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return replace(self, codes=self.codes[rows], probabilities=probabilities)


def attributes_of(spec: Spec, table: Table, *, require_reference: bool = True) -> list[Attribute]:
    """Every attribute that the spec names or estimates.

    A reference that no row has is taken for a slip, unless `require_reference` is off, as suits a small batch.
    """
    from aboveboard.fairness.bisg import estimate_race

    attributes = [
        read_attribute(name, protected, table, require_reference=require_reference)
        for name, protected in spec.protected.items()
    ]
    if estimate := spec.fairness.estimate:
        attributes.append(estimate_race(estimate, table, require_matches=require_reference))
    return attributes


def attribute_columns(spec: Spec) -> list[str]:
    """The columns that `attributes_of` reads."""
    columns = [column for name, protected in spec.protected.items() for column in source_columns(name, protected)]
    if estimate := spec.fairness.estimate:
        columns += [estimate.surname, estimate.area]
    return list(dict.fromkeys(columns))


def source_columns(name: str, protected: Protected) -> tuple[str, ...]:
    return protected.columns or (protected.column or name,)


def read_attribute(name: str, protected: Protected, table: Table, *, require_reference: bool = True) -> Attribute:
    columns = source_columns(name, protected)
    table.require(columns)
    parts = [
        _of_column(table, column, reference, protected.cuts, protected.unknown, require_reference)
        for column, reference in zip(columns, protected.reference, strict=True)
    ]
    return replace(parts[0], name=name) if len(parts) == 1 else crossed(parts, name)


def crossed(parts: Sequence[Attribute], name: str | None = None) -> Attribute:
    """Each combination that occurs is a group. A row that is unknown in any part is unknown."""
    name = name or " & ".join(part.name for part in parts)
    shape = [len(part.groups) for part in parts]
    if math.prod(shape) > MAX_GROUPS:
        raise InputError(f"{name!r} makes {math.prod(shape):,} groups, and the limit is {MAX_GROUPS}. Cross fewer.")
    labels = [" & ".join(groups) for groups in itertools.product(*(part.groups for part in parts))]
    reference = " & ".join(part.reference for part in parts)
    known = np.logical_and.reduce([part.known for part in parts])
    codes = np.where(known, np.ravel_multi_index([part.codes for part in parts], shape, mode="clip"), UNKNOWN)
    if not any(part.estimated for part in parts):
        return _without_empty_groups(Attribute(name, tuple(labels), reference, codes.astype(np.int32)))
    joint = np.ones((len(known), 1))
    for part in parts:
        own = np.column_stack([part.membership(group) for group in part.groups])
        joint = (joint[:, :, None] * own[:, None, :]).reshape(len(known), -1)
    return Attribute(name, tuple(labels), reference, codes.astype(np.int32), joint)


def _of_column(
    table: Table,
    column: str,
    reference: Value,
    cuts: Sequence[float] | None,
    unknown: Sequence[Value],
    require_reference: bool,
) -> Attribute:
    place = f"{table.origin}, column {column!r}"
    levels = table.levels(column)
    unknown_keys = {level_key(value) for value in unknown}
    listed = [code for code, key in enumerate(levels.keys) if key not in unknown_keys]
    known = np.isin(levels.codes, listed)
    if cuts is None and _holds_amounts(table, column, levels, listed):
        if not _AGE.search(column):
            raise InputError(f"{place} holds {len(listed):,} different numbers. Give cuts that divide it into groups.")
        cuts = (ELDERLY_AGE,)
    if cuts:
        return _cut(table, column, known, reference, cuts)
    if len(listed) > MAX_GROUPS:
        raise InputError(f"{place} holds {len(listed):,} groups, and the limit is {MAX_GROUPS}. Merge some of them.")
    groups = {levels.keys[code]: levels.labels[code] for code in listed}
    reference_key = level_key(reference) or ""
    if reference_key not in groups and require_reference:
        raise _no_such_reference(place, reference, list(groups.values()))
    groups.setdefault(reference_key, str(reference))
    recoded = np.full(len(levels.keys) + 1, UNKNOWN, np.int32)
    recoded[listed] = np.arange(len(listed))
    return Attribute(column, tuple(groups.values()), groups[reference_key], recoded[levels.codes])


def _holds_amounts(table: Table, column: str, levels: Levels, listed: list[int]) -> bool:
    # A few ages in years are still ages, while codes for bands of age are small numbers.
    in_years = _AGE.search(column) and all(re.fullmatch(r"\d{2,3}(\.\d+)?", levels.keys[code]) for code in listed)
    if len(listed) <= MOST_NUMBERS_AS_GROUPS:
        return bool(in_years)
    return table.take(np.isin(levels.codes, listed)).kind(column) == "number"


def _cut(table: Table, column: str, known: NDArray[np.bool_], reference: Value, cuts: Sequence[float]) -> Attribute:
    """A value on a cut goes to the group above it. The reference is a group's name, or any number within it."""
    edges = [np.format_float_positional(cut, trim="-") for cut in map(float, cuts)]
    between = (f"{low} to under {high}" for low, high in itertools.pairwise(edges))
    groups = (f"under {edges[0]}", *between, f"{edges[-1]} and over")
    key = level_key(reference) or ""
    if re.fullmatch(r"-?\d+(\.\d+)?", key):
        key = groups[np.searchsorted(cuts, float(key), side="right")]
    if key not in groups:
        raise _no_such_reference(f"{table.origin}, column {column!r}", reference, groups)
    codes = np.full(table.height, UNKNOWN, np.int32)
    codes[known] = np.searchsorted(cuts, table.take(known).numbers(column), side="right")
    return Attribute(column, groups, key, codes)


def _without_empty_groups(attribute: Attribute) -> Attribute:
    kept = attribute.totals(np.ones(len(attribute))) > 0
    kept[attribute.groups.index(attribute.reference)] = True
    recoded = np.append(kept.cumsum() - 1, UNKNOWN).astype(np.int32)
    return replace(attribute, groups=tuple(itertools.compress(attribute.groups, kept)), codes=recoded[attribute.codes])


def _no_such_reference(place: str, reference: Value, groups: Sequence[str]) -> InputError:
    shown = ", ".join(map(repr, groups[:_SHOWN])) + (", ..." if len(groups) > _SHOWN else "")
    remedy = f"Choose one of {shown}." if groups else "No row has a known group, so choose another column."
    return InputError(f"{place} has no reference group {reference!r}. {remedy}{suggestion(str(reference), groups)}")
