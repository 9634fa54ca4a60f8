"""Which words, marks and pairs of them a text holds."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

FEWEST_TEXTS = 10
"""A term is stored only if this many different texts hold it, so that none leads back to an applicant."""
MOST_TERMS = 30_000

_WORD = re.compile(r"\w+|[^\w\s]")


def terms_of(text: str) -> set[str]:
    words = _WORD.findall(text.lower())
    return {*words, *map(" ".join, itertools.pairwise(words))}


def common_terms(texts: Sequence[str]) -> tuple[str, ...]:
    counts = Counter(itertools.chain.from_iterable(map(terms_of, set(texts))))
    ranked = sorted((-count, term) for term, count in counts.items() if count >= FEWEST_TEXTS)
    return tuple(sorted(term for _, term in ranked[:MOST_TERMS]))


def term_matrix(texts: Sequence[str], terms: Sequence[str]) -> sparse.csr_array:
    """[text, term]: 1 where the text holds it."""
    if not terms:
        return sparse.csr_array((len(texts), 0), dtype=np.float32)
    return sparse.csr_array(CountVectorizer(analyzer=terms_of, vocabulary=terms, dtype=np.float32).transform(texts))
