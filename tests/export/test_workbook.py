import io
import math

import export_cases as cases
import openpyxl
import polars as pl
import pytest
from export_engines import assert_same, recalculated

from aboveboard.scorecard.export.workbook import to_workbook
from aboveboard.scorecard.export.workbook.applicant import FLAGS_ROW, HEADER_ROW, PD_ROW, SCORE_ROW

# A spreadsheet holds 15 digits, so its neighbours of an edge are further off.
CASES = cases.CASES | {"edges": lambda: cases.edges(spread=1e-14)}


def opened(card, **options):
    return openpyxl.load_workbook(io.BytesIO(to_workbook(card)), **options)


def filled_in(card, applicants):
    """The workbook, with a copy of its first sheet for each applicant. Saving it drops every stored result."""
    book = opened(card)
    for number, applicant in enumerate(applicants):
        sheet = book.copy_worksheet(book["Applicant"])
        sheet.title = f"case {number}"
        for row, column in enumerate(card.tables.columns, start=HEADER_ROW + 2):
            value = applicant[column]
            sheet.cell(row, 2).value = None if isinstance(value, float) and math.isnan(value) else value
    return book


def results(book):
    rows = SCORE_ROW, PD_ROW, FLAGS_ROW
    return [[sheet.cell(row + 1, 2).value for row in rows] for sheet in book if sheet.title.startswith("case")]


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """One start of LibreOffice for every case."""
    card, frame = CASES["trained"]()
    jobs = {name: (case()[0], case()[1].to_dicts()) for name, case in CASES.items()}
    applicant = frame.row(3, named=True)
    jobs["text"] = card, [applicant | {name: text} for name in ("bureau", "loan") for text in ("abc", "700", "#DIV/0!")]
    jobs["markers"] = card, [applicant | {"bureau": value, "loan": value} for value in (None, " ", "n/a", "#N/A")]
    folder = tmp_path_factory.mktemp("workbooks")
    for name, job in jobs.items():
        filled_in(*job).save(folder / f"{name}.xlsx")
    done = recalculated([folder / f"{name}.xlsx" for name in jobs], folder / "recalculated")
    return {path.stem: openpyxl.load_workbook(path, data_only=True) for path in done}


@pytest.mark.parametrize("case", CASES)
def test_libreoffice_gives_the_score_pd_and_flags(case, books):
    card, frame = CASES[case]()
    found = pl.DataFrame(results(books[case]), {"score": pl.Int64, "pd": pl.Float64, "flags": pl.String}, orient="row")
    assert_same(found.with_columns(pl.col("flags").fill_null("")), card.score(frame, reasons=0).drop("id"))


@pytest.mark.parametrize("case", CASES)
def test_stored_results_are_those_of_a_recalculation(case, books):
    stored = opened(CASES[case]()[0], data_only=True)["Applicant"]
    for before, after in zip(stored.values, books[case]["Applicant"].values, strict=False):
        assert [each or None for each in before] == [
            pytest.approx(each) if each and isinstance(each, float) else each or None for each in after
        ]


def test_text_in_a_number_cell_is_an_error(books):
    assert [row[:2] for row in results(books["text"])] == [["#VALUE!", "#VALUE!"]] * 6
    assert "Not a number" in [cell.value for cell in books["text"]["case 0"]["C"]]


def test_markers_in_a_number_cell_are_missing(books):
    missing, *others = results(books["markers"])
    assert isinstance(missing[0], int)
    assert others == [missing] * 3


def test_a_name_that_looks_like_a_formula_stays_text():
    card, _ = cases.card_of([cases.category("=1+1", [["=2+2"], ["{=3}"]])], pl.DataFrame({"=1+1": ["=2+2", "b"]}))
    cells = [cell for sheet in opened(card) for row in sheet for cell in row if cell.value in ("=1+1", "=2+2", "{=3}")]
    assert {(cell.value, cell.data_type) for cell in cells} == {("=1+1", "s"), ("=2+2", "s"), ("{=3}", "s")}


def test_the_points_sheet_holds_the_cards_own_edges_and_points():
    card, _ = CASES["edges"]()
    feature = card.tables.features[0]
    rows = list(opened(card)["Points"].values)[5:][: feature.ordered]
    assert [row[2:4] for row in rows] == [(bin.lower, bin.points) for bin in feature.bins[: feature.ordered]]
