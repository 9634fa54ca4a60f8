"""Questions about passages, put to a decoder in this process."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from aboveboard.errors import InputError
from aboveboard.models.decoder.adapters import Adapter
from aboveboard.models.decoder.decoder import Decoder, load_decoder
from aboveboard.models.decoder.forks import Tree
from aboveboard.models.source import locate
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.decoder.slots import Slots
from aboveboard.reader.items import Floats
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import Question
from aboveboard.reader.passages import Passage
from aboveboard.reader.prompts import WORDING, Asking, Prompter

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
TUNED_MODEL = "model"
"""The folder, inside a fully fine-tuned reader's, that holds its weights."""

LONGEST_WINDOW = 1024
PASSAGES_AT_ONCE = 256


class DecoderBackend:
    def __init__(
        self, decoder: Decoder, prompter: Prompter, adapter: str | None = None, slots: Slots | None = None
    ) -> None:
        self.decoder, self.prompter, self._adapter, self.slots = decoder, prompter, adapter, slots
        context = decoder.network.context
        # At least half of the context is left for the question.
        self.window = min(LONGEST_WINDOW, context // 2) if context else LONGEST_WINDOW
        self.opening = len(prompter.trunks([""])[0])
        self._room = context and context - self.window - self.opening
        self._asked: dict[str, Asking] = {}

    @property
    def description(self) -> dict[str, str]:
        return self.decoder.description | {"wording": str(WORDING)}

    @property
    def adapter(self) -> Adapter | None:
        return self.decoder.adapter(self._adapter)

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self.prompter.count_tokens(texts)

    def scores(self, passages: Sequence[Passage], questions: Sequence[Question]) -> list[Floats]:
        askings = [self.ask(question) for question in questions]
        forks = tuple(fork for asking in askings for fork in asking.forks)
        scores = [np.empty((len(passages), len(question.options))) for question in questions]
        for start in range(0, len(passages), PASSAGES_AT_ONCE):
            part = slice(start, start + PASSAGES_AT_ONCE)
            trunks = self.prompter.trunks([passage.text for passage in passages[part]])
            trees = [Tree(trunk, forks, self.opening) for trunk in trunks]
            by_fork = zip(*self.decoder.logits(trees, self._adapter), strict=True)
            for asking, own in zip(askings, scores, strict=True):
                own[part] = asking.scores([np.stack(next(by_fork)) for _ in asking.forks])
        return scores

    def ask(self, question: Question) -> Asking:
        """By its slot if it has one, and otherwise written out."""
        key = question.model_dump_json()
        if (asking := self._asked.get(key)) is None:
            asking = (self.slots and self.slots.ask(question)) or self.prompter.ask(question)
            length = max(len(fork.tokens) for fork in asking.forks)
            if self._room is not None and length > self._room:
                raise InputError(
                    f"The question {question.id!r} takes {length:,} tokens, and this model has room for "
                    f"{self._room:,}. Shorten it, train a reader with slots, or choose a model with a longer context."
                )
            self._asked[key] = asking
        return asking


def open_backend(card: ReaderCard, folder: Path | None, options: ReaderOptions) -> DecoderBackend:
    source = folder / TUNED_MODEL if folder and card.method == "full" else card.base
    if source is None:
        raise InputError(f"The reader {card.name} names no base model. Train it again.")
    if card.settings.get("wording", WORDING) != WORDING:
        raise InputError(f"The reader {card.name} was trained on another release's prompts. Train it again.")
    base = locate(source)
    prompter = Prompter(base.folder)
    decoder = load_decoder(base, options.precision, nf4=card.method == "qlora")
    has_lora, has_slots = card.method in ("lora", "qlora"), bool(card.settings.get("slots"))
    adapter = (
        decoder.add_adapter(folder, lora=has_lora, tokens=has_slots) if folder and (has_lora or has_slots) else None
    )
    return DecoderBackend(decoder, prompter, adapter, Slots(card.trained_questions, prompter) if has_slots else None)
