"""The sheets that hold the card's tables. The applicant's formulas read these very cells."""

import decimal
from typing import Any, NamedTuple

from aboveboard.scorecard.card import MAX_SLOTS, Feature, Tables
from aboveboard.scorecard.export import levels
from aboveboard.scorecard.export.workbook.sheets import Sheet
from aboveboard.scorecard.wording import range_label

_LABEL, _FROM, _POINTS, _FIRST_SLOT = 1, 2, 3, 6
_SHADING = {
    "type": "3_color_scale",
    "mid_type": "num",
    "mid_value": 0,
    "min_color": "#F4C7A1",
    "mid_color": "#FFFFFF",
    "max_color": "#B5CDEA",
}


class FeatureAreas(NamedTuple):
    """`slots` is by pair. An area that the feature has no use for is None."""

    labels: str
    points: str
    thresholds: str | None
    codes: str | None
    slots: dict[int, str]


def write_points(book: Any, tables: Tables) -> list[FeatureAreas]:
    sheet = Sheet(book, "Points", [6, 46, 16, 9, 11, 10, *[15] * len(tables.pairs)])
    sheet.put(0, 0, "Points for each feature", "title")
    sheet.put(1, 0, "A range holds its lower end and not its upper one. A special code comes before any range.", "note")
    found, row = [], 3
    for feature in tables.features:
        links, top, size = tables.links(feature), row + 2, len(feature.bins)
        sheet.put(row, 0, f"{feature.label} = {feature.formula}" if feature.formula else feature.label, "heading")
        sheet.put_row(row + 1, 0, ["Bin", "Values"], "header")
        sides = [f"Pair {link.pair + 1} {('row', 'column')[link.side]}" for link in links]
        sheet.put_row(row + 1, _FROM, ["From, or code", "Points", "Loans", "Bad rate", *sides], "number header")
        starts = dict(enumerate(_thresholds(feature), start=1))
        for place, bin in enumerate(feature.bins):
            sheet.put_row(
                top + place, 0, [str(place + 1), bin.label, starts.get(place, bin.value), bin.points], "plain"
            )
            sheet.put(top + place, _POINTS + 1, bin.loans, "count")
            sheet.put(top + place, _POINTS + 2, bin.bads / bin.loans if bin.loans else None, "percent")
            sheet.put_row(top + place, _FIRST_SLOT, [int(link.slots[place]) + 1 for link in links], "plain")
        codes = sum(bin.kind == "special" for bin in feature.bins)
        found.append(
            FeatureAreas(
                labels=sheet.area(top, _LABEL, size),
                points=sheet.area(top, _POINTS, size),
                thresholds=sheet.area(top + 1, _FROM, len(starts)) if starts else None,
                codes=sheet.area(top + feature.ordered, _FROM, codes) if codes else None,
                slots={link.pair: sheet.area(top, _FIRST_SLOT + at, size) for at, link in enumerate(links)},
            )
        )
        row = top + size + 1
    return found


def write_pairs(book: Any, tables: Tables) -> list[str]:
    if not tables.pairs:
        return []
    sheet = Sheet(book, "Pairs", [34, *[11] * MAX_SLOTS])
    sheet.put(0, 0, "Points for pairs of features", "title")
    found, row = [], 2
    for number, pair in enumerate(tables.pairs, start=1):
        first, second = map(tables.feature, pair.features)
        sheet.put(row, 0, f"Pair {number}: {first.label} (rows) by {second.label} (columns)", "heading")
        sheet.put_row(row + 1, 0, [None, *_slot_labels(second, pair.columns)], "pair header")
        sheet.page.set_row(row + 1, 50)
        for place, (label, points) in enumerate(zip(_slot_labels(first, pair.rows), pair.points, strict=True)):
            sheet.put(row + 2 + place, 0, label, "pair header")
            sheet.put_row(row + 2 + place, 1, points, "plain")
        found.append(sheet.area(row + 2, 1, len(pair.points), len(pair.points[0])))
        sheet.page.conditional_format(row + 2, 1, row + 1 + len(pair.points), len(pair.points[0]), _SHADING)
        row += len(pair.points) + 3
    return found


def write_levels(book: Any, tables: Tables) -> dict[str, tuple[str, str]]:
    """For each text feature that knows any, the areas of its keys and of their bins."""
    known = {each.name: keys for each in tables.features if each.reads_text and (keys := levels.bins_by_key(each))}
    if not known:
        return {}
    sheet, found = Sheet(book, "Levels", [30, 6, 3] * len(known)), {}
    sheet.page.freeze_panes(1, 0)
    for place, (name, bins) in enumerate(known.items()):
        column = 3 * place
        sheet.put(0, column, tables.feature(name).label, "header")
        sheet.put(0, column + 1, "Bin", "number header")
        for row, key in enumerate(sorted(bins), start=1):
            sheet.put_row(row, column, [key, bins[key] + 1], "plain")
        found[name] = sheet.area(1, column, len(bins)), sheet.area(1, column + 1, len(bins))
    return found


def _slot_labels(feature: Feature, slots: tuple[int, ...]) -> list[str]:
    labels = []
    for slot in range(max(slots) + 1):
        spans: list[tuple[float | None, float | None]] = []
        members = [bin for bin, each in zip(feature.bins, slots, strict=True) if each == slot]
        for bin in members:
            if bin.kind == "range":
                spans.append((spans.pop()[0] if spans and spans[-1][1] == bin.lower else bin.lower, bin.upper))
        parts = [*(range_label(*span) for span in spans), *(bin.label for bin in members if bin.kind != "range")]
        labels.append(f"{slot + 1}: {'; '.join(parts)}")
    return labels


def _thresholds(feature: Feature) -> list[float]:
    """An edge one bit above 5, as "5 or less" is stored, must stay above 5 in the digits that a spreadsheet keeps."""
    upward = decimal.Context(prec=14, rounding=decimal.ROUND_CEILING)
    return feature.thresholds if feature.formula else [float(upward.create_decimal(repr(at))) for at in feature.edges]
