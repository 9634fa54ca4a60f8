"""Where a text names a person. Other proper nouns go too, since a town or a church can tell as much."""

import re
from collections.abc import Iterator

from aboveboard.models.spelling import without_marks
from aboveboard.narratives.preparation.lists import entries

_NAMES = {key: frozenset(map(without_marks, terms)) for key, terms in entries("names").items()}
_GIVEN = _NAMES["women"] | _NAMES["men"]
_COMMON = frozenset(map(without_marks, entries("words")["common"]))
_ENDING = re.compile("(?:tion|sion|ment|ing|[^e]ed|ness|ity|ful|less|[ai]ble|ous|ive|ance|ence|ship|cal|ial|ly)s?$")
_WORD = re.compile(r"[^\W\d_]+(?:['\u2019](?!s\b)[^\W\d_]+)?")
_INTRODUCTION = re.compile(
    r"\b(?:(?:mrs?|ms|miss|dr|sra?|srta|don|doña|señora?|ông|bà|anh|chị|cô|chú)\.?|name is|name's|named|name:"
    r"|(?:sincerely|regards|signed)[,:]?|(?:tên|ten)(?: tôi| toi| em)? (?:là|la))\s$",
    re.IGNORECASE,
)
_SAYS_ITS_NAME = re.compile(r"(?:name is|name's|name:|là|la)\s$", re.IGNORECASE)
_OF_A_PERSON = re.compile(
    r"(?:['\u2019]s\b|,? (?:aged?|who|_|\d\d\b)| (?:is|has|was|had|and|sells|lives|owns|runs|works|wants|needs|hopes"
    r"|plans|says|started|began|would|will|also|buys|makes|operates)\b)"
)
_STARTS_A_SENTENCE = re.compile(r"(?:^|[.!?:\n])[\s\"'(*-]{0,4}$")


def name_spans(text: str) -> Iterator[tuple[int, int]]:
    """A word counts if its form, its neighbours or the lists say so, and then it counts everywhere in the text."""
    words = list(_WORD.finditer(text))
    keys = [without_marks(word[0].lower()) for word in words]
    in_lower_case = {key for key, word in zip(keys, words, strict=True) if word[0].islower()}
    is_shouted = sum(word[0].isupper() for word in words) > len(words) / 2

    def is_next(at: int) -> bool:
        return 0 < at < len(words) and text[words[at - 1].end() : words[at].start()] in (" ", "-")

    def may_be_a_name(at: int) -> bool:
        written, key = words[at][0], keys[at]
        is_word = key in in_lower_case or _is_common(key)
        return written[0].isupper() and len(key) > 1 and (key in _GIVEN or key in _NAMES["also_words"] or not is_word)

    def is_named(at: int) -> bool:
        word, key = words[at], keys[at]
        before = text[max(0, word.start() - 16) : word.start()]
        if key in _GIVEN or (_SAYS_ITS_NAME.search(before) and _INTRODUCTION.search(before)):
            return True
        if key in _NAMES["vietnamese_family"] and is_next(at + 1) and keys[at + 1] in _NAMES["vietnamese_middle"]:
            return word[0][0].isupper() or keys[at + 1] in ("van", "thi")
        if not word[0][0].isupper():
            return False
        if _INTRODUCTION.search(before):
            return word[0].istitle() or may_be_a_name(at)
        if is_shouted or not may_be_a_name(at):
            return False
        if is_next(at + 1) and may_be_a_name(at + 1):
            return True
        is_evident = _OF_A_PERSON.match(text, word.end())
        if key in _NAMES["also_words"]:
            return bool(is_evident) and key not in in_lower_case and key not in _COMMON
        return not word[0].isupper() and bool(is_evident or not _STARTS_A_SENTENCE.search(before))

    named = [False] * len(words)
    for at, word in enumerate(words):
        if word[0][0].isupper() or keys[at] in _GIVEN or keys[at] in _NAMES["vietnamese_family"]:
            named[at] = is_named(at) or (is_next(at) and named[at - 1] and may_be_a_name(at))
        elif at and keys[at - 1] in ("is", "la", "name", "name's"):
            named[at] = is_named(at)
        if at and is_next(at) and named[at - 1] and _continues(keys, at, words[at - 1][0].islower(), word[0].istitle()):
            named[at] = True
    known = {key for key, is_one in zip(keys, named, strict=True) if is_one}
    for word, key, is_one in zip(words, keys, named, strict=True):
        if is_one or (key in known and word[0][0].isupper()):
            yield word.span()


def _continues(keys: list[str], at: int, follows_lower_case: bool, has_capital: bool) -> bool:
    """The rest of a Vietnamese name, whose syllables are also words, or a family name that was typed in lower case."""
    family, middle = _NAMES["vietnamese_family"], _NAMES["vietnamese_middle"]
    if (keys[at - 1] in family and keys[at] in middle) or (
        at > 1 and keys[at - 2] in family and keys[at - 1] in middle
    ):
        return True
    if has_capital and keys[at - 1] in middle:
        return True
    return follows_lower_case and keys[at - 1] in _GIVEN and not _is_common(keys[at])


def _is_common(key: str) -> bool:
    stems = (key, key.removesuffix("s"), key.removesuffix("es"), key.removesuffix("er"), key.partition("'")[0])
    return not _COMMON.isdisjoint(stems) or (len(key) > 5 and bool(_ENDING.search(key)))
