import json
import re

import grouped_loans as grouped
import numpy as np
import polars as pl
import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard.errors import InputError
from aboveboard.fairness.alternatives.approvals import approve, ratios
from aboveboard.fairness.groups import Attribute
from aboveboard.workflows.alternatives import find_alternatives

SPEC = """
name = "<script>alert(1)</script>"
data = "loans.csv"
target = { column = "status", bad = ["bad"] }
protected = { group = { reference = "A" }, half = { reference = 0 } }
[features]
bureau = { risk = "falls" }
mild = { risk = "rises" }
strong = { risk = "rises" }
"""


def loans(rows, seed=0):
    return grouped.loans(rows, seed).with_columns(half=(pl.col("mild") + pl.col("broker") / 50 > 2.2).cast(pl.Int8))


def search(folder, *more):
    return run("alternatives", folder / "spec.toml", "--approval-rate", 0.8, "-o", folder / "out", *more)


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("search")
    (folder / "spec.toml").write_text(SPEC + "[fairness]\nproxy_auc = 0.85")
    loans(5000).write_csv(folder / "loans.csv")
    loans(20_000, seed=1).write_csv(folder / "new.csv")
    return folder, search(folder, "--holdout", folder / "new.csv", "--json").json


@given(
    st.lists(st.tuples(st.integers(0, 5), st.floats(0.01, 100)), min_size=1, max_size=40),
    st.floats(0.001, 0.999),
)
def test_exactly_the_wanted_share_is_approved_from_the_top(rows, rate):
    scores, weight = map(np.array, zip(*rows, strict=True))
    found = approve(scores, weight, rate)
    assert np.average(found.share, weights=weight) == pytest.approx(rate)
    assert (found.share[scores > found.cutoff] == 1).all()
    assert (found.share[scores < found.cutoff] == 0).all()
    assert 0 <= found.tied_share <= 1


def test_the_interval_of_a_gain_covers():
    random, weight, gains = np.random.default_rng(0), np.ones(2000), []
    for _ in range(400):
        codes = (random.random(2000) < 0.2).astype(np.int32)
        merit = random.normal(size=2000)
        base, other = (approve(merit - gap * codes + random.normal(0, 0.3, 2000), weight, 0.8) for gap in (0.6, 0.3))
        gains.append(*ratios([Attribute("g", ("A", "B"), "A", codes)], other.share, base.share, weight))
    truth = np.mean([each.gain for each in gains])
    assert 0.92 <= np.mean([each.gain_interval[0] <= truth <= each.gain_interval[1] for each in gains]) <= 0.98


def test_every_figure_can_be_had_again_from_the_cards(searched):
    folder, record = searched
    new = pl.read_csv(folder / "new.csv")
    assert record == json.loads((folder / "out/alternatives.json").read_text())
    assert sorted(path.parent.name for path in folder.glob("out/*/scorecard.json")) == [
        each["name"] for each in record["candidates"]
    ]
    for candidate in record["candidates"]:
        card, held = aboveboard.load(folder / "out" / candidate["name"]), candidate["holdout"]
        assert set(card.columns) <= {"bureau", "mild"}
        scores = card.score(new)["score"].to_numpy()
        approved = (scores > held["cutoff"]) + held["tied_share"] * (scores == held["cutoff"])
        rates = [approved[new["group"] == group].mean() for group in "BA"]
        assert approved.mean() == pytest.approx(0.8)
        assert held["groups"][0]["air"] == pytest.approx(rates[0] / rates[1])
        assert held["auc"] == pytest.approx(roc_auc_score(new["status"] == "good", scores))
        assert candidate["used_group_labels"] == ("Group labels were used" in (card.card.version.note or ""))


def test_the_base_is_the_card_that_train_fits(searched):
    folder, record = searched
    trained = aboveboard.train(folder / "spec.toml", holdout=folder / "new.csv")
    assert record["candidates"][0]["hash"] == trained.scorecard.hash


def test_a_penalty_narrows_both_gaps_for_little_accuracy(searched):
    candidates = searched[1]["candidates"]
    cheap = [
        each["holdout"] for each in candidates if each["used_group_labels"] and each["holdout"]["auc_change"] > -0.01
    ]
    assert max(min(group["gain"] for group in each["groups"]) for each in cheap) > 0.03


def test_the_page_fetches_nothing_and_keeps_text_as_text(searched):
    page = (searched[0] / "out/alternatives.html").read_text()
    assert page.count("<svg") == 2
    assert "used group labels" in page
    assert not re.search(r"<script|(src|href)=\"(?!#|data:)", page)


def test_the_holdout_changes_no_card_and_a_second_search_replaces_the_first(searched):
    folder, record = searched
    loans(40, seed=2).with_columns(status=pl.lit("good")).write_csv(folder / "few.csv")
    again = run(
        "alternatives",
        folder / "spec.toml",
        "--approval-rate",
        0.8,
        "-o",
        folder / "again",
        "--holdout",
        folder / "few.csv",
        "--json",
    ).json
    assert [each["hash"] for each in again["candidates"]] == [each["hash"] for each in record["candidates"]]
    assert again["candidates"][0]["holdout"]["auc"] is None
    assert all(group["too_few"] for group in again["candidates"][0]["holdout"]["groups"])

    ahead = grouped.spec({"mild": "rises"}, protected={"group": {"reference": "B"}})
    find_alternatives(ahead, 0.8, loans(1000)).save(folder / "again")
    assert [path.parent.name for path in folder.glob("again/*/scorecard.json")] == ["00_base"]


@pytest.mark.slow
def test_no_more_than_20_are_kept_and_the_rest_are_recorded():
    random, frame = np.random.default_rng(0), loans(3000)
    parts = {
        f"x{number}": frame["mild"] * 0.3 + random.normal(size=3000) + (frame["status"] == "bad") * 0.3
        for number in range(14)
    }
    protected = grouped.PROTECTED | {"half": {"reference": 0}}
    spec = grouped.spec(dict.fromkeys(parts, "rises"), protected=protected, size="compact")
    record = find_alternatives(spec, 0.7, frame.with_columns(**parts)).record
    assert len(record.candidates) == 20
    assert any("Only 20" in each.not_kept for each in record.not_kept)


def test_a_card_of_the_users_is_never_replaced(searched, tmp_path):
    aboveboard.load(searched[0] / "out/00_base").save(tmp_path / "out/mine")
    ran = search(tmp_path)
    assert ran.code == 2
    assert "not from an earlier search" in ran.err


@pytest.mark.parametrize(
    ("rate", "rows", "settings", "message"),
    [
        (80, 500, {}, "give 0.8"),
        (float("nan"), 500, {}, "between 0 and 1"),
        (0.8, 500, {"protected": {}}, "no protected attribute"),
        (0.8, 60, {}, "too few to tell"),
    ],
)
def test_a_search_that_can_show_nothing_is_refused(rate, rows, settings, message):
    with pytest.raises(InputError, match=message):
        find_alternatives(grouped.spec({"mild": "rises"}, **settings), rate, loans(rows))


def test_rows_that_were_left_out_are_counted(tmp_path):
    (tmp_path / "spec.toml").write_text(SPEC)
    frame = loans(400).with_columns(status=pl.when(pl.int_range(400) >= 7).then("status"))
    frame.write_csv(tmp_path / "loans.csv", separator=";", decimal_comma=True)
    told = "Left out 7 rows: no outcome."
    assert told in search(tmp_path, "--decimal", ",").out
    assert told in (tmp_path / "out" / "alternatives.html").read_text()
