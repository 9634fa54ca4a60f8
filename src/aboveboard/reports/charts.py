"""Lines, dots and bars on two axes, as SVG."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from aboveboard.reports import svg
from aboveboard.reports.formats import MINUS
from aboveboard.reports.svg import Scale

PLOT_HEIGHT = 170
LEFT, RIGHT = 44, svg.WIDTH - 16
LINE_HEIGHT = 16


def plain_tick(value: float) -> str:
    return f"{value:zg}".replace("-", MINUS)


def percent_tick(value: float) -> str:
    return f"{plain_tick(100 * value)}%"


@dataclass(frozen=True)
class Axis:
    """The axis covers the data and `include`, out to round numbers. `names` puts words at fixed places instead."""

    title: str
    tick: Callable[[float], str] = plain_tick
    include: Sequence[float] = ()
    names: Mapping[float, str] | None = None


@dataclass(frozen=True)
class Series:
    """A "guide" is a dashed gray line, and "rings" are hollow dots. A series with no name is not in the legend.

    `intervals` and `labels` have an entry for each point. Points with an undefined coordinate are left out.
    """

    name: str
    points: Sequence[tuple[float | None, float | None]]
    style: Literal["line", "dots", "rings", "bars", "guide"] = "line"
    intervals: Sequence[tuple[float | None, float | None]] = ()
    labels: Sequence[str] = ()

    def defined(self) -> dict[int, tuple[float, float]]:
        return _defined(self.points)


def plot(series: Sequence[Series], x: Axis, y: Axis, marks: Mapping[str, float] | None = None) -> str:
    """`marks` are named vertical lines, such as a cut-off."""
    marks = marks or {}
    points = [point for each in series for point in each.defined().values()]
    ends = [end for each in series for interval in _defined(each.intervals).values() for end in interval]
    x_values = [*(point[0] for point in points), *marks.values(), *x.include] or [0]
    y_values = [*(point[1] for point in points), *ends, *y.include] or [0]
    x_ticks, y_ticks = svg.round_ticks(min(x_values), max(x_values), 7), svg.round_ticks(min(y_values), max(y_values))
    x_ends = (min(x_values) - 0.5, max(x_values) + 0.5) if x.names else (x_ticks[0], x_ticks[-1])
    top = 24 + LINE_HEIGHT * bool(marks) // 2
    bottom = top + PLOT_HEIGHT
    across, up = Scale(*x_ends, LEFT, RIGHT), Scale(y_ticks[0], y_ticks[-1], bottom, top)
    names = x.names or {tick: x.tick(tick) for tick in x_ticks}
    shapes = [
        *value_axis(y.title, y_ticks, y.tick, up),
        *svg.spaced_labels([(across(at), name) for at, name in names.items()], bottom + LINE_HEIGHT),
        svg.label((LEFT + RIGHT) / 2, bottom + 2 * LINE_HEIGHT, x.title),
    ]
    colors = _colors(series)
    for each, color in zip(series, colors, strict=True):
        shapes += _drawn(each, color, across, up)
    for name, at in marks.items():
        shapes.append(svg.line([(across(at), top - 4), (across(at), bottom)], svg.INK, dashed=True))
        shapes += svg.spaced_labels([(across(at), name)], top - 8)
    legend, last_line = _legend(series, colors, bottom + 2 * LINE_HEIGHT)
    return svg.picture([*shapes, *legend], last_line + 6)


def value_axis(title: str, ticks: Sequence[float], text: Callable[[float], str], up: Scale) -> Iterator[str]:
    yield svg.label(0, 11, title, "start")
    for tick in ticks:
        yield svg.line([(LEFT, up(tick)), (RIGHT, up(tick))], svg.GRID if tick else svg.FAINT)
        yield svg.label(LEFT - 6, up(tick) + 4, text(tick), "end")


def _defined(pairs: Sequence[tuple[float | None, float | None]]) -> dict[int, tuple[float, float]]:
    return {
        place: (first, second)
        for place, (first, second) in enumerate(pairs)
        if first is not None and second is not None and math.isfinite(first + second)
    }


def _colors(series: Sequence[Series]) -> list[str]:
    colored = [place for place, each in enumerate(series) if each.style != "guide"]
    return [
        svg.COLORS[colored.index(place) % len(svg.COLORS)] if place in colored else svg.MUTED
        for place in range(len(series))
    ]


def _drawn(series: Series, color: str, across: Scale, up: Scale) -> Iterator[str]:
    placed = {place: (across(x), up(y)) for place, (x, y) in series.defined().items()}
    if series.style in ("line", "guide"):
        is_guide = series.style == "guide"
        yield svg.line(placed.values(), color, 1 if is_guide else 1.8, dashed=is_guide)
        return
    lefts = sorted(x for x, _ in placed.values())
    half_width = 0.44 * min((right - left for left, right in itertools.pairwise(lefts)), default=20)
    intervals = _defined(series.intervals)
    for place, (x, y) in placed.items():
        if place in intervals:
            yield svg.line([(x, up(end)) for end in intervals[place]], color)
        if series.style == "bars":
            yield svg.box(x - half_width, x + half_width, y, up.start, color)
        else:
            yield svg.dot(x, y, color, hollow=series.style == "rings")
        if series.labels:
            yield svg.label(x, y - 7, series.labels[place])


def _legend(series: Sequence[Series], colors: Sequence[str], y: float) -> tuple[list[str], float]:
    """The legend's shapes under the line at `y`, and where its last line is."""
    shapes: list[str] = []
    x = math.inf
    for each, color in zip(series, colors, strict=True):
        if not each.name:
            continue
        width = 32 + len(each.name) * svg.CHARACTER_WIDTH
        if x + width > svg.WIDTH + 12:
            x, y = LEFT, y + LINE_HEIGHT + 2
        if each.style in ("line", "guide"):
            shapes.append(svg.line([(x, y - 4), (x + 14, y - 4)], color, 1.8, dashed=each.style == "guide"))
        else:
            shapes.append(svg.dot(x + 9, y - 4, color, hollow=each.style == "rings"))
        shapes.append(svg.label(x + 19, y, each.name, "start"))
        x += width
    return shapes, y
