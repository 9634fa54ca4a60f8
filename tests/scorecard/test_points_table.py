import math

import numpy as np
import polars as pl
import portfolios
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from aboveboard import InputError, Scorecard, tables
from aboveboard.scorecard.assembly import assemble
from aboveboard.scorecard.card import Bin
from aboveboard.scorecard.points_table.bins import Code, Notation, Span, bin_text, level_parts, number_parts
from aboveboard.scorecard.points_table.features import end_of, start_of
from aboveboard.scorecard.points_table.importing import narrowed, tables_from
from aboveboard.scorecard.points_table.rows import points_frame, read_sheet
from aboveboard.scorecard.sample import read_sample

INF = math.inf
NOTATION = Notation(tables.NumberStyle(None, "points"), typical=5000)
LOANS = portfolios.loans(1000)


def imported(source, spec=None, loans=LOANS):
    spec = spec or portfolios.spec().replace(cutoff=None)
    if isinstance(source, list):
        source = pl.DataFrame(source, schema=["Characteristic", "Attribute", "Score"], orient="row", strict=False)
    sheet = read_sheet(source, spec)
    spec = narrowed(spec, sheet)[0]
    sample = read_sample(spec, loans)[0]
    found, remarks = tables_from(sheet, spec, sample)
    return Scorecard(assemble(spec, found, sample)), " ".join(remarks)


def rows(feature, *bins):
    return [(feature, bin, 10 * place) for place, bin in enumerate(bins)]


@pytest.mark.parametrize(
    ("texts", "parts"),
    [
        (
            ["[10, 20)", "[10,20)", "[10;20[", "10 to under 20", "10 -< 20", "10 <= x < 20", ">=10 and <20"],
            [(10, 1, 20, 0)],
        ),
        (["(10, 20]", "10 < staff ≤ 20", "over 10 to 20", "10 <- 20"], [(10, 0, 20, 1)]),
        (["10 - 19", "10-19", "10\u201319", "10 to 19", "10% - 19%"], [(10, 1, 19, 1)]),
        (["<= 5", "≤5", "5 or less", "up to 5", "(-inf, 5]"], [(-INF, 0, 5, 1)]),
        (["20+", ">= 20", "20 or more", "20 and over", "20 or higher", "[20, Inf)"], [(20, 1, INF, 0)]),
        (["$1,000 - $4,999", "1,000-4,999", "[1,000, 4,999]"], [(1000, 1, 4999, 1)]),
        (["-5 - -1", "-5 to -1"], [(-5, 1, -1, 1)]),
        (["Missing", "N/A", "(missing)"], ["missing"]),
        (["-9", "code -9", "Special", "-9 (no record)"], [Code(-9)]),
        (["< 5 or Missing", "(-inf, 5)%,%missing", "< 5, NA", "(-inf, 5) | (missing)"], [(-INF, 0, 5, 0), "missing"]),
    ],
)
def test_ranges_as_people_write_them(texts, parts):
    for text in texts:
        assert number_parts(text, [-9], NOTATION) == parts, text


def test_levels_as_people_write_them():
    known = {"rent", "own", "other", "food, drink"}
    for text in "Rent, OWN", "Rent; Own", "['Rent' 'Own']", '["rent", "own"]', "Rent or Own", "Rent/Own", "Rent%,%Own":
        assert level_parts(text, known) == [("rent", "own")], text
    assert level_parts("Food, drink", known) == [("food, drink",)]
    assert level_parts("Other", known) == [("other",)]
    assert level_parts("All other, Missing", known) == ["other", "missing"]


@given(st.floats(-1e15, 1e15), st.sampled_from(["staff", "leverage"]))
def test_any_edge_reads_back_exactly(edge, name):
    feature = portfolios.training().scorecard.tables.feature(name)
    for each in edge, round(edge, 3), start_of(feature, Span(round(edge, 2), False, INF, False)):
        (above,) = number_parts(bin_text(feature, Bin(kind="range", lower=each, label="", points=0)), [], NOTATION)
        (below,) = number_parts(bin_text(feature, Bin(kind="range", upper=each, label="", points=0)), [], NOTATION)
        assert start_of(feature, above) == end_of(feature, below) == each


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_trained_card_round_trips(tmp_path, suffix):
    original = portfolios.training().scorecard
    assert original.tables.pairs
    tables.write(points_frame(original.tables), tmp_path / f"points.{suffix}")
    loans = portfolios.loans().filter(pl.int_range(pl.len()) % 5 > 0)
    assert imported(tmp_path / f"points.{suffix}", loans=loans)[0].tables.model_dump() == original.tables.model_dump()


def test_thousands_of_awkward_levels_round_trip(tmp_path):
    names = [f'=a "{number}" | b, c\\' for number in range(3000)] + ["missing", "other"]
    loans = portfolios.loans(3002).with_columns(pl.Series("=shop", names))
    features = {"=shop": {"risk": "category"}}
    original = portfolios.fitted_on_all(loans, features)
    for path in tmp_path / "points.xlsx", tmp_path / "points.csv":
        tables.write(points_frame(original.tables), path)
        assert imported(path, portfolios.spec(features), loans)[0].tables.model_dump() == original.tables.model_dump()


def test_closed_sides_are_exact():
    card, _ = imported(rows("staff", "<= 0", "(0, 5]", "> 5") + rows("leverage", "> 0.3", "<= 0.3"))
    for staff, loan, points in (0, 4, 0), (1e-9, 4, 10), (5, 4, 10), (5 + 1e-14, 4, 20), (0, 3, 10), (0, 3.0001, 0):
        assert card.score_one({"staff": staff, "loan": loan, "revenue": 10}).score == points
    assert card.score_one({"staff": 0, "loan": 0.1 + 0.2, "revenue": 1}).score == 10
    assert [bin.label for bin in card.tables.features[0].bins[:3]] == ["0 or less", "over 0 to 5", "over 5"]


def test_a_workbook_with_a_title_and_merged_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "card.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "Scorecard, 2019")
        sheet.write_row(2, 0, ["Variable", "Range", "Points"])
        sheet.write_row(3, 0, ["Base score", None, 500])
        sheet.merge_range(4, 0, 6, 0, "STAFF")
        sheet.merge_range(7, 0, 8, 0, "Sector")
        for at, row in enumerate([(1, -5), ("2 - 9", 0), ("10+", 15), ("Retail, Food", 7), ("All other", 2)]):
            sheet.write_row(4 + at, 1, row)
    card, remarks = imported(tmp_path / "card.xlsx")
    staff = LOANS["staff"].to_numpy()
    points = np.select([staff == 1, staff < 10], [-5, 0], 15)
    scored = card.score(LOANS)
    assert (
        scored["score"].to_list() == (500 + points + np.where(LOANS["sector"].is_in(["Retail", "Food"]), 7, 2)).tolist()
    )
    assert set(scored["flags"]) == {""}
    lacking = card.score_one({"staff": None, "sector": "Mining"})
    assert (lacking.score, lacking.flags) == (502 + round(points.mean()), ["unseen:staff", "unseen:sector"])
    assert "values below '1'" in remarks


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (rows("staff", "< 10", "10 - 20", "20 - 30", "> 30"), r"row 3.*20 is also in '10 - 20'"),
        (rows("staff", "< 10", "5+"), "row 2.*overlaps"),
        (rows("staff", "< 10", "> 10"), "row 2.*gap"),
        (rows("staff", "<= 500", "600+"), "row 2.*gap"),
        (rows("leverage", "1+", "<= 0"), "gap.*loans lie in it"),
        (rows("staff", "5 - 9", "10+"), "row 1.*loans have a value below"),
        (rows("staff", "9 - 5"), "no number lies"),
        (rows("staff", "few"), "not a range"),
        (rows("staff", "< 5", "5+", "Other"), "row 3.*several things"),
        (rows("staff", "< 5", "5+", "Missing", "NA"), "row 4.*already covers"),
        (rows("staff", "< 5", "5+", "code -7"), "no special code -7"),
        (rows("Annual revenue", "< 200.000", "200.000+"), "--decimal"),
        (rows("staf", "any"), "Did you mean 'staff'"),
        (rows("sector", "Food", "Retail, food"), "row 2.*also in"),
        (rows("grade", "A, C", "B, D"), "not neighbours"),
        (rows("grade", "A", "E"), "not in the spec's `order`"),
        ([("staff", "any", 2.5)], "row 1.*not a whole number"),
        ([("staff", "< 5", 2), ("staff", "5+", None)], "row 2.*no points"),
        ([("staff", "any", 2), ("Base", None, None)], "row 2.*base row has no points"),
        ([(None, "any", 2), ("staff", "any", 2)], "row 1.*names no feature"),
        ([("Intercept", None, 2), ("Base", None, 3)], "given twice"),
        (rows("enquiries", "-9", "< 2", "2+"), "cannot be certified"),
    ],
)
def test_doubt_is_refused_with_its_row(table, message):
    with pytest.raises(InputError, match=message):
        imported(table)


def test_a_pair_must_be_whole():
    frame = points_frame(portfolios.training().scorecard.tables)
    for broken, message in (frame.head(-1), "has no row for"), (pl.concat([frame, frame.tail(1)]), "given twice"):
        with pytest.raises(InputError, match=message):
            imported(broken)
