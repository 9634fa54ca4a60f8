"""A record reduced to the things that can be compared."""

import calendar
import functools
import itertools
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from aboveboard.reader.items import State
from aboveboard.reader.matcher.fields import Fields, fields_of, sides_of
from aboveboard.reader.matcher.names import Name, names_in
from aboveboard.reader.matcher.spelling import sound_of, words_of

MOST_VALUES = 2000
"""In one record. Every name meets every name of the other side, so this bounds the work."""
SHORTEST_IDENTIFIER = 5
LONGEST_CATEGORY = 40
"""A longer value is a remark. Two lists word theirs differently, which is no conflict."""
PHONE_DIGITS = 8
"""The last digits of a telephone number, which are the same with or without a country code."""

_MONTHS = {name.lower(): at for at, name in enumerate(calendar.month_abbr) if name}
_BANK_CODE_FIELD, _BANK_CODE_LENGTHS = re.compile(r"\b(bic|swift)\b"), (8, 11)
# Only between two names: "DBA Holdings" is one name.
_ALSO_KNOWN_AS = re.compile(r"\W(?:[af]\W?k\W?a|d\W?b\W?a|t/a|trading as|doing business as|formerly(?: known as)?)\W")
_LONG_NUMBER = re.compile(r"\d{7,}")


class Date(NamedTuple):
    year: int
    rest: tuple[int, ...]
    """Month and day in rising order, because 01/02 may be either."""


class Profile(NamedTuple):
    names: list[Name]
    identifiers: dict[str, set[str]]
    long_numbers: set[str]
    contacts: set[str]
    dates: set[Date]
    countries: set[str]
    addresses: list[str]
    others: dict[str, set[str]]


Pair = tuple[Profile, Profile]


def pair_of(state: State) -> Pair | None:
    """None if the state is not two records that can be compared. No answer is better than one from half the facts."""
    left, right = map(profile_of, sides_of(state) or (None, None))
    return (left, right) if left and right else None


def profile_of(record: object) -> Profile | None:
    """None for a record with no name, or with too many values."""
    fields = fields_of(record)
    if sum(len(texts) for of_kind in fields.values() for texts in of_kind.values()) > MOST_VALUES:
        return None
    if not (names := _names(fields)):
        return None
    identifiers = {field: _identifiers(field, texts) for field, texts in fields["identifier"].items()}
    return Profile(
        names=names,
        identifiers={field: found for field, found in identifiers.items() if found},
        long_numbers=set(_LONG_NUMBER.findall(" ".join(_values(fields["other"])))),
        contacts=set(filter(None, map(_contact, _values(fields["contact"])))),
        dates=set(filter(None, map(_date, _values(fields["date"])))),
        countries=set(map(_country, _values(fields["country"]))),
        addresses=_addresses(fields["address"]),
        others={
            field: {" ".join(words_of(text)) for text in texts}
            for field, texts in (fields["other"] | fields["related"]).items()
            if max(map(len, texts)) <= LONGEST_CATEGORY
        },
    )


def _values(fields: Mapping[str, list[str]]) -> Iterable[str]:
    return itertools.chain.from_iterable(texts for _, texts in sorted(fields.items()))


def _names(fields: Fields) -> list[Name]:
    """The main name comes first: a field that holds one name is taken before a field that lists several."""
    by_field = sorted((texts for _, texts in sorted(fields["name"].items())), key=len)
    whole = itertools.chain.from_iterable(by_field)
    assembled = " ".join(texts[0] for _, texts in sorted(fields["part"].items()))
    given = map(str.lower, (*whole, assembled, *_values(fields["alias"])))
    texts = dict.fromkeys(itertools.chain.from_iterable(map(_ALSO_KNOWN_AS.split, given)))
    names: dict[str, Name] = {}
    for name in itertools.chain.from_iterable(map(names_in, texts)):
        names.setdefault(name.spelling, name)
    return list(names.values())


def _identifiers(field: str, texts: Iterable[str]) -> set[str]:
    """Each value without its punctuation, and any long number in it, which drops a prefix such as "IMO".

    Only a bank's code can be all letters. Elsewhere that is a filler such as "UNKNOWN", which many records share.
    """
    found = {each.lstrip("0") for text in texts for each in ("".join(words_of(text)), *_LONG_NUMBER.findall(text))}
    return {
        each
        for each in found
        if len(each) >= SHORTEST_IDENTIFIER
        and len(set(each)) > 1
        and (not each.isalpha() or (len(each) in _BANK_CODE_LENGTHS and _BANK_CODE_FIELD.search(field)))
    }


def _contact(text: str) -> str:
    digits = re.sub(r"\D", "", text)
    if len(digits) >= PHONE_DIGITS - 1 and "@" not in text and "://" not in text:
        return digits[-PHONE_DIGITS:]
    return re.sub(r"^(https?://)?(www\.)?|/$", "", text.lower()) if "." in text else ""


def _date(text: str) -> Date | None:
    words = words_of(re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", re.sub(r"[T ]\d\d:.*", "", text)))
    numbers = sorted(filter(None, (int(word) if word.isdigit() else _MONTHS.get(word[:3]) for word in words)))
    return Date(numbers[-1], tuple(numbers[:-1])) if numbers and 1000 <= numbers[-1] <= 9999 else None


@functools.cache
def _country_codes() -> dict[str, str]:
    from babel import Locale
    from babel.core import get_global

    aliases = {alias: codes[0] for alias, codes in get_global("territory_aliases").items()}
    names = {name: code for code, name in Locale("en").territories.items()}
    return {" ".join(words_of(name)): code.lower() for name, code in (aliases | names).items()}


def _country(text: str) -> str:
    words = " ".join(words_of(text))
    return _country_codes().get(words, words)


def _addresses(fields: Mapping[str, list[str]]) -> list[str]:
    """Fields that hold one value each, such as street and city, make one address. A list holds whole addresses."""
    in_parts = " ".join(texts[0] for texts in fields.values() if len(texts) == 1)
    whole = (text for texts in fields.values() if len(texts) > 1 for text in texts)
    sounds = (set(map(sound_of, words_of(text))) for text in (in_parts, *whole))
    return sorted({" ".join(sorted(words)) for words in sounds if words})
