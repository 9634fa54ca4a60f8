import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import portfolios
import pytest
from polars.testing import assert_frame_equal
from portfolios import fitted_on_all
from referee import Referee

import aboveboard
from aboveboard import InputError
from aboveboard.scorecard import storage

STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def card():
    return portfolios.training().scorecard


@pytest.fixture(scope="module")
def applicants():
    return portfolios.loans(300, seed=5)


@pytest.fixture
def applicant(applicants):
    return applicants.drop_nulls().row(0, named=True)


def test_the_printed_points_add_up_to_the_score_and_pd_follows_from_it(card, applicants):
    document = json.loads(storage.to_json(card.card))
    referee, calibration = Referee(document), document["calibration"]
    rows = applicants.with_columns(leverage=pl.col("loan") / pl.col("revenue")).select(referee.names).rows()
    expected = np.array([referee.score([referee.bin_of(*each) for each in enumerate(row)]) for row in rows])
    scored = card.score(applicants)
    assert scored["score"].to_list() == expected.tolist()
    odds = np.exp((expected - calibration["even_odds_score"]) / calibration["points_per_logit"])
    assert scored["pd"].to_numpy() == pytest.approx(1 / (1 + odds), rel=1e-12)


def test_columns_of_the_result(card, applicants):
    scored = card.score(applicants, reasons=6)
    reasons = [f"reason_{n}{part}" for n in range(1, 7) for part in ("", "_code", "_text", "_points")]
    assert scored.columns == ["id", "score", "pd", *reasons, "flags"]
    assert scored["id"].to_list()[:2] == ["000000", "000001"]
    assert card.score(applicants.drop("loan_id"), reasons=0).row(1) == (2, *scored.select("score", "pd").row(1), "")


def test_pandas_in_gives_pandas_out_with_its_index(card, applicants):
    frame = applicants.to_pandas().set_axis(range(900, 0, -3))
    scored = card.score(frame)
    assert isinstance(scored, pd.DataFrame)
    assert scored.index.equals(frame.index)
    assert pl.from_pandas(scored).rows() == card.score(applicants).rows()


def test_a_large_batch_gives_each_row_its_own_result(card, applicants):
    odd = applicants.with_columns(sector=pl.when(pl.col("staff") > 12).then(pl.lit("new")).otherwise("sector"))
    assert_frame_equal(card.score(pl.concat([odd] * 700)), pl.concat([card.score(odd)] * 700))


def test_threads_can_share_a_card(card, applicants):
    rows = applicants.to_dicts()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(card.score_one, rows)) == list(map(card.score_one, rows))


def test_an_empty_frame_gives_an_empty_result(card, applicants):
    assert card.score(applicants.clear()).shape == (0, 20)


def test_columns_are_matched_by_name(card, applicants, applicant):
    shuffled = applicants.select(reversed(applicants.columns)).with_columns(extra=1)
    assert_frame_equal(card.score(shuffled), card.score(applicants))
    assert card.score_one({f" {key.upper()}": value for key, value in applicant.items()}) == card.score_one(applicant)
    assert card.score_one(pd.Series(applicant)) == card.score_one(applicant)
    with pytest.raises(InputError, match="bureau"):
        card.score(applicants.drop("bureau"))
    with pytest.raises(InputError, match="no 'bureau'"):
        card.score_one({key: value for key, value in applicant.items() if key != "bureau"})


@pytest.mark.parametrize(
    "spelling", [1200500, 1200500.0, "1200500", "$1,200,500.00", Decimal(1200500), np.int32(1200500)]
)
def test_one_applicant_may_spell_a_number_any_way(card, applicant, spelling):
    assert card.score_one(applicant | {"revenue": spelling}) == card.score_one(applicant | {"revenue": 1.2005e6})


@pytest.mark.parametrize("value", ["lots", float("inf"), 10**400, [1]])
def test_what_is_not_a_number_is_an_error_and_never_missing(card, applicant, value):
    with pytest.raises(InputError, match="bureau"):
        card.score_one(applicant | {"bureau": value})


def test_unseen_values_get_neutral_points_and_a_flag(card, applicant):
    changes = [{"sector": "boat"}, {"sector": None}, {"sector": " RETAIL"}, {"sector": "boat", "term": None}]
    rows = [applicant | change for change in changes]
    expected = ["unseen:sector", "unseen:sector", "", "unseen:term;unseen:sector"]
    assert card.score(pl.DataFrame(rows))["flags"].to_list() == expected
    assert [";".join(card.score_one(row).flags) for row in rows] == expected
    sector = card.tables.feature("sector")
    assert [bin.points for bin in sector.bins[-2:]] == [0, 0]
    assert np.average(sector.points, weights=[bin.loans for bin in sector.bins]) == pytest.approx(0, abs=0.5)


def test_the_stored_type_decides_how_a_lone_row_is_read(tmp_path):
    frame = pl.DataFrame(
        {"owner": ["True", "False", "unknown"] * 200, "status": ["good", "bad", "bad", "good", "bad", "good"] * 100}
    )
    card = fitted_on_all(frame, {"owner": {"risk": "category"}})
    (tmp_path / "one.csv").write_text("id,owner\n1,False\n")
    lone = [
        card.score(source).select("score", "flags").row(0)
        for source in (tmp_path / "one.csv", pl.DataFrame({"owner": [False]}))
    ]
    assert lone == [card.score(frame).select("score", "flags").row(1)] * 2


def test_an_edge_belongs_to_the_bin_above_in_float64():
    card = fitted_on_all(portfolios.loans(300), {"loan": {"risk": "rises", "edges": [0.35, 16777217]}})
    values = [np.nextafter(0.35, 0), 0.35, np.nextafter(0.35, 1), 16777216, 16777217]
    assert card.bins(pl.DataFrame({"loan": values}, strict=False))[0].tolist() == [0, 1, 1, 1, 2]
    assert [card.bins_of_one({"loan": value})[0].item() for value in values] == [0, 1, 1, 1, 2]
    assert card.bins(pl.DataFrame({"loan": np.array([0.35], np.float32)})).item() == 0


def test_rounding_error_in_a_formula_does_not_cross_an_edge():
    card = fitted_on_all(portfolios.loans(300), {"sum": {"formula": "loan + staff", "risk": "rises", "edges": [0.8]}})
    assert 0.7 + 0.1 < 0.8
    assert card.bins_of_one({"loan": 0.7, "staff": 0.1})[0].item() == 1


def test_a_zero_or_negative_divisor_is_the_end_of_the_scale_and_flagged(card, applicant):
    tiny, zero, negative = (card.score_one(applicant | {"revenue": revenue}) for revenue in (1e-3, 0, -5))
    assert tiny.score == zero.score == negative.score
    assert (tiny.flags, zero.flags) == ([], ["zero_divisor:leverage"])
    assert negative.flags == ["negative:revenue", "zero_divisor:leverage"]


def test_a_special_code_makes_a_formula_missing():
    features = {"bureau": {"risk": "free", "special": [-9]}, "twice": {"formula": "2 * bureau", "risk": "free"}}
    card = fitted_on_all(portfolios.loans(300), features)
    assert card.bins_of_one({"bureau": -9})[0][1].item() == card.tables.feature("twice").missing_bin


def test_a_lookup_keeps_the_zeros_of_zip_codes(tmp_path):
    (tmp_path / "areas.csv").write_text("zip,income\n00501,30000\n07030,90000\n10001,\n")
    frame = pl.DataFrame(
        {"zip": ["00501", "07030"] * 200, "status": ["bad", "good", "bad", "good", "good", "bad", "bad", "good"] * 50}
    )
    lookup = {"table": tmp_path / "areas.csv", "key": "zip", "column": "income"}
    card = fitted_on_all(frame, {"area_income": {"risk": "falls", "lookup": lookup}})
    codes = ["00501", "501", "07030", "07030-1234", "10001", None, "99999"]
    assert card.bins(pl.DataFrame({"zip": codes}))[0].tolist() == [0, 0, 1, 1, 2, 2, 3]
    assert card.score_one({"zip": "99999"}).flags == ["unseen:area_income"]


def test_odd_names_stay_distinct_through_saving(tmp_path):
    names = {"bureau": "net pay", "enquiries": "net_pay", "term": "dti[%]", "staff": 'durée, "ans"'}
    frame = portfolios.loans(1500).rename(names)
    card = fitted_on_all(frame, {name: {"risk": "free"} for name in names.values()})
    loaded = aboveboard.load(card.save(tmp_path))
    assert_frame_equal(loaded.score(frame), card.score(frame))
    assert len({(each.code, each.text) for each in loaded.reason_plan.sentences}) == len(
        {each.code for each in loaded.reason_plan.sentences}
    )


def test_reloading_and_pickling_change_nothing(card, applicants, tmp_path):
    card.save(tmp_path)
    for again in (aboveboard.load(tmp_path), pickle.loads(pickle.dumps(card))):
        assert again.hash == card.hash
        assert_frame_equal(again.score(applicants), card.score(applicants))


def test_a_card_stored_in_format_1_scores_as_it_did():
    """These files are never regenerated: a change here changes who was approved."""
    card = aboveboard.load(STORED / "scorecard-1.json")
    expected = pl.read_csv(STORED / "scores-1.csv", schema_overrides={"id": pl.String}).with_columns(
        pl.col("flags").fill_null("")
    )
    scored = card.score(STORED / "applicants-1.csv")
    assert card.hash == json.loads((STORED / "scorecard-1.json").read_text())["hash"]
    assert_frame_equal(scored.cast(dict(expected.schema)), expected, rel_tol=1e-12)
