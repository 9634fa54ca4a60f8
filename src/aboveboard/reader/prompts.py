"""A passage and a question as token ids, and the logits that come back as one score for each option.

A prompt is `Prompter.trunks` for the passage, then one fork's tokens. Options are answered by their own names, not by
letters, which models prefer by position. Where names start with the same token, a further fork reads the next token,
so any tokenizer can tell any number of options apart. An option's probability is the product along its forks.
"""

import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.models.decoder.forks import Fork, Tokens, shared_length
from aboveboard.models.decoder.tokens import Vocabulary
from aboveboard.reader.pack import Question

WORDING = 1
"""Goes up with any change to the prompts, since a calibration or an adapter holds for one wording only."""

INSTRUCTION = "Answer the question about the text."
CUE = "Answer:"


@dataclass(frozen=True)
class Asking:
    """One question, ready to follow any passage."""

    forks: tuple[Fork, ...]
    weights: NDArray[np.float32]
    """[candidates of all forks, options]: how much each candidate's log-probability counts for each option."""

    def scores(self, logits: Sequence[NDArray[np.floating]]) -> NDArray[np.float64]:
        """The options' logits, in the order of the question's keys, from each fork's logits or log-probabilities.

        The last axis holds a fork's candidates; any before it, such as passages, are kept.
        """
        wide = [np.asarray(fork, dtype=np.float64) for fork in logits]
        shares = [fork - np.logaddexp.reduce(fork, axis=-1, keepdims=True) for fork in wide]
        return np.asarray(np.concatenate(shares, axis=-1) @ self.weights)


class Prompter:
    """Writes prompts for the model whose tokenizer is in `folder`."""

    def __init__(self, folder: Path) -> None:
        self.vocabulary = Vocabulary(folder)
        self._opening, lead_in = self.vocabulary.frame(INSTRUCTION)
        self.ending = lead_in + self.vocabulary.encode([CUE])[0]
        """What comes between a question and its answer."""

        self._name = functools.lru_cache(maxsize=4096)(functools.partial(self.vocabulary.following, CUE))

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return [len(tokens) for tokens in self.vocabulary.encode(texts)]

    def trunks(self, texts: Sequence[str]) -> list[Tokens]:
        """For each passage, the start that all its prompts share."""
        return [self._opening + tokens for tokens in self.vocabulary.encode(texts)]

    def ask(self, question: Question, orders: Sequence[Sequence[str]] | None = None) -> Asking:
        """The forks for a question, with its options listed in each of `orders`: by default, `balanced_orders`."""
        orders = orders or balanced_orders(question)
        names, numbered = self.names(question)
        forks: list[Fork] = []
        columns: list[list[int]] = []
        for order in orders:
            stem = self._stem(_wording(question, order, numbered))
            for said, choices in _choices(names, list(range(len(names))), ()):
                forks.append(Fork(stem + said, tuple(choices)))
                columns += choices.values()
        weights = np.zeros((len(columns), len(names)), dtype=np.float32)
        for candidate, options in enumerate(columns):
            weights[candidate, options] = 1 / len(orders)
        return Asking(tuple(forks), weights)

    def names(self, question: Question) -> tuple[list[Tokens], bool]:
        """Each option's name as the model would say it, and whether numbers had to stand in for the keys."""
        for numbered in (False, True):
            labels = _labels(question, numbered)
            # The full stop parts a name from a longer one that starts with it.
            names = [self._name(f" {labels[key]}") + self.vocabulary.following("a", ".") for key in question.keys]
            ranked = sorted(names)
            if all(shared_length(one, other) < len(one) for one, other in itertools.pairwise(ranked)):
                return names, numbered
        raise InputError(
            f"The model's tokenizer cannot tell the options of the question {question.id!r} apart. "
            "Rename them, or choose another model."
        )

    def _stem(self, wording: str) -> Tokens:
        return self.vocabulary.following("a", f"\n\n{wording}") + self.ending


def balanced_orders(question: Question) -> list[list[str]]:
    """A choice is listed alphabetically and in reverse, so the pack's order has no effect and each option's mean
    place is the middle. A scale's order is its meaning, and yes and no are not listed.
    """
    if question.type != "choice":
        return [list(question.keys)]
    return [sorted(question.keys), sorted(question.keys, reverse=True)]


def _labels(question: Question, numbered: bool) -> dict[str, str]:
    return {key: str(number) if numbered else key for number, key in enumerate(sorted(question.keys), 1)}


def _wording(question: Question, order: Sequence[str], numbered: bool) -> str:
    lines = [f"Question: {question.text}", question.rubric]
    if question.type == "yes_no" and not numbered:
        lines += [f"{key}: {meaning}" for key, meaning in sorted(question.options.items()) if meaning != key]
        lines.append("Answer yes or no.")
    else:
        labels = _labels(question, numbered)
        lines.append("Options:")
        for key in order:
            meaning = question.options.get(key) or key
            is_plain = meaning.casefold() in (labels[key].casefold(), labels[key].casefold().replace("_", " "))
            lines.append(f"- {labels[key]}" + ("" if is_plain else f": {meaning}"))
    return "\n".join(filter(None, lines))


def _choices(
    names: Sequence[Tokens], options: list[int], said: Tokens
) -> Iterator[tuple[Tokens, dict[int, list[int]]]]:
    """Each place where the names of `options` part: the tokens said so far, and the options behind each next token."""
    choices: dict[int, list[int]] = {}
    for option in sorted(options, key=names.__getitem__):
        choices.setdefault(names[option][len(said)], []).append(option)
    if len(choices) > 1:
        yield said, choices
    for token, remaining in choices.items():
        if len(remaining) > 1:
            yield from _choices(names, remaining, (*said, token))
