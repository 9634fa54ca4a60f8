from collections import Counter

import numpy as np
import pytest

from aboveboard.formulas import parse

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("text", "nonnegative", "expected"),
    [
        ("b / c", "", "constant"),
        ("is_missing(a)", "", "constant"),
        ("is_missing(log(a))", "a", None),
        ("coalesce(a, -a)", "", "rises"),
        ("coalesce(b, -a)", "", "falls"),
        ("coalesce(sqrt(a), 0)", "", None),
        ("a / -2", "", "falls"),
        ("a / -b", "b", None),
        ("a / (-1 - b)", "b", "falls"),
        ("-b / a", "ab", "rises"),
        ("b / (a - 1)", "ab", None),
        ("a * a", "a", "rises"),
        ("a * a", "", None),
        ("a * abs(b)", "", "rises"),
        ("a * (b > 0)", "", "rises"),
        ("a - a", "", None),
        ("abs(a)", "", None),
        ("abs(min(a, 0))", "", "falls"),
        ("sqrt(a)", "a", "rises"),
        ("sqrt(max(a, 0))", "", "rises"),
        ("log(1 + a / b)", "ab", "rises"),
        ("a == 0", "a", "falls"),
        ("a != 0", "a", "rises"),
        ("a == 1", "a", None),
        ("a * ((b == 2) - 0.5)", "", None),
        ("a > 3 and not b > a", "", "rises"),
        ("a > 3 and a < 9", "", None),
        ("if(b > 0, a / c, 0)", "c", "rises"),
        ("if(a > 0, b / a, 0)", "ab", None),
        ("if(a > 3, b, 0)", "b", None),
        ("if(a > 3, coalesce(b, 0), 0)", "b", "rises"),
        ("if(a < 1, 30, if(a < 2, 20, 10))", "", "falls"),
    ],
)
def test_trend_in_a(text, nonnegative, expected):
    assert parse(text).trend("a", set(nonnegative)) == expected


def test_a_share_of_a_total_really_dips_after_rounding():
    neighbours = 7 + np.arange(1000) * np.spacing(7.0)
    formula = parse("a / (a + 3)")
    assert (np.diff(formula.evaluate({"a": neighbours})) < 0).any()
    assert formula.trend("a", {"a"}) is None


@pytest.mark.parametrize("nonnegative", ["", "a", "bc", "abc"])
def test_no_row_contradicts_a_proof(random_formulas, nasty_numbers, nonnegative):
    def allowed(name):
        return nasty_numbers[nasty_numbers >= 0] if name in nonnegative else nasty_numbers

    grid = np.meshgrid(allowed("a"), np.append(allowed("b"), np.nan), np.append(allowed("c"), np.nan), indexing="ij")
    columns = {name: values.ravel() for name, values in zip("abc", grid, strict=True)}
    proved = Counter()
    for formula in random_formulas:
        if trend := formula.trend("a", set(nonnegative)):
            proved[trend] += 1
            results = formula.evaluate(columns).reshape(grid[0].shape)
            steps = np.diff(results, axis=0)
            assert (np.isnan(results) == np.isnan(results[0])).all(), formula.text
            assert trend == "falls" or not (steps < 0).any(), formula.text
            assert trend == "rises" or not (steps > 0).any(), formula.text
    assert min(proved["rises"], proved["falls"], proved["constant"]) > 50


def test_this_machines_log_keeps_neighbours_in_order():
    # Libraries change table entry or method at short binary fractions, so those are the places to look.
    centres = np.outer(2.0 ** np.array([-1000, -20, -2, -1, 0, 1, 2, 3, 10, 20, 40, 98]), 1 + np.arange(512) / 512)
    centres = np.append(centres, 10 ** np.random.default_rng(0).uniform(-30, 29, 4000))
    runs = (centres.view(np.int64)[:, None] + np.arange(-64, 64)).view(np.float64)
    results = parse("log(a)").evaluate({"a": runs.ravel()}).reshape(runs.shape)
    assert (np.diff(results) >= 0).all()
