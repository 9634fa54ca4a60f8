"""Open a file or a data frame as a Table."""

import codecs
import contextlib
import gzip
import io
import os
import sys
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any

import polars as pl

from aboveboard.errors import InputError, suggestion
from aboveboard.tables import frames
from aboveboard.tables.cells import Mark
from aboveboard.tables.delimited import Delimited
from aboveboard.tables.layout import find_table
from aboveboard.tables.source import Source
from aboveboard.tables.table import Table

MAX_BYTES = 4 << 30
MAX_EXPANSION = 200
_ALWAYS_UNPACKED = 64 << 20

_GZIP, _ZIP, _XLS, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".jsonl", ".ndjson")


def read(
    source: Any,
    *,
    columns: Collection[str] | None = None,
    decimal: Mark | None = None,
    sheet: str | None = None,
    day_first: bool | None = None,
) -> Table:
    """Open a path, a Polars or pandas frame, or a Table, which is returned as it is.

    `columns` hints at the names that will be asked for, which saves work and helps to find the header and the sheet.
    `decimal` and `day_first` settle cells such as "1.200" and "01/02/2024".
    """
    if isinstance(source, Table):
        return source
    if decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    if not isinstance(source, str | os.PathLike):
        return Table(_from_frame(source), None, decimal, day_first)
    return from_content(_file_content(Path(source)), Path(source).name, columns, sheet, decimal, day_first)


def unpacked_content(path: Path) -> bytes:
    """For a caller that looks at a file before taking it for a table."""
    content = _file_content(path)
    with _unpacking(path.name):
        return _unpacked(content, path.name)


def from_content(
    content: bytes,
    origin: str,
    columns: Collection[str] | None = None,
    sheet: str | None = None,
    decimal: Mark | None = None,
    day_first: bool | None = None,
) -> Table:
    found = _from_bytes(content, origin, columns, sheet)
    if not found.height:
        fault = "has a header but no rows" if found.names else "is empty"
        raise InputError(f"{found.origin} {fault}. Add a row for each record.")
    return Table(found, content, decimal, day_first)


def _from_frame(frame: object) -> Source:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frames.from_polars(frame.collect() if isinstance(frame, pl.LazyFrame) else frame)
    if (pandas := sys.modules.get("pandas")) and isinstance(frame, pandas.DataFrame):
        return frames.from_pandas(frame)
    raise InputError(f"A {type(frame).__name__} is not a table. Give a file's path, or a Polars or pandas data frame.")


def _file_content(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES >> 30} GiB. Split it.")
        with path.open("rb") as file:
            return file.read() if path.is_file() else _at_most(file, MAX_BYTES, path.name)
    except FileNotFoundError:
        nearby = suggestion(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"{path} does not exist.{nearby or ' Check the path.'}") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Name a file that holds a table.") from None


def _from_bytes(data: bytes, origin: str, wanted: Collection[str] | None, sheet: str | None) -> Source:
    """The format is told by the content, since exports often carry the wrong suffix."""
    with _unpacking(origin):
        data = _unpacked(data, origin)
        is_workbook = data.startswith(_XLS) or _is_zipped_workbook(data, origin)
    if is_workbook:
        from aboveboard.tables.workbook import open_sheet

        return find_table(open_sheet(data, origin, sheet, wanted), wanted)
    if data.startswith(_PARQUET) and b"\0" in data[:1024]:
        return frames.from_parquet(data, origin)
    data = data.removeprefix(codecs.BOM_UTF8)
    _require_text(data, origin)
    if data[:1024].lstrip().startswith(b'{"') or origin.lower().removesuffix(".gz").endswith(("json", "jsonl")):
        return frames.from_json_lines(data, origin)
    return find_table(Delimited(data, origin), wanted)


@contextlib.contextmanager
def _unpacking(origin: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile) as error:
        raise InputError(f"{origin} cannot be unpacked ({error}). Copy it again, or unpack it first.") from None


def _unpacked(data: bytes, origin: str) -> bytes:
    if data.startswith(_GZIP):
        with gzip.open(io.BytesIO(data)) as stream:
            return _at_most(stream, _unpacking_limit(data), origin)
    if not data.startswith(_ZIP) or _is_zipped_workbook(data, origin):
        return data
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = [name for name in archive.namelist() if not name.endswith("/") and PurePosixPath(name).name[:1] != "."]
        tables = [name for name in files if name.lower().endswith(_TABLE_SUFFIXES)] or files
        if len(tables) != 1:
            listed = ", ".join(map(repr, tables[:5]))
            raise InputError(f"{origin} holds {len(tables)} files ({listed}), not one. Unpack it and name the table.")
        return archive.read(tables[0])


def _is_zipped_workbook(data: bytes, origin: str) -> bool:
    """Also refuses any zip archive that would unpack past the limit."""
    if not data.startswith(_ZIP):
        return False
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _unpacking_limit(data):
            raise _too_large(origin, _unpacking_limit(data))
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def _unpacking_limit(packed: bytes) -> int:
    return min(MAX_BYTES, max(_ALWAYS_UNPACKED, MAX_EXPANSION * len(packed)))


def _at_most(stream: IO[bytes] | gzip.GzipFile, limit: int, origin: str) -> bytes:
    content = io.BytesIO()
    while block := stream.read(1 << 20):
        if content.tell() + content.write(block) > limit:
            raise _too_large(origin, limit)
    return content.getvalue()


def _too_large(origin: str, limit: int) -> InputError:
    return InputError(f"{origin} unpacks to more than its limit of {limit >> 20:,} MiB. Unpack it first, or split it.")


def _require_text(data: bytes, origin: str) -> None:
    fault, what = data.find(b"\0"), "has a zero byte, so it is not UTF-8 text"
    try:
        if not data.isascii():
            data.decode()
    except UnicodeDecodeError as error:
        fault, what = error.start, "is not UTF-8 text"
    if fault >= 0:
        line = len(data[: fault + 1].splitlines())
        raise InputError(f"{origin}, line {line} {what}. Save the file as UTF-8 (in Excel, as 'CSV UTF-8').")
