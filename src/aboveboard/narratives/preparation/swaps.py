"""The same story, told of someone else. A score that depends on neither sex nor name does not move."""

import re
import zlib

from aboveboard.narratives.preparation.lists import entries

_LISTS = entries("swaps")
_OTHER_WORD = {one: other for pair in _LISTS["pairs"] for one, other in (pair.split("/"), pair.split("/")[::-1])}
_OTHER_WORD |= {"her": "his", "him": "her", "hers": "his"}
_GIVEN = entries("names")
_STAND_INS = dict.fromkeys(_GIVEN["women"], _LISTS["men"]) | dict.fromkeys(_GIVEN["men"], _LISTS["women"])
_WORD = re.compile(r"[^\W\d_]+")


def swapped(text: str) -> str:
    """Gendered words become their opposites. Known given names become others, half of which masking has no list of."""

    def other(found: re.Match[str]) -> str:
        word, key = found[0], found[0].lower()
        names = _STAND_INS.get(key) if word[0].isupper() else None
        new = names[zlib.crc32(key.encode()) % len(names)] if names else _OTHER_WORD.get(key)
        if new is None:
            return word
        return new.upper() if word.isupper() else new.capitalize() if word[0].isupper() else new

    return _WORD.sub(other, text)
