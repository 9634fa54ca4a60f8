"""Embedding beside sentence-transformers at its defaults: speed, one query's latency, cold start and accuracy.

Both read the same tokens: every text is distinct, the cache is off, and long texts are truncated.
"""

import json
import random
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
from harness import timed, verdict
from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from text_sets import TEXT, adverse_articles, arguments, banking77
from transformers import logging

from aboveboard.models.encoder.defaults import DEFAULT_ENCODER, LARGER_ENCODER
from aboveboard.models.encoder.encoder import Encoder
from aboveboard.models.source import locate

TEXTS = {DEFAULT_ENCODER: (2000, 512, 128), LARGER_ENCODER: (320, 96, 16)}  # how many queries, passages and articles
SPEED_TARGET = 3
MOST_POINTS_LOST = 0.3
REPEATS = 2
STARTS = (
    "from aboveboard.models.encoder.encoder import Encoder; Encoder.load({model!r}).embed(['Where is my card?'])",
    "from sentence_transformers import SentenceTransformer as S; S({folder!r}).encode(['Where is my card?'])",
)


def corpora(options):
    files = sorted((options.obliqa / "documents").glob("*.json"))
    texts = {
        "queries": [line["state"] for line in banking77(options.text).train],
        "passages": [passage["Passage"] for file in files for passage in json.loads(file.read_bytes())],
        "articles": [line["state"]["text"] for line in adverse_articles(options.text).train],
    }
    distinct = {name: sorted(set(filter(str.strip, each))) for name, each in texts.items()}
    return {name: random.Random(0).sample(each, len(each)) for name, each in distinct.items()}


def open_both(model):
    ours = Encoder.load(model, cache=False)
    peer = SentenceTransformer(str(locate(ours.pin).folder))
    print(f"\n{model}: {ours.description}")
    return ours, peer


def throughput(name, ours, peer, texts):
    works = partial(ours.embed, truncate=True), peer.encode
    for work in works:
        work(texts[:4])
    rounds = [[timed(partial(work, texts)) for work in works] for _ in range(REPEATS)]
    our_rate, peer_rate = (len(texts) / min(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    found, exact = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True) for _, vectors in rounds[0])
    tokens, ratio = np.minimum(ours.count_tokens(texts), ours.window).mean(), our_rate / peer_rate
    print(
        f"  {name:9}{len(texts):6} of {tokens:3.0f} tokens {our_rate:9,.1f} a second against {peer_rate:8,.1f}:"
        f" {ratio:4.1f} times, asked {SPEED_TARGET}, {verdict(ratio >= SPEED_TARGET)};"
        f" least cosine {(found * exact).sum(axis=1).min():.4f}"
    )


def latency(name, ours, peer, texts):
    our_ms, peer_ms = (
        1000 * statistics.median(timed(partial(work, [text]))[0] for text in texts)
        for work in (partial(ours.embed, truncate=True), peer.encode)
    )
    print(f"  one of the {name:9} alone, median {our_ms:7.1f} ms against {peer_ms:.1f}")


def cold_start(ours):
    commands = [start.format(model=ours.pin.name, folder=str(locate(ours.pin).folder)) for start in STARTS]
    launch = partial(subprocess.run, capture_output=True, check=True)
    our_seconds, peer_seconds = (timed(partial(launch, [sys.executable, "-c", each]))[0] for each in commands)
    print(f"  a new process, to its first embedding {our_seconds:.2f} s against {peer_seconds:.2f}")


def accuracy(embed, train, test):
    """Of a logistic regression on frozen embeddings, in points."""
    fit, held = (
        (embed([line["state"] for line in lines]), [line["labels"]["intent"] for line in lines])
        for lines in (train, test)
    )
    return 100 * make_pipeline(StandardScaler(), LogisticRegression(alpha=10, max_iter=500)).fit(*fit).score(*held)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--obliqa", type=Path, default=TEXT.parent / "regulation" / "obliqa")
    parser.add_argument("--speed", nargs="*", default=list(TEXTS), metavar="MODEL")
    parser.add_argument("--accuracy", nargs="*", default=[DEFAULT_ENCODER], metavar="MODEL")
    parser.add_argument("--scale", type=float, default=1, help="of the number of texts: less to try it, more on a GPU")
    options = parser.parse_args()
    logging.disable_progress_bar()
    texts = corpora(options)
    for model in options.speed:
        ours, peer = open_both(model)
        for (name, corpus), count in zip(texts.items(), TEXTS.get(model, TEXTS[LARGER_ENCODER]), strict=True):
            throughput(name, ours, peer, corpus[: max(2, round(count * options.scale))])
        latency("queries", ours, peer, texts["queries"][:25])
        latency("articles", ours, peer, texts["articles"][:5])
        cold_start(ours)
    _, train, test = banking77(options.text)
    train, test = (lines[:: max(1, round(1 / options.scale))] for lines in (train, test))
    for model in options.accuracy:
        ours, peer = open_both(model)
        our_points, peer_points = (accuracy(embed, train, test) for embed in (ours.embed, peer.encode))
        print(
            f"  banking77, frozen, {len(test):,} test rows: {our_points:.2f}% against {peer_points:.2f}%,"
            f" asked within {MOST_POINTS_LOST}, {verdict(peer_points - our_points <= MOST_POINTS_LOST)}"
        )


if __name__ == "__main__":
    main()
