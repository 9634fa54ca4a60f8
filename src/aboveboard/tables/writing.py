"""Write a frame in the format that the path's suffix names, whole or not at all."""

import gzip
from collections.abc import Callable
from pathlib import Path

import polars as pl

from aboveboard.errors import InputError
from aboveboard.files import replacing
from aboveboard.tables.cells import as_text

XLSX_MAX_ROWS = 1_048_575
XLSX_MAX_CHARACTERS = 32_767
_XLSX_EXACT_INTEGERS = 10**15

_FORMULA = r"^\s*[=@+-]"
_HARMLESS = r"^\s*[+-][0-9\s.,%$€£-]*(?:[eE][+-]?[0-9]+)?$"


def check_writable(path: Path, rows: int = 0) -> None:
    """Refuse, before any work is done, a path that `write` would refuse for this many rows."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write instead.")
    if _writer(path) is _write_workbook and rows > XLSX_MAX_ROWS:
        raise InputError(
            f"{path} cannot hold {rows:,} rows: a sheet's limit is {XLSX_MAX_ROWS:,}. Write .csv or .parquet instead."
        )


def write(frame: pl.DataFrame, path: Path) -> None:
    check_writable(path, frame.height)
    with replacing(path) as draft:
        _writer(path)(frame, draft)


def _writer(path: Path) -> Callable[[pl.DataFrame, Path], None]:
    for suffix, writer in _WRITERS.items():
        if path.name.lower().endswith(suffix):
            return writer
    raise InputError(f"{path} has no suffix that names a format. End it with one of {', '.join(_WRITERS)}.")


def _write_delimited(frame: pl.DataFrame, path: Path) -> None:
    name = path.name.lower()
    names = _defused(pl.Series(frame.columns, dtype=pl.String)).fill_null("")
    safe = pl.DataFrame([_defused(cells).alias(safe_name) for cells, safe_name in zip(frame, names, strict=True)])
    # With no time or name in the gzip header, the same frame gives the same bytes.
    with path.open("wb") as file:
        if name.endswith(".gz"):
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                packed.write(safe.write_csv().encode())
        else:
            safe.write_csv(file, separator="\t" if name.endswith(".tsv") else ",")


def _defused(cells: pl.Series) -> pl.Series:
    """Text with an apostrophe before whatever a spreadsheet would run, and null for the empty string."""
    if isinstance(cells.dtype, pl.Enum):
        return _defused(cells.dtype.categories).gather(cells.to_physical().cast(pl.UInt32))
    if cells.dtype not in (pl.String, pl.Categorical) and not cells.dtype.is_nested():
        return cells
    texts = as_text(cells).replace("", None)
    if not (risky := texts.str.contains(_FORMULA)).any():
        return texts
    return ("'" + texts).zip_with((risky & ~texts.str.contains(_HARMLESS)).fill_null(False), texts)


def _write_workbook(frame: pl.DataFrame, path: Path) -> None:
    import xlsxwriter

    rows = pl.DataFrame([_for_workbook(cells, path) for cells in frame]).iter_rows()
    options = {"constant_memory": True, "tmpdir": path.parent, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, options | {"remove_timezone": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        # Left to itself, xlsxwriter turns some text into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        for position, name in enumerate(frame.columns):
            sheet.set_column(position, position, max(12, len(name) + 2))
        sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
        for number, row in enumerate(rows, 1):
            sheet.write_row(number, 0, row)


def _for_workbook(cells: pl.Series, path: Path) -> pl.Series:
    if cells.dtype.is_float():
        return cells.fill_nan(None)
    if cells.dtype.is_integer() and (cells.cast(pl.Float64).abs() >= _XLSX_EXACT_INTEGERS).any():
        return cells.cast(pl.String)  # Excel would round a long id.
    if cells.dtype.is_numeric() or cells.dtype.is_temporal() or cells.dtype == pl.Boolean:
        return cells
    texts = as_text(cells).replace("", None)
    if len(too_long := (texts.str.len_chars() > XLSX_MAX_CHARACTERS).arg_true()):
        raise InputError(
            f"{path.name} cannot hold row {too_long[0] + 1} of column {cells.name!r}: a cell's limit is "
            f"{XLSX_MAX_CHARACTERS:,} characters. Write .csv or .parquet instead."
        )
    return texts


_WRITERS: dict[str, Callable[[pl.DataFrame, Path], None]] = {
    ".csv": _write_delimited,
    ".tsv": _write_delimited,
    ".csv.gz": _write_delimited,
    ".parquet": pl.DataFrame.write_parquet,
    ".xlsx": _write_workbook,
    ".jsonl": pl.DataFrame.write_ndjson,
    ".ndjson": pl.DataFrame.write_ndjson,
}
