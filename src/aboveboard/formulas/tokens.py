"""Cut a formula's text into numbers, names and symbols."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from aboveboard.errors import InputError
from aboveboard.formulas.tree import UNBOUNDED

KEYWORDS = ("and", "or", "not")

# A word takes in every non-ASCII character, since \w leaves out the combining marks of many scripts.
_TOKEN = re.compile(
    r"""
      (?P<number> (?:[0-9]+\.?[0-9]*|\.[0-9]+) (?:[eE][+-]?[0-9]+)? )
    | (?P<word>   (?:\w|[^\x00-\x7f\s])+ )
    | (?P<quoted> `(?:[^`]|``)*+` )
    | (?P<text>   "(?:[^"]|"")*+" | '(?:[^']|'')*+' )
    | (?P<symbol> <=|>=|==|!=|<(?!>)|\*(?!\*)|[-+/>(),] )
    | (?P<stray>  <>|\*\*|\S )
    """,
    re.VERBOSE,
)
_BACKTICKS = "A column name that is not one plain word goes in backticks, such as `net pay`."
_REMEDIES = {
    "=": "Compare with ==.",
    "<>": "Write != for 'not equal'.",
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    ";": "Separate arguments with commas.",
    "%": f"Write 5% as 0.05. {_BACKTICKS}",
    **dict.fromkeys(("^", "**"), "There are no powers: write a * a, or sqrt(a)."),
}
_CONTEXT = 35  # characters shown on each side of a fault


class Token(NamedTuple):
    kind: Literal["number", "word", "quoted", "text", "symbol", "end"]
    text: str  # as written, so a quoted name never equals a symbol or a keyword
    position: int

    @property
    def name(self) -> str:
        quote = self.text[:1]
        return self.text[1:-1].replace(2 * quote, quote) if self.kind in ("quoted", "text") else self.text


def fault(text: str, position: int, problem: str) -> InputError:
    """An error that shows the formula with a mark under the place."""
    start, stop = max(position - _CONTEXT, 0), position + _CONTEXT
    before = ("..." if start else "") + text[start:position]
    line = before + text[position:stop] + ("..." if stop < len(text) else "")
    shown = "".join(character if character.isprintable() else " " for character in line)
    return InputError(f"Formula, character {position + 1}: {problem}\n  {shown}\n  {' ' * len(before)}^")


def tokenize(text: str, for_policy: bool = False) -> Iterator[Token]:
    """The tokens in order, closed by one of kind "end"."""
    for match in _TOKEN.finditer(text):
        written, position = match.group(), match.start()
        match match.lastgroup:
            case "number":
                _check_number(text, match)
                yield Token("number", written, position)
            case "word":
                _check_word(text, match)
                yield Token("symbol" if written in KEYWORDS else "word", written, position)
            case "quoted" if written == "``":
                raise fault(text, position, "there is no column name between these backticks.")
            case "quoted":
                yield Token("quoted", written, position)
            case "text" if for_policy:
                yield Token("text", written, position)
            case "text":
                raise _stray(text, position, written[0])
            case "symbol":
                yield Token("symbol", written, position)
            case _ if for_policy and written in ("'", '"'):
                raise fault(text, position, "this quotation mark is never closed.")
            case _:
                raise _stray(text, position, written)
    yield Token("end", "", len(text))


def _check_number(text: str, match: re.Match[str]) -> None:
    following = text[match.end() : match.end() + 1]
    if following.isalnum() or following in ("_", "."):
        raise fault(text, match.start(), f"this is not a number such as 1200, 0.35 or 1e6. {_BACKTICKS}")
    if float(match.group()) > UNBOUNDED:
        raise fault(text, match.start(), f"a number may be at most {UNBOUNDED:g}.")


def _check_word(text: str, match: re.Match[str]) -> None:
    for offset, character in enumerate(match.group()):
        if not (f"_{character}" if offset else character).isidentifier():
            raise _stray(text, match.start() + offset, character)


def _stray(text: str, position: int, written: str) -> InputError:
    if written == "`":
        return fault(text, position, "this backtick is never closed.")
    return fault(text, position, f"{written!r} has no meaning here. {_REMEDIES.get(written, _BACKTICKS)}")
