"""PhoBERT's tokens. It was trained on Vietnamese whose syllables are joined into words: ngân_hàng, not ngân hàng."""

import importlib.util
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aboveboard.errors import InputError
from aboveboard.models.encoder.layout import read_settings
from aboveboard.models.spelling import schoolbook_spelling

FILES = ("vocab.txt", "bpe.codes")
_SEGMENTING = threading.Lock()  # the segmenter has one tagger for the whole process


def is_phobert(folder: Path) -> bool:
    named = (read_settings(folder / name).get("tokenizer_class") for name in ("config.json", "tokenizer_config.json"))
    return any(str(name).startswith("PhobertTokenizer") for name in named)


def segmented(text: str) -> str:
    from underthesea import word_tokenize

    with _SEGMENTING:
        return str(word_tokenize(schoolbook_spelling(text), format="text", use_token_normalize=False))


class PhobertVocabulary:
    """Read from the model's own two files, since the `tokenizers` library has no faithful form of them."""

    def __init__(self, folder: Path) -> None:
        from transformers import PhobertTokenizer

        if not importlib.util.find_spec("underthesea"):
            raise InputError(f"{folder} reads Vietnamese split into words. Install aboveboard[vietnamese].")
        try:
            self._tokenizer: Any = PhobertTokenizer(*(str(folder / name) for name in FILES))
        except (OSError, ValueError) as error:
            raise InputError(f"{folder} needs {' and '.join(FILES)}. Fetch or copy the model again.") from error
        self.opening, self.closing = [self._tokenizer.cls_token_id], [self._tokenizer.sep_token_id]
        self.reserved = set(self._tokenizer.all_special_ids) - {self._tokenizer.unk_token_id}

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        pieces = (self._tokenizer.tokenize(segmented(text), split_special_tokens=True) for text in texts)
        return [self._tokenizer.convert_tokens_to_ids(each) for each in pieces]

    def name(self, token: int) -> str:
        return str(self._tokenizer.convert_ids_to_tokens(token))

    def save(self, folder: Path) -> None:
        self._tokenizer.save_pretrained(folder)
