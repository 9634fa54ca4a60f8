import numpy as np
import polars as pl
import portfolios
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from portfolios import fitted_on_all
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard import InputError
from aboveboard.scorecard.fitting.edges import roundest
from aboveboard.scorecard.sample import read_sample
from aboveboard.scorecard.training import fit


def with_outcomes(columns, log_odds, seed=0):
    bad = np.random.default_rng(seed).random(len(log_odds)) < 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame(columns | {"status": np.where(bad, "bad", "good")})


def counted(rows):
    """From (x, goods, bads): one row for each outcome, with its count."""
    records = [(x, status, count) for x, *counts in rows for status, count in zip(("good", "bad"), counts, strict=True)]
    return pl.DataFrame(records, schema=["x", "status", "count"], orient="row")


def expanded(frame):
    return frame[np.repeat(np.arange(frame.height), frame["count"])]


def normal(rows, columns, seed=1):
    return np.random.default_rng(seed).normal(size=(columns, rows))


def test_the_fit_comes_close_to_the_true_model_and_is_calibrated():
    def portfolio(seed):
        a, b, c = normal(20_000, 3, seed)
        truth = -2 + a + np.abs(b) - 0.6 * b * c
        return with_outcomes({"a": a, "b": b, "c": c}, truth, seed), truth

    card = fitted_on_all(portfolio(1)[0], {"a": {"risk": "rises"}, "b": {"risk": "free"}, "c": {"risk": "free"}})
    fresh, truth = portfolio(2)
    bad, pd = fresh["status"] == "bad", card.score(fresh)["pd"].to_numpy()
    assert ("b", "c") in [pair.features for pair in card.tables.pairs]
    assert roc_auc_score(bad, pd) > roc_auc_score(bad, truth) - 0.006
    assert card.card.development.auc == pytest.approx(roc_auc_score(bad, pd), abs=0.012)
    slope = LogisticRegression(alpha=0).fit(np.log(pd / (1 - pd))[:, None], bad).coef_.item()
    assert slope == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_additive_data_earns_no_pairs_and_noise_earns_few_points(seed):
    inputs = normal(8000, 8, seed)
    frame = with_outcomes(
        {f"x{at}": values for at, values in enumerate(inputs)}, inputs[:4].sum(axis=0) / 2 - 1.5, seed
    )
    card = fitted_on_all(frame, {f"x{at}": {"risk": "free"} for at in range(8)})
    spreads = [
        feature.points[column].std() for feature, column in zip(card.tables.features, card.bins(frame), strict=True)
    ]
    assert not card.tables.pairs
    assert max(spreads[4:]) < min(spreads[:4]) / 4


def test_nearly_separable_categories_do_not_make_the_fit_diverge():
    random = np.random.default_rng(0)
    country, amount = random.integers(3, size=4000), random.integers(1, 60, 4000) * 25.0
    bearer = np.where(random.random(4000) < 0.03, random.integers(2, size=4000), country % 2)
    truth = np.where(bearer, -5.0, 2.0) + (country == 2) * (900 - amount) / 150 + (country == 1) * (1 - bearer) * -6
    frame = with_outcomes({"country": country, "bearer": bearer, "amount": amount}, truth)
    card = fitted_on_all(
        frame, {"country": {"risk": "category"}, "bearer": {"risk": "category"}, "amount": {"risk": "free"}}
    )
    assert np.abs(card.score(frame)["pd"].to_numpy() - 1 / (1 + np.exp(-truth))).mean() < 0.03


@given(st.integers(0, 10**6), st.sampled_from([30, 300, 3000]), st.sampled_from([3, 40]))
@settings(max_examples=25)
def test_no_step_toward_lower_risk_lowers_a_score(seed, rows, points_to_double):
    """The data fight the declared directions, alone and in pairs, and coarse scales stress the rounding."""
    random = np.random.default_rng(seed)
    a, b, c = np.round(normal(rows, 3, seed), random.integers(3))
    truth = random.normal(size=6) @ [a, b, a * b, a * c, b * np.sign(c), np.sin(3 * a)]
    a, b = np.where(random.random(rows) < 0.1, np.nan, a), np.where(random.random(rows) < 0.1, -9, b)
    features = {"a": {"risk": "falls"}, "b": {"risk": "rises", "special": [-9]}, "c": {"risk": "free"}}
    frame = with_outcomes({"a": a, "b": b, "c": c}, truth, seed)
    card = fitted_on_all(frame, features, scale={"points_to_double": points_to_double})
    for name, sign in (("a", 1), ("b", -1)):
        grid = pl.DataFrame({name: [-8.0, *card.tables.feature(name).edges, 1e12]})
        others = pl.concat([frame.head(60), frame.clear(1)]).drop(name)
        scores = card.score(others.join(grid, how="cross", maintain_order="left_right"))["score"].to_numpy()
        assert (sign * np.diff(scores.reshape(others.height, -1)) >= 0).all()


def test_a_protective_partial_effect_flattens_and_never_reverses():
    first, noise = normal(20_000, 2)
    second = 0.98 * first + 0.2 * noise
    frame = with_outcomes({"first": first, "second": second}, 1.5 * first - 0.5 * second - 1)
    card = fitted_on_all(frame, {"first": {"risk": "rises"}, "second": {"risk": "rises"}}, size="compact")
    assert all((np.diff(feature.points[: feature.ordered]) <= 0).all() for feature in card.tables.features)


def test_a_barred_pair_leaves_the_score_exactly_additive():
    a, b = np.random.default_rng(1).random((2, 20_000))
    spec = portfolios.spec({"a": {"risk": "rises"}, "b": {"risk": "rises"}})
    sample = read_sample(spec, with_outcomes({"a": a, "b": b}, 5 * a * b - 2))[0]
    grid = pl.DataFrame({"a": np.repeat(np.arange(50) / 50, 50), "b": np.tile(np.arange(50) / 50, 50)})

    def interaction(**limits):
        scores = fit(spec, sample, **limits).scorecard.score(grid)["score"].to_numpy().reshape(50, 50)
        return np.diff(np.diff(scores, axis=0), axis=1)

    assert interaction().any()
    assert not interaction(barred_pairs=[("a", "b")]).any()


def test_a_reversal_is_pooled_without_moving_the_missing_bin():
    frame = counted([(1.0, 8000, 2000), (2.0, 4000, 6000), (3.0, 6000, 4000), (None, 14000, 6000)])
    card = fitted_on_all(frame, {"x": {"risk": "rises"}}, weight="count")
    assert [card.score_one({"x": x}).pd for x in (1, 2, 3, None)] == pytest.approx([0.2, 0.5, 0.5, 0.3], abs=0.006)


def test_special_missing_and_ordinary_values_score_as_printed():
    frame = expanded(counted([(-9.0, 400, 600), (None, 700, 300), (5.0, 900, 100)]))
    card = fitted_on_all(frame, {"x": {"risk": "rises", "special": [-9]}})
    results = [card.score_one({"x": x}) for x in (5, -9, None)]
    assert [result.score - card.tables.base_points for result in results] == card.tables.features[0].points.tolist()
    assert [result.pd for result in results] == pytest.approx([0.1, 0.6, 0.3], abs=0.01)


def test_a_code_inside_a_range_has_its_own_bin():
    frame = expanded(counted([(0.0, 400, 600), (0.2, 900, 100), (0.7, 700, 300), (None, 50, 50)]))
    card = fitted_on_all(frame, {"x": {"risk": "rises", "special": [0], "edges": [0.5]}})
    assert card.bins(pl.DataFrame({"x": ["0", "0.0", "-0", "0.2", "0.5"]}))[0].tolist() == [2, 2, 2, 0, 1]


def test_thin_and_pure_bins_shrink_toward_neutral():
    frame = expanded(counted([(1.0, 800, 200), (2.0, 700, 300), (-1.0, 2, 0), (-2.0, 25, 0)]))
    thin, pure = fitted_on_all(frame, {"x": {"risk": "rises", "special": [-1, -2]}}).tables.features[0].points[-3:-1]
    assert 0 <= thin < pure < 200


def test_weights_count():
    frame = counted([(0, 9000, 9000), (1, 9000, 1000)])
    assert fitted_on_all(frame, {"x": {"risk": "falls"}}, weight="count").score_one({"x": 0}).pd == pytest.approx(
        0.5, abs=0.005
    )


def test_counts_as_weights_give_the_tables_of_the_expanded_rows():
    frame = counted([(x, 60 + 9 * x, 70 - 8 * x) for x in range(8)])
    weighted = fitted_on_all(frame, {"x": {"risk": "falls"}}, weight="count")
    assert weighted.tables == fitted_on_all(expanded(frame), {"x": {"risk": "falls"}}).tables
    assert len(weighted.tables.features[0].edges) >= 4


@pytest.mark.parametrize("factor", [1 / 1024, 64])
def test_scaling_every_weight_adds_no_information(factor):
    frame, features = (
        portfolios.loans(2000),
        {name: portfolios.FEATURES[name] for name in ("bureau", "revenue", "staff")},
    )
    scaled = fitted_on_all(frame.with_columns(weight=factor), features, weight="weight")
    assert scaled.score(frame)["score"].equals(fitted_on_all(frame, features).score(frame)["score"])


def test_the_order_of_rows_changes_nothing():
    frame = portfolios.loans(2000)
    assert fitted_on_all(frame).hash == fitted_on_all(frame.sample(fraction=1, shuffle=True, seed=1)).hash


def test_the_holdouts_outcomes_change_nothing():
    flipped = pl.when(pl.int_range(pl.len()) % 5 == 0).then(pl.lit("bad")).otherwise("status").alias("status")
    retrained = aboveboard.train(portfolios.spec(), portfolios.loans().with_columns(flipped))
    assert retrained.scorecard.hash == portfolios.training().scorecard.hash


def test_edges_set_by_hand_are_kept_and_printed_exactly():
    x = np.random.default_rng(0).random(2000) / 10
    card = fitted_on_all(with_outcomes({"x": x}, 0 * x), {"x": {"risk": "rises", "edges": [0.031, 0.034, 7]}})
    labels = [bin.label for bin in card.tables.features[0].bins]
    assert labels == ["under 0.031", "0.031 to under 0.034", "0.034 to under 7", "7 or more", "missing"]


@given(st.floats(-1e15, 1e15), st.floats(-1e15, 1e15))
def test_an_edge_always_parts_its_two_values(first, second):
    low, high = sorted((first, second))
    assert low == high or low < roundest(low, high) <= high


@pytest.mark.parametrize(
    ("low", "high", "edge"), [(549, 550, 550), (0.3412, 0.3587, 0.35), (38211, 41900, 40000), (-3, 4, 0)]
)
def test_edges_are_round(low, high, edge):
    assert roundest(low, high) == edge


def test_thousands_of_levels_fit_in_one_table():
    random = np.random.default_rng(0)
    effects, levels = random.normal(size=3000), random.integers(3000, size=60_000)
    card = fitted_on_all(with_outcomes({"broker": levels}, effects[levels] - 1), {"broker": {"risk": "category"}})
    scores = card.score(pl.DataFrame({"broker": np.arange(3000)}))
    assert len(card.tables.features[0].bins) <= 64
    assert np.corrcoef(scores["score"], effects)[0, 1] < -0.8


def test_ceilings_on_size():
    full, compact = portfolios.training().scorecard.tables, fitted_on_all(portfolios.loans(), size="compact").tables
    assert full.pairs
    assert not compact.pairs
    assert max(len(feature.bins) for feature in compact.features) <= 10


def test_an_ordered_category_keeps_its_order_against_the_data():
    frame = expanded(counted([("A", 900, 100), ("B", 600, 400), ("C", 800, 200), ("E", 400, 600)]))
    card = fitted_on_all(frame, {"x": {"risk": "rises", "order": list("ABCDE")}})
    a, b, c, d, e = (card.score_one({"x": level}).score for level in "ABCDE")
    assert a > b == c >= d >= e
    with pytest.raises(InputError, match="'E' is not in the `order`"):
        fitted_on_all(frame, {"x": {"risk": "rises", "order": list("ABC")}})


@pytest.mark.parametrize(("limit", "goods"), [("never_above_neutral", 990), ("never_below_neutral", 300)])
def test_a_limit_holds_a_bin_at_neutral(limit, goods):
    frame = expanded(
        counted([(1.0, 900, 100), (2.0, 700, 300), (-9.0, goods, 1000 - goods), (None, goods, 1000 - goods)])
    )
    card = fitted_on_all(
        frame, {"x": {"risk": "rises", "special": [{"value": -9, "limit": limit}], "missing_limit": limit}}
    )
    best, worst, special, missing = card.tables.features[0].points
    assert best > special == missing == 0 > worst


def test_the_chosen_scale_holds():
    card = fitted_on_all(
        portfolios.loans(2000), {"bureau": {"risk": "free"}}, scale={"score": 640, "odds": 30, "points_to_double": 35}
    )
    pd = card.pd(np.array([640, 675]))
    assert (1 - pd) / pd == pytest.approx([30, 60], rel=0.011)


def test_pd_is_calibrated_to_the_population_and_not_to_a_balanced_sample():
    [x] = normal(200_000, 1)
    population = with_outcomes({"x": x}, x - 3.3)
    bads = population.filter(status="bad")
    balanced = pl.concat([bads, population.filter(status="good").head(bads.height)])
    rate = bads.height / population.height
    card = fitted_on_all(
        balanced, {"x": {"risk": "rises"}}, target={"column": "status", "bad": "bad", "population_bad_rate": rate}
    )
    assert card.score(population)["pd"].mean() == pytest.approx(rate, rel=0.03)
    assert card.card.calibration.basis == "population"
    assert fitted_on_all(balanced, {"x": {"risk": "rises"}}).card.calibration.basis == "sample"


@pytest.mark.parametrize("risk", ["falls", "free", "category"])
@pytest.mark.parametrize("value", [None, 7.0])
def test_an_empty_or_constant_column_gets_no_points(risk, value):
    frame = portfolios.loans(600).with_columns(dull=pl.lit(value, pl.Float64))
    card = fitted_on_all(frame, {"dull": {"risk": risk}, "bureau": {"risk": "falls"}})
    assert not card.tables.feature("dull").points.any()
    assert card.score_one({"dull": 7 if value is None else None, "bureau": 700}).flags == ["unseen:dull"]


def test_extreme_magnitudes_are_binned():
    x = np.tile([-1e300, -1e-300, 0, 5e-324, 1e-300, 1e300], 200)
    card = fitted_on_all(with_outcomes({"x": x}, np.tile(np.arange(6.0) - 3, 200)), {"x": {"risk": "rises"}})
    assert card.score_one({"x": -1e300}).score > card.score_one({"x": 0}).score > card.score_one({"x": 1e300}).score


def test_a_cutoff_that_nobody_reaches_is_refused():
    with pytest.raises(InputError, match="Nobody reaches the cut-off of 2000"):
        fitted_on_all(portfolios.loans(500), {"bureau": {"risk": "falls"}}, cutoff=2000)
