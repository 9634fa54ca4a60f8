import math
import operator
import pickle
from fractions import Fraction
from typing import get_args

import numpy as np
import pytest

from aboveboard.errors import InputError
from aboveboard.formulas import Call, Column, Number, Operator, parse, walk

pytestmark = pytest.mark.filterwarnings("error")
NAN = math.nan


def bounded(value):
    return float(max(-1e30, min(1e30, value)))


def quotient(a, b):
    return bounded(Fraction(a) / Fraction(b)) if b else 1e30 * ((a > 0) - (a < 0))


STRICT = {
    "+": operator.add,
    "-": operator.sub,
    "*": lambda a, b: bounded(a * b),
    "/": quotient,
    "neg": operator.neg,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "and": lambda a, b: a != 0 and b != 0,
    "or": lambda a, b: a != 0 or b != 0,
    "not": operator.not_,
    "min": min,
    "max": max,
    "abs": abs,
    "sqrt": lambda a: math.sqrt(a) if a >= 0 else NAN,
    # Libraries may differ in the last bit, so the logarithm itself has its own test.
    "log": lambda a: np.log(a) if a > 0 else NAN,
}


def referee(node, row):
    """The manual's rules, one Python float at a time."""
    match node:
        case Number(value):
            return value
        case Column(name):
            return NAN if math.isnan(row[name]) else bounded(row[name])
    values = [referee(argument, row) for argument in node.arguments]
    present = [value for value in values if not math.isnan(value)]
    match node.operator:
        case "is_missing":
            return 0.0 if present else 1.0
        case "coalesce":
            return present[0] if present else NAN
        case "if":
            return NAN if math.isnan(values[0]) else values[1 if values[0] else 2]
    return float(STRICT[node.operator](*values)) if len(present) == len(values) else NAN


def evaluate_one(formula, row):
    return formula.evaluate({name: np.array([value]) for name, value in row.items()})[0]


@pytest.mark.parametrize(
    ("text", "a", "expected"),
    [
        ("a - 2 - 3", 10.0, 5),
        ("a / 4 / 5", 40.0, 2),
        ("1 + a * -2", 3.0, -5),
        ("a + 0.2 == 0.3", 0.1, 0),
        ("a + 1e16 - 1e16", 1.0, 0),
        ("1 / a", 0.0, 1e30),
        ("1 / a", -0.0, 1e30),
        ("-1 / a", -0.0, -1e30),
        ("0 / a", 0.0, 0),
        ("1 / a", -5e-324, -1e30),
        ("a / 0", NAN, NAN),
        ("0 / a", NAN, NAN),
        ("a * a", 1e300, 1e30),
        ("a + a", 1.7e308, 2e30),
        ("a", -math.inf, -1e30),
        ("-a", 0.0, 0),
        ("sqrt(a)", -1.0, NAN),
        ("sqrt(a)", -0.0, 0),
        ("log(a)", 0.0, NAN),
        ("0 and a", NAN, NAN),
        ("1 or a", NAN, NAN),
        ("a != 1", NAN, NAN),
        ("max(1, 2, a)", NAN, NAN),
        ("if(a, 1, 2)", NAN, NAN),
        ("if(a, 1, log(0))", -2.0, 1),
        ("if(is_missing(a), 7, a)", NAN, 7),
        ("coalesce(a, sqrt(-1), 4, 5)", NAN, 4),
        ("(a > 1) + (a > 2)", 3.0, 2),
    ],
)
def test_stated_results(text, a, expected):
    np.testing.assert_equal(evaluate_one(parse(text), {"a": a}), float(expected))


def test_random_formulas_use_every_operator(random_formulas):
    used = {node.operator for formula in random_formulas for node in walk(formula.tree) if isinstance(node, Call)}
    assert used == set(get_args(Operator.__value__))


def test_a_batch_and_a_single_row_agree_with_the_referee(random_formulas, nasty_numbers):
    generator = np.random.default_rng(0)
    pool = np.concatenate([nasty_numbers, [NAN] * 4, generator.normal(0, 100, 8)])
    for formula in random_formulas[:2500]:
        table = generator.choice(pool, (20, 3))
        rows = [dict(zip("abc", row, strict=True)) for row in table.tolist()]
        with np.errstate(all="raise"):
            results = formula.evaluate(dict(zip("abc", table.T, strict=True)))
        assert not np.isinf(results).any()
        assert np.array_equal(results, [referee(formula.tree, row) for row in rows], equal_nan=True), formula.text
        assert np.array_equal(results[0], evaluate_one(formula, rows[0]), equal_nan=True), formula.text


def test_log_is_within_one_bit_of_the_c_library():
    values = 10 ** np.random.default_rng(0).uniform(-30, 30, 5000)
    np.testing.assert_array_max_ulp(parse("log(a)").evaluate({"a": values}), list(map(math.log, values)), 1)


@pytest.mark.parametrize("rows", [0, 1, 8192, 8193, 30_001])
def test_any_number_of_rows(rows):
    a, b = np.random.default_rng(0).uniform(1, 9, (2, rows))
    assert np.array_equal(parse("12 * a / b").evaluate({"a": a, "b": b}), 12 * a / b)


def test_the_result_is_a_new_array():
    values = np.array([1.0, 2.0])
    values.flags.writeable = False
    assert not np.shares_memory(parse("a").evaluate({"a": values}), values)


def test_an_absent_column_is_named():
    with pytest.raises(InputError, match=r"needs a column 'revenue'.*Did you mean 'Revenue'"):
        parse("1 + revenue").evaluate({"Revenue": np.ones(1)})


def test_a_short_column_is_not_broadcast():
    with pytest.raises(InputError, match="differ in length"):
        parse("a + b").evaluate({"a": np.ones(3), "b": np.ones(1)})


def test_the_deepest_formula_can_be_sent_to_another_process():
    formula = parse(" + ".join(["a"] * 100))
    copy = pickle.loads(pickle.dumps(formula))
    assert (copy, hash(copy)) == (formula, hash(formula))
    assert evaluate_one(copy, {"a": 2.0}) == 200
