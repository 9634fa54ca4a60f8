"""What a report says, apart from how it is set. Every string here is text, never markup, except `Figure.svg`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal

Tone = Literal["high", "medium", "low", "good", "neutral"]


@dataclass(frozen=True)
class Strong:
    text: str


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Tag:
    """A word or two on a colored ground. The words carry the meaning, so that the color need not."""

    text: str
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Link:
    """To the `Section` whose id is `target`. Nothing links outside the document."""

    text: str
    target: str


type Text = str | Strong | Code | Tag | Link | Sequence[Text]


@dataclass(frozen=True)
class Paragraph:
    text: Text
    small: bool = False


@dataclass(frozen=True)
class Callout:
    text: Text
    tone: Tone = "neutral"


@dataclass(frozen=True)
class Bullets:
    entries: Sequence[Text]


@dataclass(frozen=True)
class Fields:
    """Names, each with its value."""

    entries: Sequence[tuple[Text, Text]]


@dataclass(frozen=True)
class Command:
    text: str


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    note: str


@dataclass(frozen=True)
class KeyFigures:
    entries: Sequence[KeyFigure]


@dataclass(frozen=True)
class Shaded:
    """A cell of a heat map. `shade` runs from -1 (adverse) to 1 (favorable)."""

    text: str
    shade: float


@dataclass(frozen=True)
class Bar:
    """A number with a bar beside it, whose `length` runs from 0 to 1."""

    text: str
    length: float


@dataclass(frozen=True)
class Table:
    """`layout` has a letter for each column: "l" is text, "w" is text that takes the spare width, "r" is a number."""

    header: Sequence[Text]
    rows: Sequence[Sequence[Text | Shaded | Bar]]
    layout: str
    caption: str = ""
    heat_map: bool = False


@dataclass(frozen=True)
class Figure:
    """`svg` comes from `charts`, and is half a page wide. `description` stands in for it where it cannot be seen."""

    svg: str
    caption: str
    description: str


@dataclass(frozen=True)
class Columns:
    """Side by side, or one under the other on a narrow screen."""

    left: Sequence[Block]
    right: Sequence[Block]


@dataclass(frozen=True)
class Section:
    """Those at the top level are numbered and listed in the contents, and need an `id`."""

    title: str
    blocks: Sequence[Block]
    id: str = ""


type Block = Paragraph | Callout | Bullets | Fields | Command | KeyFigures | Table | Figure | Columns | Section


@dataclass(frozen=True)
class Document:
    """`genre` stands above the title, and `front` is the first page."""

    genre: str
    title: str
    subtitle: Text
    front: Sequence[Block]
    sections: Sequence[Section]
    footer: str


def side_by_side(figures: Sequence[Figure]) -> list[Block]:
    return [Columns(figures[at : at + 1], figures[at + 1 : at + 2]) for at in range(0, len(figures), 2)]


def as_data(part: Any) -> Any:
    """Dictionaries, lists and strings for a template. Each dictionary's `kind` is the name of its class."""
    if isinstance(part, str | int | float):
        return part
    if is_dataclass(part):
        return {"kind": type(part).__name__} | {each.name: as_data(getattr(part, each.name)) for each in fields(part)}
    return [as_data(each) for each in part]
