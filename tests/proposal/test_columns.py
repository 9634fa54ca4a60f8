import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from aboveboard.scorecard.proposal.codes import special_codes
from aboveboard.scorecard.proposal.evidence import auc


@pytest.mark.parametrize(
    ("ordinary", "codes"),
    [
        (range(90), [-9, -8, -7]),
        (range(14), [96, 98]),
        (range(300, 851), [999]),
        (range(1000, 90_000, 50), [99_999_999]),
        (range(-500, 500), [-99_999]),
        (range(60), [-1]),
        (range(101), []),
        (range(-3, 9), []),
        (range(-9, 400), []),
        ([-100_000, *range(0, 10**6, 10**5)], []),
        ([12, 24, 36, 48, 96], []),
        ([0, *range(500, 9000, 10)], []),
        (range(900, 1000), []),
    ],
)
def test_special_codes(ordinary, codes):
    numbers = np.array(sorted([*ordinary, *codes]), float)
    assert special_codes("x", numbers, np.full(len(numbers), 20)) == tuple(codes)


def test_nines_among_real_amounts_are_a_code_only_if_they_stand_out():
    numbers = np.arange(99_950.0, 100_050)
    assert special_codes("income", numbers, np.where(numbers == 99_999, 300, 2)) == (99_999,)
    assert special_codes("income", numbers, np.full(100, 20)) == ()


def test_auc_agrees_with_scikit_learn(book):
    assert auc(book.bureau, book.bad) == pytest.approx(roc_auc_score(book.bad, book.bureau))


def test_each_column_that_cannot_be_a_feature_has_its_cause(book):
    rng, size = book.rng, book.size
    causes = {
        "account": ("id", [f"A-{number}" for number in rng.permutation(size)]),
        "originated": ("date", np.datetime64("2020-01-01") + rng.integers(900, size=size)),
        "booked": ("date", rng.integers(44_000, 45_000, size)),
        "vintage": ("date", rng.integers(2015, 2022, size)),
        "notes": ("text", [f"wants to buy machine {number}" for number in rng.integers(size, size=size)]),
        "last_name": ("personal", [f"Name{number}" for number in rng.integers(200, size=size)]),
        "currency": ("unusable", ["USD"] * size),
        "bureau_again": ("unusable", book.bureau / 10),
        "assets": ("unusable", ["?", *map(str, rng.integers(900, size=size - 1))]),
        "gender": ("prohibited", rng.choice(["F", "M"], size)),
        "date_of_birth": ("prohibited", np.datetime64("1960-01-01") + rng.integers(9000, size=size)),
        "ZipCode": ("geography", rng.integers(10_000, 10_050, size)),
        "revenue": (None, rng.lognormal(13, 1, size).round(2)),
    }
    draft = book.draft({name: values for name, (_, values) in causes.items()})
    assert {entry.name: entry.cause for entry in draft.entries[1:]} == {name: each[0] for name, each in causes.items()}
    assert (draft.id, draft.date) == ("account", "originated")
    assert "line 2, column 'assets'" in book.spec.read_text().replace("\n#  ", "")


def test_an_obscure_indicator_of_race_is_known_by_its_company(book):
    race = book.rng.choice(3, book.size, p=[0.7, 0.2, 0.1])
    flags = {"white": race == 0, "grp_c": race == 2, "secured": book.rng.random(book.size) < 0.1}
    entries = book.entries({name: values.astype(int) for name, values in flags.items()})
    assert [entries[name].cause for name in flags] == ["prohibited", "prohibited", None]


def test_categories_coded_as_numbers(book):
    zigzag, count = book.rng.integers(1, 7, (2, book.size))
    book.draw(zigzag % 2 + 0.3 * count - 1.5)
    entries = book.entries({"NAICS": book.rng.choice([531210, 722110, 236115], book.size), "a": zigzag, "b": count})
    assert [entries[name].risk for name in ("NAICS", "a", "b")] == ["category", "category", "rises"]


def test_bands_are_put_in_order(book):
    bands, place = ["< 1 year", "1 year", "2 years", "10+ years"], book.rng.integers(4, size=book.size)
    book.draw(-0.4 * place)
    entry = book.entries({"employed": np.array(bands)[place]})["employed"]
    assert (entry.risk, entry.order) == ("falls", bands)


def test_a_direction_is_proposed_only_where_it_holds_given_the_rest(book):
    noise, curved, mixed, shadow = book.rng.normal(size=(4, book.size))
    side = book.rng.random(book.size) < 0.3
    shadow = (book.bureau - 690) / 50 + 0.5 * shadow
    book.draw(0.7 * shadow - (book.bureau - 690) / 50 + 0.4 * curved**2 + 0.3 * curved + mixed * (1 - 1.9 * side))
    entries = book.entries({"noise": noise, "curved": curved, "mixed": mixed, "shadow": shadow, "side": side * 1})
    assert entries["bureau"].risk == "falls"
    assert {entries[name].risk for name in ("noise", "curved", "mixed", "shadow")} == {"free"}
    assert "reverses" in entries["shadow"].why
    assert "'side'" in entries["mixed"].why
