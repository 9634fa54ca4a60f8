"""Asking a System One server, which takes the questions as they are and writes its own prompts."""

import itertools
import json
from collections.abc import Callable, Sequence

import numpy as np

from aboveboard.models.decoder.forks import batches
from aboveboard.models.engines.system_one import MAX_LEVELS, SystemOne, TypedQuestion
from aboveboard.reader.items import Floats
from aboveboard.reader.pack import Question
from aboveboard.reader.prompts import balanced_orders

# The least that the known servers take in one request: 64 questions, and 64,000 tokens of about three bytes.
MOST_QUESTIONS = 64
MOST_BYTES = 160_000
LEAST_PROBABILITY = 1e-6  # A zero is a rounded figure, and calibration needs its logarithm.


class Typed:
    window = 4000  # bytes, as the server's tokenizer is unknown

    def __init__(self, engine: SystemOne, trial_text: str) -> None:
        self._engine = engine
        self.prepare([Question(id="trial", type="yes_no", text="Is this about a loan?")])(trial_text)
        self.description = {"model": engine.model}

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]:
        return [len(text.encode()) for text in texts]

    def prepare(self, questions: Sequence[Question]) -> Callable[[str], list[Floats]]:
        orders = [balanced_orders(question) for question in questions]
        asked = [_typed(question, order) for question, own in zip(questions, orders, strict=True) for order in own]
        sizes = (max(len(json.dumps(each)), MOST_BYTES // MOST_QUESTIONS) for each in asked)
        requests = [asked[run] for run in batches(sizes, MOST_BYTES)]

        def ask(text: str) -> list[Floats]:
            answers = itertools.chain.from_iterable(self._engine.probabilities(text, each) for each in requests)
            return [
                np.mean([_logits(question, order, next(answers)) for order in own], axis=0)
                for question, own in zip(questions, orders, strict=True)
            ]

        return ask


def _typed(question: Question, order: Sequence[str]) -> TypedQuestion:
    instructions = f"{question.text}\n{question.rubric}".strip()
    meanings = {key: question.options[key] or None for key in order}
    if question.type == "yes_no":
        names = {"yes": "true", "no": "false"}
        return TypedQuestion("noul", instructions, {names[key]: meaning for key, meaning in meanings.items()})
    if question.type == "score" and len(order) <= MAX_LEVELS:
        return TypedQuestion("score", instructions, {str(at): meanings[key] or key for at, key in enumerate(order)})
    return TypedQuestion("choice", instructions, meanings)


def _logits(question: Question, order: Sequence[str], probabilities: Sequence[float]) -> Floats:
    by_key = dict(zip(order, probabilities, strict=True))
    return np.log([max(by_key[key], LEAST_PROBABILITY) for key in question.keys])
