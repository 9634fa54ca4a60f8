import datetime
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from table_files import table_of

from aboveboard.errors import InputError
from aboveboard.tables import level_key, read


def keys_by_row(table, name="x"):
    levels = table.levels(name)
    assert levels.keys == sorted(set(levels.keys))
    assert set(levels.codes) - {-1} == set(range(len(levels.keys)))
    assert levels.codes.dtype == np.int32
    return [levels.keys[code] if code >= 0 else None for code in levels.codes]


def texts(*cells, **options):
    return read(pl.DataFrame({"x": cells}, schema={"x": pl.String}), **options)


@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("0", [0, 0.0, -0.0, " 0", "0.00", Decimal("0.0"), np.int8(0)]),
        ("10", [10, 10.0, "10.0"]),
        ("0.00001", [1e-5, "0.000010"]),
        ("true", [True, "TRUE", np.True_]),
        ("café", ["CAFE\u0301", " Café\u00a0"]),
        ("00501", ["00501"]),
        ("07030-1234", ["07030-1234"]),
        ("12345678901234567891", [12345678901234567891, "12345678901234567891.0"]),
        ("1e5", ["1E5"]),
        ("none", ["None"]),
        ("2024-01-02", [datetime.date(2024, 1, 2), pd.Timestamp("2024-01-02"), np.datetime64("2024-01-02")]),
        (None, [None, " ", "na", "N/A", "#n/a", "NaN", "Null", np.nan, pd.NA, pd.NaT]),
    ],
)
def test_values_match_by_meaning(key, values):
    assert [level_key(value) for value in values] == [key] * len(values)
    assert keys_by_row(read(pd.DataFrame({"x": pd.Series(values, dtype=object)}))) == [key] * len(values)


WORDS = st.text("aA01.,- ÉnN/", max_size=4)
VALUES = {
    pl.String: WORDS,
    pl.Categorical: WORDS,
    pl.Enum(["b", "unused", "B ", "NA"]): st.sampled_from(["b", "B ", "NA"]),
    pl.Int8: st.integers(-128, 127),
    pl.UInt64: st.integers(0, 2**64 - 1),
    pl.Float32: st.floats(width=32),
    pl.Float64: st.floats(),
    pl.Boolean: st.booleans(),
    pl.Decimal(10, 2): st.decimals(-99, 99, places=2),
    pl.Datetime: st.datetimes(),
}


@pytest.mark.parametrize("dtype", VALUES, ids=str)
@given(data=st.data())
def test_a_column_has_the_keys_of_its_values(dtype, data):
    values = data.draw(st.lists(st.none() | VALUES[dtype], max_size=6))
    assert keys_by_row(read(pl.Series("x", values, dtype).to_frame())) == [level_key(value) for value in values]


def test_labels_do_not_depend_on_the_order_of_rows():
    cells = ["RENT", "rent", " Rent", "1.0", "1"]
    assert texts(*cells).levels("x").labels == texts(*reversed(cells)).levels("x").labels == ["1", "Rent"]


def test_decimal_commas_in_levels(tmp_path):
    assert keys_by_row(table_of(tmp_path, "x;y\n1,0;a\n1;b\n2,50;c\n")) == ["1", "1", "2.5"]
    assert keys_by_row(table_of(tmp_path, 'x,y\n"1,0",a\n')) == ["1,0"]


def test_zip_codes_keep_their_zeros(tmp_path):
    table = table_of(tmp_path, "id,zip\n1,00501\n2,07030\n3,07030-1234\n4,\n")
    assert table.text("zip").to_list() == keys_by_row(table, "zip") == ["00501", "07030", "07030-1234", None]


def test_names_are_matched_by_name_alone():
    table = read(pl.DataFrame({name: [1] for name in ["net pay", "net_pay", " dti[%]", "âge, ans", "Ab", "aB", "^a$"]}))
    asked = ["NET PAY", "net_pay ", "dti[%]", "a\u0302ge, ans", "aB", "^a$"]
    assert [table.raw(name).name for name in asked] == ["net pay", "net_pay", "dti[%]", "âge, ans", "aB", "^a$"]
    assert not table.has("ab")
    with pytest.raises(InputError, match=r"the data frame has no columns 'dti', 'zzz'\. Did you mean 'dti\[%\]'"):
        table.require(["net pay", "dti", "zzz"])


@pytest.mark.parametrize(
    "text",
    [
        "2011-12-01",
        "2011/12/1",
        "20111201",
        "201112",
        "2011-12-01T23:30:00-08:00",
        "2011-12-01 08:00:00.123",
        "Dec-2011",
        "Dec-11",
        "12/2011",
        "1-Dec-11",
        "01DEC2011:00:00:00",
        "Thursday, December 1st, 2011 3:15 PM",
    ],
)
def test_dates_as_people_write_them(text):
    assert texts(text, "NA", None).dates("x").to_list() == [datetime.date(2011, 12, 1), None, None]


def test_day_and_month_are_never_guessed():
    assert texts("01/02/2024", "13/02/2024").take([0]).dates("x")[0] == datetime.date(2024, 2, 1)
    assert texts("01/02/68", day_first=False).dates("x")[0] == datetime.date(1968, 1, 2)
    with pytest.raises(InputError, match=r"row 2, column 'x': '01/02/2024' may be .*--day-first or --month-first"):
        texts("01/01/2024", "01/02/2024").dates("x")
    with pytest.raises(InputError, match=r"row 2.*not a date with the day first"):
        texts("13/02/2024", "02/13/2024").dates("x")


@pytest.mark.parametrize("text", ["2023-02-29", "40695", "soon", "11-Dec"])
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(InputError, match="is not a date"):
        texts(text).dates("x")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "$2.50", "NA"], "number"),
        (["2011", "2012"], "number"),
        (["20111231", "20120101"], "date"),
        (["20111231", "20129999"], "number"),
        (["Dec-2011", "01/02/2024"], "date"),
        (["92801", "07030"], "text"),
        (["1", "many"], "text"),
        (["", "NULL", None], "empty"),
    ],
)
def test_kinds(cells, kind):
    assert texts(*cells).kind("x") == kind


@pytest.mark.parametrize(
    "dtype", ["float32", "Int64", "Float64", "category", "string", "string[python]", "int64[pyarrow]", object]
)
def test_pandas_types(dtype):
    table = read(pd.DataFrame({7: pd.Series([2, None, 1], index=[9, 9, 3], dtype=object).astype(dtype)}))
    assert_array_equal(table.numbers("7"), [2, np.nan, 1])
    assert table.text("7").to_list() == keys_by_row(table, "7") == ["2", None, "1"]


def test_numbers_among_text_keep_their_meaning():
    table = read(pd.DataFrame({"x": [1.234, "1.234", "0,5", True]}))
    assert table.numbers("x").tolist() == [1.234, 1234, 0.5, 1]


def test_pandas_needs_no_pyarrow():
    program = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from aboveboard.tables import read
late = pd.to_datetime(["2024-01-02 23:00", None]).tz_localize("US/Pacific")
table = read(pd.DataFrame({"s": ["a", None], "c": pd.Categorical(["b", None]), "n": pd.array([True, None]), "d": late}))
print([table.text(name).to_list() for name in table.names])
"""
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.strip() == "[['a', None], ['b', None], ['true', None], ['2024-01-02 23:00:00', None]]"


def test_a_frames_digest_follows_its_content():
    columns = {"a": ["x", "yz"], "b": [1.5, None]}
    digest = read(pl.DataFrame(columns)).digest()
    assert digest == read(pd.DataFrame(columns)).digest()
    assert digest != read(pl.DataFrame(columns | {"a": ["xy", "z"]})).digest()


def test_what_is_not_a_table_is_refused():
    with pytest.raises(InputError, match="columns 1 and 2 are both named 'a'"):
        read(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(InputError, match="A list is not a table"):
        read([1])


def test_punctuation_that_an_office_program_changed_is_the_same_level():
    assert level_key("O\u2019Neil\u00a0\u2013 \u201cRetail\u201d") == level_key('O\'Neil - "Retail"')
