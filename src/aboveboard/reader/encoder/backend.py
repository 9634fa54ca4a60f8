"""Reading with an encoder and its heads. On a CPU this needs no torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.models.encoder.encoder import Encoder
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.encoder.heads import HEADS_FILE, Heads, Matrix
from aboveboard.reader.encoder.subjects import shown
from aboveboard.reader.encoder.tuned_files import load_encoder
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Question
from aboveboard.reader.passages import Passage


@dataclass(frozen=True)
class EncoderBackend:
    encoder: Encoder
    heads: Heads
    columns: Mapping[str, Mapping[str, int]]  # by question and option

    @property
    def window(self) -> int:
        return self.encoder.window

    @property
    def description(self) -> Mapping[str, str]:
        return self.encoder.description

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]:
        return self.encoder.count_tokens(texts)

    def scores(self, passages: Sequence[Passage], questions: Sequence[Question]) -> Sequence[Matrix]:
        texts = list(map(shown, passages))
        logits = self.heads.logits(texts, self.encoder.embed(texts))
        return [logits[:, [self.columns[each.id][key] for key in each.options]] for each in questions]


def open_backend(card: ReaderCard, folder: Path | None, options: ReaderOptions) -> EncoderBackend:
    if folder is None or card.base is None or HEADS_FILE not in card.files:
        raise InputError(f"The reader {card.name} lacks its file {HEADS_FILE}. Train it again.")
    encoder = load_encoder(card.base, card.method, folder, options.precision)
    columns, count = {}, 0
    for question in card.trained_questions:
        columns[question.id] = {key: count + at for at, key in enumerate(question.options)}
        count += len(question.options)
    return EncoderBackend(encoder, Heads.load(folder, encoder.dimensions, count), columns)
