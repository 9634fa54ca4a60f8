"""The packed prefix tree: many prompts as one sequence, with each shared prefix once.

Tokens are laid out depth first, so a token's descendants are the run that follows it, and it is seen by exactly that
run. Attention goes block by block over the keys that a block can see, so its cost follows the prompts' lengths and not
the square of the whole sequence.
"""

import functools
import itertools
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel

from aboveboard.models.decoder.adapters import Adapter
from aboveboard.models.decoder.forks import Fork, Tokens, Tree, batches, shared_length
from aboveboard.models.decoder.network import Network, Place

CPU_BLOCK, GPU_BLOCK = 128, 2048


class Crown(NamedTuple):
    """A tree's forks, merged. For each token: its depth, and where its descendants end."""

    tokens: Tokens
    depths: list[int]
    ends: list[int]
    tips: list[int]
    """For each fork, its last token."""


class Block(NamedTuple):
    queries: slice
    keys: Tensor
    mask: Tensor


def packed(network: Network, trees: Sequence[Tree], adapter: Adapter | None) -> list[Tensor]:
    """Each fork's logits, tree by tree."""
    parts = batches(map(size, trees), network.budget)
    return [logits for part in parts for logits in _one_pass(network, trees[part], adapter)]


def size(tree: Tree) -> int:
    """The tokens that the tree adds to a pass that already holds its opening."""
    return len(tree.trunk) - tree.opening + len(_crown(tree.forks).tokens)


def allow_packing(model: PreTrainedModel) -> None:
    """Route the model's attention through `_attend`. Without blocks, that is the attention it had."""
    inner = model.config._attn_implementation
    name = {"sdpa": "packed_fused", "eager": "packed_stepwise"}[inner]
    AttentionInterface.register(name, functools.partial(_attend, inner))
    AttentionMaskInterface.register(name, AttentionMaskInterface()[inner])
    model.set_attn_implementation(name)


@torch.inference_mode()
def last_attention(network: Network, tokens: Tokens, adapter: Adapter | None) -> Tensor | None:
    """Where the last token looks in the last layer, by token, averaged over the heads. None if nothing attends."""
    seen: list[Tensor] = []
    network.run([tokens], [], adapter, last_attention=seen, use_cache=False)
    return seen[-1] if seen else None


def _one_pass(network: Network, trees: Sequence[Tree], adapter: Adapter | None) -> list[Tensor]:
    tokens: list[int] = []
    depths: list[int] = []
    ends: list[int] = []
    starts: list[int] = []
    places: list[Place] = []
    for opening, alike in itertools.groupby(trees, lambda tree: tree.trunk[: tree.opening]):
        root = slice(len(tokens), len(tokens) + len(opening))
        starts += range(root.start, root.stop, CPU_BLOCK)
        tokens += opening
        depths += range(len(opening))
        ends += [0] * len(opening)
        for tree in alike:
            crown, own = _crown(tree.forks), tree.trunk[tree.opening :]
            top = len(tokens) + len(own)
            # On a CPU no block spans two trees, so a document's attention does not depend on its neighbours.
            starts += range(len(tokens), top + len(crown.tokens), CPU_BLOCK)
            tokens += own + crown.tokens
            depths += [*range(tree.opening, len(tree.trunk)), *(len(tree.trunk) + depth for depth in crown.depths)]
            ends += [len(tokens)] * len(own) + [top + end for end in crown.ends]
            places += [Place(0, top + tip, fork.candidates) for tip, fork in zip(crown.tips, tree.forks, strict=True)]
        ends[root] = [len(tokens)] * len(opening)
    if network.device.type != "cpu" or torch.is_grad_enabled():  # There, few blocks cost less than small ones.
        starts = list(range(0, len(tokens), CPU_BLOCK if network.device.type == "cpu" else GPU_BLOCK))
    sight = torch.tensor(ends, device=network.device)
    bounds = zip(starts, [*starts[1:], len(tokens)], strict=True)
    return network.run(
        [tuple(tokens)],
        places,
        adapter,
        position_ids=torch.tensor([depths], device=network.device),
        # Four dimensions tell the model to build no mask of its own.
        attention_mask=torch.zeros(1, 1, 1, 1, dtype=network.dtype, device=network.device),
        blocks=[_block(sight, start, stop, network.dtype) for start, stop in bounds],
        use_cache=False,
    )[0]


@functools.lru_cache(maxsize=64)
def _crown(forks: tuple[Fork, ...]) -> Crown:
    tokens: list[int] = []
    depths: list[int] = []
    ends: dict[int, int] = {}
    tips: dict[Tokens, int] = {}
    path: list[int] = []
    previous: Tokens = ()
    for branch in sorted({fork.tokens for fork in forks}):
        shared = shared_length(previous, branch)
        path[shared:] = range(len(tokens), len(tokens) + len(branch) - shared)
        tokens += branch[shared:]
        depths += range(shared, len(branch))
        ends |= dict.fromkeys(path, len(tokens))
        tips[branch], previous = path[-1], branch
    return Crown(tuple(tokens), depths, list(ends.values()), [tips[fork.tokens] for fork in forks])


def _block(ends: Tensor, start: int, stop: int, dtype: torch.dtype) -> Block:
    keys = (ends[:stop] > start).nonzero()[:, 0]
    queries = torch.arange(start, stop, device=ends.device)[:, None]
    hidden = (queries < keys) | (queries >= ends[keys])
    mask = torch.zeros(hidden.shape, dtype=dtype, device=ends.device).masked_fill(hidden, torch.finfo(dtype).min)
    return Block(slice(start, stop), keys, mask[None, None])


def _attend(
    inner: str,
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    blocks: Sequence[Block] | None = None,
    last_attention: list[Tensor] | None = None,
    **settings: Any,
) -> tuple[Tensor, Tensor | None]:
    # Each family keeps its eager attention, with its soft caps and sinks, beside its layers.
    family = sys.modules[type(module).__module__]
    attention = family.eager_attention_forward if inner == "eager" else AttentionInterface()[inner]
    if last_attention is not None:
        row = None if attention_mask is None or attention_mask.dtype == torch.bool else attention_mask[:, :, -1:]
        _, weights = family.eager_attention_forward(module, query[:, :, -1:], key, value, row, **settings)
        last_attention.append(weights[0, :, 0].mean(dim=0))
    if blocks is None:
        attended, weights = attention(module, query, key, value, attention_mask, **settings)
        return attended, weights
    parts = [
        attention(
            module, query[:, :, queries], key.index_select(2, keys), value.index_select(2, keys), mask, **settings
        )[0]
        for queries, keys, mask in blocks
    ]
    return torch.cat(parts, dim=1), None
