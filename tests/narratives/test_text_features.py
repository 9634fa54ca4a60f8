"""A question about a text column, as an input of the card."""

import json
import shutil
import sqlite3

import noted_loans
import numpy as np
import polars as pl
import pytest
import tiny_models
import tomli_w
from commands import run

import aboveboard
from aboveboard import InputError

APPLICANT = {"bureau": 640, "revenue": 200_000}
BEHIND, FINE = (f"{fact}. The loan is to buy a van." for fact in (noted_loans.ARREARS[0], noted_loans.FINE[0]))


def test_an_answer_has_a_direction_a_certificate_and_a_reason(model):
    card = aboveboard.load(model)
    behind, fine = (card.score_one(APPLICANT | {"note": note}) for note in (BEHIND, FINE))
    assert behind.score < fine.score and run("certify", model).code == 0
    assert any('"yes" on the question "Does the note mention arrears?"' in reason.text for reason in behind.reasons)
    assert not any("arrears" in reason.text for reason in fine.reasons)


def test_one_applicant_a_frame_and_the_command_agree(model, tmp_path):
    frame, card = noted_loans.loans(40, seed=3), aboveboard.load(model)
    frame.write_csv(tmp_path / "new.csv")
    assert run("score", model, tmp_path / "new.csv", "-o", tmp_path / "scores.csv").code == 0
    alone = [card.score_one(row).score for row in frame.iter_rows(named=True)]
    assert card.score(frame)["score"].to_list() == pl.read_csv(tmp_path / "scores.csv")["score"].to_list() == alone
    assert run("explain", model, tmp_path / "new.csv", "--row", 2, "--json").json["breakdown"]["score"] == alone[1]


def test_a_file_cannot_supply_its_own_answer(model):
    card, frame = aboveboard.load(model), pl.DataFrame([APPLICANT | {"note": BEHIND}])
    assert card.score(frame.with_columns(arrears_answer=0.0))["score"][0] == card.score(frame)["score"][0]


def test_sql_gives_the_same_scores_from_the_answers(model, tmp_path):
    frame = noted_loans.loans(60, seed=4)
    frame.write_csv(tmp_path / "new.csv")
    run("score", model, tmp_path / "new.csv", "-o", tmp_path / "scores.csv", "--answers")
    scores = pl.read_csv(tmp_path / "scores.csv")
    for kind in ("pmml", "xlsx", "sql"):
        assert "No export reads text" in "".join(
            run("export", model, "--to", kind, "-o", tmp_path / f"card.{kind}")[1:]
        )
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE applicants (loan_id TEXT, bureau REAL, revenue REAL, arrears_answer REAL)")
    rows = frame.select("loan_id", "bureau", "revenue", scores["arrears_answer"]).rows()
    database.executemany("INSERT INTO applicants VALUES (?, ?, ?, ?)", rows)
    found = {row[0]: row[1] for row in database.execute((tmp_path / "card.sql").read_text())}
    assert [found[str(each)] for each in frame["loan_id"]] == scores["score"].to_list()


def test_choices_and_scales_become_inputs_too(reader):
    card = aboveboard.train(noted_loans.spec(reader), noted_loans.loans()).scorecard
    notes = [f"Sales are steady. The loan is {use}. {tone}." for use, tone in [
        ("to buy a van", "There is no hurry"),
        ("to buy more stock", "There is no hurry"),
        ("to buy a van", "It is urgent, please"),
    ]]  # fmt: skip
    calm, stock, urgent = (card.score_one(APPLICANT | {"note": note}).score for note in notes)
    assert calm > stock and calm > urgent


def test_a_decoder_answers_a_question_that_is_written_out(tmp_path):
    features = {
        "bureau": noted_loans.FEATURES["bureau"],
        "late": {"text": "note", "question": "Is it late?", "risk": "free"},
    }
    card = aboveboard.train(
        noted_loans.spec(tiny_models.save(tmp_path / "llama"), features), noted_loans.loans(600)
    ).scorecard
    (answer,) = card.answers({"note": [BEHIND]})["late_answer"]
    question = {"name": "one", "questions": [{"id": "late", "type": "yes_no", "text": "Is it late?"}]}
    (line,) = aboveboard.read(question, [BEHIND], reader=tmp_path / "llama", home=tmp_path / "home")
    assert answer == pytest.approx(line["answers"]["late"]["yes"], abs=0.03)
    card.save(tmp_path / "model")
    pl.DataFrame({"note": [BEHIND]}).write_csv(tmp_path / "one.csv")
    (view,) = run("diagnose", tmp_path / "model", tmp_path / "one.csv", "--json").json["views"]
    assert "".join(view["tokens"]) == BEHIND and sum(view["attention"]) == pytest.approx(1, abs=1e-4)
    assert sum(view["gradients"]) == pytest.approx(view["change"], abs=0.05)


def test_only_the_pinned_reader_is_used(model, reader, tmp_path):
    other = noted_loans.train_reader(tmp_path / "notes", seed=1)
    with pytest.raises(InputError, match="is another reader"):
        aboveboard.load(model, reader=other).score_one(APPLICANT | {"note": BEHIND})
    moved = shutil.copytree(reader, tmp_path / "elsewhere")
    assert aboveboard.load(model, reader=moved).score_one(APPLICANT | {"note": BEHIND}).reasons


@pytest.mark.parametrize(
    ("feature", "problem"),
    [
        ({"question": "arears", "risk": "rises"}, "Did you mean 'arrears'"),
        ({"question": "use", "risk": "rises"}, "a choice has no direction"),
        ({"question": "arrears", "risk": "rises", "text": "nope"}, "no column 'nope'"),
    ],
)
def test_a_faulty_feature_is_explained(reader, feature, problem):
    with pytest.raises(InputError, match=problem):
        aboveboard.train(noted_loans.spec(reader, {"asked": {"text": "note"} | feature}), noted_loans.loans(300))


def test_no_question_may_ask_for_a_prohibited_basis(tmp_path):
    features = {"asked": {"text": "note", "question": "Is the writer married?", "risk": "falls"}}
    with pytest.raises(InputError, match="prohibited basis"):
        aboveboard.train(noted_loans.spec(tiny_models.save(tmp_path), features), noted_loans.loans(300))


def test_an_answer_that_gives_a_group_away_is_left_out(reader):
    loans = noted_loans.loans().with_columns(
        sex=pl.when(pl.col("arrears") == "yes").then(pl.lit("F")).otherwise(pl.lit("M"))
    )
    training = aboveboard.train(noted_loans.spec(reader, protected={"sex": {"reference": "M"}}), loans)
    assert [each.name for each in training.gate.left_out] == ["arrears"]


def test_a_change_in_what_applicants_write_is_drift(model):
    usual = noted_loans.loans(1500, seed=5)
    assert aboveboard.monitor(model, usual).features["arrears"].psi < 0.05
    worse = usual.with_columns(note=pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit(BEHIND)).otherwise("note"))
    assert aboveboard.monitor(model, worse).features["arrears"].psi > 0.25


def test_a_card_with_text_can_be_recalibrated_edited_compared_and_audited(model, training, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    noted_loans.loans(1500, seed=6).with_columns(sex=pl.Series(np.tile(["F", "M"], 750))).write_csv("loans.csv")
    spec = json.loads(training.given_spec.model_dump_json(exclude_defaults=True)) | {"data": "loans.csv"}
    (tmp_path / "spec.toml").write_text(tomli_w.dumps(spec))
    for command in (
        ("card", "recalibrate", model, "spec.toml", "-o", "again"),
        ("card", "table", model, "-o", "points.csv"),
        ("card", "edit", model, "points.csv", "spec.toml", "--note", "None", "-o", "edited"),
        ("card", "compare", model, "edited", "spec.toml"),
        ("audit", "loans.csv", "--model", model, "--group", "sex", "--reference", "M"),
    ):
        ran = run(*command)
        assert ran.code == 0, ran.err
    applicant = APPLICANT | {"note": BEHIND}
    assert len({aboveboard.load(each).score_one(applicant).score for each in (model, "again", "edited")}) == 1
