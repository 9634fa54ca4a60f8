"""Passages are put to the engine a few at a time. One that fails goes to review; a server that fails is an error."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Protocol

import numpy as np

from aboveboard.errors import InputError
from aboveboard.models.engines.llama_cpp import LlamaCpp
from aboveboard.models.engines.server import NoAnswerError, Server
from aboveboard.models.engines.settings import Engine
from aboveboard.models.engines.system_one import SystemOne
from aboveboard.models.engines.vllm import Vllm
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.engines.prompted import Prompted
from aboveboard.reader.engines.typed import Typed
from aboveboard.reader.items import Floats
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Question
from aboveboard.reader.passages import Passage

TRIAL_TEXT = "The borrower repaid a loan of 1,250 dollars, and wrote to thank the bank."
"""What is sent to learn whether the server works, in place of anyone's own text."""

_log = logging.getLogger(__name__)


class Asker(Protocol):
    window: int
    description: dict[str, str]

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]: ...

    def prepare(self, questions: Sequence[Question]) -> Callable[[str], list[Floats]]:
        """A function from a passage's text to each question's logits."""


class EngineBackend:
    def __init__(self, engine: Engine, server: Server, asker: Asker) -> None:
        self._server, self._asker, self.window = server, asker, asker.window
        self._pool = ThreadPoolExecutor(
            engine.concurrency
        )  # One for all callers, so that the bound holds for them all.
        self.description = {
            "engine": engine.kind,
            "server": engine.url,
            **asker.description,
            "weights": "not pinned by hash: the server gives only a name",
        }

    def count_tokens(self, texts: Sequence[str]) -> Sequence[int]:
        return self._asker.count_tokens(texts)

    def scores(self, passages: Sequence[Passage], questions: Sequence[Question]) -> list[Floats]:
        ask, problems = self._asker.prepare(questions), []

        def answer(passage: Passage) -> list[Floats]:
            try:
                return ask(passage.text)
            except NoAnswerError as error:
                problems.append(str(error))
            try:
                ask(TRIAL_TEXT)
            except NoAnswerError as error:
                raise InputError(
                    f"{self._server.name} {error}, even for a short trial text. "
                    "Check that it is running and can take this pack's questions: its log will say more."
                ) from None
            return [np.full(len(question.options), np.nan) for question in questions]

        rows = list(self._pool.map(answer, passages))
        for problem in sorted(set(problems)):
            _log.warning("%s %s for %d of %d passages.", self._server.name, problem, problems.count(problem), len(rows))
        return [np.array([row[at] for row in rows]).reshape(-1, len(each.options)) for at, each in enumerate(questions)]


def open_backend(card: ReaderCard, folder: Path | None, options: ReaderOptions) -> EngineBackend:
    engine = _engine_of(card, options.engine)
    server = Server(engine)
    try:
        asker = _asker(card, engine, server)
    except NoAnswerError as error:
        raise InputError(f"{server.name} {error}. Check that it is running there, and is of that kind.") from None
    if card.calibration and engine.kind == "systemone" and (version := asker.description["model"]) != engine.model:
        raise InputError(
            f"The reader {card.name} was calibrated under an alias, which may since have come to mean another model. "
            f"Calibrate it again with --engine-model {version}"
        )
    return EngineBackend(engine, server, asker)


def _engine_of(card: ReaderCard, given: Engine | None) -> Engine:
    """A calibration holds only for the model that it was fitted to. The server may move."""
    kind, model = card.settings["engine"], card.settings["model"]
    if given is None or given.kind != kind or given.model not in (None, model):
        named = f"--engine-model {model}" if model else "no --engine-model"
        raise InputError(f"The reader {card.name} runs on an engine. Give --engine {kind}, its --url, and {named}")
    return given.replace(model=model)


def _asker(card: ReaderCard, engine: Engine, server: Server) -> Asker:
    if engine.kind == "systemone":
        return Typed(SystemOne(server, engine.model), TRIAL_TEXT)
    if card.base is None:
        raise InputError(
            f"{server.name} is sent token ids, so the model's own tokenizer is needed. "
            "Give the model's folder, or its name on the hub, with --reader."
        )
    return Prompted((Vllm if engine.kind == "vllm" else LlamaCpp)(server, engine.model), card.base, TRIAL_TEXT)
