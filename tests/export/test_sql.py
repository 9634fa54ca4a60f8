import contextlib
import itertools
import math
import sqlite3

import export_cases as cases
import numpy as np
import polars as pl
import pytest
import sqlglot
from export_engines import assert_same, fetched, in_duckdb, in_postgres, in_spark, in_sqlite
from hypothesis import given
from hypothesis import strategies as st

from aboveboard.errors import InputError
from aboveboard.scorecard.export.sql import to_sql
from aboveboard.scorecard.export.sql.dialects import number
from aboveboard.scorecard.export.sql.reasons import sorting_network

ENGINES = {"sqlite": in_sqlite, "duckdb": in_duckdb, "postgres": in_postgres}
PORTABLE = [pytest.param(run, "portable", id=f"portable-{name}") for name, run in ENGINES.items()]
OWN = [pytest.param(run, name, id=name) for name, run in ENGINES.items()]
SPARK = pytest.param(in_spark, "spark", id="spark", marks=pytest.mark.slow)
SEEDS = range(12)


def check(run, dialect, card, frame, **options):
    assert_same(run(to_sql(card, dialect=dialect, **options), frame).sort("id"), card.score(frame, **options))


@pytest.mark.parametrize(("run", "dialect"), [*PORTABLE, *OWN, SPARK])
@pytest.mark.parametrize("case", cases.CASES)
def test_an_engine_gives_the_columns_of_score(case, run, dialect):
    check(run, dialect, *cases.CASES[case]())


@pytest.mark.parametrize(("run", "dialect"), [*PORTABLE, SPARK])
@pytest.mark.parametrize("seed", SEEDS)
def test_every_reason_agrees_on_random_cards(seed, run, dialect):
    check(run, dialect, *cases.random_card(seed), reasons=(9, 9, 2)[seed % 3], method=("all", "cutoff")[seed % 2])


def test_the_random_cards_reach_every_kind_of_reason():
    found = set()
    for seed in SEEDS:
        card, frame = cases.random_card(seed)
        method = ("all", "cutoff")[seed % 2]
        plan, shortfalls = card.reason_plan, card.shortfalls(card.bins(frame), method)
        only_clusters = {plan.sentences[at].text for at in plan.clusters if at not in plan.pair_sentences}
        pairs = {plan.sentences[at].text for at in plan.pair_sentences}
        for row, applicant in enumerate(frame.iter_rows(named=True)):
            reasons = card.score_one(applicant, reasons=9, method=method).reasons
            found |= {"tie" for a, b in itertools.pairwise(reasons) if a.points == b.points}
            for name, _, text, points in reasons:
                is_merged = name in card.tables.position and points != shortfalls[card.tables.position[name], row]
                kinds = {
                    "cluster": text in only_clusters,
                    "pair": text in pairs,
                    "group": name == "G",
                    "merged": is_merged,
                }
                found |= {kind for kind, holds in kinds.items() if holds}
    assert found == {"tie", "cluster", "pair", "group", "merged"}


@pytest.mark.parametrize("case", cases.CASES)
def test_snowflake_is_one_select_that_keeps_every_text(case):
    card, frame = cases.CASES[case]()
    (statement,) = sqlglot.parse(to_sql(card, dialect="snowflake"), "snowflake")
    assert statement.named_selects == card.score(frame).columns
    strings = {each.this for each in statement.find_all(sqlglot.exp.Literal) if each.is_string}
    assert {text for sentence in card.reason_plan.sentences for text in sentence} <= strings
    assert set(card.columns) <= {each.name for each in statement.find_all(sqlglot.exp.Column)}


@pytest.mark.parametrize(("run", "dialect"), [*PORTABLE, SPARK])
def test_without_reasons_or_an_id_rows_are_numbered(run, dialect):
    card, frame = cases.CASES["trained"]()
    check(run, dialect, type(card)(card.card.replace(id_column=None)), frame, reasons=0)


@pytest.mark.parametrize(("run", "dialect"), [*PORTABLE, SPARK])
def test_infinity_has_no_score_and_names_its_column(run, dialect):
    card, frame = cases.CASES["trained"]()
    frame = frame.head(2).with_columns(loan=pl.Series([math.inf, -math.inf]))
    found = run(to_sql(card, dialect=dialect), frame).drop("id")
    assert found.rows() == [(*[None] * 18, "unreadable:loan")] * 2


def test_text_in_a_number_column_is_never_scored_as_zero():
    card, frame = cases.CASES["trained"]()
    good, bad = ["700", " 7e2 ", "", "N/A", "-9"], ["abc", "$700", "1,200", "13.5%", "2024-01-01", "-", "inf"]
    frame = frame.head(len(good + bad)).with_columns(bureau=pl.Series(good + bad))
    found = in_sqlite(to_sql(card), frame)
    assert_same(found.head(len(good)), card.score(frame.head(len(good))))
    assert found.tail(len(bad)).select("score", "flags").rows() == [(None, "unreadable:bureau")] * len(bad)


@pytest.mark.parametrize(("run", "dialect"), OWN[1:])
def test_other_engines_read_numbers_from_text_or_stop(run, dialect):
    card, frame = cases.CASES["trained"]()
    check(run, dialect, card, frame.head(3).with_columns(bureau=pl.Series(["700.5", "NA", ""])))
    with pytest.raises(Exception, match="abc"):
        run(to_sql(card, dialect=dialect), frame.with_columns(bureau=pl.lit("abc")))


@pytest.mark.parametrize("run", [in_duckdb, in_postgres])
def test_decimal_columns_are_read_as_python_reads_them(run):
    features = [cases.numeric("rate", [0.1, 0.35, 1234.57]), cases.category("code", [["1"], ["0.1"]], [0, 10, 20, 30])]
    values = pl.Series(["0.1", "0.35", "0.3499", "1234.57", "1", "0", None]).cast(pl.Decimal(12, 4))
    check(run, "portable", *cases.card_of(features, pl.DataFrame({"rate": values, "code": values})))


def test_an_absent_column_is_an_error_not_a_string():
    card, frame = cases.CASES["trained"]()
    with pytest.raises(sqlite3.OperationalError, match="sector"):
        in_sqlite(to_sql(card), frame.drop("sector"))


def test_a_table_in_a_schema_with_odd_names():
    card, _ = cases.CASES["flat"]()
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("""CREATE TABLE "new ""order"" list" AS SELECT '007' AS "from", 1 AS score""")
        found = fetched(connection.execute(to_sql(card, table='main.new "order" list', id_column="from")))
    assert found.select("id", "score").rows() == [("007", 600)]


def test_sqlite_reads_each_literal_as_the_same_double():
    random = np.random.default_rng(0)
    values = [*(random.random(5000) * 10.0 ** random.integers(-30, 30, 5000)).tolist()]
    values += [round(value, 6) for value in random.random(20000).tolist()]
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        assert [connection.execute(f"SELECT {number(value)}").fetchone()[0] for value in values] == values


@given(st.lists(st.integers(0, 50), max_size=70))
def test_the_network_sorts(values):
    expected = sorted(values)
    for low, high in sorting_network(len(values)):
        values[low], values[high] = sorted([values[low], values[high]])
    assert values == expected


def wide_card(features):
    columns = {f"x{at}": np.random.default_rng(at).choice([0, 1, -9], 5) for at in range(features)}
    return cases.card_of(
        [cases.numeric(name, [1], [0, 3, 1, 2], codes=[-9]) for name in columns], pl.DataFrame(columns)
    )


@pytest.mark.slow
@pytest.mark.parametrize(("run", "dialect"), PORTABLE)
def test_the_widest_cards_and_the_longest_formula(run, dialect):
    with_reasons, without = (100, 100) if run is in_duckdb else (300, 1000)  # DuckDB is slow to plan a wide query
    check(run, dialect, *wide_card(with_reasons))
    check(run, dialect, *wide_card(without), reasons=0)
    longest = cases.numeric("sum", [100], formula=" + ".join(["a"] * 100))
    check(run, dialect, *cases.card_of([longest], pl.DataFrame({"a": [0.5, 1.0, None]})))


def test_a_card_too_wide_for_a_database_is_refused():
    with pytest.raises(InputError, match="--reasons 0"):
        to_sql(wide_card(820)[0])
