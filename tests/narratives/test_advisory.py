"""The advisory score, the report's study of text, and the views for validators."""

import json

import noted_loans
import numpy as np
import polars as pl
import pytest
import torch
from commands import run
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard.narratives.advisory.adviser import Adviser
from aboveboard.narratives.advisory.files import advisory_files
from aboveboard.narratives.diagnostics.views import of_encoder
from aboveboard.workflows.narratives.study import study_text

PLAIN = {name: noted_loans.FEATURES[name] for name in ("bureau", "revenue")}


def with_advisory(reader, loans, advisory=None, **settings):
    asked = {"text": "note", "encoder": reader.with_name("notes-base")} | (advisory or {})
    return aboveboard.train(noted_loans.spec(None, PLAIN, advisory=asked, **settings), loans)


def test_the_reported_lift_is_scikit_learns_from_the_written_files(model, training):
    held, card = training.split.holdout, aboveboard.load(model)
    points = Adviser(advisory_files(model), model, card.hash)({"note": held.table.text("note").to_list()})
    scores = card.score(held.table)["score"].to_numpy()
    gain = roc_auc_score(~held.bad, scores + points["advisory_points"]) - roc_auc_score(~held.bad, scores)
    text = json.loads((model / "report.json").read_text())["text"]
    assert text["lifts"]["advisory"]["value"] == pytest.approx(gain) and gain > 0
    assert text["lifts"]["questions"]["value"] > 0
    assert "Does the text say that the need is urgent?" in [each["question"] for each in text["advisory"]["candidates"]]
    assert "landlord" not in (model / "report.html").read_text()


def test_the_card_is_the_same_with_it_and_without(reader):
    loans = noted_loans.loans(1000)
    assert (
        with_advisory(reader, loans).scorecard.hash
        == aboveboard.train(noted_loans.spec(None, PLAIN), loans).scorecard.hash
    )


def test_text_that_says_nothing_shows_no_lift_and_the_report_says_so(reader, tmp_path):
    loans = noted_loans.loans(1500)
    with_advisory(reader, loans.with_columns(pl.col("note").shuffle(1))).save(tmp_path)
    assert json.loads((tmp_path / "advisory.json").read_text())["barred"]
    assert "The text shows no lift" in (tmp_path / "report.html").read_text()


def test_masking_hides_a_stated_trait_and_the_gate_stops_an_implied_one(reader):
    loans, settings = noted_loans.loans(1500).drop_nulls("note"), {"protected": {"sex": {"reference": "M"}}}
    is_woman = pl.Series(np.random.default_rng(0).random(loans.height) < 0.5)
    loans = loans.with_columns(sex=pl.when(is_woman).then(pl.lit("F")).otherwise(pl.lit("M")))

    def told(of_women, of_men):
        said = pl.when(is_woman).then(pl.lit(of_women)).otherwise(pl.lit(of_men))
        return study_text(with_advisory(reader, loans.with_columns(note=said + pl.col("note")), **settings), str)

    stated = told("She is a mother. ", "He is a father. ")
    assert stated.layers[-1].raw.strongest.auc > 0.95 and stated.layers[-1].masked.strongest.auc < 0.6
    assert {each.verdict for each in stated.advisory.gated} == {"passed"}
    assert stated.swaps.loans > 100 and stated.swaps.advisory_points == 0
    implied = told("I run a nail salon. ", "I fix trucks. ")
    assert [each.verdict for each in implied.advisory.gated[:2]] == ["left out", "left out"]
    assert implied.lifts.without_gate.value > 0


def test_a_tuned_encoder_travels_with_the_model(reader, tmp_path):
    training = with_advisory(reader, noted_loans.loans(), {"method": "lora", "parts": "embedding"})
    training.save(tmp_path, report=False)
    texts = {"note": [noted_loans.ARREARS[1], noted_loans.FINE[1]]}
    found = Adviser(advisory_files(tmp_path), tmp_path, training.scorecard.hash)(texts)
    assert found == training.advice.adviser(texts) and found["advisory_points"][0] < found["advisory_points"][1]
    (tmp_path / "advisory.safetensors").write_bytes(b"other")
    with pytest.raises(aboveboard.InputError, match="missing or changed"):
        Adviser(advisory_files(tmp_path), tmp_path, training.scorecard.hash)


def test_integrated_gradients_are_captums(reader):
    from captum.attr import IntegratedGradients

    from aboveboard.models.encoder.module import PooledEncoder

    base, text, direction = reader.with_name("notes-base"), "the loan was late", np.linspace(-1, 1, 32)
    module = PooledEncoder.load(base)
    words = module.transformer.get_input_embeddings()

    def output(vectors):
        return module.transformer(inputs_embeds=vectors).last_hidden_state.mean(1) @ torch.tensor(direction).float()

    vectors = words(module.batch([text])[0]).detach()
    expected = IntegratedGradients(output).attribute(vectors, words.weight.mean(0).expand_as(vectors), n_steps=32)
    np.testing.assert_allclose(
        of_encoder(base, None, direction, text).gradients, expected.sum(2)[0].detach(), atol=1e-3
    )


def test_diagnostics_show_masked_text_and_say_that_they_are_not_reasons(model, tmp_path):
    pl.DataFrame({"note": ["My wife says that the tax bill is overdue <script>"]}).write_csv(tmp_path / "one.csv")
    views = run("diagnose", model, tmp_path / "one.csv", "-o", tmp_path / "page.html", "--json").json["views"]
    assert views and all("wife" not in "".join(view["tokens"]) for view in views)
    assert "never reasons" in (tmp_path / "page.html").read_text()
