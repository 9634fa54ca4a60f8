import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from table_files import table_of

from aboveboard.errors import InputError
from aboveboard.tables import NumberStyle, number_of, read

STYLES = st.none() | st.builds(
    NumberStyle, st.sampled_from([None, ".", ","]), st.sampled_from(["written", "points", "fraction", "unknown"])
)


def column(*cells):
    return read(pl.DataFrame({"x": list(cells)}))


def outcome(reader):
    try:
        return repr(float(reader()) + 0.0)
    except InputError as error:
        return str(error).partition("'x': ")[2]


@pytest.mark.parametrize(
    ("text", "expected"),
    {
        "$1,200.50": 1200.5,
        "13.5%": 13.5,
        "13,5 %": 13.5,
        "1.200,50": 1200.5,
        "1.200,50 €": 1200.5,
        "(300)": -300,
        "($1,300.00)": -1300,
        "$(300)": -300,
        "-$5": -5,
        "$-5": -5,
        "300-": -300,
        "1 200,50": 1200.5,
        "1\u202f200,50": 1200.5,
        "CHF 1'200.50": 1200.5,
        "12,34,567.5": 1234567.5,
        "Rs. 500": 500,
        "1,200,000": 1200000,
        "1.200.000": 1200000,
        "0,125": 0.125,
        "$1,200": 1200,
        "\u22127": -7,
        " 1.5E+3 ": 1500,
        "1,5e-3": 0.0015,
        ".5": 0.5,
        "TRUE": 1,
        " n/A ": math.nan,
        "": math.nan,
    }.items(),
)
def test_amounts_as_people_write_them(text, expected):
    assert_array_equal(column(text).numbers("x"), [expected])
    assert_array_equal(number_of(text, None, "x"), expected)


@pytest.mark.parametrize(
    "text", ["A11", "None", "-", "1,2,3", "1.2.3", "12 34", "(5", "(-5)", "--5", "$5%", "5k", "1_000", "0x10", "-nan"]
)
def test_other_text_is_refused_with_its_place(text):
    with pytest.raises(InputError, match=r"the data frame, row 3, column 'x': .* is not a number\. Correct it"):
        column("1", "$2", text).numbers("x")


@pytest.mark.parametrize("cells", [(1.0, math.inf), ("1", "-inf"), ("1", "Infinity"), ("1", "1e999")])
def test_infinities_are_refused(cells):
    with pytest.raises(InputError, match="row 2, column 'x': the value is infinite"):
        column(*cells).numbers("x")


@given(
    st.lists(st.decimals(-(10**19), 10**19, places=4), min_size=1, max_size=8),
    st.sampled_from([(",", "."), (".", ","), (" ", ","), ("'", "."), ("", ",")]),
    st.sampled_from(["{sign}{}", "{sign}${}", "{}{sign} EUR", "{sign}{}%"]),
)
def test_text_gives_the_nearest_float(values, marks, layout):
    spelled = [f"{abs(value):,.4f}".translate(str.maketrans(dict(zip(",.", marks, strict=True)))) for value in values]
    cells = [layout.format(text, sign="-" * (value < 0)) for text, value in zip(spelled, values, strict=True)]
    expected = [float(Fraction(value) / (100 if "%" in layout else 1)) for value in values]
    assert column(*cells).numbers("x", NumberStyle(percent="fraction")).tolist() == expected


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from([*"0125.,-+()%$e ", "200", "000", "1.", "EUR", "nan"]), max_size=5).map("".join), STYLES
)
def test_one_text_reads_as_its_column_does(text, style):
    assert outcome(lambda: number_of(text, style, "x")) == outcome(lambda: column(text).numbers("x", style)[0])


@given(
    st.floats() | st.integers(-(2**63), 2**63 - 1) | st.booleans() | st.decimals(-1000, 1000, places=20) | st.none(),
    STYLES,
)
def test_one_typed_value_reads_as_its_column_does(value, style):
    assert outcome(lambda: number_of(value, style, "x")) == outcome(lambda: column(value).numbers("x", style)[0])


def test_scalars_of_other_libraries():
    values = [np.float32(0.35), np.int8(3), np.True_, Decimal("0.1"), pd.NA, pd.NaT, np.str_("2")]
    assert_array_equal([number_of(v, None, "x") for v in values], [0.3499999940395355, 3, 1, 0.1, np.nan, np.nan, 2])
    with pytest.raises(InputError, match="'x': the value is infinite"):
        number_of(10**400, None, "x")


@pytest.mark.parametrize(
    ("content", "option", "stored", "expected"),
    [
        ("x,y\n1.200,a\n", None, None, 1.2),
        ('x,y\n"1,200",a\n', None, None, 1200),
        ("x;y\n1.200;a\n", ",", ".", 1200),
        ("x;y\n1.200;0,5\n", None, ".", 1200),
        ("x;y\n1,200;0.5\n", None, ",", 1200),
        ("x;y\n1,200;0.5\n7,5;1\n", None, None, 1.2),
        ("x;y\n1.200;a\n", None, ",", 1200),
        ("x;y\n1.200;a\n", None, ".", 1.2),
    ],
)
def test_option_then_evidence_then_style_then_custom(tmp_path, content, option, stored, expected):
    table = table_of(tmp_path, content, decimal=option, columns=["x"])
    assert table.numbers("x", NumberStyle(stored))[0] == expected
    assert table.take([0]).numbers("x", NumberStyle(stored))[0] == expected


@pytest.mark.parametrize(
    "content",
    ["x;y\n1.200;a\n", "x\ty\n1,200\ta\n", "x;y\n1.200;a\n0,5;b\n0.5;c\n", 'x,y\n"1,200",0.5\n"12,00",1\n'],
)
def test_a_mark_in_doubt_is_never_guessed(tmp_path, content):
    with pytest.raises(InputError, match=r"line 2, column 'x': '1.200' may be .*--decimal"):
        table_of(tmp_path, content).numbers("x")


def test_a_cell_against_the_option_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"'13\.5' does not have the decimal mark ','"):
        table_of(tmp_path, "x;y\n13.5;a\n", decimal=",").numbers("x")


def test_the_style_carries_the_mark_to_one_applicant(tmp_path):
    german = table_of(tmp_path, "x;y\n900;0,5\n").number_style("x")
    american = table_of(tmp_path, 'x,y\n"2,500",a\n').number_style("x")
    assert (number_of("1.200", german, "x"), number_of("1,200", american, "x")) == (1200, 1200)


@pytest.mark.parametrize(
    ("training", "expected"), [(["7%", "0.2%"], 13.5), ([7.0, 21.5, 0.0], 13.5), ([0.07, 0.2, -9, -9, -9, 9999], 0.135)]
)
def test_a_percent_sign_follows_training(training, expected):
    style = read(pl.DataFrame({"x": training}, strict=False)).number_style("x")
    assert column("13.5%").numbers("x", style)[0] == number_of("13.5%", style, "x") == expected


def test_never_off_by_a_hundred():
    with pytest.raises(InputError, match="counts 1% as 1 or as"):
        column("130%").numbers("x", column(1.1, 1.3, 2.2).number_style("x"))
    written = column("7%", "13.5%").number_style("x")
    assert column(0.5, 7.0, 13.5).numbers("x", written).tolist() == [0.5, 7, 13.5]
    with pytest.raises(InputError, match=r"row 1, column 'x': 0\.135 may be 0\.135% or 13\.5%"):
        column(0.135, 0.07).numbers("x", written)
    with pytest.raises(InputError, match="row 2"):
        column("7%", "0.135").number_style("x")


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("make", [pl.DataFrame, lambda columns: pd.DataFrame(columns, copy=False)])
def test_native_numbers_are_not_copied(dtype, make):
    values = np.arange(100, dtype=dtype)
    native = read(make({"x": values})).native_numbers("x")
    assert native.dtype == dtype
    assert np.shares_memory(native, values)


def test_non_numbers_are_counted():
    assert column("1", "n.a.", "$2", "NA", "?", "n.a.", None).non_numbers("x") == (["n.a.", "?"], 3)
