import functools
from decimal import Decimal

import lenders
import polars as pl
import portfolios
import pytest
from lenders import policy_with

from aboveboard.policy import Decider, evaluate, parse_policy


@functools.cache
def applicant(band):
    """Someone in this band whom no rule touches."""
    frame = lenders.applications(600)
    verdicts = evaluate(lenders.scorecard(), parse_policy(lenders.POLICY), frame).verdicts
    plain = (one.band == band and one.stage == "score" and not one.fired and one.score_reasons for one in verdicts)
    return next(row for row, fits in zip(frame.rows(named=True), plain, strict=True) if fits)


def judged(band, *changes, **values):
    policy = parse_policy(policy_with(*changes))
    return evaluate(lenders.scorecard(), policy, pl.DataFrame([applicant(band) | values])).verdicts[0]


def texts(reasons):
    return [reason.text for reason in reasons]


def test_outcomes_agree_with_a_plain_reading_of_the_policy():
    frame = lenders.applications(2000)
    scores = lenders.scorecard().score(frame)
    score, column = pl.lit(scores["score"]), pl.col
    expected = frame.select(
        pl.when((column("age") < 18) | (column("bankruptcies") > 0))
        .then(pl.lit("decline"))
        .when(column("revenue").is_null())
        .then(pl.lit("incomplete"))
        .when(score < 570)
        .then(pl.lit("decline"))
        .when((score < 600) | (column("enquiries") >= 6))
        .then(pl.lit("refer"))
        .when(column("loan") > column("revenue"))
        .then(pl.lit("counteroffer"))
        .otherwise(pl.lit("approve"))
    ).to_series()
    verdicts = evaluate(lenders.scorecard(), parse_policy(lenders.POLICY), frame).verdicts
    assert [one.outcome for one in verdicts] == expected.to_list()
    assert expected.n_unique() == 5
    assert [one.score for one in verdicts] == scores["score"].to_list()
    assert all(one.reasons for one in verdicts if one.outcome in ("decline", "counteroffer"))


def test_one_row_is_judged_as_it_is_in_a_batch():
    decider, frame = Decider(lenders.scorecard(), parse_policy(lenders.POLICY)), lenders.applications(60)
    assert decider.evaluate(frame).verdicts == [decider.evaluate(frame[row]).verdicts[0] for row in range(60)]


def test_a_failed_score_cites_scored_factors_only():
    verdict = judged("low")
    assert texts(verdict.reasons) == texts(lenders.scorecard().score_one(applicant("low")).reasons)


def test_a_knock_out_names_its_factor_and_none_is_dropped():
    verdict = judged("low", ("round_offers_to", "reasons = 1\nround_offers_to"), age=17, bankruptcies=1)
    assert (verdict.outcome, verdict.stage) == ("decline", "rule")
    assert [reason.name for reason in verdict.reasons] == ["minor", "bankruptcy"]


def test_an_application_is_not_incomplete_when_the_data_sufficed():
    statement = ("[inputs]", '[inputs]\nstatement = { request = "A bank statement" }')
    assert judged("high", revenue=None, age=17).outcome == "decline"
    assert judged("low", statement, statement=None).outcome == "decline"
    assert judged("high", statement, statement=None).missing == ("A bank statement",)
    assert judged("low", revenue=None).missing == ("Last year's tax return",)


def test_a_rule_over_a_missing_value_refers():
    verdict = judged("high", bankruptcies=None)
    assert (verdict.outcome, verdict.stage, verdict.unsettled) == ("refer", "missing", ("bankruptcy",))


def test_a_special_code_is_no_low_number():
    everyone = [('"decline"\n\n[[bands]]', '"refer"\n\n[[bands]]'), ("min = 570\nmax = 679", "max = 679")]
    verdict = judged("high", ("bankruptcies > 0", "bureau < 500"), *everyone, bureau=-9)
    assert (verdict.outcome, verdict.unsettled) == ("refer", ("bankruptcy",))


@pytest.mark.parametrize("band", ["low", "high"])
def test_a_flagged_score_is_referred(band):
    verdict = judged(band, sector="Spaceflight")
    assert (verdict.outcome, verdict.stage, verdict.flags) == ("refer", "flag", ("unseen:sector",))


def test_nobody_is_declined_without_a_reason():
    strict = policy_with(("max = 569", "max = 2000"), ("570\nmax = 599", "2001\nmax = 2001"), ("600", "2002"))
    verdicts = evaluate(lenders.scorecard(), parse_policy(strict), lenders.applications(3000)).verdicts
    assert all(one.reasons for one in verdicts if one.outcome == "decline")
    assert {one.outcome for one in verdicts if "no_reason" in one.flags and not one.fired} <= {"refer", "incomplete"}


def limited(amount, term="1200"):
    return ("loan > revenue", "loan > 0"), (
        'max_amount = "revenue"',
        f'max_amount = "{amount}"\nmax_term_months = {term}',
    )


def test_a_counteroffer_is_rounded_down_and_priced_on_its_own_terms():
    verdict = judged("high", *limited("1299.99", term=10), ("0.115", "0"), ("0.08", "0"))
    assert (verdict.outcome, verdict.terms[:4]) == ("counteroffer", (1200, 10, 0, Decimal("120.00")))
    assert texts(verdict.reasons) == ["The amount is too high for your revenue"]


@pytest.mark.parametrize(("amount", "outcome"), [("loan", "approve"), ("99", "decline"), ("sqrt(-loan)", "refer")])
def test_a_limit_that_leaves_all_or_nothing_is_no_counteroffer(amount, outcome):
    assert judged("high", *limited(amount)).outcome == outcome


def test_a_band_may_counteroffer_for_the_scores_reasons():
    verdict = judged("gray", ('599\noutcome = "refer"', '599\noutcome = "counteroffer"\nmax_amount = 1000'))
    assert (verdict.outcome, verdict.terms.amount, verdict.reasons) == ("counteroffer", 1000, verdict.score_reasons)


def test_a_rate_may_follow_expected_loss():
    verdict = judged("gray", ("rate = 0.115", 'rate = "0.07 + 0.45 * pd"'))
    assert float(verdict.terms.rate) == pytest.approx(0.07 + 0.45 * verdict.pd, abs=5e-7)
    assert verdict.terms[4:] == ("B", 2, 2)


def test_a_rule_may_read_a_category_as_text_or_as_a_number():
    assert judged("high", ("bankruptcies > 0", "sector in ('food', 'Retail')"), sector="FOOD").fired == ("bankruptcy",)
    target = {"column": "status", "bad": ["bad"]}
    card = portfolios.fitted_on_all(portfolios.loans(1500), {"term": {"risk": "category"}}, target=target)
    policy = parse_policy(policy_with(("bankruptcies > 0", "term > 60"), ("[inputs]", "[inputs]\nenquiries = {}")))
    frame = lenders.applications(50)
    assert ["bankruptcy" in one.fired for one in evaluate(card, policy, frame).verdicts] == list(frame["term"] > 60)


def test_a_card_may_read_a_column_that_is_named_score():
    card = portfolios.fitted_on_all(portfolios.loans(1500).rename({"staff": "score"}), {"score": {"risk": "falls"}})
    policy = parse_policy(policy_with(("[inputs]", "[inputs]\nenquiries = {}\nscore = { min = 0 }")))
    frame = lenders.applications(20).rename({"staff": "score"})
    assert [one.score for one in evaluate(card, policy, frame).verdicts] == card.score(frame)["score"].to_list()


def test_stored_percentages_are_judged_as_they_were_read():
    def with_rate(frame):
        return frame.with_columns(use=(pl.col("staff") + 0.5).cast(pl.String) + "%")

    card = portfolios.fitted_on_all(with_rate(portfolios.loans(1500)), {"use": {"risk": "falls"}})
    decider = Decider(card, parse_policy(policy_with(("[inputs]", "[inputs]\nenquiries = {}"))))
    frame = with_rate(lenders.applications(30).with_columns(staff=1))
    assert [one.score for one in decider.evaluate(frame).verdicts] == card.score(frame)["score"].to_list()
