"""The page of a search for less discriminatory alternatives. It shows the trade-off, and chooses nothing."""

from collections.abc import Iterator
from typing import Literal

from aboveboard.fairness.alternatives.approvals import Ratio
from aboveboard.fairness.alternatives.record import Method, OnHoldout, Rows, SearchRecord, Tried
from aboveboard.reports import charts
from aboveboard.reports.document import (
    Block,
    Bullets,
    Callout,
    Code,
    Document,
    Fields,
    Figure,
    Paragraph,
    Section,
    Table,
    Tag,
    Text,
    side_by_side,
)
from aboveboard.reports.formats import UNDEFINED, count, counted, exclusions, listed, number, percent, signed, span
from aboveboard.reports.rendering import to_html

MOST_GROUPS_IN_SUMMARY = 3
MOST_PLOTS = 8

_LABELS_TAG = Tag("used group labels", "medium")
_SERIES: dict[Method, tuple[str, Literal["dots", "rings"]]] = {
    "base": ("Base card", "dots"),
    "drop": ("One input dropped", "dots"),
    "coarser": ("Coarser bins", "dots"),
    "penalty": ("Penalty (used group labels)", "rings"),
}


def alternatives_page(record: SearchRecord) -> str:
    groups = record.groups
    plotted = [each for each in groups if not each.too_few][:MOST_PLOTS]
    return to_html(
        Document(
            genre="Search for less discriminatory alternatives",
            title=record.model,
            subtitle=f"{counted(len(record.candidates), 'certified scorecard')}, each approving exactly "
            f"{100 * record.approval_rate:g}% of {counted(record.holdout.loans, 'held-out loan')}",
            front=[*_cautions(record), *side_by_side([_trade_off(record, each) for each in plotted])],
            sections=[
                Section("Candidates", _candidates(record, groups[:MOST_GROUPS_IN_SUMMARY]), "candidates"),
                Section("Each group", [_of_group(record, each) for each in groups], "groups"),
                Section("Tried and not kept", [_not_kept(record)], "not-kept"),
                Section("How the search was made", _method(record), "method"),
            ],
            footer=f"Aboveboard {record.version}. alternatives.json holds every figure on this page.",
        )
    )


def _cautions(record: SearchRecord) -> Iterator[Block]:
    if not record.behind:
        yield Callout(
            "On the fitted loans, no group that is large enough to judge is approved less often than its reference, "
            "so no other card was tried. That is no proof that the card is lawful."
        )
        return
    yield Paragraph(
        f"On the fitted loans the base card approves {listed(record.behind)} less often than the reference. A plot "
        "shows each candidate by its number: a ratio nearer 1 is a narrower gap, and further right is more accurate. "
        "Nothing is chosen here. A person weighs the two, and records the choice and its reasons."
    )
    if any(each.used_group_labels for each in record.candidates):
        yield Callout(
            "Hollow dots used group labels in fitting. No card reads a protected attribute when it scores, and all "
            "applicants face one cut-off, but whether labels may shape a model is a legal question. Ask counsel.",
            "medium",
        )


def _measured(record: SearchRecord) -> list[tuple[Tried, OnHoldout]]:
    return [(each, each.holdout) for each in record.candidates if each.holdout]


def _trade_off(record: SearchRecord, group: Ratio) -> Figure:
    measured, series, labelled = _measured(record), [], _labelled(record, group)
    for method, (name, style) in _SERIES.items():
        if own := [(tried, held) for tried, held in measured if tried.method == method]:
            points = [(held.auc, held.of(group).air) for _, held in own]
            series.append(charts.Series(name, points, style, labels=[labelled.get(each.name, "") for each, _ in own]))
    base_auc = measured[0][1].auc
    svg = charts.plot(
        series,
        charts.Axis("Hold-out AUC"),
        charts.Axis("Adverse impact ratio"),
        {} if base_auc is None else {"One AUC point below the base": base_auc - 0.01},
    )
    caption = f"{group.name}, against {group.reference}"
    return Figure(svg, caption, f"Adverse impact ratio against AUC for {caption}. The tables give the same figures.")


def _labelled(record: SearchRecord, group: Ratio) -> dict[str | None, str]:
    """The number of each candidate whose label would not run into an earlier one."""
    points = {tried.name: (held.auc or 0, held.of(group).air or 0) for tried, held in _measured(record)}
    width, height = (max(values) - min(values) for values in zip(*points.values(), strict=True))
    placed: dict[str | None, tuple[float, float]] = {}
    for name, (x, y) in points.items():
        if all(abs(x - left) > width / 14 or abs(y - up) > height / 7 for left, up in placed.values()):
            placed[name] = x, y
    return {name: str(int(str(name).split("_")[0])) for name in placed}


def _candidates(record: SearchRecord, groups: list[Ratio]) -> list[Block]:
    rows: list[list[Text]] = [
        [
            str(tried.name),
            [tried.description, " ", _LABELS_TAG] if tried.used_group_labels else tried.description,
            number(held.auc, 4),
            signed(held.auc_change, 4),
            *(_air(held.of(group)) for group in groups),
        ]
        for tried, held in _measured(record)
    ]
    costs: list[list[Text]] = [
        [
            str(tried.name),
            _interval(held.auc_change_interval if tried.method != "base" else None, 4),
            percent(held.bad_rate_of_approved, 2),
            str(held.cutoff),
            percent(held.tied_share, 0),
        ]
        for tried, held in _measured(record)
    ]
    return [
        Table(
            ["Folder", "Card", "AUC", "Change", *(f"Ratio, {group.name}" for group in groups)],
            rows,
            "lwrr" + "r" * len(groups),
            "On the hold-out. A ratio is the group's approval rate over its reference's.",
        ),
        Table(
            ["Folder", "Change in AUC, 95% interval", "Bad among the approved", "Cut-off", "Approved of those on it"],
            costs,
            "wrrrr",
            "What each card costs. Each has its own scale, and so its own cut-off.",
        ),
    ]


def _air(ratio: Ratio) -> str:
    return "too few" if ratio.too_few else number(ratio.air)


def _interval(ends: tuple[float, float] | None, digits: int = 3) -> str:
    return span(*ends, digits) if ends else UNDEFINED


def _of_group(record: SearchRecord, group: Ratio) -> Block:
    title = f"{group.name}, against {group.reference}: {counted(group.n, 'held-out loan')}"
    if group.too_few:
        return Paragraph([f"{title}. ", Tag("too few to tell", "medium")])
    rows: list[list[Text]] = []
    for tried, held in _measured(record):
        own = held.of(group)
        gain = [UNDEFINED] * 2 if tried.method == "base" else [signed(own.gain, 3), _interval(own.gain_interval)]
        rows.append([str(tried.name), percent(own.rate), number(own.air), _interval(own.air_interval), *gain])
    return Table(["Folder", "Approved", "Ratio", "95% interval", "Gain", "95% interval"], rows, "wrrrrr", title)


def _not_kept(record: SearchRecord) -> Block:
    if not record.not_kept:
        return Paragraph("Every card that was tried is a candidate.")
    rows = [[each.description, str(each.not_kept)] for each in record.not_kept]
    return Table(["Trial", "Why it was not kept"], rows, "lw")


def _method(record: SearchRecord) -> list[Block]:
    return [
        Fields(
            [
                ("Searched on", _source(record.fitted)),
                ("Compared on", _source(record.holdout)),
                ("Hold-out", record.holdout_rule),
            ]
        ),
        Bullets(
            [
                *exclusions(record.rows_left_out),
                *record.remarks,
                "Which cards to try and to keep was settled on the fitted loans alone.",
                "Loans on the cut-off count as approved in part, so that every card approves exactly the same share.",
                "Only loans with a known outcome are compared. Among all applicants the gaps may differ.",
                "Intervals are for one card at a time. The best of many looks a little better than it is, so confirm "
                "the chosen card on new loans.",
            ]
        ),
    ]


def _source(rows: Rows) -> Text:
    return [f"{count(rows.loans)} loans of {rows.origin}, SHA-256 ", Code(rows.sha256)]
