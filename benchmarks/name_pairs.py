"""The matcher on real pairs of watch-list records, through `reader train` and `read`, with no entity on both sides.

The comparisons were designed while looking at about half of the organisations' groups, the persons and the name cases,
so those results lean to the good. Of the other half, "unseen" below, only the totals printed here were ever looked at.
"""

import hashlib
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import verdict
from scipy.cluster.hierarchy import DisjointSet
from sklearn.metrics import precision_recall_curve
from sklearn.model_selection import StratifiedGroupKFold
from text_sets import arguments, record_pairs

from aboveboard.reader.item_files import read_items
from aboveboard.reader.opening import open_reader
from aboveboard.reader.pack import load_pack
from aboveboard.workflows.reading.train import train_reader

PACK = load_pack("name_match")
ORGANISATIONS = {"Company", "Organization", "LegalEntity"}
# These tell which list or crawl a record came from. So does all but the caption outside `properties`.
OF_THE_SOURCE = {"topics", "program", "programId", "publisher", "sourceUrl", "createdAt", "modifiedAt", "addressEntity"}
RECALL, BAND = 0.957, (0.35, 0.80)
ASKED = {"precision": 0.90, "brier": 0.075, "band": 0.05}


def whole_record(record):
    return {"caption": record["caption"]} | {k: v for k, v in record["properties"].items() if k not in OF_THE_SOURCE}


def caption(record):
    return record["caption"]


def groups_of(keys_by_pair):
    """For each pair, the pairs that it is linked to by shared keys, however long the chain."""
    linked = DisjointSet(key for keys in keys_by_pair for key in keys)
    for keys in keys_by_pair:
        for key in keys:
            linked.merge(keys[0], key)
    return [linked[keys[0]] for keys in keys_by_pair]


def line(left, right, is_same, group):
    return {
        "state": {"left": left, "right": right},
        "labels": {"same_entity": "yes" if is_same else "no"},
        "group": group,
    }


def record_lines(pairs, schemas, shown):
    """Pairs are one group if they share an id, a merged record's id or a caption. Its least id names it."""
    pairs = [pair for pair in pairs if {pair["left"]["schema"], pair["right"]["schema"]} <= schemas]
    sides = [(pair["left"], pair["right"]) for pair in pairs]
    keys = [
        [key for side in both for key in (side["id"], *side["referents"], side["caption"].casefold())] for both in sides
    ]
    least = pd.Series([min(side["id"] for side in both) for both in sides]).groupby(groups_of(keys)).transform("min")
    return [
        line(*map(shown, both), pair["judgement"] == "positive", group)
        for pair, both, group in zip(pairs, sides, least, strict=True)
    ]


def case_lines(text):
    cases = pd.read_csv(text / "name_pairs" / "cases.csv", keep_default_na=False)
    groups = groups_of([[case.name1.casefold(), case.name2.casefold()] for case in cases.itertuples()])
    return [
        line(case.name1, case.name2, case.is_match, group)
        for case, group in zip(cases.itertuples(), groups, strict=True)
    ]


def truth_of(lines):
    return np.array([each["labels"]["same_entity"] == "yes" for each in lines])


def predict(lines, train, test):
    """The probability of a match, NaN where the reader gave none, and the seconds of processor time for reading."""
    with tempfile.TemporaryDirectory() as folder:
        reader = open_reader(train_reader(PACK, [lines[at] for at in train], Path(folder, "reader")).folder)
    items = read_items([{"state": lines[at]["state"]} for at in test], PACK)
    started = time.process_time()
    readings = reader.read(PACK, items)
    seconds = time.process_time() - started
    return np.array([np.nan if each.fault else each.answers["same_entity"]["yes"] for each in readings]), seconds


def cross_validate(lines, folds, repeats):
    """Probabilities by [repeat, pair], and pairs read in a second."""
    found, seconds = np.zeros((repeats, len(lines))), 0.0
    for seed in range(repeats):
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
        for train, test in splitter.split(lines, truth_of(lines), [each["group"] for each in lines]):
            found[seed, test], spent = predict(lines, train, test)
            seconds += spent
    return found, found.size / seconds


def measures(truth, probabilities):
    """A pair with no answer goes to a person, so it counts as even odds, and as within the band."""
    probabilities = np.nan_to_num(probabilities, nan=0.5)
    precision, recall, _ = precision_recall_curve(truth, probabilities)
    return {
        "precision": precision[recall >= RECALL].max(),
        "brier": np.mean((probabilities - truth) ** 2),
        "band": np.mean((probabilities >= BAND[0]) & (probabilities <= BAND[1])),
    }


def show(title, truth, runs, speed=None):
    table = pd.DataFrame([measures(truth, run) for run in runs])
    cells = [f"{column.mean():.3f} ({column.min():.3f}-{column.max():.3f})" for _, column in table.items()]
    print(f"{title:<48}{len(truth):>6}  {'  '.join(cells)}  {f'{speed:,.0f}' if speed else ''}", flush=True)
    return table.mean()


def main():
    parser = arguments(__doc__)
    parser.add_argument("--folds", type=int, default=10)
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    pairs = record_pairs(given.text)
    lines = record_lines(pairs, ORGANISATIONS, whole_record)
    truth = truth_of(lines)
    unseen = np.array([hashlib.sha256(each["group"].encode()).digest()[0] % 2 == 1 for each in lines])

    print(f"Mean (least-most) of {given.repeats} runs of {given.folds}-fold cross-validation, unless stated")
    print(f"{'':<48} Pairs  {f'Precision at {RECALL}':<21}{'Brier':<21}{'Share in the band':<21}Pairs a second")
    runs, speed = cross_validate(lines, given.folds, given.repeats)
    reached = show("Organisations", truth, runs, speed)
    named = ~np.isnan(runs[0])
    show("  those with a name on both sides", truth[named], runs[:, named])
    show("  the unseen half", truth[unseen], runs[:, unseen])
    once, _ = predict(lines, np.flatnonzero(~unseen), np.flatnonzero(unseen))
    show("  the unseen half, trained once on the other", truth[unseen], [once])
    for title, others in {
        "Organisations, captions only (one run)": record_lines(pairs, ORGANISATIONS, caption),
        "Persons (one run)": record_lines(pairs, {"Person"}, whole_record),
        "Name cases, names only (one run)": case_lines(given.text),
    }.items():
        show(title, truth_of(others), *cross_validate(others, min(given.folds, 5), 1))
    print("Character and embedding similarity of captions gives precision .664 and Brier .143.")
    for name, asked in ASKED.items():
        met = reached[name] >= asked if name == "precision" else reached[name] <= asked
        print(f"{name}: {reached[name]:.3f}, asked {asked}: {verdict(met)}")


if __name__ == "__main__":
    main()
