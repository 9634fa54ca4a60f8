"""Training an encoder's heads."""

import numpy as np
from scipy import sparse

from aboveboard.models.encoder.encoder import DEFAULT_ENCODER, Encoder
from aboveboard.reader.backend import Scored
from aboveboard.reader.encoder.fitting import blend, fit_embedding, fit_ngrams
from aboveboard.reader.encoder.heads import Heads
from aboveboard.reader.encoder.ngrams import Vocabulary, count_ngrams
from aboveboard.reader.encoder.subjects import shown
from aboveboard.reader.passages import windows
from aboveboard.reader.training.job import Job, Trained
from aboveboard.reader.training.sampling import lift_weights


def train(job: Job) -> Trained:
    encoder = Encoder.load(job.options.base or DEFAULT_ENCODER)
    passages = windows([item.state for item in job.items], encoder.window, encoder.count_tokens)
    texts = [shown(passage) for own in passages for passage in own]
    owners = np.repeat(np.arange(len(passages)), list(map(len, passages)))
    lengths = np.array([len(passage.body) + 1 for own in passages for passage in own])
    shares = (lengths / np.bincount(owners, lengths)[owners]).astype(np.float32)
    mean = sparse.csr_array((shares, (owners.astype(np.int32), np.arange(len(texts), dtype=np.int32))))
    counts = count_ngrams(texts)
    vocabulary = Vocabulary.of(counts, owners)
    features = encoder.embed(texts), vocabulary.weigh(counts)
    lift, folds, logits, heads = lift_weights(job.labels), job.folds % 5, [], []
    for question, labels in zip(job.pack.questions, job.labels.T, strict=True):
        size, known, parts, fitted = len(question.options), labels >= 0, [], []
        for fit, own in zip((fit_embedding, fit_ngrams), features, strict=True):
            pooled, part = mean @ own, np.zeros((len(texts), size))
            for fold in range(5):
                used, tried = known & (folds != fold), folds[owners] == fold
                part[tried] = fit(pooled[used], labels[used], lift[used], size)(own[tried])
            parts.append(part)
            fitted.append(fit(pooled[known], labels[known], lift[known], size))
        one, other = blend([(mean @ part)[known] for part in parts], labels[known], lift[known])
        logits.append(one * parts[0] + other * parts[1])
        heads.append(
            (one * fitted[0].weights, other * fitted[1].weights, one * fitted[0].bias + other * fitted[1].bias)
        )
    dense, wide, bias = (np.concatenate(each, axis=-1).astype(np.float32) for each in zip(*heads, strict=True))
    Heads(dense, wide, bias, vocabulary).save(job.folder)
    return Trained(
        encoder.pin, "frozen", np.arange(len(passages)), Scored(passages, logits, [None] * len(passages)), lift
    )
