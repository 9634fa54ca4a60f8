import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aboveboard import InputError
from aboveboard.formulas import ExactFormula, decimal_of, parse
from aboveboard.tables import level_key


def value(text, **row):
    numbers = {
        name: [None if one is None else decimal_of(one)] for name, one in row.items() if not isinstance(one, str)
    }
    texts = {name: [level_key(one)] for name, one in row.items()}
    return ExactFormula(text, level_key).evaluate(1, numbers, texts)[0]


@pytest.mark.parametrize(
    ("text", "row", "expected"),
    [
        ("a + 0.2 == 0.3", {"a": 0.1}, 1),
        ("dti(a + b, c) > 0.43", {"a": 1000.1, "b": 290.2, "c": 3000.0}, 1),
        ("dti(a + b, c) > 0.3", {"a": 0.1, "b": 0.2, "c": 1.0}, 0),
        ("dti(a, b) > 0.43", {"a": 100.0, "b": -5.0}, 1),
        ("dti(a, b) > 0.43", {"a": 0.0, "b": 0.0}, 1),
        ("dti(a, b)", {"a": -1.0, "b": 5.0}, None),
        ("dscr(a, b) >= 1.25", {"a": 0.35, "b": 0.28}, 1),
        ("dscr(a, b) >= 1.25", {"a": 10.0, "b": 0.0}, 1),
        ("dscr(a, b)", {"a": 10.0, "b": -1.0}, None),
        ("ltv(a, b)", {"a": 160_000.0, "b": 200_000.0}, Decimal("0.8")),
        ("ltv(a, b) > 0.8", {"a": 1.0, "b": 0.0}, 1),
        ("payment(a, 0.06, 360)", {"a": 200_000.0}, Decimal("1199.10")),
        ("payment(a, 0, 8)", {"a": 1.0}, Decimal("0.13")),
        ("payment(a, 6, 360)", {"a": 1.0}, None),
        ("payment(a, 0.06, 1.5)", {"a": 1.0}, None),
        ("payment(a, 0.06, 12)", {"a": None}, None),
        ('s == "TX"', {"s": " tx "}, 1),
        ("s != 'TX'", {"s": "CA"}, 1),
        ("s != 'TX'", {"s": None}, None),
        ("s in ('O''Neil', \"b\")", {"s": "O'Neil"}, 1),
        ("s not in ('a', 'b') and n > 1", {"s": "c", "n": 2.0}, 1),
        ("not s in ('a', 'b')", {"s": "a"}, 0),
        ("n in (36, 60, -1)", {"n": -1.0}, 1),
        ("n + 1 not in (36, 60)", {"n": 35.0}, 0),
        ("n in (36, 60)", {"n": None}, None),
        ("is_missing(s)", {"s": None}, 1),
    ],
)
def test_results(text, row, expected):
    assert value(text, **row) == expected


@given(st.integers(1, 10**10), st.integers(0, 3600), st.integers(1, 480))
def test_the_payment_is_the_exact_annuity_to_the_nearest_cent(cents, basis_points, months):
    monthly, principal = Fraction(basis_points, 120_000), Fraction(cents, 100)
    exact = principal * monthly / (1 - (1 + monthly) ** -months) if monthly else principal / months
    found = value("payment(a, r, n)", a=cents / 100, r=basis_points / 10_000, n=float(months))
    assert Fraction(found) == Fraction(math.floor(exact * 100 + Fraction(1, 2)), 100)


_TEXTS = st.recursive(
    st.sampled_from(["a", "b", "0", "2"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                *(f"({{}} {operator} {{}})" for operator in ("+", "-", "*", "<", ">=", "==", "!=", "and", "or")),
                *("min({}, {})", "max({}, {}, {})", "if({}, {}, {})", "coalesce({}, {})"),
                *("is_missing({})", "abs({})", "(-{})", "(not {})"),
            ]
        ),
        *[inner] * 3,
    ),
    max_leaves=12,
)
_SMALL = st.none() | st.integers(-3, 3).map(float)


@given(_TEXTS, _SMALL, _SMALL, st.sampled_from(["{} + a * 0", "{} / b", "sqrt({} + a)", "log({} + a)"]))
def test_rules_and_features_are_one_language(text, a, b, outer):
    text = outer.format(text)
    (expected,) = parse(text).evaluate({"a": np.array([a], float), "b": np.array([b], float)})
    found = value(text, a=a, b=b)
    assert (math.nan if found is None else float(found)) == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + 1 == 'x'", "only a column"),
        ("'x' == a", "Text goes after a column"),
        ("a < 'x'", "Text goes after a column"),
        ("a in ('x', 1)", "mixes texts and numbers"),
        ("a in (1,000, 2)", "thousands"),
        ("a in 'x'", "round brackets"),
        ("a not b", "expected 'in'"),
        ("a == 'x", "never closed"),
        ("a == 'x' == 'y'", "chained"),
        ("pmt(a, 1, 2)", "Did you mean 'payment'"),
        ("dti(a)", "takes 2 arguments"),
    ],
)
def test_faults_say_what_to_write(text, message):
    with pytest.raises(InputError, match=message):
        ExactFormula(text)


@pytest.mark.parametrize("text", ["dti(a, b)", "payment(a, 0.1, 12)", "a == 'x'", "a in (1, 2)"])
def test_a_feature_refuses_what_the_exports_cannot_carry(text):
    with pytest.raises(InputError, match="Formula, character"):
        parse(text)
