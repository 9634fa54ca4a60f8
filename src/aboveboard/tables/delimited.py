"""CSV and its relatives. Polars reads the cells; what it lets pass, such as a short row, is found here first."""

import collections
import csv
import io
import itertools
import re
from typing import NamedTuple

import numpy as np
import polars as pl

from aboveboard.errors import InputError
from aboveboard.tables.cells import Column
from aboveboard.tables.header import HEADER_SEARCH_ROWS, is_value

MAX_COLUMNS = 16_384
MAX_CELLS = 2_000_000_000

_SEPARATORS = "\t;|,"
_DECLARED = re.compile(rb'"?sep=([\t -~])"?[,;\t]*(?=\n)', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_BYTES = 1 << 18
_QUOTE, _NEWLINE = b'"\n'


class Delimited:
    """The records of a text file, as a grid."""

    unit = "line"

    def __init__(self, data: bytes, origin: str) -> None:
        self.origin = origin
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if not data.endswith(b"\n"):
            data = data.removesuffix(b"\x1a") + b"\n"
        if declared := _DECLARED.match(data):
            self.separator, data = declared[1].decode(), data[declared.end() :]
        else:
            self.separator = _find_separator(data[:_SAMPLE_BYTES].decode(errors="ignore"))
        if self.separator == " " or not _quotes_are_regular(data, self.separator):
            data = self._rewritten(data)
        self._data = data
        self._measure()

    def _measure(self) -> None:
        """Find each record's first line, first byte and number of cells."""
        separator = ord(self.separator)
        others = bytes(set(range(256)) - {separator, _QUOTE, _NEWLINE})
        skeleton = np.frombuffer(self._data.translate(None, others), dtype=np.uint8)
        line_ends = np.flatnonzero(np.frombuffer(self._data, dtype=np.uint8) == _NEWLINE)
        last_lines = np.arange(len(line_ends))
        if _QUOTE in self._data:
            quotes = skeleton == _QUOTE
            outside = ~(np.logical_xor.accumulate(quotes) | quotes)
            last_lines, skeleton = np.flatnonzero(outside[skeleton == _NEWLINE]), skeleton[outside]
        self.widths = np.diff(np.flatnonzero(skeleton == _NEWLINE), prepend=-1)
        self.numbers = np.concatenate([[1], last_lines[:-1] + 2])
        self._offsets = np.concatenate([[0], line_ends[last_lines] + 1])
        if (width := int(self.widths.max())) > MAX_COLUMNS or width * len(self.widths) > MAX_CELLS:
            raise InputError(
                f"{self.origin} has {len(self.widths):,} rows of up to {width:,} cells. "
                f"The limits are {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells: split the file."
            )

    def _rewritten(self, data: bytes) -> bytes:
        """The same records on the same lines, without padding around quotes and with stray quotes escaped."""
        separator = self.separator
        padding = r"(?m)^ +|(?<! ) +$" if separator == " " else rf'(?<=") +(?=[{re.escape(separator)}\n])'
        lines = io.StringIO(re.sub(padding, "", data.decode()))
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
        out = io.StringIO()
        writer, line = csv.writer(out, delimiter=separator, lineterminator="\n"), 1
        try:
            for record in reader:
                writer.writerow(record)
                line = reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.origin}, line {line} opens a quote that does not close at the end of its cell. "
                'Close it, and write any quote inside the cell twice ("").'
            ) from None
        return out.getvalue().encode()

    def row(self, index: int) -> list[str]:
        record = self._data[self._offsets[index] : self._offsets[index + 1] - 1].decode()
        if '"' not in record:
            return record.split(self.separator)
        # Not the csv module, which limits the length of a cell.
        separator = re.escape(self.separator)
        cells = re.findall(rf'(?:"((?:[^"]|"")*+)"|([^{separator}]*)){separator}', record + self.separator)
        return [inside.replace('""', '"') or bare for inside, bare in cells]

    def columns(self, positions: list[int], start: int) -> list[Column]:
        header = self.separator.join(map(str, range(self.widths.max()))).encode() + b"\n"
        frame = pl.read_csv(
            b"".join([header, memoryview(self._data)[self._offsets[start] :]]),
            separator=self.separator,
            infer_schema=False,
            columns=positions,
        )
        return [Column(frame[str(position)]) for position in positions]


def _find_separator(sample: str) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = list(itertools.islice(filter(str.strip, _QUOTED.sub("_", sample).split("\n")), HEADER_SEARCH_ROWS))
    if not lines:
        return ","
    fits = {separator: _fit(lines, separator) for separator in _SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if best in lines[0] or fits[best].under_names:
        return best
    widths = [len(line.split()) for line in lines]
    aligned = len(lines) > 1 and widths[0] > 1 and 10 * widths.count(widths[0]) >= 9 * len(lines)
    if aligned and any(map(is_value, lines[-1].split())):
        return " "
    return best if 3 * fits[best].lines >= len(lines) else ","


class _Fit(NamedTuple):
    under_names: bool
    """Whether most lines agree and the first of them has no figures. Decimal commas fail this."""
    lines: int
    cuts: int


def _fit(lines: list[str], separator: str) -> _Fit:
    counts = collections.Counter(line.count(separator) for line in lines if separator in line)
    if not counts:
        return _Fit(False, 0, 0)
    agreeing, cuts = max((agreeing, cuts) for cuts, agreeing in counts.items())
    # Records may end in a separator that the header lacks.
    first = next(line for line in lines if line.count(separator) in (cuts, max(1, cuts - 1)))
    has_figures = any(map(is_value, re.split(f"[{_SEPARATORS}]", first)))
    return _Fit(2 * agreeing >= len(lines) and not has_figures, agreeing, cuts)


def _quotes_are_regular(data: bytes, separator: str) -> bool:
    """Whether quotes pair up, and open and close only at the edges of cells."""
    if _QUOTE not in data:
        return True
    characters = np.frombuffer(data, dtype=np.uint8)
    quotes = np.flatnonzero(characters == _QUOTE)
    is_edge = np.isin(np.arange(256), [ord(separator), _QUOTE, _NEWLINE])
    # A quote at the very start looks back to the final newline.
    before, after = characters[quotes[0::2] - 1], characters[quotes[1::2] + 1]
    return len(before) == len(after) and bool(is_edge[before].all() and is_edge[after].all())
