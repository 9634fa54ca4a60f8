import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aboveboard.errors import InputError
from aboveboard.formulas import Call, Column, Number, parse


def test_the_tree_is_plain_data():
    product = Call("*", (Call("neg", (Number(2.0),)), Column("a")))
    assert parse("min(-2 * a, `b c`, .5e1)").tree == Call("min", (product, Column("b c"), Number(5.0)))


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("a + b * c", "a + (b * c)"),
        ("a - b + c", "(a - b) + c"),
        ("a / b * c", "(a / b) * c"),
        ("-a / b", "(-a) / b"),
        ("a--b", "a - (-b)"),
        ("a + 1 >= b - 1", "(a + 1) >= (b - 1)"),
        ("not a == b", "not (a == b)"),
        ("not not a and b", "(not (not a)) and b"),
        ("a or b and not c", "a or (b and (not c))"),
        ("a\n+\tb\u00a0", "a + b"),
        ("if(a>1,100,200)", "if((a > 1), (100), (200))"),
    ],
)
def test_precedence(text, bracketed):
    assert parse(text).tree == parse(bracketed).tree


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("b / (a + b) - `a`", ("b", "a")),
        ("größe + 年収 + वेतन + _x1", ("größe", "年収", "वेतन", "_x1")),
        ("`net pay` + `a``b` + `and` + `30+ (days)`", ("net pay", "a`b", "and", "30+ (days)")),
        ("min(min, max) + notes + order + inf + nan", ("min", "max", "notes", "order", "inf", "nan")),
    ],
)
def test_columns_come_in_order_of_first_use(text, columns):
    assert parse(text).columns == columns


@pytest.mark.parametrize(
    ("text", "character", "message"),
    [
        ("", 1, "expected a number, a column or '(', but found the end"),
        ("a +", 4, "found the end"),
        ("a + (b * 2", 5, "bracket is never closed"),
        ("a + b)", 6, "found ')'"),
        ("a + `b", 5, "backtick is never closed"),
        ("a + ``", 5, "no column name"),
        ("net pay / 2", 5, "goes in backticks"),
        ("30days", 1, "goes in backticks"),
        ("a * 1.2.3", 5, "not a number"),
        ("a * 1e31", 5, "at most 1e+30"),
        ("a * 5%", 6, "Write 5% as 0.05"),
        ("a\u2212b", 2, "has no meaning"),
        ("a = 1", 3, "Compare with =="),
        ("a <> 1", 3, "Write !="),
        ("a ** 2", 3, "no powers"),
        ("a AND b", 3, "'and' in lower case"),
        ("a + not b", 5, "needs brackets"),
        ("1 < a < 3", 7, "cannot be chained"),
        ("MAX(a, 1)", 1, "Did you mean 'max'?"),
        ("ln(a)", 1, "Did you mean 'log'?"),
        ("__import__(a)", 1, "The functions are min, max"),
        ("a.real", 2, "has no meaning"),
        ("min(a)", 1, "min takes 2 or more arguments, not 1"),
        ("log(a, 10)", 1, "log takes 1 argument, not 2"),
        ("if()", 1, "if takes 3 arguments, not 0"),
        ("min(a, 1,500)", 9, "thousands without a comma"),
    ],
)
def test_errors_point_at_the_place(text, character, message):
    with pytest.raises(InputError, match=f"character {character}: .*{re.escape(message)}") as caught:
        parse(text)
    assert str(caught.value).endswith("\n  " + " " * (character - 1) + "^")


def test_a_long_formula_is_shown_around_the_fault():
    with pytest.raises(InputError) as caught:
        parse("a +\n" * 40 + "?" + " + a" * 40)
    _, shown, mark = str(caught.value).splitlines()
    assert len(shown) < 80
    assert shown[mark.index("^")] == "?"


def test_a_formula_needs_a_column():
    with pytest.raises(InputError, match="at least one column"):
        parse("1 + 2")


@pytest.mark.parametrize(
    ("build", "limit", "message"),
    [
        (lambda size: "a" * size, 4000, "limit is 4,000"),
        (lambda size: "(" * size + "a" + ")" * size, 20, "20 deep"),
        (lambda size: "abs(" * size + "a" + ")" * size, 20, "20 deep"),
        (lambda size: "-" * size + "a", 20, "20 deep"),
        (lambda size: "not " * size + "a", 20, "20 deep"),
        (lambda size: f"max({', '.join('a' * (size - 1))})", 200, "more than 200"),
    ],
)
def test_limits(build, limit, message):
    assert parse(build(limit)).columns
    for size in (limit + 1, max(limit + 1, 700)):
        with pytest.raises(InputError, match=message):
            parse(build(size))


PIECES = [*"ab01e.,()`+-*/<>=! \n\0\ud800²٣é", "min(", "if(", "log(", " not ", " and ", "1e999", "(a)", "a+", ",1"]


@settings(max_examples=1500)
@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_gives_a_working_formula_or_an_input_error(text):
    try:
        formula = parse(text)
    except InputError as error:
        assert b"formula" in str(error).encode().lower()
    else:
        assert formula.evaluate(dict.fromkeys(formula.columns, np.ones(2))).shape == (2,)
        assert formula.trend(formula.columns[0]) in ("rises", "falls", "constant", None)
