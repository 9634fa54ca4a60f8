"""How a text is written, apart from what it says. A stored score holds a weight for each measure, in this order."""

import math
import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_SENTENCE_END = re.compile(r"[.!?]+\s*")
_MARKS = {
    "percent sign": "%",
    "currency sign": r"[$€£₫]",
    "bracket": r"\(",
    "hyphen": "-",
    "apostrophe": "['\u2019]",
    "run of dots": r"\.\.",
    "no space after a stop": r"[a-z][.,][A-Za-z]",
    "space before a stop": r" [.,]",
}
_PATTERNS = {name: re.compile(pattern) for name, pattern in _MARKS.items()}


def measures_of(text: str) -> dict[str, float]:
    words, sentences = text.split(), list(filter(None, _SENTENCE_END.split(text)))
    letters = sum(map(str.isalpha, text))
    return {
        "blank": not text,
        "length": math.log1p(len(text)) / 3,
        "sentences": math.log1p(len(sentences)),
        "words in a sentence": math.log1p(len(words) / (len(sentences) or 1)),
        "letters in a word": min(letters / (len(words) or 1), 12) / 4,
        "digits": math.log1p(sum(map(str.isdigit, text))),
        "commas": math.log1p(text.count(",")),
        "exclamation marks": math.log1p(text.count("!")),
        "mostly capitals": sum(map(str.isupper, text)) > 0.6 * letters,
        "no capitals": text.islower(),
        "every word capitalised": text.istitle(),
        "starts in lower case": text[:1].islower(),
        "sentences that start in lower case": sum(each[0].islower() for each in sentences) / (len(sentences) or 1),
        "lower-case i": math.log1p(words.count("i")),
        "ends with a stop": text.endswith((".", "!", "?")),
    } | {name: pattern.search(text) is not None for name, pattern in _PATTERNS.items()}


MEASURES = tuple(measures_of(""))


def style_matrix(texts: Sequence[str]) -> NDArray[np.float32]:
    known = {text: list(measures_of(text).values()) for text in set(texts)}
    return np.array([known[text] for text in texts], np.float32).reshape(len(texts), len(MEASURES))
