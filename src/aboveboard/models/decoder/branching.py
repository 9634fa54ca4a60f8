"""The methods for layers that a mask cannot hold: copy the state after a shared start, or read each prompt whole."""

import copy
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from aboveboard.models.decoder.adapters import Adapter
from aboveboard.models.decoder.forks import Fork, Tokens, Tree, shared_length
from aboveboard.models.decoder.network import Network, Place

WORTH_SHARING = 128
"""Forks that start with this many tokens in common, such as those of one long list of options, read them once."""

MOST_COPIES = 32

type Run = Callable[[Sequence[Tokens], Sequence[Place], Any], tuple[list[Tensor], Any]]


def branched(network: Network, trees: Sequence[Tree], adapter: Adapter | None, stepwise: bool = False) -> list[Tensor]:
    """Each fork's logits, tree by tree. No state outlives the call, so none can reach another adapter.

    `stepwise` is for recurrent layers that take up a copied state only when they are given one token at a time.
    """
    run = functools.partial(_run, network, adapter, stepwise)
    # A tree of one fork has nothing to share, and is better read in a batch with others.
    lone = iter(whole(network, [tree for tree in trees if len(tree.forks) == 1], adapter))
    logits = []
    for tree in trees:
        found = {tree.forks[0]: next(lone)} if len(tree.forks) == 1 else _grow(network, tree, run, None)
        logits += [found[fork] for fork in tree.forks]
    return logits


def whole(network: Network, trees: Sequence[Tree], adapter: Adapter | None) -> list[Tensor]:
    """Each fork's logits, tree by tree, sharing nothing."""
    prompts = [prompt for tree in trees for prompt in tree.prompts()]
    found = _read(network, prompts, functools.partial(_run, network, adapter, False), None)
    return [found[prompt] for prompt in prompts]


def _run(
    network: Network,
    adapter: Adapter | None,
    stepwise: bool,
    rows: Sequence[Tokens],
    places: Sequence[Place],
    state: Any,
) -> tuple[list[Tensor], Any]:
    if state is None or not stepwise:
        return network.run(rows, places, adapter, cache=state, use_cache=state is not None or not places)
    found: dict[Place, Tensor] = {}
    for column in range(max(map(len, rows))):
        here = [place for place in places if place.column == column]
        tokens, firsts = [row[column : column + 1] for row in rows], [place._replace(column=0) for place in here]
        logits, state = network.run(tokens, firsts, adapter, cache=state, use_cache=True)
        found |= zip(here, logits, strict=True)
    return [found[place] for place in places], state


def _grow(network: Network, tree: Tree, run: Run, state: Any) -> dict[Fork, Tensor]:
    _, state = run([tree.trunk], [], copy.deepcopy(state))
    found: dict[Fork, Tensor] = {}
    loose: list[Fork] = []
    for _, group in itertools.groupby(sorted(set(tree.forks)), lambda fork: fork.tokens[:WORTH_SHARING]):
        forks = list(group)
        shared = min(shared_length(forks[0].tokens, forks[-1].tokens), len(forks[0].tokens) - 1)
        if len(forks) > 1 and shared >= WORTH_SHARING:
            rests = tuple(Fork(fork.tokens[shared:], fork.candidates) for fork in forks)
            further = _grow(network, Tree(forks[0].tokens[:shared], rests), run, state)
            found |= {fork: further[rest] for fork, rest in zip(forks, rests, strict=True)}
        else:
            loose += forks
    return found | _read(network, loose, run, state)


def _read(network: Network, forks: Sequence[Fork], run: Run, state: Any) -> dict[Fork, Tensor]:
    found: dict[Fork, Tensor] = {}
    for batch in _alike_in_length(forks, network.budget):
        copies = copy.deepcopy(state)
        if copies is not None:
            copies.reorder_cache(torch.zeros(len(batch), dtype=torch.long, device=network.device))
        places = [Place(row, len(fork.tokens) - 1, fork.candidates) for row, fork in enumerate(batch)]
        logits, _ = run([fork.tokens for fork in batch], places, copies)
        found |= zip(batch, logits, strict=True)
    return found


def _alike_in_length(forks: Sequence[Fork], budget: int) -> Iterator[list[Fork]]:
    waiting = sorted(dict.fromkeys(forks), key=lambda fork: -len(fork.tokens))
    while waiting:
        count = min(MOST_COPIES, max(1, budget // len(waiting[0].tokens)))
        yield waiting[:count]
        del waiting[:count]
