import json
from pathlib import Path

import needs
import numpy as np
import pytest
import routed_readers
import tiny_models
from browser import visiting
from commands import run
from routed_readers import LEARNED, PACK, write_lines
from sklearn import metrics

import aboveboard
from aboveboard.reader.card import CARD_FILE
from aboveboard.reader.evaluation import probes
from aboveboard.reader.items import Item
from aboveboard.reader.pack import load_pack

MARKUP = "<img src=x onerror=alert(1)> #panic()"


class Keyed(routed_readers.Backend):
    """A stated probability is that of the same option wherever the option stands."""

    def scores(self, passages, questions):
        tables = zip(questions, super().scores(passages, questions), strict=True)
        return [table if each.keys == PACK.by_id[each.id].keys else table[:, ::-1] for each, table in tables]


class Distracted(routed_readers.Backend):
    """It goes by an option's place, and turns its answers round if a text has more than one sentence."""

    def scores(self, passages, questions):
        is_long = np.array([[any(each in passage.text for each in probes.IRRELEVANT)] for passage in passages])
        return [np.where(is_long, table[:, ::-1], table) for table in super().scores(passages, questions)]


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("aboveboard.reader.opening.open_backend", lambda *_: Keyed())
    Path("pack.json").write_text(PACK.model_dump_json())
    return routed_readers.save(tmp_path / "trained")


def honest(count=300, **more):
    """Lines whose labels are drawn from the probabilities that they state."""
    random = np.random.default_rng(0)
    chances = random.beta(0.4, 0.6, count).clip(0.001, 0.999).round(3)
    hits = random.random(count) < chances
    lines = [
        {"state": f"Case {at} hit={p}", "labels": {"hit": "yes" if hit else "no", "kind": "fraud"}, **more}
        for at, (p, hit) in enumerate(zip(chances, hits, strict=True))
    ]
    return lines, chances, hits


def evaluate(lines, *options):
    write_lines(Path("test.jsonl"), lines)
    return run("reader", "evaluate", "pack.json", "test.jsonl", "--reader", "trained", *options)


def codes(found):
    return {finding["code"] for finding in found["findings"]}


def against(found, what):
    return next(each for each in found["comparisons"] if each["against"] == what)


def test_the_measures_are_scikit_learns_and_the_routes_are_the_bands(reader):
    lines, chances, hits = honest()
    found = evaluate(lines, "--json").json
    wanted = {
        "precision": metrics.precision_score(hits, chances > 0.5),
        "recall": metrics.recall_score(hits, chances > 0.5),
        "brier": metrics.brier_score_loss(hits, chances),
        "log_loss": metrics.log_loss(hits, chances),
    }
    shares = {"review": ((chances >= 0.35) & (chances < 0.8)).mean(), "hits_closed": (chances[hits] < 0.35).mean()}
    for where, values in ((found["questions"]["hit"]["measures"], wanted), (found["routes"], shares)):
        for name, value in values.items():
            assert where[name]["low"] < where[name]["value"] == pytest.approx(value)
            assert where[name]["high"] > value
    assert codes(found) == {"one_seed"}
    assert "same" in found["not_measured"][-1]
    assert not Path(".aboveboard").exists()


def test_a_routing_file_moves_the_share_reviewed(reader):
    lines, chances, _ = honest()
    Path("routing.toml").write_text("close_below = 0.05")
    found = evaluate(lines, "--routing", "routing.toml", "--sample", 0, "--json").json
    assert found["routes"]["review"]["value"] == pytest.approx(((chances >= 0.05) & (chances < 0.8)).mean())
    assert found["comparisons"] == []


def test_repeating_items_does_not_narrow_an_interval(reader):
    once, thrice = (evaluate(honest(100)[0] * times, "--sample", 0, "--json").json for times in (1, 3))
    assert thrice["groups"] == 100
    brier, again = (each["questions"]["hit"]["measures"]["brier"] for each in (once, thrice))
    assert again == pytest.approx(brier)


@pytest.mark.parametrize("copy", [LEARNED, LEARNED.upper().replace(",", " -"), LEARNED.replace("reader", "reeder")])
def test_an_item_that_was_trained_on_is_refused_or_left_out(reader, copy):
    lines = [*honest(40)[0], {"state": copy, "labels": {"hit": "yes"}}]
    ran = evaluate(lines, "-o", "report")
    assert (ran.code, ran.out) == (2, "")
    assert "1 of these 41 items" in ran.err and "line 41" in ran.err and not Path("report").exists()
    found = evaluate(lines, "--leave-out-seen", "--json").json
    assert (found["items"], found["seen_in_training"]) == (40, ["line 41"])
    assert evaluate(lines[-1:], "--leave-out-seen").code == 2


def test_the_checks_pass_a_steady_reader_and_catch_an_unsteady_one(reader, monkeypatch):
    steady = evaluate(honest()[0], "--sample", 50, "--json").json
    monkeypatch.setattr("aboveboard.reader.opening.open_backend", lambda *_: Distracted())
    unsteady = evaluate(honest()[0], "--sample", 50, "--json").json
    for what, question in (("option_order", "kind"), ("irrelevant_text", "hit")):
        changed = [against(each, what)["questions"][question]["answers_changed"] for each in (steady, unsteady)]
        assert [each["value"] for each in changed] == [0, 1]
        assert against(steady, what)["items"] == 50
        assert what in codes(unsteady) - codes(steady)


def test_faults_are_named_and_the_rest_are_kept(reader):
    odd = [{"state": " ", "labels": {"hit": "no"}}, {"state": "a " * 150_000}, {"state": "b", "labels": {"hit": "ye"}}]
    ran = evaluate([*odd, *honest(40)[0]], "--json")
    assert [fault["place"] for fault in ran.json["faults"]] == [f"test.jsonl, line {at}" for at in (1, 2, 3)]
    assert (ran.code, ran.json["items"], ran.json["questions"]["hit"]["labels"]) == (0, 43, 40)
    assert "line 3" in ran.err


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([{"state": "a"}], "has no label"),
        ([{"state": "a", "labels": {"hit": "perhaps"}}], "line 1: the label of 'hit'"),
        ([{"state": "", "labels": {"hit": "yes"}}], "no text to read"),
    ],
)
def test_a_file_with_nothing_to_compare_is_refused(reader, lines, message):
    ran = evaluate(lines)
    assert ran.code == 2 and message in ran.err


def test_weak_evidence_is_pointed_out(reader):
    lines, _, _ = honest(200, model_labelled=True)
    backwards = [each | {"labels": {"hit": "no" if each["labels"]["hit"] == "yes" else "yes"}} for each in lines]
    assert {"model_labelled", "no_better_than_guessing", "miscalibrated"} <= codes(evaluate(backwards, "--json").json)
    ran = evaluate([{"state": "hit=0.1", "labels": {"hit": "no"}}], "-o", "report")
    assert ran.code == 0 and "are rough" in ran.out


def test_the_page_holds_no_text_of_an_item_and_names_stay_text(reader):
    (reader.folder / CARD_FILE).write_text(reader.card.replace(name=MARKUP).to_json())
    printed = evaluate(honest()[0], "-o", "report", "--json").json
    assert json.loads(Path("report/evaluation.json").read_text()) == printed
    assert Path("report/evaluation.pdf").read_bytes().startswith(b"%PDF")
    assert not any(b"Case 1" in path.read_bytes() for path in Path("report").iterdir())
    with visiting(Path("report/evaluation.html").absolute(), width=360, bypass_csp=True) as visit:
        assert visit.page.locator("h1").text_content() == MARKUP
        assert visit.page.locator("figure svg").count() == 2
        assert visit.page.evaluate("document.documentElement.scrollWidth") <= 360
        assert (visit.requests, visit.complaints) == ([], [])


def test_every_option_of_a_choice_moves_and_a_scale_stays():
    pack = load_pack("adverse_media")
    for seed in range(20):
        moved = probes.with_options_reordered(pack, seed).questions
        assert [each.id for each in moved] == [each.id for each in pack.questions if each.type == "choice"]
        for each in moved:
            assert each.asks_the_same(pack.by_id[each.id])
            assert all(new != old for new, old in zip(each.keys, pack.by_id[each.id].keys, strict=True))


def test_irrelevant_text_joins_the_prose_and_never_a_name():
    states = [{"subject": "Acme", "text": "It paid."}, {"left": {"name": "Acme"}, "right": {"name": "Acme"}}]
    prose, pair = (each.state for each in probes.with_irrelevant_text([Item("", state) for state in states], 0))
    assert prose["subject"] == pair["left"]["name"] == "Acme"
    assert prose["text"].replace("It paid.", "").strip() in probes.IRRELEVANT
    assert pair["left"]["notes"] in probes.IRRELEVANT


def sister_companies(start, count):
    """Only the tax numbers tell these pairs apart."""
    return [
        {
            "state": {
                "left": {"name": f"Zorbak {at} Mills", "tax_id": f"77{at}0123"},
                "right": {"name": f"ZORBAK {at} MILLS", "tax_id": f"77{at}0{123 + 333 * (at % 2)}"},
            },
            "labels": {"same_entity": "no" if at % 2 else "yes"},
        }
        for at in range(start, start + count)
    ]


def test_a_matcher_is_set_against_fuzzy_names_and_its_other_seed(tmp_path):
    folders = [
        aboveboard.train_reader("name_match", sister_companies(0, size), tmp_path / name, seed=seed).folder
        for name, size, seed in (("first", 40, 0), ("second", 40, 1), ("third", 30, 2))
    ]
    found = aboveboard.evaluate_reader("name_match", sister_companies(100, 60), *folders)
    assert [each.against for each in found.comparisons] == ["untrained", "irrelevant_text", "seed", "reader"]
    untrained = found.comparisons[0].questions["same_entity"]
    assert (untrained.own.accuracy.value, untrained.other.accuracy.value) == (1, 0.5)
    assert untrained.lead.accuracy.low > 0.3 and untrained.other.brier.value is None
    assert found.findings == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model_type", "options"), [("bert", {"method": "frozen"}), ("llama", {"method": "lora", "learning_rate": 0.02})]
)
def test_a_trained_model_is_ahead_of_its_base_and_blind_to_the_order_of_options(tmp_path, model_type, options):
    needs.module("torch")
    words = {"loan": "loan late", "card": "card fraud", "bank": "bank paid"}
    pack = {"name": "p", "questions": [{"id": "q", "type": "choice", "text": "Which?", "options": words}]}
    # The labels are not what the options' meanings suggest, so only training can get them right.
    texts = zip(["card", "bank", "loan"] * 50, list(words.values()) * 50, strict=True)
    lines = [{"state": f"{at} {text} {text}", "labels": {"q": key}} for at, (key, text) in enumerate(texts)]
    base = str(tiny_models.save(tmp_path / "base", model_type))
    trained = aboveboard.train_reader(pack, lines[:105], tmp_path / "reader", base=base, **options).folder
    untrained, reordered, _ = (
        each.questions["q"] for each in aboveboard.evaluate_reader(pack, lines[105:], trained).comparisons
    )
    assert untrained.lead.accuracy.low > 0.2
    assert reordered.largest_change < 1e-4
