"""A finished set of heads, with its answers on items that it was not fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from aboveboard.models.source import Pin
from aboveboard.reader.backend import Scored
from aboveboard.reader.calibration import log_softmax
from aboveboard.reader.encoder.corpus import Corpus
from aboveboard.reader.encoder.fitting import Fitter, Linear, blend, fit_embedding, fit_ngrams
from aboveboard.reader.encoder.heads import Heads
from aboveboard.reader.items import Floats, Indices
from aboveboard.reader.training.job import Job, Method, Trained
from aboveboard.reader.training.sampling import lift_weights

FOLDS = 5


class Part(NamedTuple):
    """One question's head on one kind of feature, and held-out logits by window."""

    head: Linear
    logits: Floats


@dataclass(frozen=True)
class Candidate:
    heads: Heads
    trained: Trained
    losses: Floats
    """Log loss by [item, question]; NaN where there is no held-out answer or no label."""

    def gain_over(self, other: Candidate) -> float:
        """The share of the other's loss that this one saves, on the answers that both have."""
        both = ~np.isnan(self.losses + other.losses)
        return 1 - float(self.losses[both].sum() / max(other.losses[both].sum(), 1e-9))


def cross_validated(job: Job, corpus: Corpus, fit: Fitter, spellings: Sequence[Any]) -> Iterator[Part]:
    """For each question. `spellings` are features by window; a label belongs to the mean of an item's."""
    lift, folds = lift_weights(job.labels), job.folds % FOLDS
    stack = sparse.vstack if sparse.issparse(spellings[0]) else np.vstack
    pooled = stack([corpus.mean @ features for features in spellings])
    items = np.tile(np.arange(len(job.items)), len(spellings))
    for question, labels in zip(job.pack.questions, job.labels.T, strict=True):
        known, size = (labels >= 0) & (corpus.mean.sum(axis=1) > 0), len(question.options)
        heads = [
            fit(pooled[used], labels[items[used]], lift[items[used]] / len(spellings), size)
            for used in ((known & (folds != fold))[items] for fold in range(FOLDS + 1))  # the last leaves none out
        ]
        logits = np.zeros((len(corpus.owners), size))
        for fold, head in enumerate(heads[:FOLDS]):
            tried = folds[corpus.owners] == fold
            logits[tried] = head(spellings[0][tried])
        yield Part(heads[-1], logits)


def frozen_parts(job: Job, corpus: Corpus) -> tuple[list[Part], list[Part]]:
    """On the embedding, and on the n-grams."""
    on_embedding = list(cross_validated(job, corpus, fit_embedding, corpus.embeddings))
    return on_embedding, list(cross_validated(job, corpus, fit_ngrams, corpus.ngrams[1]))


def blended(
    job: Job, corpus: Corpus, parts: tuple[list[Part], list[Part]], held_out: Indices, base: Pin, method: Method
) -> Candidate:
    lift, losses = lift_weights(job.labels), np.full(job.labels.shape, np.nan)
    held_out = held_out[[bool(corpus.passages[at]) for at in held_out]]
    columns, logits = [], []
    for at, (dense, wide) in enumerate(zip(*parts, strict=True)):
        known = held_out[job.labels[held_out, at] >= 0]
        labels, by_item = job.labels[known, at], [(corpus.mean @ part.logits)[known] for part in (dense, wide)]
        one, other = blend(by_item, labels, lift[known])
        losses[known, at] = -log_softmax(one * by_item[0] + other * by_item[1])[np.arange(len(known)), labels]
        logits.append((one * dense.logits + other * wide.logits)[np.isin(corpus.owners, held_out)])
        bias = one * dense.head.bias + other * wide.head.bias
        columns.append((one * dense.head.weights, other * wide.head.weights, bias))
    on_embedding, on_ngrams, bias = (np.hstack(each).astype(np.float32) for each in zip(*columns, strict=True))
    scored = Scored([corpus.passages[at] for at in held_out], logits, [None] * len(held_out))
    trained = Trained(base, method, held_out, scored, lift)
    return Candidate(Heads(on_embedding, on_ngrams, bias, corpus.ngrams[0]), trained, losses)
