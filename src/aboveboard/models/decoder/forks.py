"""What a decoder is asked, in token ids."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

Tokens = tuple[int, ...]


class Fork(NamedTuple):
    """A place where logits are read: after `tokens`, for each of `candidates`."""

    tokens: Tokens
    candidates: Tokens


class Tree(NamedTuple):
    """Prompts that start alike. Each is the trunk and then one fork's tokens; neither may be empty."""

    trunk: Tokens
    forks: tuple[Fork, ...]
    opening: int = 0
    """How many of the trunk's first tokens, such as an instruction's, other trees may have too."""

    @property
    def depth(self) -> int:
        """The length of the longest prompt."""
        return len(self.trunk) + max(len(fork.tokens) for fork in self.forks)

    def prompts(self) -> list[Fork]:
        return [Fork(self.trunk + fork.tokens, fork.candidates) for fork in self.forks]


def shared_length(first: Tokens, second: Tokens) -> int:
    differences = (place for place, (one, other) in enumerate(zip(first, second, strict=False)) if one != other)
    return next(differences, min(len(first), len(second)))


def batches(sizes: Iterable[int], budget: int) -> Iterator[slice]:
    """Consecutive runs whose sizes add up to `budget` at most. What is larger than that goes alone."""
    start = end = total = 0
    for size in sizes:
        if end > start and total + size > budget:
            yield slice(start, end)
            start, total = end, 0
        end, total = end + 1, total + size
    if end > start:
        yield slice(start, end)


def learned(row: int) -> int:
    """The id of one of an adapter's own tokens. It is negative, so no tokenizer can produce it."""
    return ~row
