"""`reader train` with no flags on the CafeF headlines, in five folds, tested as written and as typed in other ways."""

import functools
import tempfile
import unicodedata
from collections import defaultdict

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from text_sets import arguments

from aboveboard import Encoder, open_reader, train_reader
from aboveboard.models.spelling import without_marks
from aboveboard.reader.items import Item
from aboveboard.reader.pack import load_pack

OPTIONS = {"1": "negative", "2": "neutral", "3": "positive"}
PACK = load_pack(
    {"name": "cafef", "questions": [{"id": "tone", "type": "choice", "text": "Tin gì?", "options": OPTIONS}]}
)
FORMS = {"as written": str, "decomposed": functools.partial(unicodedata.normalize, "NFD"), "no marks": without_marks}


def main():
    frame = pd.read_excel(arguments(__doc__).parse_args().text / "vietnamese/cafef/raw_data.xlsx").drop_duplicates(
        "title"
    )
    titles, labels, right = frame["title"].to_numpy(), frame["label"].astype(str).to_numpy(), defaultdict(list)
    Encoder.load = functools.cache(Encoder.load)  # so that no text is embedded twice
    for used, tried in StratifiedKFold(5, shuffle=True, random_state=0).split(titles, labels):
        peer = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()).fit(titles[used], labels[used])
        with tempfile.TemporaryDirectory() as folder:
            taught = train_reader(PACK, [Item(str(at), titles[at], {"tone": labels[at]}) for at in used], folder)
            reader = open_reader(folder)
        for name, form in FORMS.items():
            texts = list(map(form, titles[tried]))
            answers = [each.answers["tone"] for each in reader.read(PACK, [Item(text, text) for text in texts])]
            right[name] += zip(
                labels[tried] == [max(each, key=each.get) for each in answers],
                labels[tried] == peer.predict(texts),
                strict=True,
            )
    print(f"{len(titles)} headlines, {taught.card.method} on {taught.card.base.name}")
    print(f"  always positive {(labels == '3').mean():.3f}")
    for name, pairs in right.items():
        print("  {:12}{:.3f}, tf-idf {:.3f}".format(name, *np.mean(pairs, axis=0)))


if __name__ == "__main__":
    main()
