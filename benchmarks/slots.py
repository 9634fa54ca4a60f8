"""Whether answer slots cost accuracy: the same LoRA with and without them, on the same items, judged on the same rows.

Both are trained by `train_reader` on a sample of a set's training rows, and asked a sample of its test rows.
"""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
from text_sets import SETS, arguments

from aboveboard import open_reader, train_reader
from aboveboard.reader.items import Item
from aboveboard.reader.pack import load_pack

RESAMPLES = 5000


def outcomes(reader, pack, lines):
    """For each line, whether the likeliest option is right, and the log loss."""
    (question,) = pack.questions
    readings = reader.read(pack, [Item(line["id"], line["state"]) for line in lines])
    pairs = [
        (each.answers[question.id], line["labels"][question.id]) for each, line in zip(readings, lines, strict=True)
    ]
    return np.array([(max(answer, key=answer.get) == label, -np.log(answer[label])) for answer, label in pairs])


def paired_interval(differences, groups):
    """95%, from resampling whole groups."""
    _, owners, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    drawn = np.random.default_rng(0).integers(len(sizes), size=(RESAMPLES, len(sizes)))
    return np.quantile(np.bincount(owners, differences)[drawn].sum(1) / sizes[drawn].sum(1), [0.025, 0.975])


def main():
    parser = arguments(__doc__)
    parser.add_argument("--set", choices=SETS, default="sentfin")
    parser.add_argument("--base", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--train", type=int, default=1200, metavar="ITEMS")
    parser.add_argument("--test", type=int, default=1000, metavar="ITEMS")
    parser.add_argument("--epochs", type=float, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--output", "-o", type=Path, help="a folder to keep the two readers in")
    options = parser.parse_args()
    pack, train, test = SETS[options.set](options.text)
    pack, draw = load_pack(pack), random.Random(options.seed)
    train, test = draw.sample(train, min(options.train, len(train))), draw.sample(test, min(options.test, len(test)))
    settings = {"base": options.base, "method": "lora", "epochs": options.epochs, "seed": options.seed}
    print(f"{options.set}: {len(train):,} training and {len(test):,} test items, {settings}")
    found = {}
    for name, has_slots in {"slots": True, "written": False}.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, started = (options.output or Path(scratch)) / name, time.process_time()
            (held_out,) = train_reader(pack, train, folder, slots=has_slots, **settings).card.results.values()
            reader, trained = open_reader(folder), time.process_time()
            found[name] = outcomes(reader, pack, test)
        accuracy, loss = found[name].mean(axis=0)
        print(
            f"  {name:8} accuracy {accuracy:.1%} (held-out training rows {held_out.accuracy:.1%}), log loss {loss:.3f};"
            f" CPU {trained - started:.0f} s to train, {(time.process_time() - trained) / len(test):.3f} s an item",
            flush=True,
        )
    groups = [line.get("group", line["id"]) for line in test]
    differences = (found["slots"] - found["written"]) * [100, 1]
    for measure, each in zip(("accuracy, in points", "log loss"), differences.T, strict=True):
        low, high = paired_interval(each, groups)
        print(f"  slots less written, {measure}: {each.mean():+.3f} (95%: {low:+.3f} to {high:+.3f})")


if __name__ == "__main__":
    main()
