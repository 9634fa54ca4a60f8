import shutil
from pathlib import Path

import needs
import numpy as np
import polars as pl
import pytest
from commands import run
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard import demo
from aboveboard.scorecard.sample import split_sample
from aboveboard.scorecard.spec import load_spec
from aboveboard.scorecard.training import fit
from aboveboard.workflows.demo import plain_files, write_inputs

ZIP_PARTS = ["area_income", "area_businesses"]


@pytest.fixture(scope="module")
def portfolio():
    return demo.generate()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("demos") / "demo"


@pytest.fixture(scope="module")
def ran(folder):
    return run("demo", folder)


def test_it_ends_with_a_declined_applicants_reasons_and_the_report(ran, folder):
    assert ran.code == 0
    assert "synthetic" in ran.out
    scores = pl.read_csv(folder / "decisions.csv")
    (declined,) = (row for row in scores.iter_rows(named=True) if row["id"] in ran.out)
    assert declined["score"] < load_spec(folder / "spec.toml").cutoff
    assert declined["outcome"] == "decline"
    assert f"1. {declined['reason_1_text']}" in ran.out
    assert ran.out.splitlines()[-1].endswith(str(folder / "model" / "report.html"))
    assert (folder / "model" / "report.html").is_file()


def test_the_policy_reaches_every_outcome_and_the_ledger_holds_up(ran, folder):
    home = ("--home", folder / ".aboveboard", "--json")
    assert run("ledger", "verify", *home).json["ok"]
    assert run("ledger", "replay", *home).json["same"] == 300
    found = run("monitor", *home, "--spec", folder / "spec.toml", "--join", folder / "groups.csv").json["ledger"]
    assert all(found["proposed"].values())
    assert (found["overrides"]["overrides"], list(found["by_reviewer"])) == (1, ["Demo reviewer"])
    release = run("inventory", "show", folder / "policy.toml", *home).json
    assert (release["in_force"], release["fairness"], release["approved_by"]) == (True, "tested", "Demo reviewer")
    assert {"No person reviewed" in finding["answer"] for finding in release["findings"]} == {True}
    assert (folder / "notice.pdf").read_bytes().startswith(b"%PDF")


def test_a_copy_is_ready_for_more_work(ran, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "a copy"))
    steps = [line.split()[1:] for line in ran.out.splitlines() if line.startswith("  aboveboard ")]
    assert [run(*step).code for step in steps] == [0] * 5
    first = pl.read_csv(folder / "decisions.csv")
    assert pl.read_csv("decisions.csv")["entry"].equals(first["entry"])
    Path("new.csv").write_text(Path("applications.csv").read_text().replace("SYN-A", "NEW-"))
    assert run("decide", "policy.toml", "new.csv", "-o", "new-out.csv", "--json").json["decided"] == 300
    assert pl.read_csv("new-out.csv")["outcome"].equals(first["outcome"])
    letters = run("notice", "--batch", "--json")
    assert (letters.code, run("ledger", "verify").code) == (0, 0)


def test_the_gate_leaves_out_the_zip_code_alone(ran, folder):
    verdicts = {each.name: each.verdict for each in aboveboard.train(folder / "spec.toml").gate.inputs}
    assert [name for name, verdict in verdicts.items() if verdict == "left out"] == ["zip_code"]
    assert verdicts["broker_code"] == "passed"
    assert "zip_code" in ran.out


@pytest.mark.parametrize(("left_out", "low", "high"), [(ZIP_PARTS, 2.0, 2.6), (["zip_code"], 0.9, 1.3)])
def test_denials_in_minority_areas_after_credit_controls(ran, folder, portfolio, left_out, low, high):
    sm = needs.module("statsmodels.api")
    spec = load_spec(folder / "spec.toml")
    spec = spec.replace(features={name: each for name, each in spec.features.items() if name not in left_out})
    denied = fit(spec, split_sample(spec).fit).scorecard.score(portfolio.loans)["score"] < spec.cutoff
    controls = portfolio.loans.select(
        area=(pl.col("majority_minority_area") == "yes").cast(float),
        score=pl.col("bureau_score").clip(0),
        no_score=(pl.col("bureau_score") < 0).cast(float),
        coverage=(pl.col("operating_income") / pl.col("debt_service")).clip(0, 3),
        leverage=(pl.col("amount") / pl.col("revenue")).log(),
        months=pl.col("months_in_business").log(),
        utilization="utilization",
    ).fill_null(strategy="mean")
    # A Poisson model's coefficient is the log of a ratio of rates, where a logit's is that of a ratio of odds.
    model = sm.GLM(denied.cast(float).to_numpy(), sm.add_constant(controls.to_numpy()), sm.families.Poisson()).fit()
    assert low < np.exp(model.params[1]) < high


def test_neither_part_of_the_zip_code_is_a_proxy(portfolio):
    loans = portfolio.loans.join(portfolio.areas, on="zip_code")
    for part in ("median_income", "business_density"):
        assert 0.35 < roc_auc_score(loans["majority_minority_area"] == "yes", loans[part]) < 0.65
    assert loans["broker_code"].n_unique() == loans["zip_code"].n_unique()


def test_the_portfolio_has_a_real_ones_awkward_parts(ran, folder, portfolio):
    loans = pl.read_csv(folder / "loans.csv", infer_schema=False)
    assert loans["zip_code"].str.contains(r"^0\d{4}$").all()
    assert {"-9", "-8"} < set(loans["bureau_score"])
    assert loans["operating_income"].has_nulls()
    exclusions = split_sample(load_spec(folder / "spec.toml")).data.exclusions
    assert [each.cause.split()[0] for each in exclusions if each.rows] == ["Younger"]
    assert not {"status", "charge_off_date", "majority_minority_area", "owner_sex"} & {*portfolio.applications.columns}


@pytest.mark.slow
def test_a_second_run_gives_the_same_bytes(ran, folder):
    kept = [folder / name for name in ("loans.csv", "applications.csv", "scores.csv", "model/scorecard.json")]
    before = [path.read_bytes() for path in kept]
    again = run("demo", folder, "--json")
    assert (again.json["left_out"], again.json["verified"]) == (["zip_code"], True)
    assert run("ledger", "replay", "--home", folder / ".aboveboard", "--json").json["decisions"] == 300
    assert [path.read_bytes() for path in kept] == before


@pytest.mark.parametrize("name", ["loans.csv", "policy.toml", "model/scorecard.json", ".aboveboard/ledger.db"])
def test_a_users_own_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    refused = run("demo", tmp_path)
    assert refused.code == 2
    assert "would be lost" in refused.err
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_an_edited_spec_is_not_overwritten_either(tmp_path, portfolio):
    assert write_inputs(tmp_path, plain_files(portfolio)) == write_inputs(tmp_path, plain_files(portfolio))
    (tmp_path / "spec.toml").write_text("# my edits")
    assert "has changed" in run("demo", tmp_path).err
    assert (tmp_path / "spec.toml").read_text() == "# my edits"
