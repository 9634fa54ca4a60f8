"""Tuning an encoder together with its heads, which start where the frozen ones ended (Kumar et al., 2022)."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from aboveboard.errors import InputError
from aboveboard.models.decoder.forks import batches
from aboveboard.models.encoder.tuning import Learner
from aboveboard.models.hardware import machine
from aboveboard.reader.encoder.corpus import Corpus
from aboveboard.reader.encoder.fitting import Linear, fit_embedding
from aboveboard.reader.encoder.plan import MOST_WINDOWS, Tuning
from aboveboard.reader.encoder.tuned_files import ADAPTER_FILE, TUNED_FOLDER
from aboveboard.reader.items import Floats, Indices
from aboveboard.reader.training.job import Job
from aboveboard.reader.training.loop import optimise
from aboveboard.reader.training.sampling import epoch_order, lift_weights

LORA_RATE, HEAD_RATE = 1.5e-3, 2e-2
FULL_RATE_BY_WIDTH = 0.05
"""Every weight of a layer moves in a full fine-tune, so a wider one takes smaller steps."""
HEAD_START = 0.5
"""Of the frozen heads, which at full strength would leave little for the encoder to learn."""
SORTED_TOGETHER = 16  # batches
TOKENS_IN_A_STEP = {"cpu": 4096, "cuda": 16_384}


def tune(job: Job, corpus: Corpus, plan: Tuning) -> list[Linear]:
    """Writes the tuned weights into the reader's folder, and gives each question's head."""
    learner = Learner(corpus.encoder.pin, job.options.rank if plan.method == "lora" else None, job.options.seed)
    device = machine().device
    tokens = [[own[0] for own in learner.module.tokens.windows(texts, truncate=True)] for texts in corpus.spellings]
    starts = np.searchsorted(corpus.owners, np.arange(len(job.items) + 1))
    weights = np.zeros(len(job.items))
    weights[job.fitted] = lift_weights(job.labels)[job.fitted] * (np.diff(starts)[job.fitted] > 0)
    centre = corpus.embeddings[0].mean(axis=0)
    spread = max(float(np.sqrt(corpus.embeddings[0].var(axis=0).sum())), 1e-6)
    first = list(_first_heads(job, (corpus.mean @ corpus.embeddings[0] - centre) / spread, weights))
    head, bias = (
        nn.Parameter(torch.tensor(HEAD_START * np.hstack(each), dtype=torch.float32, device=device))
        for each in zip(*first, strict=True)
    )
    sizes = [len(question.options) for question in job.pack.questions]
    labels, origin = torch.tensor(job.labels, device=device), torch.tensor(centre, device=device)

    def loss_of(step: tuple[int, Indices]) -> Tensor:
        seed, items = step
        rng = np.random.default_rng(seed)
        drawn = [_some_windows(starts[at], starts[at + 1], rng) for at in items]
        vectors = learner.embed([tokens[rng.integers(len(tokens))][at] for own in drawn for at in own])
        pooled = torch.stack([own.mean(0) for own in vectors.split(list(map(len, drawn)))])
        logits = ((pooled - origin) / spread @ head + bias).split(sizes, dim=1)
        losses = [
            nn.functional.cross_entropy(own, labels[items, at], ignore_index=-1, reduction="sum")
            for at, own in enumerate(logits)
        ]
        return torch.stack(losses).sum() / len(items)

    longest = np.zeros(len(job.items), np.int64)
    np.maximum.at(longest, corpus.owners, list(map(len, tokens[0])))
    lengths = longest * np.minimum(np.diff(starts), MOST_WINDOWS)
    steps = _steps(weights, lengths, plan.epochs, TOKENS_IN_A_STEP[device], job.options.seed)
    usual = LORA_RATE if plan.method == "lora" else FULL_RATE_BY_WIDTH / learner.module.dimensions
    rate, heads = job.options.learning_rate or usual, {"head": head, "bias": bias}
    try:
        optimise(job, learner.parameters | heads, lambda name: HEAD_RATE if name in heads else rate, steps, loss_of)
    except torch.OutOfMemoryError:
        raise InputError("Training ran out of the GPU's memory. Give a smaller --base, or --method frozen.") from None
    if plan.method == "lora":
        (job.folder / TUNED_FOLDER).mkdir()
        learner.save_adapter(job.folder / ADAPTER_FILE)
    else:
        learner.module.half().export(job.folder / TUNED_FOLDER)
    slopes, levels = (each.detach().cpu().numpy().astype(np.float64) for each in (head / spread, bias))
    parts = (np.split(each, np.cumsum(sizes)[:-1], axis=-1) for each in (slopes, levels - centre @ slopes))
    return list(map(Linear, *parts, strict=True))


def _first_heads(job: Job, features: Floats, weights: Floats) -> Iterator[Linear]:
    for question, labels in zip(job.pack.questions, job.labels.T, strict=True):
        used = (labels >= 0) & (weights > 0)
        yield fit_embedding(features[used], labels[used], weights[used], len(question.options))


def _some_windows(start: int, stop: int, rng: np.random.Generator) -> Sequence[int]:
    return [start, *(start + 1 + rng.permutation(stop - start - 1)[: MOST_WINDOWS - 1])]


def _steps(weights: Floats, lengths: Indices, epochs: float, most_tokens: int, seed: int) -> list[tuple[int, Indices]]:
    """For each step, a seed of its own and its items, which are alike in length so that little is padding."""
    rng, steps = np.random.default_rng(seed), []
    size = 32 if len(weights) >= 4000 else 16
    for _ in range(math.ceil(epochs)):
        order, own = epoch_order(weights, rng), []
        for share in np.array_split(order, math.ceil(len(order) / (size * SORTED_TOGETHER))):
            share = share[np.argsort(lengths[share], kind="stable")]
            own += [share[part] for part in batches(np.maximum(lengths[share], most_tokens // size), most_tokens)]
        steps += [own[at] for at in rng.permutation(len(own))]
    kept = steps[: math.ceil(len(steps) * epochs / math.ceil(epochs))]
    return [(int(rng.integers(2**32)), items) for items in kept]
