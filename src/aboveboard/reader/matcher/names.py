"""A name taken apart, and how alike two sets of names are."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist, extractOne

from aboveboard.reader.matcher.legal_forms import split_legal_forms
from aboveboard.reader.matcher.spelling import sound_of, words_of

MOST_WORDS = 40
SAME_WORD = 0.7
"""Words less alike than this are different words, not different spellings."""
SAME_NAME = 0.9

_JOINING = frozenset({"the", "of", "and", "for", "de", "la", "al", "el", "ve"})
_SPELT_OUT = re.compile(r" (?<=\b[a-z] )(?=[a-z]\b)")
_BRACKETED = re.compile(r"\([^()]*\)\s*$")
# Not XI, which is far more often a Chinese syllable.
_ROMAN = dict(zip(["ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x"], map(str, range(2, 11)), strict=True))

Weight = Callable[[str], float]


class Name(NamedTuple):
    spelling: str
    sounds: list[str]
    key: str
    initials: str
    forms: frozenset[str]


def names_in(text: str) -> list[Name]:
    """The name, and also without a closing remark in brackets. None if it is only a legal form, such as "Company"."""
    names = []
    for variant in dict.fromkeys((text, _BRACKETED.sub("", text))):
        rest, forms = split_legal_forms(_SPELT_OUT.sub("", " ".join(words_of(variant))).split())
        if words := [_ROMAN.get(word, word) for word in rest if word not in _JOINING][:MOST_WORDS]:
            sounds = list(map(sound_of, words))
            initials = "".join([word[0] for word in words])
            names.append(Name("".join(words), sounds, " ".join(sorted(sounds)), initials, forms))
    return names


def _found(words: Sequence[str], among: Sequence[str], weight: Weight) -> tuple[float, float]:
    """The weighted share of `words` that the other name has, and the weight of the rarest that it lacks."""
    joined = "".join(among)
    found = total = rarest_missing = 0.0
    for word in words:
        if word in among or (len(word) > 4 and word in joined):
            alike = 1.0
        elif word.isdigit():
            alike = 0.0
        else:
            nearest = extractOne(word, among, scorer=Indel.normalized_similarity, score_cutoff=SAME_WORD)
            alike = nearest[1] if nearest else 0.0
        rarity = weight(word)
        found, total = found + alike * rarity, total + rarity
        rarest_missing = max(rarest_missing, (1 - alike) * rarity)
    return found / total, rarest_missing


def _overlap(one: Name, other: Name, weight: Weight) -> tuple[float, float, float]:
    """The lesser and greater share of words found, and the rarest word that even the better covered name has alone."""
    if one.spelling == other.spelling:
        return 1.0, 1.0, 0.0
    (share, missing), (other_share, other_missing) = (
        _found(one.sounds, other.sounds, weight),
        _found(other.sounds, one.sounds, weight),
    )
    return min(share, other_share), max(share, other_share), min(missing, other_missing)


def _numbers(name: Name) -> list[str]:
    return sorted(re.findall(r"\d+", name.key))


def compare_names(left: Sequence[Name], right: Sequence[Name], weight: Weight) -> dict[str, float]:
    """The first name on each side is its main one."""
    spelt = cdist([n.spelling for n in left], [n.spelling for n in right], scorer=Indel.normalized_similarity)
    heard = cdist([n.key for n in left], [n.key for n in right], scorer=Indel.normalized_similarity)
    alike = np.maximum(spelt, heard)
    by_left, by_right = alike.max(axis=1), alike.max(axis=0)
    row = int(by_left.argmax())
    nearest = left[row], right[alike[row].argmax()]
    mains = _overlap(left[0], right[0], weight)
    sought = _overlap(left[0], right[alike[0].argmax()], weight), _overlap(left[alike[:, 0].argmax()], right[0], weight)
    overlaps = _overlap(*nearest, weight), mains, *sought
    shares = float((by_left >= SAME_NAME).mean()), float((by_right >= SAME_NAME).mean())
    numbers = _numbers(nearest[0]), _numbers(nearest[1])
    forms = [frozenset().union(*(name.forms for name in side)) for side in (left, right)]
    words = [list(dict.fromkeys(word for name in side for word in name.sounds)) for side in (left, right)]
    known = _found(left[0].sounds, words[1], weight), _found(right[0].sounds, words[0], weight)
    return {
        "nearest names, by spelling": float(spelt.max()),
        "nearest names, by sound": float(heard.max()),
        "nearest names, words in common": max(overlap[0] for overlap in overlaps),
        "one name within another": max(overlap[1] for overlap in overlaps),
        "main names alike": float(alike[0, 0]),
        "main names, words in common": mains[0],
        "one main name within the other": mains[1],
        "one main name known to the other side": max(sought[0][0], sought[1][0]),
        "both main names known to the other side": min(sought[0][0], sought[1][0]),
        "one main name's words known to the other side": max(known[0][0], known[1][0]),
        "one side's names shared": max(shares),
        "both sides' names shared": min(shares),
        "initials match": any(
            not {name.initials for name in one if len(name.initials) > 2}.isdisjoint(name.spelling for name in other)
            for one, other in ((left, right), (right, left))
        ),
        "main names each have a word of their own": -mains[2],
        "nearest names each have a word of their own": -min(overlap[2] for overlap in overlaps),
        "main names each have a word that the other side lacks": -min(known[0][1], known[1][1]),
        "numbers in names differ": -(numbers[0] != numbers[1]) * (1.0 if all(numbers) else 0.5),
        "main legal forms differ": -(bool(left[0].forms and right[0].forms) and left[0].forms != right[0].forms),
        "legal forms differ": -(all(forms) and forms[0].isdisjoint(forms[1])),
    }
