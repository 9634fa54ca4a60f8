"""An applicant's text, made fit for a model to read."""

import html
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

VERSION = 1

_STAMP = re.compile(r"(?:Borrower|\d+) added on \d\d/\d\d/\d\d >|<[^<>]{1,200}>")
_PAIRS = {"he": "she", "his": "her", "husband": "wife", "man": "woman"}
_OTHER = _PAIRS | {b: a for a, b in _PAIRS.items()}
_GENDERED = re.compile(rf"\b(?:{'|'.join(_OTHER)})\b", re.IGNORECASE)


@dataclass(frozen=True)
class Prepared:
    text: str
    set_aside: tuple[str, ...] = ()
    masked: Mapping[str, int] = field(default_factory=dict)


def prepare(texts: Sequence[str | None], *, mask: bool = True) -> list[Prepared]:
    prepared = []
    for raw in texts:
        text = " ".join(_STAMP.sub(" ", unicodedata.normalize("NFKC", html.unescape(raw or ""))).split())
        text, count = _GENDERED.subn("they", text) if mask else (text, 0)
        prepared.append(Prepared(text, (), {"sex": count} if count else {}))
    return prepared


def swapped(text: str) -> str:
    return _GENDERED.sub(lambda word: _OTHER[word[0].lower()], text)
