import tomllib

import needs
import numpy as np
import pytest
from commands import run
from hypothesis import given, settings
from hypothesis import strategies as st

import aboveboard
from aboveboard.scorecard.proposal.draft import Draft, Entry, Outcomes
from aboveboard.scorecard.proposal.writing import spec_text
from aboveboard.scorecard.spec import load_spec
from aboveboard.workflows.init import init_spec


def test_the_spec_trains_as_it_is_from_another_folder(book):
    odd = ["net pay", "dti[%]", "âge, ans", 'say "no"', "a.b", "two\nlines", "back\\slash"]
    file = book.write({name: book.rng.normal(size=book.size) for name in odd})
    spec = book.folder / "specs" / "new" / "spec.toml"
    assert run("init", file, "--target", "Y", "--bad", "BAD", "-o", spec).code == 0
    assert tomllib.loads(spec.read_text())["data"] == "../../loans.csv"
    assert [each.name for each in aboveboard.train(spec).scorecard.tables.features] == ["bureau", *odd]


@given(st.text(min_size=1), st.text())
@settings(max_examples=100, derandomize=True)
def test_no_text_can_break_out_of_a_string_or_a_comment(name, text):
    entries = [Entry(name, "rises", text, order=[text], checks=[text]), Entry(text, "free", name, "leak")]
    draft = Draft(Outcomes(name, ["x" + text], [], None, 2, 1, [text], [text]), entries, [], name, text, text)
    content = tomllib.loads(spec_text(draft, name, text, {}))
    assert content["features"] == {name: {"risk": "rises", "order": [text]}}
    assert content["target"] == {"column": name, "bad": ["x" + text]}


def test_held_out_outcomes_do_not_shape_the_spec(book):
    columns = {"x": book.rng.normal(size=book.size)}
    book.draft(columns)
    before = book.spec.read_text()
    book.bad[::5] = columns["x"][::5] > 0
    book.draft(columns)
    assert book.spec.read_text() == before


def test_protected_attributes_and_age(book):
    columns = {
        "race": book.rng.choice(["Black", "White", "Not provided"], book.size, p=[0.5, 0.3, 0.2]),
        "minority_pct": book.rng.uniform(0, 100, book.size),
        "sex": book.rng.choice(["Female", "Male"], book.size),
        "age": book.rng.integers(18, 85, book.size),
    }
    book.draw((columns["age"] - 50) / 20)
    book.draft(columns, protected=["race", "minority_pct"])
    spec = aboveboard.train(book.spec).spec
    assert (spec.protected["race"].reference, spec.protected["race"].unknown) == (("White",), ("Not provided",))
    assert spec.protected["minority_pct"].cuts == (50,)
    assert list(spec.features) == ["bureau", "age"]
    assert (spec.features["age"].age, spec.features["age"].risk) == (True, "free")
    assert '# sex = { reference = "Male" }' in book.spec.read_text()


def test_doubtful_outcomes_are_pointed_out(book):
    book.draw(1.8)
    status = np.where(book.bad, "Charged Off", book.rng.choice(["Fully Paid", "Current", "Default"], book.size))
    target = book.draft({"y": status}, bad=["Charged Off"]).target
    unfinished, also_bad, balanced = target.checks
    assert "'Current'" in unfinished
    assert "'Default'" in also_bad
    assert "population_bad_rate" in balanced
    assert target.finished == ["Fully Paid"]
    assert book.draft({"y": status}, bad=["Charged Off"], good=["Fully Paid"]).target.loans < target.loans


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "why", "--bad", "bad"], "no column 'why'"),
        (["--target", "y", "--bad", "bad", "--bad", "baad"], "Did you mean 'bad'"),
        (["--target", "y", "--bad", "bad", "--bad", "good"], "only one class"),
        (["--target", "y", "--bad", "bad", "--good", "bad"], "both good and bad"),
        (["--target", "y", "--bad", "bad", "--protected", "y"], "is the target"),
        (["--target", "y", "--bad", "bad", "--protected", "bureau"], "no column that could be a feature"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(book, options, message):
    refused = run("init", book.write({}), *options, "-o", book.spec)
    assert (refused.code, book.spec.exists()) == (2, False)
    assert message in refused.err


def test_it_overwrites_a_spec_only_by_force_and_never_the_loans(book):
    command = ["init", file := book.write({}), "--target", "y", "--bad", "bad", "-o"]
    book.spec.write_text("# edited")
    assert (run(*command, book.spec).code, book.spec.read_text()) == (2, "# edited")
    assert run(*command, file, "--force").code == 2
    assert run(*command, book.spec, "--force", "--json").json["draft"]["entries"][0]["risk"] == "falls"


REAL = {
    "heloc/heloc_dataset_v1.csv": ("RiskPerformance", "Bad", "", "ExternalRiskEstimate"),
    "hmeq/hmeq.csv": ("BAD", "1", "", "DEBTINC DELINQ"),
    "loan_approval/loan_approval_dataset.xlsx": ("loan_status", "Rejected", "", "cibil_score loan_amount"),
    "taiwan/default_of_credit_card_clients.xls": ("default payment next month", "1", "", "PAY_0 PAY_AMT1"),
    "sba/SBAcase.11.13.17.csv": ("Default", "1", "MIS_Status ChgOffDate ChgOffPrinGr", "GrAppv NAICS"),
    "hmda/travis_cu_2024_hmda.csv": ("action_taken", "3", "denial_reason-1 interest_rate hoepa_status", "income"),
    "lending_club/loans_2007_2011.csv.gz": ("loan_status", "Charged Off", "recoveries total_pymnt", "dti loan_amnt"),
}


@pytest.mark.slow
@pytest.mark.parametrize("file", REAL)
def test_real_tables(tmp_path, file):
    target, bad, leaks, kept = REAL[file]
    result = init_spec(needs.real_loans(file), tmp_path / "spec.toml", target=target, bad=[bad])
    found = {entry.name for entry in result.draft.left_out if entry.cause == "leak"}
    assert found >= set(leaks.split()) if leaks else not found
    assert set(kept.split()) <= set(load_spec(result.output).features)
    assert set(kept.split()) <= set(aboveboard.train(result.output).scorecard.columns)
