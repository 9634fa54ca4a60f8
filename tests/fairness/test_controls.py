import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from group_samples import coverage, groups_of
from scipy.special import expit

from aboveboard import InputError, tables
from aboveboard.fairness.controls import adjust_amounts, adjust_odds, read_control

EFFECT = -0.5


def applicants(rows=2000, seed=0):
    random = np.random.default_rng(seed)
    group, home = random.integers(0, 2, rows), random.integers(0, 3, rows)
    income = random.normal(60_000 - 8000 * group, 15_000)
    logit = income / 15_000 - 3.5 + 0.4 * home + EFFECT * group
    return pl.DataFrame(
        {
            "group": group,
            "income": income,
            "home": np.array(["own", "rent", "other"])[home],
            "approved": (random.random(rows) < expit(logit)).astype(int),
            "price": 9 - logit + random.normal(0, 1 + group),
            "weight": random.uniform(0.3, 3, rows),
        }
    )


def adjusted(frame, *controls, weighted=False, adjust=adjust_odds):
    table = tables.read(frame)
    values = table.numbers("approved" if adjust is adjust_odds else "price")
    weight = table.numbers("weight") if weighted else None
    return adjust(groups_of(frame["group"]), values, [read_control(table, name) for name in controls], weight).get("B")


def assert_agrees(found, fit):
    assert found.odds_ratio == pytest.approx(np.exp(fit.params["group"]), rel=1e-5)
    assert found.odds_ratio_interval == pytest.approx(np.exp(fit.conf_int().loc["group"]).tolist(), rel=1e-5)
    assert found.p == pytest.approx(fit.pvalues["group"], rel=1e-3)


def logit(terms, frame):
    return smf.logit(f"approved ~ group + {terms}", frame.to_pandas()).fit(disp=0)


def test_numbers_and_text_agree_with_statsmodels():
    frame = applicants()
    found, fit = adjusted(frame, "income", "home"), logit("income + home", frame)
    assert_agrees(found, fit)
    members = frame.filter(group=1).to_pandas()
    assert found.air == pytest.approx(fit.predict(members).mean() / fit.predict(members.assign(group=0)).mean())


def test_missing_values_and_words_among_numbers_drop_no_row():
    row = pl.int_range(pl.len())
    frame = applicants().with_columns(gone=row % 9 == 0, exempt=row % 9 == 1, home=pl.when(row % 7 > 0).then("home"))
    written = pl.when("exempt").then(pl.lit("Exempt")).when(~pl.col("gone")).then(pl.col("income").cast(str))
    filled = frame.with_columns(pl.col("home").fill_null("?"), pl.col("income") * ~(pl.col("gone") | pl.col("exempt")))
    assert_agrees(
        adjusted(frame.with_columns(income=written), "income", "home"), logit("income + gone + exempt + home", filled)
    )


@pytest.mark.filterwarnings("ignore:cov_type not fully supported")
def test_weights_get_sandwich_errors_whatever_their_scale():
    frame = applicants()
    model = smf.glm(
        "approved ~ group + income",
        frame.to_pandas(),
        family=sm.families.Binomial(),
        var_weights=frame["weight"].to_numpy(),
    )
    assert_agrees(
        adjusted(frame.with_columns(pl.col("weight") * 1000), "income", weighted=True), model.fit(cov_type="HC0")
    )


def test_prices_agree_with_least_squares():
    frame = applicants(300)
    found = adjusted(frame, "income", "home", adjust=adjust_amounts)
    fit = smf.ols("price ~ group + income + home", frame.to_pandas()).fit(cov_type="HC3")
    expected = fit.params["group"], fit.pvalues["group"], *fit.conf_int().loc["group"]
    assert (found.gap, found.p, *found.gap_interval) == pytest.approx(expected)


def test_a_category_that_is_always_declined_tells_nothing_about_groups():
    frame = applicants().with_columns(pl.col("approved") * (pl.col("home") != "other"))
    assert_agrees(adjusted(frame, "income", "home"), logit("income + home", frame.filter(pl.col("home") != "other")))


@pytest.mark.parametrize("weighted", [False, True])
def test_a_group_that_is_always_declined_gets_firths_estimate(weighted):
    frame = pl.DataFrame({"group": [1] * 40 + [0] * 100, "approved": [0] * 70 + [1] * 70, "same": 1, "weight": 7.0})
    found = adjusted(frame, "same", weighted=weighted)
    # In a two-by-two table, the penalty adds a half to each cell.
    assert (found.method, found.odds_ratio) == ("firth", pytest.approx(0.5 / 40.5 / (70.5 / 30.5), rel=1e-4))
    assert found.odds_ratio_interval[1] < 1


def test_a_cutoff_on_the_control_leaves_no_gap():
    found = adjusted(applicants().with_columns(approved=(pl.col("income") > 55_000).cast(int)), "income")
    assert found.odds_ratio_interval[0] < 1 < found.odds_ratio_interval[1]
    assert found.air == pytest.approx(1, abs=0.01)


def test_a_repeated_control_is_harmless_and_a_copy_of_the_group_gives_no_answer():
    frame = applicants().with_columns(monthly=pl.col("income") / 12, copy=pl.col("group") * 3, empty=None)
    assert_agrees(adjusted(frame, "income", "monthly", "empty"), logit("income", frame))
    assert adjusted(frame, "income", "copy") is None


def test_a_control_with_too_many_categories_is_refused():
    with pytest.raises(InputError, match="limit is 100"):
        adjusted(applicants().with_columns(name=pl.format("n{}", "income")), "name")


@pytest.mark.parametrize("weighted", [False, True])
def test_intervals_cover_at_their_stated_rate(weighted):
    odds, prices = [], []
    for seed in range(300):
        frame = applicants(600, seed)
        odds.append(adjusted(frame, "income", "home", weighted=weighted).odds_ratio_interval)
        prices.append(adjusted(frame, "income", "home", weighted=weighted, adjust=adjust_amounts).gap_interval)
    assert (coverage(odds, np.exp(EFFECT)), coverage(prices, -EFFECT)) == pytest.approx((0.95, 0.95), abs=0.03)
