"""The text that a person would see, apart from what markup or odd Unicode keeps from them."""

import html
import re
import unicodedata
from typing import NamedTuple

from aboveboard.models.spelling import one_spelling

# A marketplace's stamp on each addition, which would give away the loan's date.
_STAMP = re.compile(r"(?:Borrower|\b\d{1,12}) added on \d\d/\d\d/\d\d ?>", re.IGNORECASE)
_MARKUP = re.compile(r"<!--|</?([a-zA-Z][\w:-]{0,30})((?:[\s/][^<>]{0,2000})?)>")
_HIDING = re.compile(
    r"\bhidden\b|display\s*:\s*none|(?:font-size|opacity|height)\s*:\s*0(?![.\d])|(?<!-)color\s*[:=]\W{0,3}(?:white|f{3})",
    re.IGNORECASE,
)
_NEVER_SHOWN = frozenset({"script", "style", "template", "noscript"})
_WITHIN_A_LINE = frozenset({"a", "b", "em", "font", "i", "s", "small", "span", "strong", "sub", "sup", "u", "wbr"})
_TAG_LETTERS = re.compile("[\U000e0020-\U000e007e]+")
_REVERSED = re.compile("\u202e([^\u202c\n]*)")
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u034f\u061c\u115f\u1160\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f"
    "\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\U000e0000-\U000e01ef]"
)


class Cleaned(NamedTuple):
    shown: str
    unseen: list[str]


def cleaned(raw: str) -> Cleaned:
    text, unseen = html.unescape(html.unescape(raw)), []  # text that has been through a form is often escaped twice
    if not text.isascii():
        unseen += ["".join(chr(ord(each) & 0x7F) for each in run) for run in _TAG_LETTERS.findall(text)]
        unseen += [run[::-1] for run in _REVERSED.findall(text)]
        text = _REVERSED.sub("", text)
    text = one_spelling(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))
    shown, in_markup = _without_markup(text) if "<" in text else (text, [])
    lines = (" ".join(line.split()) for line in _STAMP.sub("\n", shown).splitlines())
    return Cleaned("\n".join(filter(None, lines)), unseen + in_markup)


def _without_markup(text: str) -> Cleaned:
    """Not a parser's work: most of this is not HTML, and "income <debt" must lose nothing."""
    shown, unseen, at = [], [], 0
    while found := _MARKUP.search(text, at):
        name, attributes = (found[1] or "").lower(), found[2] or ""
        shown += [text[at : found.start()], "" if name in _WITHIN_A_LINE else "\n"]
        unseen.append(found[0])
        at = found.end()
        if not name or (found[0][1] != "/" and (name in _NEVER_SHOWN or _HIDING.search(attributes))):
            closing = re.compile(f"</{name}" if name else "-->", re.IGNORECASE).search(text, at)
            end = len(text) if closing is None else closing.start() if name else closing.end()
            unseen.append(_MARKUP.sub("", text[at:end]).removesuffix("-->"))
            at = end
    return Cleaned("".join(shown) + text[at:], [each for each in dict.fromkeys(unseen) if len(each) > len("<span>")])
