"""The real labelled texts as packs and labelled lines, split once for every benchmark.

`python benchmarks/text_sets.py -o DIR` writes SET/pack.json, train.jsonl and test.jsonl, for the documented commands.
"""

import argparse
import gzip
import hashlib
import json
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

TEXT = Path(__file__).parents[2] / "shared" / "data" / "text"


class TextSet(NamedTuple):
    pack: dict
    train: list[dict]
    test: list[dict]

    def write(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "pack.json").write_text(json.dumps(self.pack, indent=1))
        for name, lines in (("train", self.train), ("test", self.test)):
            (folder / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
        return folder


def banking77(text=TEXT):
    """The publisher's own split."""
    folder = text / "banking77"
    options = {key: key.replace("_", " ").lower() for key in json.loads((folder / "categories.json").read_text())}
    question = {"id": "intent", "type": "choice", "text": "What is the customer asking about?", "options": options}
    train, test = (
        [
            {"id": f"{part}-{row.Index}", "state": row.text, "labels": {"intent": row.category}}
            for row in pd.read_csv(folder / f"{part}.csv").itertuples()
        ]
        for part in ("train", "test")
    )
    return TextSet({"name": "banking77", "questions": [question]}, train, test)


def adverse_articles(text=TEXT):
    """The publisher's labels and test file. The test articles name no entity, so none is given in training."""
    folder, names = text / "adverse_media", ("adverse_media_training.csv.zip", "non_adverse_media_training.csv.zip")
    train = pd.concat([pd.read_csv(folder / name) for name in names], ignore_index=True)
    train["label"] = train["label"].str.strip().map({"am": "yes", "nam": "no", "random": "no"})
    test = pd.read_csv(folder / "public_test.csv")
    test["label"] = test["label"].map({1: "yes", 0: "no"})
    wording = "Does the article report a named person or company as accused or convicted of financial crime?"
    train, test = (
        [
            {
                "id": f"{part}-{row.Index}",
                "state": {"title": row.title, "text": row.article},
                "labels": {"adverse_finding": row.label},
            }
            for row in frame.dropna(subset=["label", "article"]).fillna({"title": ""}).itertuples()
        ]
        for part, frame in (("train", train), ("test", test))
    )
    question = {"id": "adverse_finding", "type": "yes_no", "text": wording}
    return TextSet({"name": "adverse_articles", "questions": [question]}, train, test)


def sentfin(text=TEXT):
    """An item for each entity of each headline. A fifth of the headlines, chosen by hash, are the test."""
    options = {"negative": "bad news", "neutral": "neither good nor bad", "positive": "good news"}
    wording = "What kind of news is this for the subject?"
    question = {"id": "sentiment", "type": "choice", "text": wording, "options": options, "costly": ["negative"]}
    train, test = [], []
    for row in pd.read_csv(text / "sentfin" / "SEntFiN.csv.gz").itertuples():
        headline = hashlib.sha256(" ".join(row.Title.lower().split()).encode()).hexdigest()[:12]
        # Not parsed as a literal, since apostrophes in names are not escaped.
        decisions = re.findall(r"""["'](.+?)["']: ["'](negative|neutral|positive)["']""", row.Decisions)
        for at, (entity, label) in enumerate(decisions):
            line = {"id": f"{row.Index}-{at}", "group": headline, "state": {"subject": entity, "text": row.Title}}
            (train if int(headline, 16) % 5 else test).append(line | {"labels": {"sentiment": label}})
    return TextSet({"name": "sentfin", "questions": [question]}, train, test)


def record_pairs(text=TEXT):
    """Every distinct pair of records of both samples, as published."""
    files = sorted((text / "name_pairs").glob("sample_1000_*.json.gz"))
    pairs = [pair for path in files for pair in json.loads(gzip.decompress(path.read_bytes()))]
    return list({frozenset((pair["left"]["id"], pair["right"]["id"])): pair for pair in pairs}.values())


SETS = {"banking77": banking77, "adverse_articles": adverse_articles, "sentfin": sentfin}


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--text", type=Path, default=TEXT, help="the folder of public text sets")
    return parser


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--output", "-o", type=Path, required=True)
    given = parser.parse_args()
    for name, load in SETS.items():
        found = load(given.text)
        print(f"{found.write(given.output / name)}: {len(found.train):,} to train on, {len(found.test):,} to test")
