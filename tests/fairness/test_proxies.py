import dataclasses
import json

import grouped_loans as grouped
import numpy as np
import polars as pl
import pytest
from commands import run
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard import demo
from aboveboard.errors import InputError
from aboveboard.fairness.proxies.auc import Contrast
from aboveboard.fairness.proxies.cells import level_cells
from aboveboard.workflows.demo import plain_files, write_inputs

FEATURES = {"mild": "rises", "strong": "rises", "district": "category", "broker": "category"}
WHY = "Set by the guarantor's own program rules."


@pytest.fixture(scope="module")
def frame():
    return grouped.loans()


@pytest.fixture(scope="module")
def training(frame):
    return grouped.train(frame, FEATURES)


def by_name(gate):
    return {each.name: each for each in (*gate.inputs, *gate.pairs)}


def verdict_on(column, frame, given, **settings):
    return by_name(grouped.train(frame.with_columns(x=column), {"x": given}, **settings).gate)["x"]


def test_proxies_are_left_out_and_milder_inputs_stay(training):
    verdicts = {each.name: each.verdict for each in training.gate.inputs}
    assert verdicts == {
        "bureau": "passed",
        "mild": "finding",
        "strong": "left out",
        "district": "left out",
        "broker": "passed",
    }
    assert training.scorecard.tables.columns == ("bureau", "mild", "broker")
    assert list(training.given_spec.features) == list(verdicts)
    assert [remark.split("'")[1] for remark in training.remarks] == ["strong", "district"]
    assert training.gate.together.verdict == "finding"
    assert json.loads(json.dumps(dataclasses.asdict(training.gate), allow_nan=False))["tested"]


@pytest.mark.parametrize("name", ["bureau", "mild", "strong"])
def test_auc_agrees_with_scikit_learn(frame, training, name):
    fitted = frame[training.split.fit.rows]
    expected = roc_auc_score(fitted["group"] == "B", fitted[name])
    assert by_name(training.gate)[name].strongest.auc == pytest.approx(expected, abs=0.025)


def test_an_input_that_predicts_only_through_the_group_is_shown_up():
    frame = grouped.loans(8000)
    bad = np.random.default_rng(1).random(8000) < np.where(frame["group"] == "B", 0.4, 0.1)
    gate = grouped.train(frame.with_columns(status=np.where(bad, "bad", "good")), {"strong": "rises"}).gate
    strong = by_name(gate)["strong"]
    assert strong.outcome_auc > 0.62
    assert [each.beyond_chance for each in strong.within] == [False, False]


def test_cost_is_the_holdout_auc_given_up(frame):
    without, justified = (
        grouped.train(frame, {"strong": {"risk": "rises", "justification": why}}) for why in (None, WHY)
    )
    held = frame[without.split.holdout.rows]
    aucs = [
        roc_auc_score(held["status"] == "good", each.scorecard.score(held)["score"]) for each in (without, justified)
    ]
    assert by_name(without.gate)["strong"].cost is None
    assert by_name(without.costed_gate)["strong"].cost == pytest.approx(aucs[1] - aucs[0], abs=1e-4)
    assert justified.gate.findings[0].severity == "high"
    assert WHY in justified.gate.findings[0].text


def test_neither_the_holdout_nor_the_order_of_rows_changes_the_gate(frame):
    spec = grouped.spec(FEATURES)
    first = aboveboard.train(spec, frame, holdout=frame)
    second = aboveboard.train(spec, frame.reverse(), holdout=grouped.loans(500, seed=9))
    assert first.gate == second.gate
    assert first.scorecard.hash == second.scorecard.hash


@pytest.mark.parametrize(
    ("column", "given"),
    [
        (pl.when(pl.col("strong") < 1).then(pl.col("mild") - pl.col("bureau")), "rises"),
        (pl.when(pl.col("strong") < 1).then(pl.col("broker")).otherwise(100), {"risk": "rises", "special": [100]}),
        (pl.when(pl.col("strong") < 1).then(pl.lit("yes")), "category"),
        (pl.col("bureau").sign() * (pl.col("strong") + 5), "rises"),
        (pl.col("strong").exp(), {"risk": "rises", "formula": "x * 2"}),
    ],
    ids=["missing", "special code", "missing level", "both tails", "formula"],
)
def test_a_proxy_is_found_in_any_shape(frame, column, given):
    assert verdict_on(column, frame, given).verdict == "left out"


@pytest.mark.parametrize("levels", [2, 50, 1000, 4000])
def test_many_levels_earn_nothing(levels):
    random = np.random.default_rng(levels)
    aucs = []
    for _ in range(30):
        member = (random.random(4000) < 0.2).astype(float)
        contrast = Contrast(member, 1 - member, random.permutation(4000))
        aucs.append(contrast.auc(level_cells(random.integers(0, levels, 4000))))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.01)
    assert max(aucs) < contrast.chance


def test_luck_in_a_group_of_15_removes_nothing():
    random = np.random.default_rng(0)
    noise = {f"x{number}": random.normal(size=1000) for number in range(60)}
    frame = grouped.loans(1000).with_columns(**noise, group=np.where(np.arange(1000) % 67 == 1, "B", "A"))
    gate = aboveboard.train(grouped.spec(dict.fromkeys(noise, "free"), size="compact"), frame, holdout=frame).gate
    assert {each.verdict for each in gate.inputs} == {"too few to tell"}
    assert not gate.tested


def test_probabilities_count_as_weights():
    random = np.random.default_rng(0)
    codes = random.integers(0, 5, 20_000)
    chance = np.array([0.02, 0.1, 0.3, 0.6, 0.95])[codes]
    expected = roc_auc_score(np.repeat([1, 0], 20_000), np.tile(codes, 2), sample_weight=np.append(chance, 1 - chance))
    found = Contrast(chance, 1 - chance, random.permutation(20_000)).auc(level_cells(codes))
    assert found == pytest.approx(expected, abs=0.002)


def test_a_pair_that_is_a_proxy_is_removed():
    training = grouped.train(grouped.with_proxy_pair(), {"left": "category", "right": "category"})
    assert [each.name for each in training.gate.left_out] == ["left & right"]
    assert ("left", "right") not in [pair.features for pair in training.scorecard.tables.pairs]
    assert training.costed_gate.left_out[0].cost > 0.1


def test_a_raw_zip_code_is_left_out_whatever_its_auc(frame):
    frame = frame.rename({"broker": "zip"})
    (left_out,) = grouped.train(frame, {"zip": "category"}).gate.left_out
    assert left_out.raw_area
    assert left_out.strongest.auc < 0.55
    kept = grouped.train(frame, {"zip": {"risk": "category", "justification": WHY}}, protected={})
    assert "zip" in kept.scorecard.columns
    assert ("redlining", "high") in [(each.kind, each.severity) for each in kept.gate.findings]


def test_the_parts_of_an_area_are_judged_in_turn(frame, tmp_path):
    areas = np.arange(200)
    random = np.random.default_rng(0)
    table = {"zip": areas + 10_000, "trade": random.normal(size=200), "rent": random.normal(size=200) + 3 * (areas % 2)}
    pl.DataFrame(table).write_csv(tmp_path / "areas.csv")
    parts = {
        name: {"risk": "falls", "lookup": {"table": tmp_path / "areas.csv", "key": "zip", "column": name}}
        for name in ("trade", "rent")
    }
    gate = grouped.train(frame.with_columns(zip=pl.col("district") + 10_000), parts).gate
    assert [by_name(gate)[name].verdict for name in parts] == ["passed", "left out"]
    assert [each.features for each in gate.findings if each.kind == "redlining"] == [("trade",)]


def test_thresholds_come_from_the_spec(frame):
    assert verdict_on(pl.col("mild"), frame, "rises", fairness={"proxy_auc": 0.6}).verdict == "left out"


def test_with_no_groups_it_says_that_fairness_was_not_tested(frame):
    gate = grouped.train(frame, {"strong": "rises"}, protected={}).gate
    assert not gate.tested
    assert gate.summary.startswith("Fairness was not tested")
    assert gate.findings[0].kind == "not tested"


def test_a_spec_of_proxies_alone_is_refused(frame):
    with pytest.raises(InputError, match="leaves no input"):
        grouped.train(frame.with_columns(bureau=pl.col("strong")), {})


def test_a_formula_cannot_outlive_the_feature_that_declares_its_special_codes(frame):
    features = {"strong": {"risk": "free", "special": [-9]}, "mix": {"risk": "free", "formula": "strong + broker"}}
    with pytest.raises(InputError, match="needs its special codes"):
        grouped.train(frame, features)


def test_estimated_groups_drive_the_gate(frame, tmp_path):
    (tmp_path / "names.csv").write_text(
        "name,count,pctwhite,pctblack,pctapi,pctaian,pct2prace,pcthispanic\n"
        "ALDER,1000,95,5,0,0,0,0\nBIRCH,1000,5,95,0,0,0,0\nALL OTHER NAMES,1000,50,46,1,1,1,1\n"
    )
    (tmp_path / "areas.csv").write_text("area,white,black,api,aian,multiracial,hispanic\n10001,500,500,1,1,1,1\n")
    tables = {"surname_table": tmp_path / "names.csv", "area_table": tmp_path / "areas.csv"}
    frame = frame.with_columns(last=pl.col("group").replace({"A": "Alder", "B": "Birch"}), zip=10001)
    estimate = {"estimate": {"surname": "last", "area": "zip"} | tables}
    gate = grouped.train(frame.drop("group"), {"strong": "rises"}, protected={}, fairness=estimate).gate
    assert all(each.estimated for each in gate.comparisons)
    assert [(each.name, each.strongest.group) for each in gate.left_out] == [("strong", "black")]


def test_the_demos_planted_proxy_is_found(tmp_path):
    write_inputs(tmp_path, plain_files(demo.generate()))
    verdicts = {each.name: each for each in aboveboard.train(tmp_path / "spec.toml").gate.inputs}
    assert verdicts["zip_code"].strongest.auc > 0.9
    assert [name for name, each in verdicts.items() if each.verdict == "left out"] == ["zip_code"]
    assert verdicts["broker_code"].verdict == "passed"


@pytest.mark.parametrize("column", ["strong", "zip"])
def test_a_points_table_cannot_bring_in_a_proxy(frame, tmp_path, column):
    frame.rename({"broker": "zip"}).write_csv(tmp_path / "loans.csv")
    rows = f"bureau,< 0,0\nbureau,>= 0,60\n{column},< 1,5\n{column},>= 1,0\n"
    (tmp_path / "points.csv").write_text("feature,bin,points\nBase,,500\n" + rows)
    spec = (
        'data = "loans.csv"\ntarget = { column = "status", bad = "bad" }\nprotected.group.reference = "A"\n'
        f'features.bureau.risk = "falls"\nfeatures.{column}.risk = "rises"\n'
    )

    def imported(text):
        (tmp_path / "spec.toml").write_text(text)
        return run("card", "import", tmp_path / "points.csv", tmp_path / "spec.toml", "-o", tmp_path / "card")

    refused = imported(spec)
    assert (refused.code, f"features.{column} a written `justification`" in refused.err) == (2, True)
    assert not (tmp_path / "card").exists()
    assert imported(f'{spec}features.{column}.justification = "{WHY}"').code == 0
