"""Texts as tf-idf weights of hashed words, pairs of words and runs of letters. No word is stored."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from aboveboard.models.spelling import one_spelling
from aboveboard.reader.encoder.subjects import MARK

Hashes = NDArray[np.uint64]

# Readers store these hashes, so whatever shapes them must not change.
RUN_LENGTHS = (4,)
REACH = 4
"""Words this near to a mention of the subject count again, as being before it or after it."""
COLUMNS = 1 << 30
_BASE, _MIXER = 0x9E3779B97F4A7C15, np.uint64(0xD6E8FEB86659FD93)
_WORD = re.compile(rf"\w+|[{MARK}?%:;,]")

FEWEST_ITEMS = 2
MOST_NGRAMS = 100_000
TEXTS_AT_ONCE = 512


@dataclass(frozen=True)
class Vocabulary:
    hashes: NDArray[np.int32]  # sorted
    idf: NDArray[np.float32]

    @classmethod
    def of(cls, counts: sparse.csr_array, owners: NDArray[np.int64]) -> Self:
        """The commonest n-grams, from their `counts` by window and each window's item."""
        by_item = np.unique(np.repeat(owners, np.diff(counts.indptr)) * COLUMNS + counts.indices)
        hashes, items = np.unique(by_item % COLUMNS, return_counts=True)
        kept = np.sort(np.argsort(-items, kind="stable")[: min(MOST_NGRAMS, (items >= FEWEST_ITEMS).sum())])
        idf = 1 + np.log((owners.max() + 2) / (items[kept] + 1))
        return cls(hashes[kept].astype(np.int32), idf.astype(np.float32))

    def weigh(self, counts: sparse.csr_array) -> sparse.csr_array:
        """[text, n-gram], each row of length 1 or empty."""
        columns = np.searchsorted(self.hashes, counts.indices)
        known = np.append(self.hashes, -1)[columns] == counts.indices
        rows = np.repeat(np.arange(counts.shape[0], dtype=np.int32), np.diff(counts.indptr))[known]
        weights = (1 + np.log(counts.data[known])) * self.idf[columns[known]]
        weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
        shape = counts.shape[0], len(self.hashes)
        return sparse.csr_array((weights, (rows, columns[known].astype(np.int32))), shape=shape)


def count_ngrams(texts: Sequence[str]) -> sparse.csr_array:
    """[text, hash]."""
    shares = [_count(texts[start : start + TEXTS_AT_ONCE]) for start in range(0, len(texts), TEXTS_AT_ONCE)]
    return shares[0] if len(shares) == 1 else sparse.vstack(shares, format="csr")


def _count(texts: Sequence[str]) -> sparse.csr_array:
    folded = (one_spelling(unicodedata.normalize("NFKC", text).casefold()) for text in texts)
    spaced = [f" {' '.join(_WORD.findall(text))} " for text in folded]
    letters = np.frombuffer("".join(spaced).encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(texts)), list(map(len, spaced)))
    keys = []
    for kind, (hashes, first, last) in enumerate(_ngrams(letters)):
        within = owners[first] == owners[last]
        columns = ((hashes[within] + np.uint64(kind)) * _MIXER >> np.uint64(34)).astype(np.int64)
        keys.append(owners[first[within]] * COLUMNS + columns)
    found, counts = np.unique(np.concatenate(keys), return_counts=True)
    starts = np.searchsorted(found, np.arange(len(texts) + 1) * COLUMNS).astype(np.int32)
    table = counts.astype(np.float32), (found % COLUMNS).astype(np.int32), starts
    return sparse.csr_array(table, shape=(len(texts), COLUMNS))


def _ngrams(letters: NDArray[np.uint32]) -> Iterator[tuple[Hashes, NDArray[np.intp], NDArray[np.intp]]]:
    """For each kind, the hashes, and the places of two letters that must belong to one text."""
    powers, inverses = (np.full(len(letters), base, np.uint64).cumprod() for base in (_BASE, pow(_BASE, -1, 2**64)))
    sums = np.concatenate([np.zeros(1, np.uint64), (letters * powers).cumsum()])

    def spans(first: NDArray[np.intp], last: NDArray[np.intp]) -> tuple[Hashes, NDArray[np.intp], NDArray[np.intp]]:
        return (sums[last + 1] - sums[first]) * inverses[first] * _MIXER, first, last

    edges = np.flatnonzero(np.diff(letters == ord(" ")))
    firsts, lasts = edges[::2] + 1, edges[1::2]
    words = spans(firsts, lasts)
    yield words
    yield spans(firsts[:-1], lasts[1:])
    mentions = np.flatnonzero(letters[firsts] == ord(MARK))
    for side in (-1, 1):
        near = mentions[:, None] + side * np.arange(1, REACH + 1)
        exists = (near >= 0) & (near < len(firsts))
        yield words[0][near[exists]], firsts[near[exists]], firsts[mentions[exists.nonzero()[0]]]
    for length in RUN_LENGTHS:
        starts = np.arange(len(letters) - length + 1)
        yield spans(starts, starts + length - 1)
