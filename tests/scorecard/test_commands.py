import os
import subprocess
import sys

import polars as pl
import portfolios
import pytest
from commands import run
from needs import real_loans
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard import tables

SPEC = """
data = "loans.csv"
id = "loan_id"
[target]
column = "status"
bad = ["bad"]
[features]
bureau = { risk = "falls", special = [-9, -8] }
term = { risk = "free" }
sector = { risk = "category" }
"""
HEADER = "loan_id,bureau,term,sector,status\n"
FAULTY_FILES = {
    "absent column": ("loan_id,term,sector,status\n1,12,Food,bad\n2,12,Food,good\n3,12,Food,bad\n", ["bureau"]),
    "duplicate header": ("loan_id,bureau,term,bureau,sector,status\n1,600,12,600,Food,bad\n", ["bureau"]),
    "text": (HEADER + "1,600,12,Food,bad\n2,610,12,Food,good\n3,high,12,Food,bad\n", ["4", "bureau", "high"]),
    "text in a held-out row": (HEADER + "1,high,12,Food,bad\n2,610,12,Food,good\n3,600,12,Food,bad\n", ["2", "bureau"]),
    "infinity": (HEADER + "1,600,12,Food,bad\n2,inf,12,Food,good\n3,600,12,Food,bad\n", ["3", "bureau"]),
    "empty": ("", ["empty"]),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("commands")
    portfolios.loans(4000).write_csv(folder / "loans.csv")
    (folder / "spec.toml").write_text(SPEC)
    assert run("train", folder / "spec.toml", "-o", folder / "model", "--no-report").code == 0
    return folder


def python(*words, **environment):
    ran = subprocess.run(
        [sys.executable, *map(str, words)], env=os.environ | environment, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_score_writes_what_python_gives(folder, tmp_path, suffix):
    ran = run("score", folder / "model", folder / "loans.csv", "-o", tmp_path / f"out.{suffix}", "--json")
    written, expected = (
        tables.read(tmp_path / f"out.{suffix}"),
        aboveboard.load(folder / "model").score(portfolios.loans(4000)),
    )
    assert (ran.code, ran.json["rows"]) == (0, 4000)
    assert written.numbers("score").tolist() == expected["score"].to_list()
    assert [written.text(name).to_list() for name in ("id", "reason_1_text")] == [
        expected[name].to_list() for name in ("id", "reason_1_text")
    ]


@pytest.mark.parametrize("fault", FAULTY_FILES)
@pytest.mark.parametrize("command", ["train", "score"])
def test_a_faulty_file_exits_2_names_the_place_and_leaves_nothing(folder, tmp_path, command, fault):
    content, named = FAULTY_FILES[fault]
    (tmp_path / "faulty.csv").write_text(content)
    inputs = [folder / "spec.toml", "--no-report", "--data"] if command == "train" else [folder / "model"]
    ran = run(command, *inputs, tmp_path / "faulty.csv", "-o", tmp_path / "new" / "out.csv")
    assert ran.code == 2
    assert all(word in ran.err.split("Error:")[1] for word in ["faulty.csv", *named])
    assert [path.name for path in tmp_path.iterdir()] == ["faulty.csv"]


def test_one_class_is_explained(folder, tmp_path):
    portfolios.loans(50).with_columns(status=pl.lit("badd")).write_csv(tmp_path / "one.csv")
    ran = run("train", folder / "spec.toml", "--data", tmp_path / "one.csv", "-o", tmp_path / "model")
    assert ran.code == 2
    assert "only one class" in ran.err
    assert "Did you mean 'badd'" in ran.err
    assert not (tmp_path / "model").exists()


def test_the_input_is_never_overwritten(folder):
    before = (folder / "loans.csv").read_bytes()
    assert run("score", folder / "model", folder / "loans.csv", "-o", folder / "loans.csv").code == 2
    assert (folder / "loans.csv").read_bytes() == before


def test_the_same_bytes_whatever_the_number_of_threads(folder, tmp_path):
    for threads in "14":
        limits = dict.fromkeys(
            ["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"], threads
        )
        python("-m", "aboveboard", "train", folder / "spec.toml", "-o", tmp_path, "--no-report", **limits)
        assert (tmp_path / "scorecard.json").read_bytes() == (folder / "model" / "scorecard.json").read_bytes()


def test_weights_give_the_same_card_on_one_thread_and_on_two(tmp_path):
    portfolios.loans(2000).with_columns(w=pl.col("staff") % 9 + 1).write_csv(tmp_path / "loans.csv")
    (tmp_path / "spec.toml").write_text('weight = "w"' + SPEC)
    for threads in "12":
        limits = dict.fromkeys(["POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        python("-m", "aboveboard", "train", tmp_path / "spec.toml", "-o", tmp_path / threads, "--no-report", **limits)
    one, two = (aboveboard.load(tmp_path / threads) for threads in "12")
    assert one.hash == two.hash
    assert one.card.development.loans > 2 * 2000


def test_a_chosen_scale_survives_loading_in_a_new_process(folder, tmp_path):
    card = portfolios.fitted_on_all(portfolios.loans(2000), scale={"score": 640, "points_to_double": 35})
    python("-m", "aboveboard", "score", card.save(tmp_path), folder / "loans.csv", "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").rows() == card.score(folder / "loans.csv").rows()


def test_the_command_line_starts_without_the_heavy_libraries():
    loaded = python("-c", "import sys, aboveboard.cli; print(*sys.modules)").split()
    assert not {"numpy", "polars", "numba", "sqlalchemy", "scipy"} & set(loaded)


# The hold-out AUC of an optbinning scorecard, or for loan_approval the best published.
FLOORS = {
    "heloc": 0.8048,
    "taiwan": 0.7659,
    "give_me_some_credit": 0.8465,
    "hmeq": 0.9195,
    "lending_club": 0.6902,
    "hmda": 0.7865,
    "sba": 0.7238,
    "loan_approval": 0.9987,
}


@pytest.mark.slow
def test_accuracy_on_real_loans():
    aucs = {}
    for name in FLOORS:
        training = aboveboard.train(real_loans(f"{name}/spec.toml"))
        holdout = training.split.holdout
        aucs[name] = roc_auc_score(holdout.bad, training.scorecard.score(holdout.table)["pd"])
    assert all(aucs[name] >= floor for name, floor in FLOORS.items()), aucs
    assert sum(aucs.values()) / len(aucs) >= 0.8315


def test_a_path_that_cannot_be_looked_at_is_bad_input(tmp_path):
    ran = run("certify", tmp_path / ("a" * 300))
    assert ran.code == 2
    assert "File name too long" in ran.err
