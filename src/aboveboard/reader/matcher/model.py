"""A trained matcher: how common words are, and what each comparison is worth. It is stored as plain JSON."""

import functools
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from aboveboard.reader.items import Floats
from aboveboard.reader.matcher.comparison import compare
from aboveboard.reader.matcher.profile import Pair
from aboveboard.records import Record

MODEL_FILE = "matcher.json"
COMMON_FROM = 3
"""A word is counted once this many unrelated groups use it, so the words that identify someone are never stored."""
KNEES = (0.7, 0.9)
"""Above each, a comparison may gain a steeper slope: the step from alike to identical often says the most."""

Evidence = Sequence[Mapping[str, float]]


class Odds(Record):
    """The log-odds of one option against the rest."""

    intercept: float
    slopes: dict[str, tuple[float, float, float]]  # by comparison: throughout, and above each knee

    def log_probability(self, evidence: Evidence) -> Floats:
        slopes = np.array(list(self.slopes.values())).ravel()
        return np.asarray(-np.logaddexp(0, -(terms_of(evidence, list(self.slopes)) @ slopes + self.intercept)))


class Matcher(Record):
    format: Literal[1] = 1
    common_words: dict[str, Annotated[int, Field(ge=COMMON_FROM)]]  # by checksum, the groups that use the word
    questions: dict[str, dict[str, Odds]]  # by question and option


def terms_of(evidence: Evidence, comparisons: Sequence[str]) -> Floats:
    """[pair, term]: each comparison, followed by how far it is past each knee."""
    values = np.array([[each.get(name, 0.0) for name in comparisons] for each in evidence], np.float64)
    terms = [values, *(np.maximum(values - knee, 0) / (1 - knee) for knee in KNEES)]
    return np.stack(terms, axis=-1).reshape(len(evidence), len(terms) * len(comparisons))


def count_common_words(words_by_group: Iterable[set[str]]) -> dict[str, int]:
    counts = Counter(_checksum(word) for words in words_by_group for word in words)
    return {word: count for word, count in sorted(counts.items()) if count >= COMMON_FROM}


def evidence_of(pairs: Iterable[Pair], common_words: Mapping[str, int]) -> Evidence:
    @functools.cache
    def weight(word: str) -> float:
        rare = COMMON_FROM - 1
        return 1 / (1 + math.log(common_words.get(_checksum(word), rare) / rare))

    return [compare(left, right, weight) for left, right in pairs]


def _checksum(word: str) -> str:
    return f"{zlib.crc32(word.encode()):08x}"
