"""Text in any script as plain lower-case words, and a key that survives transliteration."""

import functools
import re

from anyascii import anyascii

_SOUND_ALIKE = {"shch": "s", "sch": "s", "tch": "s", "dzh": "i", "zh": "i", "dj": "i", "kh": "g", "ph": "f", "ch": "s"}
_SOUND_ALIKE |= {"sh": "s", "ts": "s", "tz": "s", "th": "t", "gh": "g", "dh": "d", "x": "ks"}
_CLUSTERS = re.compile("|".join(_SOUND_ALIKE))
_LETTERS = str.maketrans("cqwzhjyeo", "kkvsgiiiu")
_IDEOGRAPHS = range(0x4E00, 0xA000)
_DOUBLED = re.compile(r"([a-z])(?=\1)")


class _Folding(dict[int, str]):
    """A table for `str.translate` that fills as characters are met, which is far quicker than a loop over them."""

    def __missing__(self, code: int) -> str:
        latin = re.sub("['`]", "", anyascii(chr(code)).lower())
        # Chinese has no spaces, so each character counts as a word.
        self[code] = f" {latin} " if code in _IDEOGRAPHS else re.sub("[^a-z0-9]", " ", latin)
        return self[code]


_FOLDING = _Folding()


def words_of(text: str) -> list[str]:
    return text.translate(_FOLDING).split()


@functools.lru_cache(maxsize=2**16)
def sound_of(word: str) -> str:
    """Merges the letters that romanisations disagree on, so that Tekhnopromeksport is Technopromexport, or nearly."""
    return _DOUBLED.sub("", _CLUSTERS.sub(lambda found: _SOUND_ALIKE[found[0]], word).translate(_LETTERS))
