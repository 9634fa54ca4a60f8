"""Asking an engine that takes token ids. It gets the very prompts that the local decoder reads."""

import itertools
from collections.abc import Callable, Sequence

import numpy as np

from aboveboard.errors import InputError
from aboveboard.models.decoder.forks import Tree
from aboveboard.models.engines.tokens import TokenEngine
from aboveboard.models.source import Pin, locate
from aboveboard.reader.items import Floats
from aboveboard.reader.pack import Question
from aboveboard.reader.prompts import WORDING, Prompter

LONGEST_WINDOW = 1024


class Prompted:
    def __init__(self, engine: TokenEngine, base: Pin, trial_text: str) -> None:
        self._engine, self._prompter = engine, Prompter(locate(base).folder)
        self.window = min(LONGEST_WINDOW, engine.context // 2)
        self.description = {"model": engine.model, "wording": str(WORDING)}
        if engine.spell(self._prompter.vocabulary.encode([trial_text])[0]).strip() != trial_text:
            raise InputError(
                f"The engine's model {engine.model!r} has another vocabulary than {base.name}. "
                "Give --reader the model that the engine has loaded."
            )

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]:
        return self._prompter.count_tokens(texts)

    def prepare(self, questions: Sequence[Question]) -> Callable[[str], list[Floats]]:
        askings, (opening,) = [self._prompter.ask(each) for each in questions], self._prompter.trunks([""])
        for question, asking in zip(questions, askings, strict=True):
            if (needed := Tree(opening, asking.forks).depth + self.window + 1) > self._engine.context:
                raise InputError(
                    f"With a passage, the question {question.id!r} can take {needed:,} tokens, and the engine's "
                    f"context is {self._engine.context:,}. Start it with a longer one, or shorten the question."
                )
        forks = [fork for asking in askings for fork in asking.forks]

        def ask(text: str) -> list[Floats]:
            (trunk,) = self._prompter.trunks([text])
            prompts, labels = [trunk + fork.tokens for fork in forks], [fork.candidates for fork in forks]
            found = map(np.array, self._engine.log_probabilities(prompts, labels))
            return [asking.scores(list(itertools.islice(found, len(asking.forks)))) for asking in askings]

        return ask
