"""Training an encoder's heads. Each costlier reader is kept only if it does better on items that it has not seen."""

import shutil
from typing import NamedTuple

import numpy as np

from aboveboard.errors import InputError
from aboveboard.models.encoder.defaults import DEFAULT_ENCODER, LARGER_ENCODER, encoder_for
from aboveboard.models.encoder.encoder import Encoder
from aboveboard.reader.encoder.candidates import Candidate, Part, blended, frozen_parts
from aboveboard.reader.encoder.corpus import Corpus
from aboveboard.reader.encoder.plan import Tuning, affords_larger, tuning_for
from aboveboard.reader.encoder.tuned_files import TUNED_FOLDER, load_encoder
from aboveboard.reader.passages import whole
from aboveboard.reader.training.job import Job, Trained

LEAST_GAIN = 0.03
"""The share of the log loss that a larger or a tuned encoder must save."""


class Frozen(NamedTuple):
    corpus: Corpus
    on_ngrams: list[Part]
    candidate: Candidate


def train(job: Job) -> Trained:
    first = job.options.base or encoder_for([whole(item.state).body for item in job.items])
    tried = [_frozen(job, first)]
    if not job.options.base and first == DEFAULT_ENCODER and affords_larger(job, tried[0].corpus):
        tried.append(_frozen(job, LARGER_ENCODER))
    best = tried[-1 if tried[-1].candidate.gain_over(tried[0].candidate) >= LEAST_GAIN else 0].candidate
    for frozen in reversed(tried):
        if plan := tuning_for(job, frozen.corpus):
            tuned = _tuned(job, frozen, plan)
            if job.options.method or tuned.gain_over(best) >= LEAST_GAIN:
                best = tuned
            else:
                shutil.rmtree(job.folder / TUNED_FOLDER)
            break
    best.heads.save(job.folder)
    return best.trained


def _frozen(job: Job, base: str) -> Frozen:
    job.progress(f"Fitting heads on {base}")
    corpus = Corpus(job.items, Encoder.load(base))
    if not len(corpus.owners):
        raise InputError(f"No item fits in the window of {base}. Choose a --base with a longer one.")
    parts = frozen_parts(job, corpus)
    candidate = blended(job, corpus, parts, np.arange(len(job.items)), corpus.encoder.pin, "frozen")
    return Frozen(corpus, parts[1], candidate)


def _tuned(job: Job, frozen: Frozen, plan: Tuning) -> Candidate:
    from aboveboard.reader.encoder.tuning import tune

    corpus, base = frozen.corpus, frozen.corpus.encoder.pin
    job.progress(f"Tuning {base.name}: {plan.method}, {plan.epochs:g} epochs")
    heads = tune(job, corpus, plan)
    # From the saved files and at the precision of reading, so the calibration is of the reader that will be used.
    held, embeddings = np.flatnonzero(np.isin(corpus.owners, job.held_out)), np.zeros_like(corpus.embeddings[0])
    embeddings[held] = load_encoder(base, plan.method, job.folder).embed([corpus.spellings[0][at] for at in held])
    on_embedding = [Part(head, head(embeddings)) for head in heads]
    return blended(job, corpus, (on_embedding, frozen.on_ngrams), job.held_out, base, plan.method)
