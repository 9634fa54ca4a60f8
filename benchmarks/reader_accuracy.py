"""`reader train` with no flags on each real set, timed as a command, and its answers on the test rows.

The measures are on every test row. `reader evaluate` then leaves out those with a near copy in training.
"""

import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import timed, verdict
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from text_sets import SETS, arguments

from aboveboard import Encoder, open_reader, train_reader
from aboveboard.reader.item_files import read_items
from aboveboard.reader.overlap import copy_groups
from aboveboard.reader.pack import load_pack

ASKED = {"banking77": ("accuracy", 0.937), "adverse_articles": ("F1", 0.93), "sentfin": ("accuracy", 0.88)}
MOST_SECONDS = 20 * 60
BINS = 15
TF_IDF = {"logistic": LogisticRegression(alpha=0.05), "SVM": LinearSVC(), "naive Bayes": MultinomialNB(alpha=0.1)}


def command(folder, *words):
    launch = [sys.executable, "-m", "aboveboard", *words]
    return subprocess.run(launch, cwd=folder, check=True, stdout=subprocess.PIPE, text=True).stdout


def calibration_error(confidence, is_right):
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return np.abs(np.bincount(bins, confidence - is_right)).sum() / len(bins)


def by_command(name, text_set, folder):
    text_set.write(folder)
    train = ("reader", "train", "pack.json", "train.jsonl", "-o", "reader", "--json")
    read = ("read", "pack.json", "test.jsonl", "--reader", "reader", "-o", "answers.jsonl")
    training, card = timed(lambda: json.loads(command(folder, *train)))
    reading, _ = timed(lambda: command(folder, *read))
    (question,) = card["results"]
    answers = [json.loads(line)["answers"][question] for line in (folder / "answers.jsonl").read_text().splitlines()]
    truth, said = [line["labels"][question] for line in text_set.test], [max(each, key=each.get) for each in answers]
    is_right = np.equal(truth, said)
    found = {
        "accuracy": is_right.mean(),
        "F1": f1_score(truth, said, **({"pos_label": "yes"} if "yes" in truth else {"average": "macro"})),
        "calibration error": calibration_error(np.array([max(each.values()) for each in answers]), is_right),
    }
    measure, asked = ASKED[name]
    print(f"{name}: {card['method']} on {card['base']['name']}; held-out training rows {card['results'][question]}")
    print(f"  trained in {training:.0f} s, {verdict(training <= MOST_SECONDS)}; {len(truth)} read in {reading:.1f} s")
    print(f"  {', '.join(f'{key} {value:.4f}' for key, value in found.items())}")
    print(f"  asked {measure} {asked}: {verdict(found[measure] >= asked)}")
    evaluate = ("reader", "evaluate", *read[1:5], "--leave-out-seen", "--sample", "0", "--json")
    unseen = json.loads(command(folder, *evaluate))["questions"][question]
    shown = ", ".join(f"{key} {each['value']:.4f}" for key, each in unseen["measures"].items())
    print(f"  the {unseen['labels']} with no near copy in training: {shown}", flush=True)


def beside_tf_idf(text_set, folder):
    """Five folds of the training rows, with near copies together. Each fold's reader makes its own choices."""
    Encoder.load = functools.cache(Encoder.load)  # so that no text is embedded twice
    pack = load_pack(text_set.pack)
    items, (question,) = read_items(text_set.train, pack), pack.by_id
    truth = np.array([item.labels[question] == "yes" for item in items])
    texts = np.array([f"{item.state['title']} {item.state['text']}" for item in items], object)
    said = {name: np.zeros_like(truth) for name in ["Aboveboard", *TF_IDF]}
    for used, tried in StratifiedGroupKFold(5, shuffle=True, random_state=0).split(texts, truth, copy_groups(items)):
        reader = open_reader(train_reader(pack, [items[at] for at in used], folder / "fold").folder)
        readings = reader.read(pack, [items[at] for at in tried])
        said["Aboveboard"][tried] = [each.answers[question]["yes"] >= 0.5 for each in readings]
        for name, model in TF_IDF.items():
            words = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
            said[name][tried] = make_pipeline(words, model).fit(texts[used], truth[used]).predict(texts[tried])
    print("F1 in cross-validation:", ", ".join(f"{name} {f1_score(truth, each):.4f}" for name, each in said.items()))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="*", choices=SETS, default=list(SETS))
    parser.add_argument("--tf-idf", action="store_true", help="also cross-validate the articles beside tf-idf")
    parser.add_argument("--output", "-o", type=Path, help="a folder to keep the readers in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.sets:
            by_command(name, SETS[name](options.text), (options.output or Path(scratch)) / name)
        if options.tf_idf:
            beside_tf_idf(SETS["adverse_articles"](options.text), Path(scratch))


if __name__ == "__main__":
    main()
