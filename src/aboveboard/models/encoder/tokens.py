"""Texts as the token ids that an encoder reads, in windows that fit it."""

import itertools
import shutil
from collections.abc import Sequence
from pathlib import Path

from tokenizers import Tokenizer

from aboveboard.errors import InputError
from aboveboard.models.encoder.layout import Layout
from aboveboard.models.encoder.phobert import PhobertVocabulary, is_phobert
from aboveboard.models.spelling import one_spelling

Window = list[int]
"""The token ids of one pass, with the special ones around them."""


class Tokens:
    def __init__(self, folder: Path, layout: Layout) -> None:
        self._vocabulary = PhobertVocabulary(folder) if is_phobert(folder) else _Vocabulary(folder)
        self._lower_case = layout.lower_case
        self._opening, self._closing = self._vocabulary.opening, self._vocabulary.closing
        self.window = layout.length - len(self._opening) - len(self._closing)

    def count(self, texts: Sequence[str]) -> list[int]:
        return [len(ids) for ids in self._ids(texts)]

    def windows(self, texts: Sequence[str], truncate: bool = False) -> list[list[Window]]:
        """For each text, the fewest windows of equal size that hold it, or just as much of its start as fits."""
        parts = ([ids[: self.window]] if truncate else _equal_parts(ids, self.window) for ids in self._ids(texts))
        # An empty text needs one token to pool, even if the tokenizer adds none.
        return [[self._opening + part + self._closing or [0] for part in text] for text in parts]

    def opening_of(self, text: str, most: int) -> tuple[Window, slice]:
        """A window of the text's first tokens, and where in it they are."""
        ids = self._ids([text])[0][: min(most, self.window)]
        return self._opening + ids + self._closing, slice(len(self._opening), len(self._opening) + len(ids))

    def names(self, ids: Sequence[int]) -> list[str]:
        return list(map(self._vocabulary.name, ids))

    def save(self, folder: Path) -> None:
        self._vocabulary.save(folder)

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._vocabulary.ids([one_spelling(text.lower() if self._lower_case else text) for text in texts])
        reserved = self._vocabulary.reserved
        return [ids if reserved.isdisjoint(ids) else [each for each in ids if each not in reserved] for ids in encoded]


class _Vocabulary:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._tokenizer = _open_tokenizer(folder)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        framed = self._tokenizer.encode("a")
        opening, closing = framed.special_tokens_mask.index(0), framed.special_tokens_mask[::-1].index(0)
        self.opening, self.closing = framed.ids[:opening], framed.ids[len(framed) - closing :]
        # "[SEP]" in a document is text. A unigram vocabulary also lists such tokens as ordinary pieces, so they are
        # taken out again afterwards.
        self._tokenizer.encode_special_tokens = True
        added = self._tokenizer.get_added_tokens_decoder().items()
        self.reserved = {number for number, token in added if token.special and "unk" not in token.content.lower()}

    def ids(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]

    def name(self, token: int) -> str:
        return str(self._tokenizer.decode([token], skip_special_tokens=False))

    def save(self, folder: Path) -> None:
        self._tokenizer.save(str(folder / "tokenizer.json"))
        for name in ("tokenizer_config.json", "special_tokens_map.json"):
            if (self._folder / name).exists():
                shutil.copyfile(self._folder / name, folder / name)


def _equal_parts(ids: list[int], most: int) -> list[list[int]]:
    if len(ids) <= most:
        return [ids]
    count = -(-len(ids) // most)
    edges = [len(ids) * part // count for part in range(count + 1)]
    return [ids[start:end] for start, end in itertools.pairwise(edges)]


def _open_tokenizer(folder: Path) -> Tokenizer:
    try:
        if (folder / "tokenizer.json").exists():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        return _converted_tokenizer(folder)
    except Exception as error:  # The library raises nothing more specific.
        raise InputError(f"{folder} has no tokenizer that can be read. Fetch or copy the model again.") from error


def _converted_tokenizer(folder: Path) -> Tokenizer:
    """Older models have only a vocabulary file, which transformers knows how to read."""
    from transformers import AutoTokenizer

    converted = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if len(converted) <= len(converted.all_special_ids):
        raise FileNotFoundError("the vocabulary")
    return converted.backend_tokenizer
