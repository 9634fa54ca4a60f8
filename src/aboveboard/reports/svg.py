"""The few shapes that charts are drawn with, in the part of SVG that browsers and Typst read alike."""

import html
import math
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

WIDTH = 380
FONT_SIZE = 11
CHARACTER_WIDTH = 6.2
INK, MUTED, FAINT, GRID = "#1d2733", "#566270", "#b9c2cc", "#e6e9ed"
COLORS = ("#1f5c8b", "#c2611f", "#2f7d62", "#7b549c", "#8a7412", "#a83a57")

_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Scale(NamedTuple):
    """Maps the values from `low` to `high` onto the positions from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        return self.start + (value - self.low) / (self.high - self.low) * (self.end - self.start)


def round_ticks(low: float, high: float, most: int = 5, whole: bool = False) -> list[float]:
    """Round numbers, evenly spaced, from at or below `low` to at or above `high`."""
    if high - low < 1e-9:
        low, high = low - 1, high + 1
    least = max((high - low) / most, 1 if whole else 0)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least * (1 - 1e-9))
    return [round(at * step, 12) for at in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def picture(shapes: Iterable[str], height: float) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height:g}" font-size="{FONT_SIZE}" '
        f'font-family="Libertinus Serif" stroke-linejoin="round" fill="{MUTED}">{"".join(shapes)}</svg>'
    )


def line(points: Iterable[tuple[float, float]], color: str, width: float = 1, dashed: bool = False) -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    dashes = ' stroke-dasharray="4 3"' if dashed else ""
    return f'<polyline points="{path}" fill="none" stroke="{color}" stroke-width="{width}"{dashes}/>'


def box(left: float, right: float, one_end: float, other_end: float, color: str) -> str:
    top, height = min(one_end, other_end), abs(one_end - other_end)
    return f'<rect x="{left:.1f}" y="{top:.1f}" width="{right - left:.1f}" height="{height:.1f}" fill="{color}"/>'


def dot(x: float, y: float, color: str, hollow: bool = False) -> str:
    fill = "#fff" if hollow else color
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{fill}" stroke="{color}" stroke-width="1.3"/>'


def label(x: float, y: float, text: str, anchor: Literal["start", "middle", "end"] = "middle") -> str:
    safe = html.escape(_NOT_XML.sub(" ", text))
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{safe}</text>'


def spaced_labels(labels: Iterable[tuple[float, str]], y: float, right: float = WIDTH, gap: float = 8) -> list[str]:
    """Centered labels from left to right, without those that would touch the one before or pass `right`."""
    shapes, taken = [], 0.0
    for x, text in labels:
        half = len(text) * CHARACTER_WIDTH / 2
        if x - half >= taken and x + half <= right:
            shapes.append(label(x, y, text))
            taken = x + half + gap
    return shapes
