import datetime

import openpyxl
import polars as pl
import pytest
from table_files import cells_of

from aboveboard.errors import InputError
from aboveboard.tables import check_writable, read, write

SCORES = pl.DataFrame(
    {
        "id": ["007", "A-1", "é, x"],
        "account": [2**62 + 1, 2, None],
        "pd": [0.125, float("nan"), 1e-9],
        "reason": pl.Series(["", "Too low", None], dtype=pl.Enum(["Too low", ""])),
        "day": [datetime.date(2024, 1, 2), None, None],
    }
)
FORMULAS = ["=1+1", "@SUM(A1)", "+A1", "-1+A1", "\t=1"]


@pytest.mark.parametrize("suffix", [".csv", ".TSV", ".csv.gz", ".parquet", ".xlsx", ".jsonl"])
def test_every_format_reads_back(tmp_path, suffix):
    write(SCORES, tmp_path / f"out{suffix}")
    table = read(tmp_path / f"out{suffix}")
    assert table.names == SCORES.columns
    assert table.numbers("pd")[::2].tolist() == [0.125, 1e-9]
    assert cells_of(table) | {"pd": None} == cells_of(read(SCORES)) | {"pd": None}
    assert [path.name for path in tmp_path.iterdir()] == [f"out{suffix}"]


def test_csv_text_cannot_run_in_a_spreadsheet(tmp_path):
    cells = [*FORMULAS, "-9", "-1.5e-3", "+44 20 7946", "-", "A=1", ""]
    frame = pl.DataFrame({"=name": cells, "enum": pl.Series(cells, dtype=pl.Enum(cells)), "n": -1})
    write(frame, tmp_path / "out.csv")
    expected = [f"'{cell}" if cell in FORMULAS else cell for cell in cells]
    assert (tmp_path / "out.csv").read_text().splitlines() == ["'=name,enum,n", *(f"{c},{c},-1" for c in expected)]


def test_workbook_text_stays_text(tmp_path):
    cells = [*FORMULAS, "{=1+1}", "https://example.com", "007"]
    write(pl.DataFrame({"=x": cells}), tmp_path / "out.xlsx")
    written = [(cell.value, cell.data_type) for (cell,) in openpyxl.load_workbook(tmp_path / "out.xlsx").active]
    assert written == [(cell, "s") for cell in ["=x", *cells]]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.select(n=pl.int_range(1_048_576)), "limit is 1,048,575"),
        (pl.DataFrame({"note": ["x" * 40_000]}), "row 1 of column 'note'"),
    ],
)
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, frame, message):
    with pytest.raises(InputError, match=message):
        write(frame, tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == []


def test_an_unknown_suffix_is_refused_beforehand(tmp_path):
    with pytest.raises(InputError, match=r"End it with one of \.csv"):
        check_writable(tmp_path / "out.xls")
