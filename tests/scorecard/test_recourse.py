import functools
import itertools

import numpy as np
import polars as pl
import portfolios
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aboveboard import InputError, Scorecard, tables
from aboveboard.scorecard.assembly import assemble
from aboveboard.scorecard.card import Bin, Pair
from aboveboard.scorecard.outline import outline
from aboveboard.scorecard.recourse.moves import percentiles_of
from aboveboard.scorecard.sample import read_sample

COLUMNS, VALUES, CODE = "abcd", range(9), 4
GRID = pl.DataFrame(list(itertools.product(VALUES, repeat=4)), schema=list(COLUMNS), orient="row")


@functools.cache
def random_card(seed, formula=None):
    """Free features with any points, joined by three pairs. Column `a` has a special code amid its values."""
    random = np.random.default_rng(seed)
    features = {name: {"risk": "free", "special": [CODE] * (name == "a")} for name in COLUMNS}
    spec = portfolios.spec(features | ({"f": {"risk": "free", "formula": formula}} if formula else {}))
    loans = GRID.sample(300, seed=seed).with_columns(status=pl.Series(["bad", "good"] * 150))
    sample = read_sample(spec, loans)[0]
    outlined, features = outline(spec, tables.read(loans)), []
    for feature in outlined.features:
        ends = [None, *sorted(random.choice([1, 2, 3, 4, 6, 7, 8], 3, replace=False).tolist()), None]
        bins = [Bin(kind="range", lower=low, upper=high, label="", points=0) for low, high in itertools.pairwise(ends)]
        bins = [bin.replace(points=int(random.integers(-20, 20))) for bin in (*bins, *feature.bins[1:])]
        features.append(feature.replace(bins=bins))
    pairs = []
    for first, second in (features[0], features[1]), (features[-1], features[1]), (features[0], features[2]):
        height, width = len(first.bins), len(second.bins)
        points = random.integers(-15, 15, (height, width)).tolist()
        pairs.append(Pair(features=(first.name, second.name), rows=range(height), columns=range(width), points=points))
    return Scorecard(assemble(spec, outlined.replace(features=features, pairs=pairs), sample))


@settings(max_examples=150)
@given(st.integers(0, 9), st.tuples(*[st.sampled_from(VALUES)] * 4), st.integers(1, 110))
def test_the_first_option_is_the_best_of_every_possible_applicant(seed, values, gain):
    card, applicant, rows = random_card(seed), dict(zip(COLUMNS, values, strict=True)), GRID.to_numpy()
    target = card.score_one(applicant).score + gain
    scores = card.scores(card.bins(GRID))
    allowed = (rows[:, 0] == CODE) == (values[0] == CODE)
    movement = sum(
        np.abs(percentiles_of(feature, weights, column) - percentiles_of(feature, weights, value))
        for feature, weights, column, value in zip(
            card.tables.features, card.card.everyone.bins, rows.T, values, strict=True
        )
    )
    found, reaching = card.recourse(applicant, target), allowed & (scores >= target)
    assert found.proved
    assert found.reachable == reaching.any()
    if not found.reachable:
        assert found.highest_score == scores[allowed].max()
        return
    count, least = min(zip((rows != values).sum(axis=1)[reaching], movement[reaching], strict=True))
    changes = found.options[0].changes
    assert (len(changes), sum(change.percentiles for change in changes)) == (count, pytest.approx(least))


@settings(max_examples=40)
@given(st.integers(0, 3), st.tuples(*[st.integers(1, 8)] * 4), st.integers(1, 70))
def test_with_a_formula_no_fewer_inputs_would_do(seed, values, gain):
    card, applicant = random_card(seed, "3 * c / (d + 1)"), dict(zip(COLUMNS, values, strict=True))
    target, rows = card.score_one(applicant).score + gain, GRID.to_numpy()
    reaching = ((rows[:, 0] == CODE) == (values[0] == CODE)) & (card.scores(card.bins(GRID)) >= target)
    found = card.recourse(applicant, target)
    fewest = len(found.options[0].changes) if found.reachable else 5
    assert fewest <= (rows != values).sum(axis=1)[reaching].min(initial=5)


def test_options_are_true_and_realistic():
    card, checked = portfolios.training().scorecard, 0
    for applicant in portfolios.loans(60, seed=5).iter_rows(named=True):
        found = card.recourse(applicant, 680)
        assert len({frozenset(change.column for change in each.changes) for each in found.options}) == len(
            found.options
        )
        for option in found.options:
            result = card.score_one(applicant | {change.column: change.proposed for change in option.changes})
            assert result.score == option.score >= 680
            assert not result.flags
            for change in option.changes:
                assert change.column not in ("sector", "grade")
                assert change.current >= 0 and change.proposed >= 0 and change.proposed.is_integer()
                checked += 1
    assert checked > 50


def test_a_column_that_only_feeds_a_formula_moves_just_far_enough():
    card = portfolios.training().scorecard
    applicant = portfolios.loans(1).row(0, named=True) | {"revenue": 200_000, "loan": 400_000}
    target = card.score_one(applicant).score + 10
    ((change,),) = [option.changes for option in card.recourse(applicant, target, changeable=["LOAN"]).options]
    reached, missed = (card.score_one(applicant | {"loan": change.proposed + more}).score for more in (0, 1))
    assert reached >= target > missed


def test_a_category_changes_only_when_named():
    card, applicant = portfolios.training().scorecard, portfolios.loans(1).row(0, named=True) | {"grade": "D"}
    (option,) = card.recourse(applicant, card.score_one(applicant).score + 1, changeable=["grade"]).options
    assert option.changes[0].proposed in ("A", "B", "C")


def test_percentages_can_move_to_small_values():
    loans = portfolios.loans(2000).with_columns(rate=pl.format("{}%", pl.col("enquiries").abs() * 2))
    card = portfolios.fitted_on_all(loans, {"rate": {"risk": "rises"}})
    (option,) = card.recourse({"rate": "18%"}, card.score_one({"rate": "1%"}).score).options
    assert 0 <= option.changes[0].proposed < 18


def test_age_never_changes_and_mistakes_are_named():
    features = {"term": {"risk": "free", "age": True, "changeable": True}}
    card = portfolios.fitted_on_all(portfolios.loans(1000), features)
    assert "none of this applicant's inputs may change" in card.recourse({"term": 30}, 5000).summary
    assert "already reaches" in card.recourse({"term": 30}, 0).summary
    for target, changeable, message in (900, ["term"], "an age"), (900, ["tern"], "Did you mean"), (None, None, "cut"):
        with pytest.raises(InputError, match=message):
            card.recourse({"term": 30}, target, changeable=changeable)
