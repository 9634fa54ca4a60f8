"""A feature's table as a picture: its points above, and where the loans lie below."""

from collections.abc import Sequence

from aboveboard.reports import charts, svg
from aboveboard.reports.model.card_facts import Line
from aboveboard.reports.svg import Scale

TOP, BOTTOM = 24, 150
SHARES_TOP, SHARES_BOTTOM = 162, 190
GAP = 14
APART_WIDTH = 32
WIDEST_BAR = 44
LEAST_REACH = 5
"""The axis covers this many points each way, so that a weak feature looks flat."""

_SHORT_NAMES = {"missing": "none", "unseen": "new"}


def points_plot(lines: Sequence[Line], records: str) -> str:
    """Bins have equal widths. Special codes, missing and unseen values stand apart from the scale."""
    on_scale = sum(line.kind == lines[0].kind for line in lines)
    places = _places(on_scale, len(lines) - on_scale)
    points = [line.points for line in lines]
    ticks = svg.round_ticks(min(-LEAST_REACH, *points), max(LEAST_REACH, *points), 6, whole=True)
    up, share = (
        Scale(ticks[0], ticks[-1], BOTTOM, TOP),
        Scale(0, max(line.share for line in lines), SHARES_BOTTOM, SHARES_TOP),
    )
    shapes = [*charts.value_axis("Points", ticks, charts.plain_tick, up)]
    is_range = lines[0].kind == "range"
    steps: list[tuple[float, float]] = []
    for number, (line, (left, right)) in enumerate(zip(lines, places, strict=True)):
        inset = max((right - left) * 0.1, (right - left - WIDEST_BAR) / 2)
        shapes.append(svg.box(left + inset, right - inset, SHARES_BOTTOM, share(line.share), svg.FAINT))
        if number >= on_scale:
            shapes.append(svg.dot((left + right) / 2, up(line.points), svg.COLORS[1], hollow=not line.seen))
        elif is_range:
            steps += [(left, up(line.points)), (right, up(line.points))]
        else:
            shapes.append(svg.box(left + inset, right - inset, up(0), up(line.points), svg.COLORS[0]))
    if is_range:
        shapes.append(svg.line(steps, svg.COLORS[0], 1.8))
        names = [
            (left, _short(line.lower)) for line, (left, _) in zip(lines, places, strict=True) if line.lower is not None
        ]
    else:
        texts = [line.label for line in lines[:on_scale]]
        if max(map(len, texts)) * svg.CHARACTER_WIDTH + 8 > places[0][1] - places[0][0]:
            texts = [f"#{number}" for number in range(1, on_scale + 1)]
        names = [(sum(place) / 2, text) for place, text in zip(places, texts, strict=False)]
    apart = [
        (sum(place) / 2, _SHORT_NAMES.get(line.kind) or _short(line.value or 0))
        for line, place in zip(lines[on_scale:], places[on_scale:], strict=True)
    ]
    below = SHARES_BOTTOM + 14
    shapes += svg.spaced_labels(names, below, right=places[on_scale][0]) + svg.spaced_labels(apart, below, gap=1)
    shapes.append(svg.line([(charts.LEFT, SHARES_BOTTOM), (charts.RIGHT, SHARES_BOTTOM)], svg.FAINT))
    shapes.append(svg.label(charts.LEFT - 6, SHARES_BOTTOM - 4, records, "end"))
    return svg.picture(shapes, below + 5)


def _places(on_scale: int, apart: int) -> list[tuple[float, float]]:
    """The left and right of each bin."""
    room = charts.RIGHT - charts.LEFT
    start = charts.RIGHT - min(apart * APART_WIDTH, room / 2)
    parts = Scale(0, on_scale, charts.LEFT, start - GAP), Scale(0, apart, start, charts.RIGHT)
    return [(part(at), part(at + 1)) for part in parts for at in range(int(part.high))]


def _short(value: float) -> str:
    """To six digits. The table has them all."""
    size, suffix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e4 else (1, "")
    return charts.plain_tick(value / size) + suffix
