"""The ways in which news may write a company's name."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from aboveboard.reader.matcher.legal_forms import split_legal_forms
from aboveboard.reader.matcher.spelling import words_of

LONGEST_FORM = 6  # words
_REMARK = re.compile(r"\([^()]*\)")
_INITIALS = re.compile(r"(?<=\b[a-z]) (?=[a-z]\b)")
_OTHER_NAME = re.compile(r"\s(?:d/b/a|dba|t/a|trading as|a/k/a)\s", re.IGNORECASE)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})
_OFTEN_DROPPED = frozenset({"group", "holding", "holdings"})
_VIETNAMESE_FORM = re.compile(r"^(?:cong ty|ctcp|tap doan)(?: co phan| cp| tnhh)?(?: mtv| mot thanh vien)? ")
_TRADE_WORDS = """
    bank brewing capital chemicals construction energy engineering farms finance foods freight group holdings hotels
    industries insurance logistics manufacturing media mills mining motors partners plastics properties retail services
    shipping solutions steel stores supplies systems technologies textiles trading transport"""
_TRADES = frozenset(_TRADE_WORDS.split())

_EVERYDAY = """
    a access action advance advanced air all alliance auto bank bay best better big black blue bridge bright building
    business buy capital car care cash central choice city class clean clear coast community construction consumer
    country credit cross data day delivery design development digital direct dollar east easy electric energy
    engineering equipment estate express fair family farm fast field finance financial first food foods for free
    freight fresh future gas general global gold golden good goods great green growth health heavy high hill home
    homes house in industrial industries insurance international investment land life light line local logistics main
    management market media medical metal mobile modern money motor motors national natural network new news next north
    of office oil on one open pacific paper park partners people plus point power premier price prime private products
    property public quality rapid real red resources retail river road rock safe sea security service services shipping
    silver smart solar solutions source south square standard star start state steel step stone store street sun
    supplies supply systems team technology the time to top total town trade trading transport travel trust union united
    universal up valley value view waste water way west white whole wind works world"""
EVERYDAY_WORDS = frozenset(_EVERYDAY.split())
"""A name made of these alone is also a phrase, such as "first choice"."""


class Spelling(NamedTuple):
    words: tuple[str, ...]
    form: str = ""
    """The legal form that the portfolio gives, as `legal_form` has it."""
    has_comma: bool = False
    is_lower_case: bool = False

    @property
    def key(self) -> str:
        """Without spaces, so that J.P. Morgan is JPMorgan."""
        return "".join(self.words)


def spellings_of(name: str) -> Iterator[Spelling]:
    whole = [each for part in _OTHER_NAME.split(name) for each in (part, _REMARK.sub(" ", part))]
    for written in dict.fromkeys([*whole, *(each.translate(_UMLAUTS) for each in whole)]):
        words = _VIETNAMESE_FORM.sub("", _INITIALS.sub("", " ".join(words_of(written)))).split()
        words, form = _without_form([word for word in words if word != "and"], written)
        if words[1:] and words[0] == "the":
            words = words[1:]
        elif words[1:] and words[-1] == "the":
            words, form = _without_form(words[:-1], written)
        while words:
            yield Spelling(tuple(words), form, "," in written, written.islower())
            words = words[:-1] if words[-1] in _OFTEN_DROPPED else []


def is_a_companys(name: str) -> bool:
    """Whether a name shows by itself that it is no person's."""
    return any(each.form or not _TRADES.isdisjoint(each.words[1:]) for each in spellings_of(name))


def legal_form(words: list[str]) -> str | None:
    """Its families, if these words are a legal form and nothing else. "Company" has none."""
    rest, families = split_legal_forms(words)
    return None if rest or not words else " ".join(sorted(families))


def _without_form(words: list[str], written: str) -> tuple[list[str], str]:
    for end in range(max(1, len(words) - LONGEST_FORM), len(words)):
        if (form := legal_form(words[end:])) is not None and words[:end] != ["the"]:
            return words[:end], form
    # Before a name only capitals mark a form: PAT Motor has one, and Pat Morgan has not.
    if words[1:] and words[0].upper() in written and not written.isupper() and (form := legal_form(words[:1])):
        return words[1:], form
    return words, ""
