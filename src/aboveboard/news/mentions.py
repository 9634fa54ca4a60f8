"""Where a text may name a company. It errs towards a candidate, since the reader then tells namesakes apart."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from aboveboard.news.names import EVERYDAY_WORDS, LONGEST_FORM, Spelling, legal_form, spellings_of
from aboveboard.news.portfolio import Company
from aboveboard.reader.matcher.spelling import words_of

SHORTEST_SHORT_NAME = 4
_UNSEEN = r"\u00ad\u0300-\u036f\u200b-\u200d\u2060\ufeff"
_IDEOGRAPH = r"\u4e00-\u9fff"
_WORD = re.compile(rf"[{_IDEOGRAPH}]|[^\W_{_IDEOGRAPH}](?:[^\W_{_IDEOGRAPH}]|[{_UNSEEN}]|['\u2019](?=\w))*")
_POSSESSIVE = ("'s", "\u2019s", "'S", "\u2019S")
_BREAK = re.compile(r"[;:!?|\u2014]|\n\n|\s[-\u2013]\s")
_FULL_STOP = re.compile(r"\w{4}\.\s")
_BEFORE_FORM = re.compile(r",?\s(?:& |and )?")


class Mention(NamedTuple):
    start: int
    end: int


class _Text:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, _WORD.findall(text)
        self.keys = list(map(_key, self.words))

    @functools.cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [word.span() for word in _WORD.finditer(self.text)]

    @functools.cached_property
    def has_capitals(self) -> bool:
        return not self.text.islower()

    def form_after(self, last: int) -> tuple[str | None, int]:
        """The legal form that follows a word, and the last word of that form."""
        ends = range(min(last + LONGEST_FORM, len(self.words) - 1), last, -1)
        if ends and _BEFORE_FORM.fullmatch(self.text, self.spans[last][1], self.spans[last + 1][0]):
            for end in ends:
                words = self.words[last + 1 : end + 1]
                keys = list(map(_stem, words))
                form = legal_form(["".join(keys)] if max(map(len, keys)) == 1 else keys)
                if form is not None and (not words[-1].islower() or keys[-1] in ("plc", "ltd", "inc", "llc")):
                    return form, end
        return None, last


class Finder:
    """Its cost grows with the length of the text, and hardly with the number of names."""

    def __init__(self, aliases: Mapping[Company, Sequence[str]]) -> None:
        self._named: dict[str, list[tuple[Company, Spelling]]] = {}
        self._short: dict[Company, str] = {}
        for company, others in aliases.items():
            for spelling in dict.fromkeys(each for name in (company.name, *others) for each in spellings_of(name)):
                self._named.setdefault(spelling.key, []).append((company, spelling))
                self._short.setdefault(company, spelling.words[0])
        self._starts = {key[:length] for key in self._named for length in range(1, len(key) + 1)}

    def find(self, written: str) -> dict[Company, list[Mention]]:
        """Of names that overlap, the longest counts. Once a company is named, so does its first word alone."""
        text, found = _Text(written), dict[Company, list[Mention]]()
        free_from, unclaimed = 0, []
        for first in [at for at, word in enumerate(text.words) if _stem(word) in self._starts]:
            if first < free_from:
                continue
            companies, last = next(self._names_from(text, first), ([], first))
            for company in companies:
                found.setdefault(company, []).append(_mention(text, first, last))
            free_from = last + 1
            unclaimed += [] if companies else [first]
        for at in unclaimed:
            word = _stem(text.words[at])
            if len(word) >= SHORTEST_SHORT_NAME and word not in EVERYDAY_WORDS and not text.words[at].islower():
                owners = [company for company in found if self._short[company] == word]
                if len(owners) == 1 and not _begins_a_name(text, at):
                    found[owners[0]].append(_mention(text, at, at))
        return {company: sorted(mentions) for company, mentions in found.items()}

    def _names_from(self, text: _Text, first: int) -> Iterator[tuple[list[Company], int]]:
        """Longest first: who is named, and the last word of the name."""
        key, ends = "", []
        for last in range(first, len(text.words)):
            if text.keys[last] == "and" and last > first:
                continue
            ends += [(whole, last) for whole in {key + text.keys[last], key + _stem(text.words[last])}]
            if (key := key + text.keys[last]) not in self._starts or not key:
                break
        for whole, last in sorted(ends, key=lambda end: -len(end[0])):
            if whole not in self._named:
                continue
            form, end = text.form_after(last)
            named = [pair for pair in self._named[whole] if _reads_as(pair[1], text, first, last, form is not None)]
            # Of Acme Ltd and Acme Inc, a form in the text picks one. A form that fits neither rules nobody out.
            if named := [pair for pair in named if form and pair[1].form == form] or named:
                yield list(dict.fromkeys(company for company, _ in named)), end


def _reads_as(spelling: Spelling, text: _Text, first: int, last: int, has_form: bool) -> bool:
    written, words = text.text[text.spans[first][0] : text.spans[last][1]], text.words[first : last + 1]
    if _BREAK.search(written) or _FULL_STOP.search(written) or ("," in written and not spelling.has_comma):
        return False
    if has_form or not text.has_capitals:
        return True
    if len(spelling.key) <= 2:
        return _bare(words[0]).isupper()
    is_split_anew = len(words) > len(spelling.words) + sum(_key(word) == "and" for word in words)
    if len(spelling.words) == 1 or is_split_anew or EVERYDAY_WORDS.issuperset(spelling.words):
        return spelling.is_lower_case or not (_bare(words[0]).islower() or _bare(words[-1]).islower())
    return True


def _begins_a_name(text: _Text, at: int) -> bool:
    """As in Harlow Council, which is not Harlow Freight."""
    is_joined = text.text.startswith(" ", text.spans[at][1]) and not text.words[at].endswith(_POSSESSIVE)
    return is_joined and text.text[text.spans[at][1] + 1 :][:1].isupper()


def _mention(text: _Text, first: int, last: int) -> Mention:
    return Mention(text.spans[first][0], text.spans[last][0] + len(_bare(text.words[last])))


def _bare(word: str) -> str:
    return word[:-2] if word.endswith(_POSSESSIVE) else word


@functools.lru_cache(maxsize=2**17)
def _stem(word: str) -> str:
    return _key(_bare(word))


@functools.lru_cache(maxsize=2**17)
def _key(word: str) -> str:
    return "".join(words_of(word))
