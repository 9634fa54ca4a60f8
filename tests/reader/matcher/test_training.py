import csv
import json
import subprocess
import sys

import needs
import numpy as np
import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from aboveboard.errors import InputError
from aboveboard.reader.item_files import read_items
from aboveboard.reader.items import Item
from aboveboard.reader.matcher import training
from aboveboard.reader.matcher.model import MODEL_FILE
from aboveboard.reader.opening import open_reader
from aboveboard.reader.pack import load_pack
from aboveboard.workflows.reading.train import train_reader

PACK = load_pack("name_match")
TRADES = ["Trading", "Shipping", "Foods", "Mining", "Leasing"]


def made_up_lines(count, seed):
    """Half are one company written twice; the rest are a sister company or a namesake."""
    rng, lines = np.random.default_rng(seed), []
    for at in range(count):
        word = "".join(rng.choice(["ba", "kor", "mil", "zu", "ten", "vra", "dol", "sip"], 4)).title()
        trade, other_trade = rng.choice(TRADES, 2, replace=False)
        number, other_number = map(str, rng.integers(10**8, 10**9, 2))
        right = [
            {"name": f"{word} {trade} Limited".upper(), "tax_id": number},
            {"name": f"{word} {other_trade} Ltd", "tax_id": ""},
            {"name": f"{word[:-1]} {trade}", "tax_id": ""},
            {"name": f"{word} {trade} Ltd", "tax_id": other_number},
        ][at % 4]
        state = {"left": {"name": f"{word} {trade} Ltd", "tax_id": number}, "right": right}
        lines.append({"state": state, "labels": {"same_entity": "no" if at % 2 else "yes"}})
    return lines


def chances(reader, lines, pack=PACK, option="yes"):
    readings = reader.read(pack, read_items(lines, pack))
    return np.array([np.nan if each.fault else each.answers["same_entity"][option] for each in readings])


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return open_reader(train_reader(PACK, made_up_lines(120, 0), tmp_path_factory.mktemp("matcher") / "reader").folder)


def test_pairs_get_a_calibrated_matcher_that_settles_new_pairs(reader):
    assert reader.card.kind == "matcher"
    assert reader.is_calibrated(PACK.questions[0])
    found = chances(reader, made_up_lines(40, 1))
    assert found[::2].min() > 0.8
    assert found[1::2].max() < 0.35


def test_the_folder_holds_no_name_or_number_from_training(reader):
    stored = b"".join(path.read_bytes().lower() for path in reader.folder.iterdir())
    for line in made_up_lines(120, 0):
        left = line["state"]["left"]
        assert left["name"].split()[0].lower().encode() not in stored
        assert left["tax_id"].encode() not in stored


def test_training_again_gives_the_same_model(reader, tmp_path):
    again = train_reader(PACK, made_up_lines(120, 0), tmp_path / "reader").folder
    assert (again / MODEL_FILE).read_bytes() == (reader.folder / MODEL_FILE).read_bytes()


def test_a_conflict_that_training_never_saw_still_counts(reader):
    pairs = [
        {"left": {"name": "Acme", "country": "de"}, "right": {"name": "Acme", "country": each}} for each in ("de", "br")
    ]
    same, different = chances(reader, [{"state": pair} for pair in pairs])
    assert different < same


@given(st.data())
def test_more_agreement_never_counts_against_a_match(reader, data):
    odds = reader.backend.matcher.questions["same_entity"]
    before = data.draw(st.fixed_dictionaries(dict.fromkeys(odds["yes"].slopes, st.floats(-1, 1))))
    after = before | {data.draw(st.sampled_from(list(before))): 1.0}
    yes, no = (odds[option].log_probability([before, after]) for option in ("yes", "no"))
    assert yes[1] >= yes[0] - 1e-12
    assert np.exp(yes) + np.exp(no) == pytest.approx(1, abs=0.01)


def test_the_fit_agrees_with_scikit_learn(monkeypatch):
    from sklearn.linear_model import LogisticRegression

    monkeypatch.setattr(training, "USUAL_SLOPE", 0.0)
    rng = np.random.default_rng(0)
    terms = rng.normal(size=(400, 3))
    chosen = terms @ [2.0, 1.0, 0.5] + rng.logistic(size=400) > 0.5
    referee, fitted = LogisticRegression(tol=1e-8).fit(terms, chosen), training._fit(terms, chosen, ["only"])
    assert fitted.slopes["only"] == pytest.approx(referee.coef_[0], abs=2e-3)
    assert fitted.intercept == pytest.approx(referee.intercept_[0], abs=2e-3)


def test_calibration_sees_only_answers_out_of_fold(tmp_path):
    """Labels that are noise can be fitted a little, and must not look better than chance."""
    lines, rng = made_up_lines(200, 2), np.random.default_rng(2)
    for line in lines:
        line["labels"] = {"same_entity": rng.choice(["yes", "no"])}
    assert train_reader(PACK, lines, tmp_path / "reader").card.results["same_entity"].brier > 0.24


def test_a_users_own_options_work_in_any_order(tmp_path):
    options = {"different": "", "same": "", "cannot_tell": ""}
    question = {"id": "same_entity", "type": "choice", "text": "Which?", "options": options}
    pack, lines = load_pack({"name": "own", "questions": [question]}), made_up_lines(60, 0)
    for line in lines:
        line["labels"] = {"same_entity": "same" if line["labels"]["same_entity"] == "yes" else "different"}
    reader = open_reader(train_reader(pack, lines, tmp_path / "reader").folder)
    found = chances(reader, made_up_lines(20, 1), pack, "same")
    assert found[::2].min() > 0.5 > found[1::2].max()


def test_a_pair_without_a_name_gets_no_answer_and_the_rest_are_kept(reader):
    states = [{"left": "Acme", "right": {"country": "de"}}, "Acme and Acme", {"left": "Acme", "right": "ACME Ltd"}]
    assert np.isnan(chances(reader, [{"state": state} for state in states])).tolist() == [True, True, False]
    assert np.isnan(chances(reader, [{"state": states[0]}])).all()


@pytest.mark.parametrize(
    ("state", "suited"),
    [
        ({"left": "Acme", "right": {"name": "Acme"}}, True),
        ({"left_name": "Acme", "right name": "Acme", "analyst": "a"}, True),
        ({"left": "A long clause. " * 30, "right": "Another."}, False),
        ({"subject": "Acme", "text": "Acme was fined."}, False),
        ({"left_name": "Acme"}, False),
        ("Acme", False),
    ],
)
def test_which_states_suit_the_matcher(state, suited):
    assert training.suits([Item("1", state)]) is suited


def test_records_without_names_are_refused_with_the_remedy(tmp_path):
    lines = made_up_lines(40, 0)
    for line in lines:
        line["state"]["right"] = {"who": line["state"]["right"]["name"]}
    with pytest.raises(InputError, match=r"item 1: .*left_name and right_name"):
        train_reader(PACK, lines, tmp_path / "reader")
    assert not list(tmp_path.iterdir())


def test_a_flat_table_from_training_to_routes(tmp_path):
    table, output = tmp_path / "pairs.csv", tmp_path / "answers.jsonl"
    rows = [
        {f"{side}_{field}": value for side, record in line["state"].items() for field, value in record.items()}
        | line["labels"]
        for line in made_up_lines(80, 0)
    ]
    rows[0]["right_name"] = ""
    with table.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    assert run("reader", "train", "name_match", table, "-o", tmp_path / "reader", "--json").json["kind"] == "matcher"
    ran = run("read", "name_match", table, "--reader", tmp_path / "reader", "-o", output, "--home", tmp_path / "home")
    assert ran.code == 0, ran.err
    routes = [json.loads(line)["route"] for line in output.read_text().splitlines()]
    assert routes[:4] == ["review", "close", "escalate", "close"]


def test_reading_imports_no_heavy_library(reader):
    script = (
        "import sys; from aboveboard.reader.items import Item; from aboveboard.reader.opening import open_reader;"
        "reader = open_reader(sys.argv[1]); reader.read(reader.card.pack, [Item('1', {'left': 'A', 'right': 'B'})]);"
        "print(sorted({'torch', 'transformers', 'scipy', 'sklearn'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, reader.folder], text=True).strip() == "[]"


def test_real_names_are_ranked_better_than_by_edit_distance(tmp_path):
    from rapidfuzz import fuzz, utils

    with needs.real_text("name_pairs/cases.csv").open(encoding="utf-8") as file:
        cases = list(csv.DictReader(file))
    lines = [{"state": {"left": case["name1"], "right": case["name2"]}, "label": case["is_match"]} for case in cases]
    reader = open_reader(train_reader(PACK, lines[::2], tmp_path / "reader").folder)
    truth = [case["is_match"] == "true" for case in cases[1::2]]
    plain = [
        fuzz.token_sort_ratio(case["name1"], case["name2"], processor=utils.default_process) for case in cases[1::2]
    ]
    found = np.nan_to_num(chances(reader, lines[1::2]), nan=0.5)
    assert roc_auc_score(truth, found) > max(0.8, roc_auc_score(truth, plain))
