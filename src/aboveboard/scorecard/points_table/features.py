"""One feature from its rows in a points table. Whatever the rows leave in doubt is refused."""

import itertools
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import numpy as np

from aboveboard.errors import InputError
from aboveboard.scorecard import binning, wording
from aboveboard.scorecard.card import MAX_BINS, Bin, Feature
from aboveboard.scorecard.inputs import ZERO_DIVISOR_SIZE, Floats
from aboveboard.scorecard.points_table.bins import (
    Code,
    Notation,
    Part,
    Span,
    just_above,
    level_parts,
    number_parts,
    span_label,
    span_of,
)
from aboveboard.scorecard.points_table.rows import Cell, Row
from aboveboard.scorecard.spec import FeatureSpec
from aboveboard.tables import NumberStyle, Table


class FeatureReader:
    """`outlined` is the feature as the spec describes it, and `values` what the loans hold for it."""

    def __init__(self, outlined: Feature, given: FeatureSpec, loans: Table, values: Floats, style: NumberStyle) -> None:
        self._outlined, self._given = outlined, given
        self._codes = [code.value for code in given.special]
        self._values = values[np.isfinite(values) & ~np.isin(values, self._codes)]
        sizes = np.abs(self._values[self._values != 0])
        self._notation = Notation(style, float(np.median(sizes)) if sizes.size else None)
        self._labels: dict[str, str] = {}
        if given.is_text:
            levels = binning.read_levels(outlined, given, loans)
            present = range(len(levels.keys)) if given.order else np.unique(levels.codes[levels.codes >= 0])
            self._labels = {levels.keys[code]: levels.labels[code] for code in present}

    def parts(self, cell: Cell) -> list[Part]:
        try:
            if self._given.is_text:
                return level_parts(cell.text, self._labels)
            return number_parts(cell.text, self._codes, self._notation)
        except InputError as error:
            raise cell.fault(str(error)) from None

    def read(self, rows: list[Row], remark: Callable[[str], None]) -> tuple[Feature, list[int]]:
        """The feature, and the places of the bins that no row gives. Those are unseen, and have no points yet."""
        outlined, scale = self._outlined, list[tuple[Any, Row]]()
        off_scale: dict[int, Row] = {}
        for row in rows:
            for part in self.parts(row.cells[0]):
                if not isinstance(part, Code | str):
                    scale.append((part, row))
                elif (first := off_scale.setdefault(off_scale_place(outlined, part, row.cells[0]), row)) is not row:
                    raise row.cells[0].fault(f"{first.cells[0].place} already covers this. Keep one row.")
        if not scale:
            raise rows[0].cells[0].fault(f"{outlined.name!r} has no row for ordinary values. Add its bins.")
        if self._given.is_text:
            bins = self._level_bins(scale, off_scale.get(len(outlined.bins) - 1), remark)
        else:
            bins = self._range_bins(scale, remark)
        lacking = []
        for place, bin in enumerate(outlined.bins[1:], start=1):
            if given := off_scale.get(place):
                bins.append(bin.replace(points=given.points, seen=given.seen and bin.kind != "unseen"))
            else:
                lacking.append(len(bins))
                bins.append(bin.replace(seen=False))
        if len(bins) > MAX_BINS:
            raise (
                rows[-1].cells[0].fault(f"{outlined.name!r} has {len(bins)} bins; the limit is {MAX_BINS}. Merge some.")
            )
        divides_by_zero = bool(outlined.formula and (np.abs(self._values) >= ZERO_DIVISOR_SIZE).any())
        return outlined.replace(bins=tuple(bins), zero_divisor_seen=divides_by_zero), lacking

    def _range_bins(self, scale: list[tuple[Span, Row]], remark: Callable[[str], None]) -> list[Bin]:
        feature = self._outlined
        scale = sorted(scale, key=lambda each: (each[0].low, not each[0].has_low))
        (first, first_row), (last, last_row) = scale[0], scale[-1]
        for low, high, row, side in (
            (-math.inf, start_of(feature, first), first_row, "below"),
            (end_of(feature, last), math.inf, last_row, "above"),
        ):
            if low < high and (count := self._count(low, high)):
                raise row.cells[0].fault(
                    f"{count:,} loans have a value {side} this, the table's last bin on that side. Add a bin for them, "
                    "or list the value under `special` in the spec if it is a code."
                )
            if low < high:
                remark(f"{feature.name}: values {side} {row.cells[0].text!r} get that bin's points. No loan has one.")
        edges, rows = [], [first_row]
        for (span, row), (following, next_row) in itertools.pairwise(scale):
            self._require_adjoining(span, row.cells[0], following, next_row.cells[0])
            if next_row is not row:
                edges.append(start_of(feature, following))
                rows.append(next_row)
        bins = []
        for (lower, upper), row in zip(itertools.pairwise([None, *edges, None]), rows, strict=True):
            label = span_label(span_of(feature, lower, upper))
            bins.append(Bin(kind="range", lower=lower, upper=upper, label=label, points=row.points, seen=row.seen))
        return bins

    def _require_adjoining(self, span: Span, cell: Cell, following: Span, next_cell: Cell) -> None:
        end, start = end_of(self._outlined, span), start_of(self._outlined, following)
        other = f"{cell.text!r} ({cell.place})"
        if end > start:
            if span.high == following.low:
                shared = wording.number_text(span.high)
                raise next_cell.fault(f"{shared} is also in {other}. Say which has it, as in [10, 20) or (10, 20].")
            raise next_cell.fault(f"this overlaps {other}. Correct one, or list a code under `special` in the spec.")
        if end == start:
            return
        # "10 - 19" and "20 - 29" adjoin if they are one step apart in their last digit, and no loan lies between.
        high, low = (Decimal(wording.number_text(value)) for value in (span.high, following.low))
        step = Decimal(10) ** min(0, *(int(each.as_tuple().exponent) for each in (high, low)))
        count = self._count(end, start)
        if count or not (span.has_high and following.has_low and low - high == step):
            inside = f", and {count:,} loans lie in it" if count else ""
            raise next_cell.fault(f"there is a gap between this and {other}{inside}. Make them meet, as in [10, 20).")

    def _count(self, low: float, high: float) -> int:
        low, high = (self._outlined.thresholds_for([end])[0] if math.isfinite(end) else end for end in (low, high))
        return int(((self._values >= low) & (self._values < high)).sum())

    def _level_bins(
        self, scale: list[tuple[tuple[str, ...], Row]], other: Row | None, remark: Callable[[str], None]
    ) -> list[Bin]:
        feature, labels, owners = self._outlined, self._labels, dict[str, Row]()
        for levels, row in scale:
            for level in levels:
                if (first := owners.setdefault(level, row)) is not row:
                    raise row.cells[0].fault(f"{level!r} is also in {first.cells[0].place}. Keep it in one bin.")
                if self._given.order and level not in labels:
                    raise row.cells[0].fault(f"{level!r} is not in the spec's `order`. Add it there, or correct it.")
        if unlisted := [level for level in labels if level not in owners]:
            if other and other.seen:
                owners |= dict.fromkeys(unlisted, other)
            else:
                named = wording.levels_label([labels[level] for level in unlisted])
                remark(f"{feature.name}: no row lists {named}, which the loans have. Those are flagged as unseen.")
        if unknown := [level for level in owners if level and level not in labels]:
            remark(f"{feature.name}: no loan has {wording.levels_label(unknown)}. Check the spelling.")
        groups: dict[Row, list[str]] = {}
        for level in [level for level in labels if level in owners] if self._given.order else owners:
            if self._given.order and owners[level] in groups and owners[level] != next(reversed(groups)):
                raise owners[level].cells[0].fault("these levels are not neighbours in the spec's `order`. Split them.")
            groups.setdefault(owners[level], []).append(level)
        return [self._level_bin(levels, row) for row, levels in groups.items()]

    def _level_bin(self, levels: list[str], row: Row) -> Bin:
        if levels == [""]:
            return self._outlined.bins[0].replace(points=row.points)
        labels = [self._labels.get(level, level) for level in levels]
        reason = None if self._given.order else wording.levels_reason(self._given, self._outlined.label, levels, labels)
        label = wording.levels_label(labels)
        return Bin(kind="levels", levels=tuple(levels), label=label, points=row.points, seen=row.seen, reason=reason)


def off_scale_place(feature: Feature, part: Code | str, cell: Cell) -> int:
    if isinstance(part, Code):
        return [bin.value for bin in feature.bins].index(part.value)
    if part == "other" and not feature.reads_text:
        raise cell.fault("for a number, this could mean several things. Write a range, a code or Missing.")
    return feature.missing_bin + (part == "other")


def start_of(feature: Feature, span: Span) -> float:
    return span.low if span.has_low or math.isinf(span.low) else just_above(feature, span.low)


def end_of(feature: Feature, span: Span) -> float:
    return just_above(feature, span.high) if span.has_high and math.isfinite(span.high) else span.high
