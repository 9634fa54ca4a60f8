"""A direction holds for the raw column, so its sign is carried through every other feature that reads the column."""

import itertools
from collections.abc import Collection, Iterator
from typing import NamedTuple

from aboveboard.scorecard.card import Feature, Tables

_SIGNS = {"rises": 1, "falls": -1, "constant": 0}


class Carried(NamedTuple):
    """`declared` gives a column its direction; `other` reads that column too. `fault` is None if they agree."""

    declared: Feature
    other: Feature
    fault: str | None


def carried_directions(tables: Tables) -> Iterator[Carried]:
    nonnegative = {number.name for number in tables.inputs if number.nonnegative}
    for declared, other in _sharing_a_column(tables):
        yield Carried(declared, other, _fault(tables, declared, other, nonnegative))


def floors_needed(tables: Tables, never_negative: Collection[str]) -> set[str]:
    """Those columns of `never_negative` whose sign a proof depends on."""
    needed: set[str] = set()
    for declared, other in _sharing_a_column(tables):
        floors = [column for column in other.columns if column in never_negative]
        for column in tuple(floors):
            if _fault(tables, declared, other, set(floors) - {column}) is None:
                floors.remove(column)
        needed.update(floors)
    return needed


def _sharing_a_column(tables: Tables) -> Iterator[tuple[Feature, Feature]]:
    for declared, other in itertools.permutations(tables.features, 2):
        if (declared.direction or declared.age) and not declared.lookup and declared.column in other.columns:
            yield declared, other


def _fault(tables: Tables, declared: Feature, other: Feature, nonnegative: Collection[str]) -> str | None:
    column = str(declared.column)
    start = f"{column!r} is declared as risk {declared.risk!r}, but it also feeds {other.name!r}"
    give_up = f'set {declared.name!r} to risk = "free"' if not declared.age else f"remove {other.name!r}"
    if not declared.direction:
        return f'{start}. Age can feed another feature only with risk = "falls"; set that, or {give_up}.'
    if declared.reads_text or other.reads_text:
        return f"{start}, and one of them reads it as a category. Remove one of the two."
    skipped = (
        next(number.special for number in tables.inputs if number.name == column) if other.formula else _codes(other)
    )
    if set(skipped) != set(_codes(declared)):
        return f"{start}, which has other special codes for it. Give every feature of that column the same codes."
    trend = other.expression.trend(column, nonnegative) if other.expression else "rises"
    if trend is None:
        return (
            f"{start} = {other.formula}, which cannot be proved to move one way with it. If a part of it can be "
            f"negative, write it as max(part, 0); else let the column appear in it once, or {give_up}."
        )
    if _SIGNS[trend] in (0, declared.direction * other.direction):
        return None
    wanted = "falls" if declared.direction * _SIGNS[trend] > 0 else "rises"
    return (
        f'{start}, which {trend} with it and has risk {other.risk!r}. Set that one to risk = "{wanted}", or {give_up}.'
    )


def _codes(feature: Feature) -> list[float]:
    return [bin.value for bin in feature.bins if bin.value is not None]
