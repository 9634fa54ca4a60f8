"""What a reader is shown of each row: its prepared texts, joined, and what was amiss with them."""

from collections.abc import Sequence
from typing import NamedTuple

from aboveboard.narratives.preparation import prepare
from aboveboard.reader.items import MAX_CHARACTERS
from aboveboard.scorecard.asked import Texts
from aboveboard.tables.cells import is_marker

SET_ASIDE, UNREADABLE = "set_aside", "unreadable"
MOST_GARBLED = 0.1
"""The share of a text's characters that may have been lost to a wrong encoding."""


class Cell(NamedTuple):
    """`text` is empty if there is nothing to read. `fault` is `SET_ASIDE`, `UNREADABLE` or None."""

    text: str
    fault: str | None = None
    masked: tuple[str, ...] = ()
    """The kinds of thing that were hidden."""


Cells = dict[str, list[Cell]]


def prepared_cells(texts: Texts, *, mask: bool = True) -> Cells:
    """Each distinct text is prepared once."""
    distinct = dict.fromkeys(text for column in texts.values() for text in column)
    cells = {text: Cell("") for text in distinct if text is None or is_marker(text)}
    cells |= {text: Cell("", UNREADABLE) for text in distinct if text and _is_unreadable(text)}
    sound = [text for text in distinct if text not in cells]
    for text, prepared in zip(sound, prepare([text and text.strip() for text in sound], mask=mask), strict=True):
        has_words = any(map(str.isalnum, prepared.text))
        cells[text] = Cell(prepared.text * has_words, SET_ASIDE if prepared.set_aside else None, tuple(prepared.masked))
    return {name: [cells[text] for text in column] for name, column in texts.items()}


def flags_of(cells: Cells) -> list[set[str]]:
    """By row, such as "set_aside:note"."""
    rows = zip(*cells.values(), strict=True)
    return [{f"{cell.fault}:{name}" for name, cell in zip(cells, row, strict=True) if cell.fault} for row in rows]


def states_of(cells: Cells, columns: Sequence[str]) -> list[str]:
    """A line for each column that has text. A title that is said again as the description is read once."""
    rows = zip(*(cells[name] for name in columns), strict=True)
    return ["\n".join(dict.fromkeys(cell.text for cell in row if cell.text)) for row in rows]


def _is_unreadable(text: str) -> bool:
    return len(text) > MAX_CHARACTERS or text.count("\ufffd") > MOST_GARBLED * len(text)
