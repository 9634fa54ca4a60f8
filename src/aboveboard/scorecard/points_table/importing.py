"""A points table's rows, with the spec that gives directions and wording, as a card's tables."""

import math
from typing import Literal

import numpy as np

from aboveboard.errors import InputError
from aboveboard.scorecard import engine
from aboveboard.scorecard.card import MAX_SLOTS, Feature, Pair, Tables
from aboveboard.scorecard.inputs import InputReader
from aboveboard.scorecard.outline import outline
from aboveboard.scorecard.points_table.bins import GROUP_OF, Code, Span
from aboveboard.scorecard.points_table.features import FeatureReader, end_of, off_scale_place, start_of
from aboveboard.scorecard.points_table.rows import Cell, Row, Sheet
from aboveboard.scorecard.sample import Sample
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import NumberStyle


def narrowed(spec: Spec, sheet: Sheet) -> tuple[Spec, list[str]]:
    """The spec with only the features that the table gives points to, and a remark if that drops any."""
    for names, rows in sheet.rows.items():
        if absent := [name for name in names if (name,) not in sheet.rows]:
            raise rows[0].cells[0].fault(f"{absent[0]!r} is in a pair but has no rows of its own. Add its bins.")
    kept = {name: feature for name, feature in spec.features.items() if (name,) in sheet.rows}
    dropped = ", ".join(name for name in spec.features if name not in kept)
    return spec.replace(features=kept), [f"Not scored, as {sheet.origin} has no rows for them: {dropped}."] * bool(
        dropped
    )


def tables_from(
    sheet: Sheet, spec: Spec, sample: Sample, decimal: Literal[".", ","] | None = None
) -> tuple[Tables, list[str]]:
    """The tables, not yet certified, and remarks on whatever was filled in."""
    outlined = outline(spec, sample.table)
    remarks = [] if sheet.base_points is not None else [f"{sheet.origin} has no base row, so the base points are 0."]
    percents = {number.name: number.style.percent for number in outlined.inputs if number.style}
    readers, features, lacking = {}, [], []
    for feature, values in zip(outlined.features, InputReader(outlined).read(sample.table).values, strict=True):
        style = NumberStyle(decimal, percents.get(str(feature.column), "unknown"))
        reader = FeatureReader(feature, spec.features[feature.name], sample.table, values.astype(np.float64), style)
        read, places = reader.read(sheet.rows[feature.name,], remarks.append)
        readers[feature.name] = reader
        features.append(read)
        lacking.append(places)
    tables = outlined.replace(base_points=sheet.base_points or 0, features=tuple(features))
    for index, bins in enumerate(engine.bins_of(tables, sample.table)):
        weights = np.bincount(bins, sample.weight, len(features[index].bins))
        features[index] = _with_average_points(features[index], lacking[index], weights.tolist(), remarks)
    pairs = [
        _pair([tables.feature(name) for name in names], readers, rows)
        for names, rows in sheet.rows.items()
        if len(names) == 2
    ]
    content = {"base_points": tables.base_points, "inputs": tables.inputs, "features": features, "pairs": pairs}
    return Tables.checked(content, sheet.origin), remarks


def _with_average_points(feature: Feature, lacking: list[int], weights: list[float], remarks: list[str]) -> Feature:
    listed = [place for place in range(len(feature.bins)) if place not in lacking]
    average = round(np.average(feature.points[listed], weights=np.take(weights, listed) + 1e-9))
    bins = list(feature.bins)
    for place in lacking:
        bins[place] = bins[place].replace(points=average)
        if weights[place] and bins[place].kind != "unseen":
            remarks.append(
                f"{feature.name}: no row for {bins[place].label}, which {weights[place]:,.0f} loans have. "
                f"It gets the average, {average} points, and is flagged as unseen."
            )
    return feature.replace(bins=tuple(bins))


def _pair(features: list[Feature], readers: dict[str, FeatureReader], rows: list[Row]) -> Pair:
    first = rows[0].cells[0]
    if features[0] is features[1]:
        raise first.fault("a pair needs two different features.")
    slots, slot_of = [], []
    for side, feature in enumerate(features):
        cells = {row.cells[side].text: row.cells[side] for row in reversed(rows)}
        found = _slots(
            feature, {cell: _bins_named(feature, readers[feature.name], cell) for cell in reversed(cells.values())}
        )
        slots.append(found[0])
        slot_of.append(found[1])
    points: dict[tuple[int, ...], int] = {}
    for row in rows:
        if (key := tuple(slot_of[side][cell.text] for side, cell in enumerate(row.cells))) in points:
            raise row.cells[0].fault("this cell of the pair is given twice. Keep one row.")
        points[key] = row.points
    for text, down in slot_of[0].items():
        for other, across in slot_of[1].items():
            if (down, across) not in points:
                raise InputError(f"{first.place}: this pair has no row for {text!r} with {other!r}. Add it.")
    height, width = (max(each) + 1 for each in slots)
    if max(height, width) > MAX_SLOTS:
        raise first.fault(f"a pair's table is at most {MAX_SLOTS} by {MAX_SLOTS}. Merge some of its bins.")
    table = tuple(tuple(points.get((down, across), 0) for across in range(width)) for down in range(height))
    return Pair(features=(features[0].name, features[1].name), rows=slots[0], columns=slots[1], points=table)


def _slots(feature: Feature, named: dict[Cell, frozenset[int]]) -> tuple[tuple[int, ...], dict[str, int]]:
    """The slot of each bin, and of each text. Unseen bins that no text names share one more slot, of no points."""
    numbered: dict[frozenset[int], int] = {}
    slots: dict[int, int] = {}
    for cell, places in named.items():
        slot = numbered.setdefault(places, len(numbered))
        if any(slots.setdefault(place, slot) != slot for place in places):
            raise cell.fault(f"this overlaps another bin of {feature.name!r} in the same pair. Correct one.")
    for place, bin in enumerate(feature.bins):
        if place not in slots and bin.seen:
            raise InputError(
                f"{next(iter(named)).place}: this pair has no rows for {feature.name!r}, {bin.label}. Add them."
            )
    by_text = {cell.text: numbered[places] for cell, places in named.items()}
    return tuple(slots.get(place, len(numbered)) for place in range(len(feature.bins))), by_text


def _bins_named(feature: Feature, reader: FeatureReader, cell: Cell) -> frozenset[int]:
    """A pair's bin must be made of whole bins of the feature's own table."""
    places: set[int] = set()
    for part in reader.parts(cell._replace(text=cell.text.replace(GROUP_OF + '["', '["'))):
        if isinstance(part, Code | str):
            places.add(off_scale_place(feature, part, cell))
        elif isinstance(part, Span):
            ends, start, end = [-math.inf, *feature.edges, math.inf], start_of(feature, part), end_of(feature, part)
            if start not in ends or end not in ends:
                raise cell.fault(f"a pair's edges must be among those of {feature.name!r} itself. Change both alike.")
            places.update(range(ends.index(start), ends.index(end)))
        else:
            touched = {
                at: set(bin.levels) for at, bin in enumerate(feature.bins) if bin.levels and set(bin.levels) & set(part)
            }
            is_whole = set().union(*touched.values()) == set(part)
            if not is_whole and not (touched and len(part) == 1 and GROUP_OF in cell.text):
                raise cell.fault(f"a pair must keep the groups of levels that {feature.name!r} has. Change both alike.")
            places.update(touched)
    return frozenset(places)
