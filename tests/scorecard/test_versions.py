from pathlib import Path

import numpy as np
import polars as pl
import portfolios
import pytest
from commands import run
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import aboveboard

SPEC = """
data = "loans.csv"
cutoff = 600
[target]
column = "status"
bad = ["bad"]
[features]
bureau = { risk = "falls", special = [-9, -8] }
enquiries = { risk = "rises", special = [-9] }
"""
POINTS = """Characteristic,Attribute,Points
Base score,,550
Bureau,< 620,0
,620 - 699,40
,700+,90
,"-9, -8",20
"""
LOANS = portfolios.loans(3000)


@pytest.fixture(autouse=True)
def _imported(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    LOANS.with_columns(age=pl.col("term").clip(20, 80), sex=pl.col("grade")).write_csv("loans.csv")
    Path("spec.toml").write_text(SPEC)
    Path("points.csv").write_text(POINTS)
    ran = run("card", "import", "points.csv", "spec.toml", "-o", "old")
    assert ran.code == 0, ran.err
    assert "no rows for them: enquiries" in ran.err


def edited(points, output="new"):
    Path("edited.csv").write_text(points)
    return run("card", "edit", "old", "edited.csv", "spec.toml", "--note", "Review", "-o", output, "--json")


def test_an_imported_card_is_calibrated_by_logistic_regression():
    card, fitted = aboveboard.load("old"), LOANS.filter(pl.int_range(pl.len()) % 5 > 0)
    scored = card.score(fitted)
    scores = (scored.select("score").to_numpy() - 600) / 50
    referee = LogisticRegression(alpha=1e-9, tol=1e-9).fit(scores, fitted["status"] == "bad")
    assert scored["pd"].to_numpy() == pytest.approx(referee.predict_proba(scores)[:, 1], abs=1e-4)
    assert card.card.version.origin == "imported"


def test_an_edit_names_its_parent_and_its_changes():
    assert run("card", "table", "old", "-o", "table.csv").code == 0
    made = edited(Path("table.csv").read_text().replace(",90,", ",95,")).json
    assert made["version"] == {"origin": "edited", "parent": aboveboard.load("old").hash, "note": "Review"}
    assert made["changes"] == [{"table": "bureau", "item": "[700, inf)", "old": 90, "new": 95}]
    assert aboveboard.load("new").score_one({"bureau": 700}).score == 645


def test_a_refused_edit_writes_nothing():
    parent = Path("old/scorecard.json").read_bytes()
    broken, in_place = edited(POINTS.replace(",40", ",95")), edited(POINTS, "old")
    assert (broken.code, in_place.code) == (2, 2)
    assert "cannot be certified" in broken.err
    assert not Path("new").exists()
    assert Path("old/scorecard.json").read_bytes() == parent


@pytest.mark.parametrize(
    ("feature", "rows", "message"),
    [
        ('sex = { risk = "category" }', "sex,A,0\n,Other,5\n", "sex"),
        ('age = { risk = "free" }', "age,<62,5\n,62+,0\n", "62"),
    ],
)
def test_edits_pass_the_fair_lending_screen(feature, rows, message):
    Path("spec.toml").write_text(SPEC + feature)
    ran = edited(POINTS + rows)
    assert ran.code == 2
    assert message in ran.err


def test_recalibration_moves_pd_and_no_points():
    Path("spec.toml").write_text(SPEC.replace("[features]", "population_bad_rate = 0.05\n[features]"))
    LOANS.select("bureau", "status").write_csv("recent.csv")
    assert run("card", "recalibrate", "old", "spec.toml", "--data", "recent.csv", "-o", "new").code == 0
    old, new = aboveboard.load("old"), aboveboard.load("new")
    assert new.score(LOANS)["score"].equals(old.score(LOANS)["score"])
    assert (new.card.calibration.bad_rate, new.card.version.parent) == (pytest.approx(0.05), old.hash)


def test_comparison_agrees_with_a_count_by_hand():
    assert edited(POINTS + "enquiries,-9,0\n,0,30\n,1 - 2,0\n,3+,-55\n").code == 0
    found, held = run("card", "compare", "old", "new", "spec.toml", "--json").json, LOANS.gather_every(5)
    old, new = (aboveboard.load(name).score(held)["score"].to_numpy() for name in ("old", "new"))
    bad = (held["status"] == "bad").to_numpy()
    assert found["auc_gain"]["value"] == pytest.approx(roc_auc_score(~bad, new) - roc_auc_score(~bad, old))
    assert found["old"]["approved"] == pytest.approx({"share": np.mean(old >= 600), "bad_rate": bad[old >= 600].mean()})
    assert found["new"]["approved"]["share"] == pytest.approx(found["approval_rate"])
    into, out = found["swapped_in"], found["swapped_out"]
    assert into["share"] == pytest.approx(out["share"])
    gained = (found["new"]["approved"]["bad_rate"] - found["old"]["approved"]["bad_rate"]) * found["approval_rate"]
    assert (into["bad_rate"] - out["bad_rate"]) * into["share"] == pytest.approx(gained)
    same = run("card", "compare", "old", "old", "spec.toml", "--holdout", "loans.csv", "--approval-rate", 0.5)
    assert "3,000 loans" in same.out and "swapped in: 0.00%" in same.out and "unchanged" in same.out
