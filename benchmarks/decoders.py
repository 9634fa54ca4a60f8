"""The candidates for the default decoder, untrained, on the same samples of real training rows: AUC and CPU time.

AUC judges what calibration cannot mend. With three options it is the mean of each against the rest. An article is read
to its first 60 words, to keep the run short.
"""

import random
import time

import numpy as np
from sklearn.metrics import roc_auc_score
from text_sets import adverse_articles, arguments, sentfin

from aboveboard import open_reader
from aboveboard.reader.items import Item, label_matrix
from aboveboard.reader.pack import load_pack

MODELS = [f"HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M", "1.7B")]
WORDS = 60
RESAMPLES = 200


def sample(text_set, count):
    """As many items of each option."""
    (question,) = load_pack(text_set.pack).questions
    items = []
    for key in question.keys:
        lines = [line for line in text_set.train if line["labels"][question.id] == key]
        for line in random.Random(0).sample(lines, count // len(question.keys)):
            text = " ".join(line["state"]["text"].split()[:WORDS])
            items.append(Item(line["id"], line["state"] | {"text": text}, line["labels"]))
    return load_pack(text_set.pack), items


def auc(labels, probabilities):
    return roc_auc_score(np.eye(probabilities.shape[1])[labels], probabilities)


def measure(reader, pack, items):
    started = time.process_time()
    (probabilities,) = reader.probabilities(pack, reader.score(pack, items))
    seconds, labels = (time.process_time() - started) / len(items), label_matrix(pack.questions, items)[:, 0]
    drawn = np.random.default_rng(0).integers(len(items), size=(RESAMPLES, len(items)))
    low, high = np.nanquantile([auc(labels[rows], probabilities[rows]) for rows in drawn], [0.025, 0.975])
    print(
        f"  {pack.name:17}{len(items):4} items: AUC {auc(labels, probabilities):.3f} ({low:.2f} to {high:.2f}),"
        f" accuracy {(probabilities.argmax(axis=1) == labels).mean():.0%}, CPU {seconds:.2f} s an item",
        flush=True,
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--models", nargs="+", default=MODELS, metavar="MODEL")
    parser.add_argument("--items", type=int, default=72, help="of each set")
    options = parser.parse_args()
    samples = [sample(load(options.text), options.items) for load in (sentfin, adverse_articles)]
    for model in options.models:
        reader = open_reader(model)
        print(f"{model}: {reader.backend.description}")
        for pack, items in samples:
            measure(reader, pack, items)
        del reader


if __name__ == "__main__":
    main()
