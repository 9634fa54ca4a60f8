"""Text in a scorecard, on real loans: Lending Club's lift, what Kiva's stories give away, and false alarms.

No decoder small enough for two cores can ask questions of 42,000 loans in useful time. So the named questions are
answered by an encoder that learned them from their cue words, on fitted rows alone. Each text is embedded once, in
int8, for the advisory score and that reader alike.
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import arguments, timed, verdict
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from aboveboard import Encoder, train, train_reader
from aboveboard.models.encoder.defaults import DEFAULT_ENCODER
from aboveboard.narratives.advisory.fitting import fit_parts
from aboveboard.narratives.advisory.topics import known_topics, topics_behind
from aboveboard.narratives.preparation import prepare
from aboveboard.reports.model.text import lift_words
from aboveboard.scorecard.spec import Spec, load_spec
from aboveboard.validation.discrimination import paired_auc_difference
from aboveboard.validation.samples import scores_of
from aboveboard.workflows.narratives.advice import narratives_in
from aboveboard.workflows.narratives.study import study_text

COLUMNS = ("title", "desc")
ASKED = 0.35
TAUGHT = 3000


def lending_club(options, scratch):
    spec = load_spec(options.loans / "lending_club" / "spec.toml")
    seconds, training = timed(lambda: train(spec.replace(advisory={"text": COLUMNS})))
    held, advice = training.split.holdout, training.advice
    scores, texts = scores_of(training.scorecard, held), narratives_in(held.table, COLUMNS)

    def show(name, better):
        lift = paired_auc_difference(better, scores, held.bad, held.weight)
        print(f"  {name:28}{lift_words(lift)}", flush=True)
        return lift.value

    print(f"Lending Club, {len(held):,} held out, trained in {seconds:.0f} s. Gain in AUC over the card:")
    parts = advice.adviser.parts(texts)
    offered = show("the advisory score", scores + np.rint(sum(parts.values())))
    for name, points in parts.items():
        show(f"  its {name} alone", scores + points)
    words = TfidfVectorizer(ngram_range=(1, 2), min_df=5, sublinear_tf=True, dtype=np.float32)
    fitted = fit_parts({"tf-idf": sparse.csr_array(words.fit_transform(advice.texts.whole))}, advice.loans)
    scale = training.scorecard.card.calibration.points_per_logit
    show("tf-idf, fitted alike", scores - scale * (words.transform(texts.whole) @ fitted.weights["tf-idf"]))
    print(f"  asked over {ASKED}: {verdict(100 * offered > ASKED)}")
    if options.questions:
        with_questions = train(asking(spec, advice, scratch))
        kept = show("the named questions", scores_of(with_questions.scorecard, with_questions.split.holdout))
        print(f"  they keep {kept / offered:.0%}")


def asking(spec, advice, scratch):
    known = known_topics()
    topics = [each for each in topics_behind(advice.texts.whole, advice.points, advice.loans) if each.name in known]
    print(f"  asking of {', '.join(each.name for each in topics)}")
    texts = np.random.default_rng(0).permutation(sorted(set(advice.texts.whole) - {""}))[:TAUGHT].tolist()
    labels = {each.name: [bool(known[each.name].pattern.search(text.lower())) for text in texts] for each in topics}
    questions = [{"id": each.name, "type": "yes_no", "text": each.question} for each in topics]
    frame = pl.DataFrame({"text": texts, **labels}).with_columns(model_labelled=True)
    train_reader(
        {"name": "topics", "questions": questions}, frame, scratch / "reader", base=DEFAULT_ENCODER, method="frozen"
    )
    features = {
        f"says_{each.name}": {"text": COLUMNS, "question": each.name, "risk": "rises" if each.points < 0 else "falls"}
        for each in topics
    }
    return spec.replace(reader=scratch / "reader", features=spec.features | features)


def kiva(options, scratch):
    features = {"loan_amount": {"risk": "free"}, "sector": {"risk": "category"}, "country": {"risk": "category"}}
    content = {"target": {"column": "status", "bad": "defaulted"}, "features": features, "advisory": {"text": "en"}}
    spec = Spec.checked(content | {"protected": {"gender": {"reference": "M"}}}, "Kiva")
    text = study_text(train(spec, options.loans / "kiva" / "kiva_50.csv.gz"), str)
    print(f"Kiva. AUC of a probe for gender on {text.probed_loans:,} stories, as written and masked:")
    for each in text.layers:
        print(f"  layer {each.layer}: {each.raw.strongest.auc:.3f}, {each.masked.strongest.auc:.3f}")
    for each in text.advisory.gated:
        print(f"  {each.name}: {each.strongest.auc:.3f}, {each.verdict}")
    print(f"  lift {lift_words(text.lifts.advisory)}; barred: {text.advisory.barred}; {text.swaps}")
    if text.lifts.without_gate:
        print(f"  without the gate {lift_words(text.lifts.without_gate)}", flush=True)


def alarms(options, scratch):
    for file, columns in {"lending_club/loans_2007_2011.csv.gz": COLUMNS, "kiva/kiva_50.csv.gz": ("en",)}.items():
        frame = pl.read_csv(options.loans / file, columns=columns)
        texts = [text for column in frame for text in column if text and text.strip()]
        seconds, prepared = timed(lambda texts=texts: prepare(texts))
        raised = [each.set_aside for each in prepared if each.set_aside]
        print(f"{file}: {len(raised)} alarms in {len(texts):,} texts, prepared at {len(texts) / seconds:,.0f} a second")
        for passages in raised if options.show else ():
            print(f"  {passages[0][:200]!r}")


def main():
    studies, parser = {each.__name__: each for each in (alarms, kiva, lending_club)}, arguments(__doc__)
    parser.add_argument("--studies", nargs="+", choices=studies, default=list(studies))
    parser.add_argument("--no-questions", dest="questions", action="store_false")
    parser.add_argument("--show", action="store_true", help="print the passages that raised an alarm")
    parser.add_argument("--cache", type=Path, help="a file to keep embeddings in between runs")
    options = parser.parse_args()
    shared = Encoder.load(cache=options.cache or True)
    Encoder.load = lambda *_, **__: shared
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.studies:
            studies[name](options, Path(scratch))


if __name__ == "__main__":
    main()
