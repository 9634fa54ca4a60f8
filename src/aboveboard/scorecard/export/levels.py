"""What every export needs in order to match a category as `tables.level_key` does."""

import bisect
import unicodedata
from collections.abc import Collection, Iterable

from aboveboard.scorecard.card import Feature
from aboveboard.tables import MISSING_MARKERS, TYPED_AS

MARKERS = sorted(MISSING_MARKERS)
PADDING = " \t\n\r\u00a0"

_SIGMA, _FINAL_SIGMA = "\N{GREEK SMALL LETTER SIGMA}", "\N{GREEK SMALL LETTER FINAL SIGMA}"


def bins_by_key(feature: Feature) -> dict[str, int]:
    """The bin of every key that the feature knows. A lookup's numbers are binned here, once."""
    if feature.lookup:
        bins = {
            key: feature.missing_bin if value is None else bisect.bisect_right(feature.edges, value)
            for key, value in feature.lookup.values.items()
        }
    else:
        bins = {key: place for place, bin in enumerate(feature.bins) for key in bin.levels or () if key}
    # A capital sigma has two small forms, and `capitals` gives only the first.
    return {key.replace(_FINAL_SIGMA, _SIGMA): place for key, place in bins.items()} | bins


def capitals(keys: Iterable[str]) -> dict[str, str]:
    """The small form of each capital beyond ASCII that could spell one of the keys. Not every engine knows them."""
    letters = {part for letter in _letters(keys) for part in letter + unicodedata.normalize("NFD", letter)}
    found = {letter.upper() for letter in letters}
    if "\N{COMBINING DOT ABOVE}" in letters:
        found.add("\N{LATIN CAPITAL LETTER I WITH DOT ABOVE}")
    return {
        capital: capital.lower()
        for capital in sorted(found)
        if len(capital) == 1 and not capital.isascii() and capital != capital.lower()
    }


def respellings(keys: Collection[str]) -> dict[str, str]:
    """Other spellings of the keys' characters: a letter and separate accents, longest first, and fancy punctuation."""
    fancy = {mark: typed for mark, typed in TYPED_AS.items() if any(typed in key for key in keys)}
    spelled = {unicodedata.normalize("NFD", letter): letter for letter in _letters(keys)}
    accented = [parts for parts in spelled if len(parts) > 1 and unicodedata.combining(parts[-1])]
    return {parts: spelled[parts] for parts in sorted(accented, key=lambda parts: (-len(parts), parts))} | fancy


def _letters(keys: Iterable[str]) -> set[str]:
    return {letter for letter in "".join(keys) if not letter.isascii()}
