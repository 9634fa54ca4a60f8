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
        rows = itertools.count()
        self._rows = [{key: next(rows) for key in question.keys} for question in questions]

    def ask(self, question: Question) -> Asking | None:
        """None for a question that has no slot. The lead-in is the same for every slot, so the tree holds it once."""
        for slot, (own, rows) in enumerate(zip(self._questions, self._rows, strict=True)):
            if own.asks_the_same(question):
                fork = Fork(
                    (*self._prompter.lead_in, learned(slot)), tuple(learned(rows[key]) for key in question.keys)
                )
                return Asking((fork,), np.eye(len(rows), dtype=np.float32))
        return None

    @torch.no_grad()
    def first_weights(self, network: Network) -> tuple[Tensor, Tensor]:
        """A slot starts as the mean of its question's words, and an option's row as the mean of its name's."""
        embed, head = network.model.get_input_embeddings(), network.head.weight
        texts = self._prompter.vocabulary.encode([question.text for question in self._questions])
        inputs = [embed(torch.tensor(text, device=network.device)).float().mean(0) for text in texts]
        names = [name for question in self._questions for name in self._prompter.names(question)[0]]
        return torch.stack(inputs), torch.stack([head[list(name[:-1])].float().mean(0) for name in names])
