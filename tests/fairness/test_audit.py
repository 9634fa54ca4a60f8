import re

import numpy as np
import polars as pl
import portfolios
import pytest
from commands import run
from sklearn.metrics import roc_auc_score

import aboveboard

DECISIONS = {
    ("White", 1): 70, ("White", 2): 6, ("White", 8): 4, ("White", 3): 18, ("White", 7): 2, ("White", 4): 5,
    ("Black or African American", 1): 30, ("Black or African American", 3): 20, ("Black or African American", 4): 40,
    ("Asian", 1): 3, ("Asian", 6): 1, ("Race Not Available", 3): 9, ("White", None): 2,
}  # fmt: skip
GROUPS = ("--group", "derived_race", "--reference", "White")
FLAGS = ("--outcome", "action_taken", "--favorable", 1, 2, 8, "--unfavorable", 3, 7, *GROUPS)


@pytest.fixture
def lar(tmp_path):
    rows = [row for row, count in DECISIONS.items() for _ in range(count)]
    frame = pl.DataFrame(rows, ["derived_race", "action_taken"], orient="row").with_row_index("id")
    frame.with_columns(
        derived_ethnicity=pl.lit("Not Hispanic or Latino"),
        derived_sex=pl.when(pl.col("id") % 2 == 0).then(pl.lit("Male")).otherwise(pl.lit("Female")),
        applicant_age_above_62=pl.lit("Yes"),
        tract_minority_population_percent=pl.col("id") % 3 * 50,
        income=pl.col("id") * 37 % 101,
    ).write_csv(tmp_path / "lar.csv")
    return tmp_path / "lar.csv"


def by_name(ran):
    assert ran.code == 0, ran.err
    return {each["group"]: each for each in ran.json["groups"]}


@pytest.mark.parametrize(
    "flags",
    [
        FLAGS,
        (
            "--outcome",
            "action_taken",
            "--favorable=1",
            "--favorable",
            "2.0",
            8,
            "--unfavorable",
            3,
            "--unfavorable",
            7,
            *GROUPS,
        ),
        ("--preset", "hmda"),
        ("--preset", "hmda", "--group", "derived_race"),
    ],
)
def test_a_withdrawn_file_is_no_denial(lar, flags):
    ran = run("audit", lar, *flags, "--json")
    white, black = by_name(ran)["White"], by_name(ran)["Black or African American"]
    assert (white["n"], white["rate"], white["air"]) == (100, 0.8, 1)
    assert (black["n"], black["rate"], black["air"], black["verdict"]) == (50, 0.6, pytest.approx(0.75), "flagged")
    assert [each["rows"] for each in ran.json["left_out"]] == [45, 1, 2]
    assert ran.json["audited"] + 48 == ran.json["rows"]


def test_the_preset_knows_unknown_groups_and_that_half_is_no_majority(lar):
    found = aboveboard.audit(lar, preset="hmda")
    assert found.attributes[0].unknown == 9
    assert found.group("under 50.01").n == pytest.approx(found.group("50.01 and over").n, abs=3)


def test_the_file_may_follow_a_list(lar):
    assert run("audit", *GROUPS, *FLAGS[:-4], lar).out == run("audit", lar, *FLAGS).out != ""


def test_only_a_check_that_was_asked_for_fails(lar):
    ran = [
        run("audit", lar, *FLAGS, "--unknown", "Race Not Available", *check)
        for check in ([], ["--fail-below", 0.8], ["--fail-below", 0.75])
    ]
    assert [each.code for each in ran] == [0, 1, 0]
    assert "could not be judged: 1" in ran[2].out
    assert not any("complian" in (each.out + each.err).lower() for each in ran)


def test_a_tiny_group_of_one_class_is_shown_and_never_passes():
    frame = pl.DataFrame(
        {"g": ["A"] * 200 + ["B"] * 3, "score": [*range(200), 1, 2, 3], "bad": [1, 0, 0, 0] * 50 + [0] * 3}
    )
    found = aboveboard.audit(
        frame, group="g", reference="A", score="score", cutoff=90, actual="bad", bad=1, fail_below=0.8
    )
    tiny = found.group("B")
    assert (tiny.n, tiny.rate, tiny.auc.value, tiny.among_bad.rate) == (3, 0, None, None)
    assert tiny.verdict == tiny.among_good.verdict == "too few to tell"
    assert found.check.failed
    assert found.attributes[0].equalized_odds_difference is None
    assert found.group("A").auc.value == pytest.approx(roc_auc_score(1 - frame["bad"][:200], frame["score"][:200]))


def test_groups_and_controls_come_from_a_second_file_by_id(lar, tmp_path):
    whole = pl.read_csv(lar)
    whole.select("id", "action_taken").write_csv(tmp_path / "decisions.csv")
    whole.drop("action_taken").rename({"id": "case"}).slice(2).reverse().write_parquet(tmp_path / "people.parquet")
    whole.slice(2).write_csv(lar)
    flags = *FLAGS, "--control", "income", "derived_sex", "--json"
    ran = run("audit", tmp_path / "decisions.csv", *flags, "--join", tmp_path / "people.parquet", "--join-id", "case")
    assert by_name(ran) == by_name(run("audit", lar, *flags))
    assert by_name(ran)["Black or African American"]["adjusted_odds_ratio"] < 0.5
    assert ran.json["left_out"][0] == {"cause": "No row with the same 'case' in people.parquet", "rows": 2}
    assert "same id" in run("audit", lar, *FLAGS, "--join", lar, "--join-id", "income").err


def test_intersections(lar):
    groups = by_name(
        run("audit", lar, *FLAGS, "--group", "derived_sex", "--reference", "Male", "--intersect", "--json")
    )
    assert groups["White & Male"]["verdict"] == "reference"
    assert groups["White & Male"]["n"] + groups["White & Female"]["n"] == groups["White"]["n"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (FLAGS[:6] + GROUPS, "List --unfavorable too"),
        (("--outcome", "derived_sex", "--favorable", "Mail", *GROUPS), "Did you mean 'Male'"),
        ((*FLAGS, "--unfavorable", 1), "both --favorable and --unfavorable"),
        ((*FLAGS, "--group", "derived_sex"), "one --reference for each"),
        ((*FLAGS, "--control", "incme"), "Did you mean 'income'"),
        ((*FLAGS, "--control", "action_taken"), "cannot be a control"),
        ((*FLAGS, "--intersect"), "two attributes"),
        ((*FLAGS, "--fail-below", 80), "fail_below"),
        ((*FLAGS, "--pd", "income", "--actual", "derived_sex", "--bad", "Male"), "line 3.*from 0 to 1"),
        ((*FLAGS, "--surname", "id"), "go together"),
        (GROUPS, "name the decisions"),
        (FLAGS[:-4], "name the groups"),
    ],
)
def test_refusals(lar, flags, message):
    ran = run("audit", lar, *flags)
    assert (ran.code, ran.out) == (2, "")
    assert re.search(message, ran.err)


@pytest.fixture(scope="module")
def scored():
    """Two groups that are alike, but for 60 bureau points."""
    frame = portfolios.loans(2000, seed=5)
    lower = frame.with_columns(bureau=pl.col("bureau") - 60 * (pl.col("bureau") > 0), g=pl.lit("B"))
    return pl.concat([frame.with_columns(g=pl.lit("A")), lower]), portfolios.training().scorecard


def test_inputs_make_up_the_score_gap_exactly(scored):
    frame, card = scored
    found = aboveboard.audit(frame.to_pandas(), model=card, group="g", reference="A")
    scores, gap = card.score(frame)["score"].to_numpy().reshape(2, -1), found.group("B").score_gap
    assert found.group("B").rate == np.mean(scores[1] >= 600)
    assert sum(each.points for each in gap.inputs) == pytest.approx(scores[1].mean() - scores[0].mean(), abs=1e-9)
    assert gap.points == pytest.approx(found.group("B").score.gap)
    bureau, *others = gap.inputs
    assert (bureau.input, bureau.points_if_matched) == ("bureau", pytest.approx(-gap.points, rel=0.1))
    assert gap.air_at_cutoff < 0.9 < bureau.air_if_matched
    assert [each.points_if_matched for each in others] == [0] * len(others)


def test_the_counterfactual_catches_a_model_that_reads_the_attribute(scored):
    frame, card = scored
    unread, read = aboveboard.audit(frame, model=card, group=["g", "sector"], reference=["A", "Food"]).attributes
    assert (unread.counterfactual.rescored, unread.counterfactual.changed) == (8000, 0)
    assert read.counterfactual.changed > 0


def test_every_table_is_printed_for_a_model_and_its_spec(scored, tmp_path):
    frame, card = scored
    frame.write_csv(tmp_path / "loans.csv")
    spec = 'target = {column = "status", bad = "bad"}\nfeatures.term.risk = "free"\nprotected.g.reference = "A"'
    (tmp_path / "spec.toml").write_text(spec)
    flags = "--model", card.save(tmp_path), "--spec", tmp_path / "spec.toml", "--actual", "status", "--bad", "bad"
    ran = run("audit", tmp_path / "loans.csv", *flags, "--control", "bureau", "--price", "term")
    for part in ("After controls", "Price", "equalised odds", "risk overstated", "Score gap: B", "none changed"):
        assert part in ran.out


def test_results_of_approved_loans_alone_do_not_show_equal_opportunity():
    frame = pl.DataFrame({"g": ["A", "B"] * 150, "ok": [1, 1, 0] * 100, "result": ["paid", "bad", None] * 100})
    found = aboveboard.audit(frame, outcome="ok", favorable=1, group="g", reference="A", actual="result", bad="bad")
    assert found.attributes[0].equal_opportunity_difference is None
    assert "cannot be measured" in found.notes[-1]
