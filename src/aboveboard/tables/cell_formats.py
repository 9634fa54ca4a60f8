"""What an .xlsx cell shows but fastexcel does not report: percent signs, leading zeros, and errors such as #DIV/0!."""

import collections
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

from aboveboard.errors import InputError

MAX_SHEET_CELLS = 100_000_000

Formats = dict[int, dict[int, str]]
"""By column and then row, both from 0: "%", a run of zeros to pad to, or an error's text."""

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERALS = re.compile(r'"[^"]*"|\\.|[_*].|\[[^\]]*\]')
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>|</c>)")
# The library lays a sheet out in full, so one cell in the far corner would ask for hundreds of gigabytes.
_FAR_COLUMN = re.compile(rb' r="[A-Z]{3}[0-9]')
_REFERENCE = re.compile(r"([A-Z]{1,3})([0-9]{1,7})")


def read_formats(data: bytes, sheet: str, origin: str) -> Formats:
    formats: Formats = collections.defaultdict(dict)
    if not data.startswith(b"PK"):
        return formats
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return formats
        styles, content = _telling_styles(archive), archive.read(_sheet_path(archive, sheet))
    if not (styles or b' t="e"' in content or _UNCALCULATED.search(content) or _FAR_COLUMN.search(content)):
        return formats
    width = 0
    for row, column, cell in _cells(content):
        width = max(width, column + 1)
        if width * row > MAX_SHEET_CELLS:
            raise InputError(f"{origin} spans more than {MAX_SHEET_CELLS:,} cells. Delete stray cells, or save as CSV.")
        if cell.get("t") == "e":
            formats[column][row] = cell.findtext("{*}v") or "#ERROR"
        elif cell.get("t", "n") == "n" and cell.find("{*}f") is not None and not cell.findtext("{*}v"):
            formats[column][row] = "#NOT CALCULATED"
        elif shown := styles.get(cell.get("s", "0")):
            formats[column][row] = shown
    return formats


def _sheet_path(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    links = {sheet.get("name"): link for sheet in sheets for key, link in sheet.items() if key.endswith("}id")}
    relations = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {relation.get("Id"): relation.get("Target", "") for relation in relations}
    return posixpath.normpath(posixpath.join("/xl", targets[links[name]])).lstrip("/")


def _telling_styles(archive: zipfile.ZipFile) -> dict[str, str]:
    """The styles that change what a number says, by their position."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    root = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in root.iterfind("{*}numFmts/{*}numFmt")}
    codes, styles = _BUILT_IN | own, {}
    for position, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        code = codes.get(style.get("numFmtId", ""), "")
        if "%" in _LITERALS.sub("", code):
            styles[str(position)] = "%"
        elif re.fullmatch("00+", code):
            styles[str(position)] = code
    return styles


def _cells(content: bytes) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """Each cell that holds something. One with no reference of its own follows the one before."""
    row = -1
    for _, element in ElementTree.iterparse(io.BytesIO(content)):
        if not element.tag.endswith("}row"):
            continue
        row, column = int(element.get("r", row + 2)) - 1, -1
        for cell in element:
            reference = _REFERENCE.fullmatch(cell.get("r", ""))
            column = _column_number(reference[1]) if reference else column + 1
            if len(cell):
                yield row, column, cell
        element.clear()


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1
