"""`watch` with the default reader, in a new home: its speed, and whether credit events rank above what is not one."""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import timed, verdict
from sklearn.metrics import roc_auc_score
from text_sets import arguments

from aboveboard import watch

HELD_OUT = Path(__file__).parents[1] / "tests" / "watch" / "held_out_cases.tsv"
ARTICLES, BORROWERS, MOST_SECONDS = 5000, 1200, 600
SYLLABLES = ("bor", "cal", "dren", "fal", "gor", "jul", "kin", "lom", "mur", "nex", "pol", "quar", "rud", "syl", "tov")
TRADES = ("Freight", "Foods", "Holdings", "Motors", "Plastics", "Textiles")


def real_articles(text):
    names = "adverse_media_training.csv.zip", "non_adverse_media_training.csv.zip"
    frame = pd.concat([pd.read_csv(text / "adverse_media" / name) for name in names], ignore_index=True)
    frame["kind"] = frame["label"].str.strip().map({"am": "event", "nam": "not adverse", "random": "unrelated"})
    frame = frame.dropna(subset=["kind", "article"]).fillna({"title": "", "entity_name": ""})
    return frame.rename(columns={"article": "text", "entity_name": "name"})[["kind", "name", "title", "text"]]


def ranking(title, frame, options, home):
    """Each company has the same exposure. A case that is not listed at all comes last."""
    frame = frame.assign(id=[str(at) for at in range(len(frame))], about=frame.get("about", ""))
    # A trace in the exposure tells apart two companies of one name.
    frame["exposure"] = 1 + 1e-9 * frame.groupby([frame["name"].str.casefold().str.strip(), "about"]).ngroup()
    portfolio = frame[["name", "about", "exposure"]].drop_duplicates("exposure")
    alerts = watch(portfolio, frame[["id", "title", "text"]], reader=options.reader, home=home).alerts
    places = {(alert["exposure"], alert["article"]): at for at, alert in enumerate(alerts)}
    places |= {(key[0], each["article"]): at for key, at in list(places.items()) for each in alerts[at]["merged"]}
    frame["place"] = [places.get((row.exposure, row.id)) for row in frame.itertuples()]
    listed, events = frame.dropna(subset="place"), frame[frame["kind"] == "event"]
    print(f"{title}: {events['place'].notna().sum()} of {len(events)} events are listed")
    for kind in sorted(set(frame["kind"]) - {"event"}):
        both = listed[listed["kind"].isin(["event", kind])]
        routes = [alerts[int(at)]["route"] for at in both["place"]]
        escalated = pd.Series(np.equal(routes, "escalate")).groupby(both["kind"].to_numpy()).mean()
        print(
            f"  {kind:12}{(both['kind'] == kind).sum():4} listed; an event is above one in "
            f"{roc_auc_score(both['kind'] == 'event', -both['place']):.1%} of pairs; escalated {escalated[kind]:.0%}, "
            f"against {escalated['event']:.0%} of events",
            flush=True,
        )


def speed(articles, folder):
    """Real articles, a tenth of them with an invented borrower's name in place of the entity that they are about."""
    draw = random.Random(0)
    stems = sorted({"".join(draw.choices(SYLLABLES, k=3)).title() for _ in range(3 * BORROWERS)})
    names = [f"{stem} {draw.choice(TRADES)}" for stem in draw.sample(stems, BORROWERS)]
    rows = list(articles.itertuples())
    naming = [row for row in rows if len(row.name) > 3 and row.name in row.text]
    with (folder / "news.jsonl").open("w") as lines:
        for at in range(ARTICLES):
            row, name = draw.choice(rows if at % 10 else naming), draw.choice(names)
            title, text = (part if at % 10 else part.replace(row.name, name) for part in (row.title, row.text))
            print(json.dumps({"id": str(at), "date": "2026-12-01", "title": title, "text": text}), file=lines)
    pd.DataFrame({"name": [f"{name} Ltd" for name in names], "exposure": 1e6}).to_csv(folder / "portfolio.csv")
    command = [sys.executable, "-m", "aboveboard", "watch", "portfolio.csv", "news.jsonl", "--json"]
    for title in ("first", "second"):
        seconds, ran = timed(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True))
        items = len(json.loads(ran.stdout))
        print(
            f"{ARTICLES:,} articles, {title} run: {items} items in {seconds:.0f} s, {verdict(seconds <= MOST_SECONDS)}"
        )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--studies", nargs="+", default=["held-out", "real", "speed"])
    parser.add_argument("--reader", help="to rank with, in place of the default")
    parser.add_argument("--articles", type=int, default=150, help="of each kind, among the real ones")
    options = parser.parse_args()
    articles = real_articles(options.text)
    with tempfile.TemporaryDirectory() as scratch:
        if "held-out" in options.studies:
            ranking("Other style", pd.read_csv(HELD_OUT, sep="\t", quoting=3), options, Path(scratch, "held-out"))
        if "real" in options.studies:
            named = (
                articles[articles["name"].str.len().between(4, 100)]
                .drop_duplicates("text")
                .sample(frac=1, random_state=0)
            )
            ranking("Real articles", named.groupby("kind").head(options.articles), options, Path(scratch, "real"))
        if "speed" in options.studies:
            speed(articles, Path(scratch))


if __name__ == "__main__":
    main()
