"""The encoders that are used when none is named."""

from collections.abc import Sequence

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LARGER_ENCODER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

# Not "to", "in", "the" or "a", which are also words of Vietnamese without its marks.
_ENGLISH = "and are as at be by for from has have i is it my not of on that this was we with you"
_ENGLISH_WORDS = frozenset(_ENGLISH.split())
FEWEST_ENGLISH_WORDS = 0.03
TEXTS_SAMPLED = 2000


def is_english(texts: Sequence[str]) -> bool:
    """Even in headlines, English has several times this share of its commonest words."""
    sampled = texts[:: len(texts) // TEXTS_SAMPLED + 1]
    words = [word for text in sampled for word in text[:1000].lower().split()]
    return sum(word in _ENGLISH_WORDS for word in words) >= FEWEST_ENGLISH_WORDS * len(words)


def encoder_for(texts: Sequence[str]) -> str:
    return DEFAULT_ENCODER if is_english(texts) else MULTILINGUAL_ENCODER
