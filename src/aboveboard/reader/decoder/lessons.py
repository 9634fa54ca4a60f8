"""What a decoder is shown in training, and its loss, which is on the options alone."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from aboveboard.models.decoder.forks import Tokens, Tree
from aboveboard.reader.decoder.backend import DecoderBackend
from aboveboard.reader.items import Floats, Indices
from aboveboard.reader.pack import Question
from aboveboard.reader.prompts import Asking
from aboveboard.reader.training.sampling import epoch_order

ITEMS_IN_A_STEP = 8
MOST_WINDOWS = 4


class Answer(NamedTuple):
    question: Question
    asking: Asking
    label: int


class Lesson(NamedTuple):
    """One showing of one item."""

    trees: list[Tree]  # one for each window, all with the answers' forks
    answers: list[Answer]


def plan_steps(weights: Floats, epochs: float, seed: int) -> list[tuple[int, Indices]]:
    """For each step, a seed of its own and its items' positions among the weights."""
    rng = np.random.default_rng(seed)
    order = np.concatenate([epoch_order(weights, rng) for _ in range(math.ceil(epochs))])
    order = order[: math.ceil(len(order) * epochs / math.ceil(epochs))]
    steps = np.array_split(order, math.ceil(len(order) / ITEMS_IN_A_STEP))
    return [(int(rng.integers(2**32)), items) for items in steps]


def draw_lesson(
    backend: DecoderBackend,
    trunks: Sequence[Tokens],
    questions: Sequence[Question],
    labels: Indices,
    rng: np.random.Generator,
) -> Lesson:
    """The labelled questions, each choice in a new order. Of a long text, the first window and some of the others."""
    answers = []
    for question, label in zip(questions, labels.tolist(), strict=True):
        if label >= 0:
            asking = backend.ask(question)
            if question.type == "choice" and not backend.slots:
                asking = backend.prompter.ask(
                    question, [[question.keys[at] for at in rng.permutation(len(question.keys))]]
                )
            answers.append(Answer(question, asking, label))
    forks = tuple(fork for answer in answers for fork in answer.asking.forks)
    others = 1 + rng.permutation(len(trunks) - 1)[: MOST_WINDOWS - 1]
    return Lesson([Tree(trunks[at], forks, backend.opening) for at in (0, *others)], answers)


def summed_loss(backend: DecoderBackend, lessons: Sequence[Lesson]) -> Tensor:
    windows = iter(backend.decoder.tensors([tree for lesson in lessons for tree in lesson.trees]))
    losses = []
    for lesson in lessons:
        by_fork = zip(*[next(windows) for _ in lesson.trees], strict=True)
        for question, asking, label in lesson.answers:
            shares = torch.cat([torch.stack(next(by_fork)).log_softmax(1) for _ in asking.forks], dim=1)
            scores = shares @ torch.from_numpy(asking.weights).to(shares.device)
            losses.append(-_pooled(question, scores).log_softmax(0)[label])
    return torch.stack(losses).sum()


def _pooled(question: Question, scores: Tensor) -> Tensor:
    """A label belongs to the whole text. As in reading, one window that shows a costly option is enough for it."""
    if not question.costly:
        return scores.mean(0)
    is_costly = torch.tensor([key in question.costly for key in question.keys], device=scores.device)
    odds = scores[:, is_costly].logsumexp(1) - scores[:, ~is_costly].logsumexp(1)
    return odds.detach().softmax(0) @ scores
