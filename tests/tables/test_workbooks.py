import datetime

import openpyxl
import pytest
from numpy.testing import assert_array_equal

from aboveboard.errors import InputError
from aboveboard.tables import NumberStyle, read


def workbook(folder, sheets, formats=None):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for reference, code in (formats or {}).items():
            sheet[reference].number_format = code
    book.save(folder / "loans.xlsx")
    return folder / "loans.xlsx"


def test_cells_are_read_as_they_are_shown(tmp_path):
    rows = [
        [None, "Loan book"],
        [],
        [None, "zip", "rate", "exact", "opened", "mixed"],
        [None, 501, 0.135, 1.23456789012345e-7, datetime.date(2011, 6, 1), 1.234],
        [None, "07030", 0.01234, 7.0, 40725, "1.234"],
        [None, 92801, "#N/A", True, "Dec-2011", "0,5"],
    ]
    table = read(workbook(tmp_path, {"Book": rows}, {"B4": "00000", "C4": "0.0%", "C5": "0%", "D5": '0"%"'}))
    assert table.text("zip").to_list() == ["00501", "07030", "92801"]
    assert_array_equal(table.numbers("rate"), [13.5, 1.234, float("nan")])
    assert_array_equal(table.numbers("rate", NumberStyle(",", "fraction"))[:2], [0.135, 0.01234])
    assert table.numbers("exact").tolist() == [1.23456789012345e-7, 7, 1]
    assert [str(date) for date in table.dates("opened")] == ["2011-06-01", "2011-07-01", "2011-12-01"]
    assert table.numbers("mixed").tolist() == [1.234, 1234, 0.5]
    assert table.place(0) == "loans.xlsx, row 4"


@pytest.mark.parametrize(("cell", "shown"), [("#DIV/0!", "#DIV/0!"), ("=A2/2", "#NOT CALCULATED")])
def test_a_failed_formula_is_not_a_missing_value(tmp_path, cell, shown):
    table = read(workbook(tmp_path, {"Book": [["id", "x"], [1, 2], [2, cell]]}))
    with pytest.raises(InputError, match=f"row 3, column 'x': '{shown}' is not a number"):
        table.numbers("x")


def test_the_sheet_is_chosen_only_where_that_is_clear(tmp_path):
    loans, rates = [["id", "pay", "age"], [1, 2, 3]], [["grade", "low", "high"], ["A", 2, 3]]
    path = workbook(tmp_path, {"Cover": [["Loan book"]], "Blank": [], "Loans": loans})
    assert read(path).origin == "loans.xlsx, sheet 'Loans'"
    path = workbook(tmp_path, {"Rates": rates, "Loans": loans})
    assert read(path, columns=["pay"]).names == read(path, sheet="Loans").names == loans[0]
    with pytest.raises(InputError, match=r"several sheets .*'Rates', 'Loans'.*--sheet"):
        read(path)
    with pytest.raises(InputError, match=r"no sheet 'loan'\. Did you mean 'Loans'"):
        read(path, sheet="loan")


def test_an_empty_or_vast_sheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="is empty"):
        read(workbook(tmp_path, {"Book": []}))
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD10000"] = "x"
    book.save(tmp_path / "vast.xlsx")
    with pytest.raises(InputError, match="spans more than 100,000,000 cells"):
        read(tmp_path / "vast.xlsx")
