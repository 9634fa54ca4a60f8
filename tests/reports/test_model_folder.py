import json
import shutil

import polars as pl
import portfolios
import pytest
from commands import run

import aboveboard
from aboveboard.errors import InputError
from aboveboard.reports import rendering
from aboveboard.reports.model.contents import model_report
from aboveboard.workflows.report.gathering import gather

ALL_FILES = ["report.html", "report.json", "report.pdf", "scorecard.json"]
ONE_FEATURE = {"bureau": {"risk": "free"}}


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def small_training(loans=None, holdout=None, **settings):
    loans = portfolios.loans(200) if loans is None else loans
    return aboveboard.train(portfolios.spec(ONE_FEATURE, **settings), loans, holdout)


@pytest.fixture
def folder(model, tmp_path):
    return shutil.copytree(model.folder, tmp_path / "model")


def test_train_writes_four_files_and_sums_up(model):
    assert names_in(model.folder) == ALL_FILES
    out = model.ran.out
    assert "5 features" in out
    assert f"Hold-out AUC {model.facts['holdout_auc']:.4f}" in out
    assert "Left out 50 rows" in out
    assert "Left out 'branch'" in out
    assert model.facts["findings"][0]["title"] in out


def test_the_same_card_keeps_its_report(model, folder):
    summary = run("train", model.spec, "--data", model.data, "-o", folder, "--no-report", "--json").json
    assert names_in(folder) == ALL_FILES
    assert (summary["hash"], summary["left_out"], summary["findings"]) == (model.scorecard.hash, ["branch"], None)
    assert summary["holdout_auc"] == pytest.approx(model.facts["holdout_auc"])


def test_another_card_is_not_left_beside_the_old_report(folder):
    assert small_training().save(folder, report=False) == [folder / "scorecard.json"]
    assert names_in(folder) == ["scorecard.json"]


def test_a_users_own_report_is_not_removed(folder):
    (folder / "report.pdf").write_text("The committee's minutes")
    small_training().save(folder, report=False)
    assert names_in(folder) == ["report.pdf", "scorecard.json"]


def test_a_file_that_cannot_be_written_leaves_the_others_as_they_were(model, folder):
    (folder / "report.json").unlink()
    (folder / "report.json").mkdir()
    with pytest.raises(InputError, match=r"report\.json is a folder"):
        small_training().save(folder)
    assert names_in(folder) == ALL_FILES
    assert aboveboard.load(folder).hash == model.scorecard.hash
    assert (folder / "report.html").read_text(encoding="utf-8") == model.html


def test_an_input_is_never_overwritten(tmp_path):
    portfolios.loans(200).write_ndjson(tmp_path / "report.json")
    with pytest.raises(InputError, match="also an input"):
        small_training(tmp_path / "report.json").save(tmp_path)


def test_a_hold_out_of_one_class_is_reported_as_no_validation(tmp_path):
    loans = portfolios.loans(200)
    small_training(loans, loans.filter(pl.col("status") == "good").head(3)).save(tmp_path)
    facts = json.loads((tmp_path / "report.json").read_bytes())
    severe = {finding["id"] for finding in facts["findings"] if finding["severity"] == "high"}
    assert severe == {"validation.not_validated", "fairness.not_tested"}
    assert (facts["holdout_auc"], facts["fairness_tested"], facts["reproduction"]["command"]) == (None, False, None)
    assert "Fairness was not tested" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_past_decisions_are_not_called_defaults_and_a_repeated_hold_out_is_a_finding():
    loans = portfolios.loans(200)
    facts = gather(small_training(loans, loans, target={"column": "status", "bad": ["bad"], "kind": "decision"}))
    page = rendering.to_html(model_report(facts)).split("</style>")[1]
    assert "an unfavorable decision" in page
    assert "default" not in page.lower()
    assert {"validation.learns_decisions", "data.holdout_is_data"} <= {finding.id for finding in facts.findings}
