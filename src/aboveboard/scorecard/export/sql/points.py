"""The card's tables of points, looked up by bin."""

from typing import NamedTuple

from aboveboard.scorecard.card import Tables
from aboveboard.scorecard.export.sql.query import Query, case, entry


class Points(NamedTuple):
    """Names of columns: by feature, its bin and its points; by pair, its row and column, and its points."""

    bins: list[str]
    own: list[str]
    slots: list[tuple[str, str]]
    pairs: list[str]


def look_up_points(query: Query, tables: Tables, bins: list[str]) -> Points:
    found = Points(bins, [], [], [])
    for feature, bin in zip(tables.features, bins, strict=True):
        looked_up = case(enumerate(feature.points), "NULL", bin)
        found.own.append(query.let("points", f"CAST({looked_up} AS BIGINT)", feature.label))
    for pair in tables.pairs:
        row, column = (
            query.let("slot", entry([slots], "0", bins[tables.position[name]], "INTEGER"))
            for name, slots in zip(pair.features, (pair.rows, pair.columns), strict=True)
        )
        label = " by ".join(tables.feature(name).label for name in pair.features)
        found.slots.append((row, column))
        found.pairs.append(query.let("pair", entry(pair.points, row, column), label))
    return found
