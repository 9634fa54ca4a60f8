import hashlib
import itertools
import json

import portfolios
import pytest
from commands import run
from hypothesis import given, settings
from hypothesis import strategies as st
from portfolios import fitted_on_all
from referee import Referee

import aboveboard
from aboveboard import InputError
from aboveboard.scorecard import storage
from aboveboard.scorecard.card import Bin, Feature, NumberInput, Pair, Tables, Wording
from aboveboard.scorecard.certificate import certify


def feature(name, risk, points):
    """One range for each of 0, 1, ..., and the last of `points` for missing."""
    ends = itertools.pairwise([None, *range(1, len(points) - 1), None])
    ranges = [
        Bin(kind="range", lower=low, upper=high, label=f"{low}..{high}", points=p)
        for (low, high), p in zip(ends, points, strict=False)
    ]
    missing = Bin(kind="missing", label="missing", points=points[-1], reason="missing")
    return Feature(
        name=name,
        label=name,
        risk=risk,
        column=name,
        wording=Wording(low="", high="", present=""),
        bins=[*ranges, missing],
    )


def tables_of(features, pairs):
    joint = [
        Pair(features=names, rows=range(len(table)), columns=range(len(table[0])), points=table)
        for names, table in pairs.items()
    ]
    return Tables(
        base_points=500, inputs=[NumberInput(name=each.name) for each in features], features=features, pairs=joint
    )


def rehashed(document):
    """The documented hash, so that only the certificate stands in the way."""
    content = {key: value for key, value in document.items() if key != "hash"}
    digest = hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    return content | {"hash": f"sha256:{digest}"}


@pytest.fixture
def document():
    return json.loads(storage.to_json(portfolios.training().scorecard.card))


def saved(document, folder):
    (folder / "scorecard.json").write_text(json.dumps(document))
    return folder


def test_a_pair_that_undoes_a_monotone_table_is_caught():
    features = [feature("income", "falls", [0, 5, 0]), feature("rents", "free", [0, 0, 0])]
    [failure] = certify(tables_of(features, {("income", "rents"): [[0, 0, 0], [0, -8, 0], [0, 0, 0]]})).failures
    assert failure.margin == -3
    assert (failure.riskier.values, failure.safer.values) == ({"income": 0, "rents": 1}, {"income": 1, "rents": 1})
    assert failure.safer.score == failure.riskier.score - 3


def grid(height, width, most):
    return st.lists(
        st.lists(st.integers(-most, most), min_size=width, max_size=width), min_size=height, max_size=height
    )


@given(st.sampled_from([1, -1]), st.lists(st.integers(0, 12), min_size=2, max_size=2), grid(4, 3, 3), grid(3, 4, 3))
@settings(max_examples=300)
def test_the_certificate_agrees_with_trying_every_applicant(sign, steps, with_b, with_c):
    a = feature("a", "falls" if sign > 0 else "rises", [0, sign * steps[0], sign * sum(steps), 0])
    tables = tables_of(
        [a, feature("b", "free", [1, 2, 3]), feature("c", "free", [0, 0, 0])], {("a", "b"): with_b, ("c", "a"): with_c}
    )
    score = Referee({"tables": tables.model_dump(exclude_none=True)}).score
    everyone = itertools.product(range(2), range(3), range(3))
    [check] = certify(tables).checks
    assert check.margin == min(sign * (score((low + 1, b, c)) - score((low, b, c))) for low, b, c in everyone)
    assert check.holds == (check.margin >= 0)
    assert check.holds or check.safer.score - check.riskier.score == check.margin


def test_certify_passes_a_trained_card(document, tmp_path):
    ran = run("certify", saved(rehashed(document), tmp_path), "--json")
    assert (ran.code, ran.json["certified"]) == (0, True)
    assert {check["kind"] for check in ran.json["checks"]} == {"direction", "formula", "limit"}


def test_a_broken_direction_exits_1_with_two_applicants_and_is_never_loaded(document, tmp_path):
    document["tables"]["features"][2]["bins"][0]["points"] += 900
    ran = run("certify", saved(rehashed(document), tmp_path))
    assert ran.code == 1
    assert "Applicant A" in ran.out
    with pytest.raises(InputError, match=r"cannot be certified.*'bureau'"):
        aboveboard.load(tmp_path)


def test_a_broken_limit_is_never_loaded(document, tmp_path):
    next(bin for bin in document["tables"]["features"][2]["bins"] if bin.get("limit"))["points"] = 30
    with pytest.raises(InputError, match="never_above_neutral"):
        aboveboard.load(saved(rehashed(document), tmp_path))


def test_a_wrong_hash_is_refused(document, tmp_path):
    document["tables"]["base_points"] += 1
    assert run("certify", saved(document, tmp_path)).code == 1
    with pytest.raises(InputError, match="hash is wrong"):
        aboveboard.load(tmp_path)


def test_a_newer_format_is_refused(document, tmp_path):
    with pytest.raises(InputError, match="Upgrade"):
        aboveboard.load(saved(document | {"format_version": 99}, tmp_path))


@pytest.mark.parametrize("content", ["", "[]", "{", '{"format": "other"}', "[" * 100_000])
def test_other_files_are_not_scorecards(content, tmp_path):
    (tmp_path / "card.json").write_text(content)
    with pytest.raises(InputError, match="not a scorecard"):
        aboveboard.load(tmp_path / "card.json")


@given(data=st.data())
@settings(max_examples=150)
def test_a_damaged_card_is_refused_or_scores(data, tmp_path_factory):
    document = node = json.loads(storage.to_json(portfolios.training().scorecard.card))
    node = document["tables"] if data.draw(st.booleans()) else document
    while True:
        key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
        if not (isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 5))):
            break
        node = node[key]
    node[key] = data.draw(st.sampled_from([None, -1, 0, 3, 10**30, 1.5, "", "x", "range", "levels", [], [0], {}, True]))
    try:
        card = aboveboard.load(saved(rehashed(document), tmp_path_factory.getbasetemp()))
        scored = card.score(portfolios.loans(20))
    except InputError:
        return
    assert scored["pd"].is_between(0, 1).all()


def test_a_direction_is_carried_through_a_formula_for_every_value():
    card = portfolios.training().scorecard
    revenues = [-1e9, -1, 0, 1e-9, 1, *range(10_000, 3_000_000, 30_000), 1e15]
    for applicant in portfolios.loans(8).to_dicts():
        for loan in (-100, 0, applicant["loan"], None):
            scores = [card.score_one(applicant | {"revenue": revenue, "loan": loan}).score for revenue in revenues]
            assert scores == sorted(scores)


@pytest.mark.parametrize(
    ("other", "remedy"),
    [
        ({"formula": "loan / revenue", "risk": "falls"}, 'Set that one to risk = "rises"'),
        ({"formula": "loan / revenue", "risk": "free"}, 'Set that one to risk = "rises"'),
        ({"formula": "abs(revenue - loan)", "risk": "rises"}, "cannot be proved"),
        ({"formula": "bureau / revenue", "risk": "rises"}, r"max\(part, 0\)"),
        ({"column": "revenue", "risk": "category"}, "category"),
        ({"column": "revenue", "risk": "falls", "special": [0]}, "special codes"),
    ],
)
def test_a_spec_whose_direction_cannot_be_proved_is_refused_with_the_remedy(other, remedy):
    with pytest.raises(InputError, match=remedy):
        fitted_on_all(portfolios.loans(300), {"revenue": {"risk": "falls"}, "other": other})
