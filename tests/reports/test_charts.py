import math
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aboveboard.reports import formats, svg
from aboveboard.reports.charts import Axis, Series, plot

values = st.floats(-1e9, 1e9)
maybe = st.none() | st.just(math.nan) | values


@given(values, values)
def test_ticks_are_few_and_cover_the_values(one, other):
    low, high = sorted([one, other])
    ticks, slack = svg.round_ticks(low, high), 1e-6 * (high - low + 1)
    assert ticks[0] - slack <= low <= high <= ticks[-1] + slack
    assert 2 <= len(ticks) == len(set(ticks)) <= 7


@given(st.lists(st.tuples(maybe, maybe), max_size=6), st.text(max_size=20))
def test_any_points_and_names_give_a_picture_with_every_defined_point_inside(points, name):
    series = Series("", points, "dots", labels=[name] * len(points))
    picture = ElementTree.fromstring(plot([series], Axis(name), Axis(name)))
    _, _, width, height = map(float, picture.get("viewBox").split())
    dots = [(float(dot.get("cx")), float(dot.get("cy"))) for dot in picture.findall("{*}circle")]
    assert len(dots) == sum(x is not None and y is not None and not math.isnan(x + y) for x, y in points)
    assert all(0 <= x <= width and 0 <= y <= height for x, y in dots)


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (formats.number(None), formats.UNDEFINED),
        (formats.percent(math.nan), formats.UNDEFINED),
        (formats.span(0.1, None), formats.UNDEFINED),
        (formats.signed(-0.0001, 2), "0.00"),
        (formats.signed(-3), f"{formats.MINUS}3"),
        (formats.p_value(1e-9), "< 0.001"),
        (formats.counted(1200, "row"), "1,200 rows"),
        (formats.listed(list("abcde"), 3), "a, b and 3 more"),
    ],
)
def test_numbers_read_plainly(shown, expected):
    assert shown == expected
