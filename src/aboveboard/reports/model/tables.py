"""Every table of the card, as a picture and as numbers."""

import itertools
from collections.abc import Sequence

from aboveboard.reports.document import Bar, Block, Code, Columns, Figure, Link, Paragraph, Section, Shaded, Table, Text
from aboveboard.reports.formats import count, counted, listed, number, percent, signed
from aboveboard.reports.model.card_facts import FEWEST_SHOWN, CardFacts, FeatureTable, Line, PairTable
from aboveboard.reports.model.points_plot import points_plot
from aboveboard.reports.model.terms import TERMS, Terms
from aboveboard.scorecard.wording import range_label

MOST_LINES_BESIDE_PLOT = 26
LONGEST_SLOT_NAME = 32
FULL_SHADE = 10
"""The fewest points that get the deepest shade, so that a table of small points looks pale."""

_DIRECTIONS = {"rises": "Risk rises", "falls": "Risk falls", "free": "Either way", "category": "Category"}
_BEHAVIORS = {
    "rises": "Points never rise as the value does.",
    "falls": "Points never fall as the value rises.",
    "free": "No direction is declared.",
    "category": "Levels of like risk share a line.",
}


def features_section(card: CardFacts) -> Section:
    terms = TERMS[card.outcome.kind]
    ranked = sorted(enumerate(card.features, 1), key=lambda each: -each[1].gain)
    most = max(ranked[0][1].gain, 1e-9)
    overview: list[list[Text | Bar]] = [
        [
            Link(feature.label, f"feature-{place}"),
            _DIRECTIONS[feature.risk],
            count(len(feature.lines)),
            count(feature.spread),
            Bar(number(feature.gain, 1), max(feature.gain, 0) / most),
        ]
        for place, feature in ranked
    ]
    parts = "one line of each table below" + (" and one cell of each pair's table" if card.pairs else "")
    blocks: list[Block] = [
        Paragraph(
            f"A score is {count(card.base_points)} base points, plus {parts}. Higher is safer. Nothing else runs in "
            "production, so any score can be added up by hand. Edges are printed exactly as they are stored. In a "
            "formula, a special code counts as missing."
        ),
        Table(["Feature", "As it rises", "Lines", "Points, best less worst", "Earned"], overview, "wlrrr"),
        Paragraph(
            f"Earned is the log-likelihood that a table adds when each {terms.record} is left out of its own "
            "prediction. Near or below zero, the table says nothing that the others do not.",
            small=True,
        ),
        Paragraph(
            f"In the plots, each line of a table has the same width, and gray bars show where the {terms.record}s lie. "
            "Special codes, missing values (none) and values never seen (new) stand apart. A hollow dot, and a dagger "
            f"in a table, mark a line that no {terms.record} reached in fitting: it gets neutral points, and the score "
            f"is flagged. With fewer than {FEWEST_SHOWN} {terms.record}s, a level is not named and a rate is not shown."
        ),
        *(_feature(feature, f"feature-{place}", terms) for place, feature in ranked),
    ]
    return Section("Points for each feature", blocks, "features")


def pairs_section(card: CardFacts) -> Section:
    if not card.pairs:
        return Section("Points for pairs", [Paragraph("This card has no tables for pairs of features.")], "pairs")
    introduction = Paragraph(
        f"{counted(len(card.pairs), 'pair')} of features add points of their own, shown from the one that earned most. "
        "Blue cells add and orange cells take away. Rows and columns are headed by the line numbers (#) of each "
        "feature's own table. The certificate covers these tables too."
    )
    return Section("Points for pairs", [introduction, *(_pair(card, pair) for pair in card.pairs)], "pairs")


def _feature(feature: FeatureTable, anchor: str, terms: Terms) -> Section:
    source: Text = ["Formula ", Code(feature.formula)] if feature.formula else ["Column ", Code(str(feature.column))]
    if feature.lookup_column:
        source = [source, ", looked up as ", Code(feature.lookup_column)]
    floored = f" A negative {listed(feature.floored)} counts as zero." if feature.floored else ""
    grouped = f" Its reasons are given under {feature.group}." if feature.group else ""
    points = [line.points for line in feature.lines]
    records = f"{terms.record.capitalize()}s"
    plot = Figure(
        points_plot(feature.lines, records),
        "",
        f"Points for {feature.label}, from {signed(min(points))} to {signed(max(points))}. The table gives each value.",
    )
    header = ["#", "Value", "Points", records, terms.rate.capitalize()]
    rows = [
        [str(place), _line_text(line), signed(line.points), count(line.rows), percent(line.bad_rate)]
        for place, line in enumerate(feature.lines, 1)
    ]
    # A long table starts under the plot and goes on beside it.
    under_plot = (len(rows) - 12) // 2 if len(rows) > MOST_LINES_BESIDE_PLOT else 0
    first, second = (Table(header, part, "rwrrr") for part in (rows[:under_plot], rows[under_plot:]))
    return Section(
        feature.label,
        [
            Paragraph([source, f". {_BEHAVIORS[feature.risk]}{floored}{grouped}"], small=True),
            Columns([plot, first] if under_plot else [plot], [second]),
        ],
        anchor,
    )


def _line_text(line: Line) -> str:
    return line.label + (f" ({line.limit.replace('_', ' ')})" if line.limit else "") + ("" if line.seen else " †")


def _pair(card: CardFacts, pair: PairTable) -> Section:
    down, across = map(card.feature, pair.features)
    deepest = max(FULL_SHADE, *(abs(cell) for cells in pair.points for cell in cells))
    rows: list[list[Text | Shaded]] = [
        [_slot_name(down, lines), *(Shaded(signed(cell), cell / deepest) for cell in cells)]
        for lines, cells in zip(pair.rows, pair.points, strict=True)
    ]
    header = ["Line", *(f"#{_line_numbers(lines)}" for lines in pair.columns)]
    key = "; ".join(_slot_name(across, lines) for lines in pair.columns)
    return Section(
        f"{down.label} with {across.label}",
        [
            Paragraph(
                f"Earned {number(pair.gain, 1)}. Down: {down.label}. Across: {across.label} ({key}).", small=True
            ),
            Table(header, rows, "w" + "r" * len(pair.columns), heat_map=True),
        ],
    )


def _slot_name(feature: FeatureTable, numbers: Sequence[int]) -> str:
    """The numbers of the lines that share a row or column of a pair, and their values if those are short to say."""
    lines = [feature.lines[each - 1] for each in numbers]
    values = ", ".join(line.label for line in lines)
    if lines[-1].kind == "range" and len(_runs(numbers)) == 1:
        values = range_label(lines[0].lower, feature.lines[numbers[-1]].lower)
    return f"#{_line_numbers(numbers)}" + (f": {values}" if len(values) <= LONGEST_SLOT_NAME else "")


def _line_numbers(lines: Sequence[int]) -> str:
    return ", ".join(f"{run[0]}\N{EN DASH}{run[-1]}" if len(run) > 1 else str(run[0]) for run in _runs(lines))


def _runs(lines: Sequence[int]) -> list[list[int]]:
    grouped = itertools.groupby(enumerate(lines), key=lambda each: each[1] - each[0])
    return [[line for _, line in run] for _, run in grouped]
