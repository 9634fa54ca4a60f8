"""Reading pairs of records with a trained matcher."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from aboveboard.errors import InputError
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.items import Floats
from aboveboard.reader.matcher.model import MODEL_FILE, Matcher, evidence_of
from aboveboard.reader.matcher.profile import Pair, pair_of
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Question
from aboveboard.reader.passages import Passage


@dataclass(frozen=True)
class MatcherBackend:
    matcher: Matcher
    window: None = None

    @property
    def description(self) -> Mapping[str, str]:
        return {"device": "cpu", "precision": "float64", "method": "field comparisons"}

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]:
        return [len(text.split()) for text in texts]

    def scores(self, passages: Sequence[Passage], questions: Sequence[Question]) -> Sequence[Floats]:
        answered: list[int] = []

        def pairs() -> Iterator[Pair]:  # one at a time, since profiles are far larger than their evidence
            for at, passage in enumerate(passages):
                if pair := pair_of(passage.state):
                    answered.append(at)
                    yield pair

        evidence = evidence_of(pairs(), self.matcher.common_words)
        logits = [np.full((len(passages), len(question.options)), np.nan) for question in questions]
        for question, table in zip(questions, logits, strict=True):
            for column, option in enumerate(question.options):
                table[answered, column] = self.matcher.questions[question.id][option].log_probability(evidence)
        return logits


def open_backend(card: ReaderCard, folder: Path | None, options: ReaderOptions) -> MatcherBackend:
    if folder is None or MODEL_FILE not in card.files:
        raise InputError(f"The reader {card.name} lacks its file {MODEL_FILE}. Train it again.")
    return MatcherBackend(Matcher.checked(json.loads((folder / MODEL_FILE).read_bytes()), str(folder / MODEL_FILE)))
