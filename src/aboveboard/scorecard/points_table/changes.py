"""What differs between two cards' tables."""

from dataclasses import dataclass

from aboveboard.scorecard.card import Tables
from aboveboard.scorecard.points_table.bins import bin_text
from aboveboard.scorecard.points_table.rows import BASE, slot_texts


@dataclass(frozen=True)
class TableChange:
    """`item` is a bin, a cell of a pair or a setting. `old` or `new` is None where a card does not have it."""

    table: str
    item: str
    old: int | str | None
    new: int | str | None


def table_changes(old: Tables, new: Tables) -> list[TableChange]:
    before, after = _contents(old), _contents(new)
    changes = []
    for name in before | after:
        if name not in before or name not in after:
            was, now = ("scored", None) if name in before else (None, "scored")
            changes.append(TableChange(name, "whole table", was, now))
            continue
        for item in before[name] | after[name]:
            if before[name].get(item) != after[name].get(item):
                changes.append(TableChange(name, item, before[name].get(item), after[name].get(item)))
    return changes


def _contents(tables: Tables) -> dict[str, dict[str, int | str | None]]:
    contents: dict[str, dict[str, int | str | None]] = {BASE: {"": tables.base_points}}
    for feature in tables.features:
        contents[feature.name] = {"risk": feature.risk, "reads": feature.formula or feature.column}
        for bin in feature.bins:
            contents[feature.name][bin_text(feature, bin.replace(levels=bin.levels and sorted(bin.levels)))] = (
                bin.points
            )
    for pair in tables.pairs:
        down, across = map(slot_texts, map(tables.feature, pair.features), (pair.rows, pair.columns), strict=True)
        contents[" & ".join(pair.features)] = {
            f"{text} & {other}": points
            for text, row in zip(down, pair.points, strict=True)
            for other, points in zip(across, row, strict=True)
        }
    return contents
