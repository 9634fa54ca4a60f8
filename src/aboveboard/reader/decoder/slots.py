"""Answer slots: a learned token stands for a question's whole text, and a learned output row for each option."""

import itertools
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from aboveboard.models.decoder.forks import Fork, learned
from aboveboard.models.decoder.network import Network
from aboveboard.reader.pack import Question
from aboveboard.reader.prompts import Asking, Prompter


class Slots:
    """The rows follow the questions, and within each its options, in the order that training had them."""

    def __init__(self, questions: Sequence[Question], prompter: Prompter) -> None:
        self._questions, self._prompter = questions, prompter
        # A slot stands where a written question's last token would, so the base already expects an answer there.
        *self._start, self._last = prompter.ending
        rows = itertools.count()
        self._rows = [{key: next(rows) for key in question.keys} for question in questions]

    def ask(self, question: Question) -> Asking | None:
        """None for a question that has no slot. What comes before a slot is the same for all, and is read once."""
        for slot, (own, rows) in enumerate(zip(self._questions, self._rows, strict=True)):
            if own.asks_the_same(question):
                fork = Fork((*self._start, learned(slot)), tuple(learned(rows[key]) for key in question.keys))
                return Asking((fork,), np.eye(len(rows), dtype=np.float32))
        return None

    @torch.no_grad()
    def first_weights(self, network: Network) -> tuple[Tensor, Tensor]:
        """A slot starts halfway from that token to its question's words, and an option's row at its name's."""
        embed, head = network.model.get_input_embeddings(), network.head.weight
        inputs, outputs = [], []
        for question in self._questions:
            names = [name[:-1] for name in self._prompter.names(question)[0]]
            (text,) = self._prompter.vocabulary.encode([question.text])
            last, *words = (
                embed(torch.tensor(tokens, device=network.device)).float().mean(0)
                for tokens in ((self._last,), text or (self._last,), sum(names, ()))
            )
            inputs.append(last / 2 + sum(words) / 4)
            outputs += [head[list(name)].float().mean(0) for name in names]
        return torch.stack(inputs), torch.stack(outputs)
