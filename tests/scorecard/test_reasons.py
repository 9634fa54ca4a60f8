"""Reasons on arbitrary small cards, whose pairs are as strong as their features, against brute force."""

import json
from collections import Counter

import numpy as np
import polars as pl
import portfolios
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import Referee

from aboveboard import InputError, Scorecard
from aboveboard.scorecard import storage
from aboveboard.scorecard.assembly import assemble
from aboveboard.scorecard.card import Bin, Pair
from aboveboard.scorecard.engine import bins_of, scores_of
from aboveboard.scorecard.outline import outline
from aboveboard.scorecard.sample import read_sample

VALUES = [0.0, 1.0, 2.0, -9.0, None]


def card_of(frame, features, own, pairs, cutoff=None):
    """Each feature has bins for 0, 1, 2, the code -9 and missing. The cut-off defaults to the median."""
    frame = frame.with_columns(status=pl.Series(["bad", "good"] * (frame.height // 2)))
    spec = portfolios.spec(features, special_reasons={-9: "No record"})
    sample = read_sample(spec, frame)[0]
    tables, binned = outline(spec, sample.table), []
    for feature in tables.features:
        ends = [(None, 1), (1, 2), (2, None)]
        bins = [
            *(Bin(kind="range", lower=low, upper=high, label="", points=0) for low, high in ends),
            *feature.bins[1:],
        ]
        binned.append(
            feature.replace(bins=[bin.replace(points=int(p)) for bin, p in zip(bins, own[feature.name], strict=True)])
        )
    joint = [
        Pair(features=names, rows=range(5), columns=range(5), points=table.tolist()) for names, table in pairs.items()
    ]
    tables = tables.replace(features=binned, pairs=joint)
    cutoff = int(np.median(scores_of(tables, bins_of(tables, sample.table)))) if cutoff is None else cutoff
    return Scorecard(assemble(spec.replace(cutoff=cutoff), tables, sample))


def arbitrary(seed):
    random = np.random.default_rng(seed)
    names = list("abcde")
    risks = dict(zip(names, random.choice(["free", "falls", "rises"], 5), strict=True))
    features = {name: {"risk": str(risks[name]), "special": [-9]} for name in names}
    for name in random.choice(names, random.choice([0, 2, 3]), replace=False):
        features[name]["group"] = "Together"
    spread = random.choice([2, 30])  # a small one makes ties
    own = {name: random.integers(-spread, spread, 5) for name in names}
    linked = {tuple(sorted(map(str, random.choice(names, 2, replace=False)))) for _ in range(random.integers(5))}
    pairs = {pair: random.integers(-spread, spread, (5, 5)) for pair in sorted(linked)}
    for name in names:
        if sign := {"falls": 1, "rises": -1}.get(risks[name]):
            lines = [table if name == pair[0] else table.T for pair, table in pairs.items() if name in pair]
            worst = sum(((sign * np.diff(table[:3], axis=0)).min(axis=1) for table in lines), np.zeros(2, int))
            own[name][1:3] = own[name][0] + sign * np.cumsum(random.integers(0, spread, 2) - worst)
    frame = pl.DataFrame({name: [VALUES[at] for at in random.integers(5, size=40)] for name in names})
    card = card_of(frame, features, own, pairs)
    referee = Referee(json.loads(storage.to_json(card.card)))
    return card, frame, referee, [tuple(referee.bin_of(*each) for each in enumerate(row)) for row in frame.rows()]


seeds = st.integers(0, 10**6)


@given(seeds)
@settings(max_examples=120)
def test_every_reason_is_strictly_true_and_every_decline_has_one(seed):
    card, frame, referee, applicants = arbitrary(seed)
    for row, bins in zip(frame.to_dicts(), applicants, strict=True):
        result = card.score_one(row, reasons=10)
        assert result.score == referee.score(bins)
        assert result.reasons or result.score >= card.card.cutoff
        assert [each.points for each in result.reasons] == sorted(
            (each.points for each in result.reasons), reverse=True
        )
        assert len({each.text for each in result.reasons}) == len(result.reasons)
        for reason in result.reasons:
            combined = (
                [{referee.names.index(name): range(5) for name in reason.name.split(" & ")}]
                if "&" in reason.name
                else []
            )
            assert reason.points > 0
            assert any(
                referee.can_gain(bins, moves) for moves in combined or referee.moves_promised_by(reason.text, bins)
            )


@given(seeds, st.sampled_from(["cutoff", "all"]))
@settings(max_examples=15)
def test_shortfalls_are_shapley_values_and_add_up(seed, method):
    card, frame, referee, applicants = arbitrary(seed)
    top = card.card.cutoff + card.card.cutoff_band
    group = [bins for bins in applicants if method == "all" or card.card.cutoff <= referee.score(bins) <= top]
    average = np.mean([referee.credits(member, group) for member in group], axis=0)
    shortfalls = card.shortfalls(card.bins(frame), method).T
    assert shortfalls == pytest.approx(
        np.array([average - referee.credits(bins, group) for bins in applicants]), abs=0.005
    )
    distances = np.mean([referee.score(member) for member in group]) - np.array(list(map(referee.score, applicants)))
    assert shortfalls.sum(axis=1) == pytest.approx(distances, abs=0.005)


@given(seeds)
@settings(max_examples=60)
def test_no_unit_that_could_be_improved_is_passed_over(seed):
    card, frame, referee, applicants = arbitrary(seed)
    units = [feature.group or feature.name for feature in card.tables.features]
    for row, bins, shortfalls in zip(frame.to_dicts(), applicants, card.shortfalls(card.bins(frame)).T, strict=True):
        owed = Counter()
        for unit, shortfall in zip(units, shortfalls, strict=True):
            owed[unit] += shortfall
        improvable = {units[at] for at in range(5) if shortfalls[at] > 0 and referee.can_gain(bins, {at: range(5)})}
        given_points = sum(reason.points for reason in card.score_one(row, reasons=10).reasons)
        assert given_points >= sum(max(owed[unit], 0) for unit in improvable) - 1e-6


@given(seeds)
@settings(max_examples=30)
def test_a_row_has_the_same_reasons_alone_and_in_a_batch(seed):
    card, frame, _, _ = arbitrary(seed)
    many = pl.concat([frame] * 15)  # more than two of the kernel's blocks
    for row, scored in zip(many[::13].to_dicts(), card.score(many)[::13].to_dicts(), strict=True):
        alone = card.score_one(row)
        reasons = [
            tuple(scored[f"reason_{n}{part}"] for part in ("", "_code", "_text", "_points")) for n in range(1, 5)
        ]
        assert (alone.score, alone.pd) == (scored["score"], scored["pd"])
        assert alone.reasons == [reason for reason in reasons if reason[0]]


def two_inputs(table, rows, cutoff, own=(0, 0, 0, 0, 0), risk="free"):
    features = {name: {"risk": risk, "special": [-9]} for name in "ab"}
    frame = pl.DataFrame(rows * 2, schema={"a": float, "b": float}, orient="row")
    return card_of(frame, features, dict.fromkeys("ab", own), {} if table is None else {("a", "b"): table}, cutoff)


def test_where_only_a_joint_change_helps_the_combination_is_named():
    table = np.full((5, 5), -50)
    table[0, 0], table[1, 1] = 0, 50
    [reason] = two_inputs(table, [(0, 0), (1, 1)], cutoff=50).score_one({"a": 0, "b": 0}).reasons
    assert reason == ("a & b", "A+B", "The combination of A and B is unfavorable", 50)


def test_one_sentence_from_several_features_is_given_once_with_their_sum():
    card = two_inputs(None, [(2, 2), (-9, -9)], cutoff=0, own=(0, 5, 10, -20, 0))
    assert card.score_one({"a": -9, "b": -9}).reasons == [("a", "A-CODE-9", "No record", 60)]


def test_ties_go_to_the_feature_listed_first():
    card = two_inputs(None, [(2, 2), (0, 0)], cutoff=20, own=(0, 5, 10, 0, 0), risk="falls")
    assert [reason.text for reason in card.score_one({"b": 0, "a": 0}).reasons] == ["A is too low", "B is too low"]


def test_the_best_value_on_a_scale_is_never_called_too_low():
    card = two_inputs(None, [(-9, -9), (2, 2)], cutoff=60, own=(0, 5, 10, 30, 0), risk="falls")
    assert [reason.code for reason in card.score_one({"a": 2, "b": 1}).reasons] == ["B-LOW", "A-PRESENT"]


def test_the_two_methods_use_different_groups():
    card = two_inputs(None, [(2, 2), (0, 0)], cutoff=20, own=(0, 5, 10, 0, 0))
    points = {method: card.score_one({"a": 0, "b": 2}, method=method).reasons[0].points for method in ("cutoff", "all")}
    assert points == {"cutoff": 10, "all": 5}


def test_the_cutoff_method_needs_a_cutoff():
    card = portfolios.fitted_on_all(portfolios.loans(500), {"bureau": {"risk": "falls"}})
    with pytest.raises(InputError, match="no cut-off"):
        card.score_one({"bureau": 600}, method="cutoff")


def test_a_free_column_that_feeds_a_formula_says_what_is_held_fixed():
    features = {"loan": {"risk": "free"}, "share_of_revenue": {"formula": "loan / revenue", "risk": "free"}}
    card = portfolios.fitted_on_all(portfolios.loans(500), features)
    assert card.tables.feature("loan").wording.high == "Loan is too high for the same share of revenue"


def test_codes_do_not_depend_on_the_order_of_features():
    def codes(names):
        card = portfolios.fitted_on_all(portfolios.loans(2000), {name: portfolios.FEATURES[name] for name in names})
        return {sentence.text: sentence.code for sentence in card.reason_plan.sentences}

    first, second = codes(["bureau", "enquiries"]), codes(["enquiries", "bureau"])
    assert first["Bureau is too low"] == second["Bureau is too low"] == "BUREAU-LOW"
