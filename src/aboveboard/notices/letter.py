"""A finished letter as plain data, from which every format is set, and which the ledger keeps."""

import re
import unicodedata
from typing import Literal, get_args
from xml.etree import ElementTree

from aboveboard.errors import InputError
from aboveboard.notices.facts import Kind
from aboveboard.notices.settings import Language
from aboveboard.records import Record

Tag = Literal["h1", "h2", "p", "address", "aside", "footer", "ul", "ol", "table"]
_CHILDREN = {"ul": "li", "ol": "li", "table": "tr", "tr": "th td"} | dict.fromkeys(
    ("h1", "h2", "p", "address", "aside", "footer", "li", "th", "td"), "br"
)
# Controls, lone surrogates, and the invisible marks that reorder text. Joiners stay: some scripts spell with them.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_REORDERING = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")


class Block(Record):
    tag: Tag
    rows: tuple[tuple[str, ...], ...]
    """A table's rows of cells. Otherwise each line, or item of a list, is a row of one."""


class Letter(Record):
    format: Literal["aboveboard.letter/1"] = "aboveboard.letter/1"
    kind: Kind
    language: Language
    paper: str
    date: str
    sender: tuple[str, ...]
    """The creditor's name, and then how to reach it."""
    recipient: tuple[str, ...]
    """A name, and then an address."""
    references: tuple[tuple[str, str], ...]
    draft: tuple[str, str] | None
    """The word for a draft, and a warning."""
    remark: str | None
    page: str
    blocks: tuple[Block, ...]

    @property
    def title(self) -> str:
        return next((block.rows[0][0] for block in self.blocks if block.tag == "h1"), self.sender[0])

    @property
    def body(self) -> str:
        return "\n".join(cell for block in self.blocks for row in block.rows for cell in row)


def plain(text: str) -> str:
    """One line, composed, with nothing invisible in it."""
    return " ".join(unicodedata.normalize("NFC", _UNSEEN.sub(" ", _REORDERING.sub("", text))).split())


def read_blocks(markup: str, origin: str) -> tuple[Block, ...]:
    """A template's output. Only a few tags mean anything, so every format says the same."""
    try:
        root = ElementTree.fromstring(f"<letter>{markup}</letter>")
    except ElementTree.ParseError as error:
        raise InputError(f"{origin} is not well formed ({error}). Close every tag, and write & as &amp;.") from None
    _check(root, " ".join(get_args(Tag)), origin)
    return tuple(Block(tag=element.tag, rows=rows) for element in root if (rows := _rows(element)))


def _check(element: ElementTree.Element, allowed: str, origin: str) -> None:
    for child in element:
        if child.tag not in allowed.split() or child.attrib:
            raise InputError(f"{origin}: inside <{element.tag}>, use only these tags, with no attributes: {allowed}.")
        _check(child, _CHILDREN.get(child.tag, ""), origin)
    if allowed != "br" and any(_lines(element)):
        raise InputError(f"{origin} has words directly inside <{element.tag}>. Put them in a tag such as <p> or <li>.")
    if element.tag == "tr" and [child.tag for child in element] != ["th", "td"]:
        raise InputError(f"{origin}: each row of a table holds one <th> and then one <td>.")


def _rows(element: ElementTree.Element) -> tuple[tuple[str, ...], ...]:
    if element.tag == "table":
        return tuple(tuple(" ".join(_lines(cell)) for cell in row) for row in element)
    lines = [" ".join(_lines(item)) for item in element] if element.tag in ("ul", "ol") else _lines(element)
    return tuple((line,) for line in lines if line)


def _lines(element: ElementTree.Element) -> list[str]:
    return [plain(text or "") for text in (element.text, *(child.tail for child in element))]
