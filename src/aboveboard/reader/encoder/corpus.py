"""A job's items as one encoder's windows, with what is worked out from them once."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from aboveboard.models.encoder.encoder import Encoder
from aboveboard.models.spelling import has_vietnamese_marks, without_marks
from aboveboard.reader.encoder.heads import Matrix
from aboveboard.reader.encoder.ngrams import Vocabulary, count_ngrams
from aboveboard.reader.encoder.subjects import shown
from aboveboard.reader.items import Item
from aboveboard.reader.passages import windows

VIETNAMESE_SHARE = 0.2


class Corpus:
    """`spellings` holds the windows' texts as given and, for Vietnamese, again as typed without tone marks."""

    def __init__(self, items: Sequence[Item], encoder: Encoder) -> None:
        self.encoder = encoder
        self.passages = windows([item.state for item in items], encoder.window, encoder.count_tokens)
        flat = [passage for own in self.passages for passage in own]
        texts = list(map(shown, flat))
        is_vietnamese = sum(map(has_vietnamese_marks, texts)) > VIETNAMESE_SHARE * len(texts)
        self.spellings = [texts, list(map(without_marks, texts))] if is_vietnamese else [texts]
        self.owners = np.repeat(np.arange(len(items)), list(map(len, self.passages)))
        """Each window's item."""
        lengths = np.array([len(passage.body) + 1 for passage in flat])
        shares = (lengths / np.bincount(self.owners, lengths)[self.owners]).astype(np.float32)
        places = self.owners.astype(np.int32), np.arange(len(flat), dtype=np.int32)
        self.mean = sparse.csr_array((shares, places), shape=(len(items), len(flat)))
        """From anything by window to its mean by item."""

    @cached_property
    def embeddings(self) -> list[Matrix]:
        """By spelling."""
        return list(map(self.encoder.embed, self.spellings))

    @cached_property
    def ngrams(self) -> tuple[Vocabulary, list[sparse.csr_array]]:
        counts = list(map(count_ngrams, self.spellings))
        vocabulary = Vocabulary.of(sparse.vstack(counts, format="csr"), np.tile(self.owners, len(counts)))
        return vocabulary, list(map(vocabulary.weigh, counts))
