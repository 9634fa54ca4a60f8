"""Hiding who wrote a text, and every prohibited basis. One mark stands for all, so that it tells none of them."""

import re
from collections import Counter

from aboveboard.narratives.preparation.lists import entries
from aboveboard.narratives.preparation.names import name_spans

MARK = "_"

# Object and possessive are one word for a woman and two for a man, so all three become the same.
_PRONOUNS = {"he": "they", "she": "they", "himself": "themselves", "herself": "themselves"}
_PRONOUNS |= dict.fromkeys(["him", "his", "her", "hers"], "their") | dict.fromkeys(["shes", "hes"], "they")
_PRONOUN = re.compile(rf"\b(?:{'|'.join(_PRONOUNS)})\b", re.IGNORECASE)

_NUMBER_WORD = (
    r"(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)"
    r"(?:[ -](?:one|two|three|four|five|six|seven|eight|nine))?|eighteen|nineteen"
)
_YEARS = rf"(?:\d{{1,3}}|{_NUMBER_WORD})"
_CURRENCY_AFTER = r" ?(?:đ|d\b|dong|vn[dđ]|usd|dollars?|triệu|tỷ|k\b|%)"
_STREET = "street|st|avenue|ave|road|rd|boulevard|blvd|lane|ln|drive|dr|court|ct|way|place|terrace|parkway|highway"
_CONTACT = (
    r"(?<![\w.+-])[\w.+-]{1,64} ?(?:@|\[at\]|\(at\)) ?[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}|(?<!\w)@[a-z]\w{2,30}"
    r"|(?:https?://|\bwww\.)\S+|\b(?:facebook|linkedin|instagram|zalo)\.(?:com|me)/\S+"
    r"|(?<![\d$])(?:\+\d{1,3}[ .-]?)?(?:\(\d{2,4}\) ?|\b\d{3}[ .-])\d{3,4}[ .-]\d{4}\b"
    r"|(?<![\d.,$])(?:\+\d|0\d)(?:[ .-]?\d){7,12}\b|\bp\.? ?o\.? box \d+"
    rf"|\b\d{{1,5}} (?-i:(?:[A-Z]\w*\.? |\d+(?:st|nd|rd|th) ){{1,3}})(?:{_STREET})\b(?:,? (?:apt|unit|suite)\.? ?\w+)?"
    r"|\b(?:số )?\d{1,4}(?:/\d{1,4})? (?:đường|phố|ngõ|hẻm) \w+(?: (?-i:[A-ZĐ])\w+)*"
)
_NUMBER = (
    r"\b\d{3}[ -]\d\d[ -]\d{4}\b|\b\d\d-\d{7}\b|\b\d{4}(?:[ -]\d{4}){2,4}\b"
    r"|\b(?-i:[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?)\b"
    rf"|(?<![$€£\d.,])\b[a-z]{{0,3}}\d{{8,}}\b(?!{_CURRENCY_AFTER})"
    r"|\b(?:account|acct|a/c|card|loan|member|passport|licen[cs]e|ssn|cccd|cmnd|stk|tài khoản)"
    r"(?: (?:number|no|id|ending(?: in| with)?|số)\b[.:# ]{0,3}| ?#) ?[x*]{0,12}\d[\d-]{3,}"
)
_AGE = (
    rf"\b{_YEARS}[ -]?(?:years?|yrs?|y)\.?[ -]?(?:old\b|of age|/o\b)|\b(?:aged?|age of|turn(?:ed|ing)?):? {_YEARS}\b"
    rf"|(?<=\bi am ){_YEARS}(?=[,.] | and|\.?$)|(?<=\bi'm ){_YEARS}(?=[,.] | and|\.?$)"
    r"|\bin (?:my|his|her|our) (?:(?:early|mid|late)[ -])?(?:\d0'?s|(?:twen|thir|for|fif|six|seven|eigh)ties)"
    r"|\b(?:born(?: in| on)?|dob|date of birth|sinh (?:năm|nam|ngày|ngay)):? (?:\w+ ){0,2}\d[\d/.,-]{1,9}(?: \d{4})?"
    r"|\b\d{1,3} (?:tuổi|tuoi|años de edad)"
)
_SHAPES = {"contact": _CONTACT, "number": _NUMBER, "age": _AGE}
_PATTERNS = {kind: re.compile(pattern, re.IGNORECASE) for kind, pattern in _SHAPES.items()}

_TRAITS = {tuple(re.findall(r"\w+", term)): kind for kind, terms in entries("traits").items() for term in terms}
_TRAIT_STARTS = {words[0] for words in _TRAITS}
_LONGEST_TRAIT = max(map(len, _TRAITS))
_WORD = re.compile(r"[^\W\d_]+|\d+")
_RUN_OF_MARKS = re.compile(rf"(?:\b[Aa]n? )?{MARK}(?:['\u2019]?s\b)?(?:[ ,.-]{{0,2}}{MARK}(?:['\u2019]?s\b)?)*")


def masked(text: str) -> tuple[str, dict[str, int]]:
    counts: Counter[str] = Counter()
    for kind, pattern in _PATTERNS.items():
        text, counts[kind] = pattern.subn(MARK, text)
    spans = [*((*span, "name") for span in name_spans(text)), *_trait_spans(text)]
    pieces, at = [], 0
    for start, end, kind in sorted(spans):
        counts[kind] += start >= at
        pieces += [text[at:start], MARK]
        at = max(at, end)
    text, counts["pronoun"] = _PRONOUN.subn(_neutral, "".join(pieces) + text[at:])
    # How many words a name has, and whether "a" or "an" came before a trait, would be a hint.
    return _RUN_OF_MARKS.sub(MARK, text), dict(+counts)


def _trait_spans(text: str) -> list[tuple[int, int, str]]:
    words = list(_WORD.finditer(text))
    keys, spans = [word[0].lower() for word in words], []
    for first in (at for at, key in enumerate(keys) if key in _TRAIT_STARTS):
        for last in reversed(range(first, min(first + _LONGEST_TRAIT, len(keys)))):
            if kind := _TRAITS.get(tuple(keys[first : last + 1])):
                spans += [(words[first].start(), words[last].end(), kind)] * (kind != "harmless")
                keys[first : last + 1] = [""] * (last + 1 - first)
                break
    return spans


def _neutral(pronoun: re.Match[str]) -> str:
    word = _PRONOUNS.get(pronoun[0].lower(), "they")
    return word.capitalize() if pronoun[0][0].isupper() else word
