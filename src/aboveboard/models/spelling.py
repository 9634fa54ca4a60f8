"""One spelling for texts that differ only in how they were typed, so that a model reads them alike."""

import re
import unicodedata

_TONES = "\u0300\u0301\u0303\u0309\u0323"
_MARKS = re.compile("[\u0300-\u036f]")
_BARRED_D = str.maketrans("đĐðÐ", "dDdD")

# In a Vietnamese syllable that ends in oa, oe or uy, custom puts the tone on the first vowel (hòa) and schoolbooks on
# the second (hoà). Only real syllables are moved, which leaves Noé and Chloé alone. In quý the u is a consonant's.
_ONSETS = {"oa": "ch|kh|ng|nh|th|tr|[dđghlstx]|", "oe": "ch|kh|ng|nh|[hltx]|", "uy": "ch|kh|ng|nh|ph|th|tr|[dhlstx]|"}
_TONE_MOVED = {
    unicodedata.normalize("NFC", first + second + tone): unicodedata.normalize("NFC", first + tone + second)
    for pair in _ONSETS
    for first, second in map(tuple, (pair, pair.upper(), pair.title()))
    for tone in _TONES
}

_VIETNAMESE_LETTER = re.compile("[\u0110\u0111\u01a0\u01a1\u01af\u01b0\u1ea0-\u1ef9]")


def _syllables(endings: list[str]) -> re.Pattern[str]:
    by_pair = (
        f"(?:{onsets})(?:{'|'.join(each for each in endings if without_marks(each) == pair)})"
        for pair, onsets in _ONSETS.items()
    )
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(by_pair)})(?![^\W_])", re.IGNORECASE)


def without_marks(text: str) -> str:
    """As typed on a keyboard that has no accents: Đà Nẵng becomes Da Nang."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFD", text))).translate(_BARRED_D)


_TONE_MOVED_BACK = {first: second for second, first in _TONE_MOVED.items()}
_TONE_SECOND, _TONE_FIRST = _syllables(list(_TONE_MOVED)), _syllables(list(_TONE_MOVED_BACK))


def has_vietnamese_marks(text: str) -> bool:
    return not text.isascii() and bool(_VIETNAMESE_LETTER.search(unicodedata.normalize("NFC", text)))


def one_spelling(text: str) -> str:
    """Composed letters (NFC), with Vietnamese tones where most of the web has them: hòa, khỏe, thủy."""
    return text if text.isascii() else _moved(unicodedata.normalize("NFC", text), _TONE_SECOND, _TONE_MOVED)


def schoolbook_spelling(text: str) -> str:
    """The same, with the tones on the second vowel: hoà, khoẻ, thuỷ."""
    return _moved(unicodedata.normalize("NFC", text), _TONE_FIRST, _TONE_MOVED_BACK)


def _moved(text: str, syllables: re.Pattern[str], endings: dict[str, str]) -> str:
    return syllables.sub(lambda found: found[0][:-2] + endings.get(found[0][-2:], found[0][-2:]), text)
