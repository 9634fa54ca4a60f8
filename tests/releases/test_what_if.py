import lenders
import polars as pl
import portfolios
import pytest
from commands import run

from aboveboard.workflows import past
from aboveboard.workflows.release import assemble_release

OFFERS = ("approve", "counteroffer")
CHANGES = ("max = 599", "max = 579"), ("min = 600", "min = 580"), ("age < 18", "age < 21"), (">= 6", ">= 3")
SEX = ("--group", "sex", "--reference", "Male")


def really(policy, applications):
    """The referee: the same applications, judged from their own table."""
    verdicts = assemble_release(policy).decider.evaluate(applications).verdicts
    return applications.with_columns(
        outcome=pl.Series([verdict.outcome for verdict in verdicts]),
        offered=pl.Series([verdict.outcome in OFFERS for verdict in verdicts]),
        loss=pl.Series([verdict.pd * float(verdict.terms.amount) for verdict in verdicts]),
    )


def test_the_same_release_changes_nothing_and_nothing_is_written(desk, decided):
    size, found = desk.size(), desk.run("what-if", "term-loans@1").json
    assert (found["compared"], found["changed"], found["repriced"], desk.size()) == (200, 0, 0, size)
    assert found["old"] == found["new"]
    assert desk.run("what-if", desk.variant(("0.08", "0.09"))).json["repriced"] == (decided["tier"] == "A").sum()


def test_swaps_by_group_loss_and_reason_match_deciding_afresh(desk, decided, monkeypatch):
    monkeypatch.setattr(past, "BATCH", 64)
    policy = desk.variant(*CHANGES)
    old, new = (really(one, lenders.applications()) for one in (desk.policy, policy))
    swaps = {"in": new.filter(new["offered"] & ~old["offered"]), "out": old.filter(old["offered"] & ~new["offered"])}
    found = desk.run("what-if", policy, *SEX, "--lgd", "0.5", "-o", desk.root / "rows.csv").json
    rows, (by_sex,) = pl.read_csv(desk.root / "rows.csv"), found["groups"]
    assert rows["new_outcome"].equals(new["outcome"])
    for way, swapped in swaps.items():
        assert rows.filter(swap=way)["id"].to_list() == swapped["id"].to_list() != []
        assert found[f"swapped_{way}"]["loss_by_new_card"] == pytest.approx(swapped["loss"].sum() / 2, abs=0.01)
        assert by_sex[f"swapped_{way}"] == {sex: (swapped["sex"] == sex).sum() for sex in ("Female", "Male")}
    rates = dict(new.group_by("sex").agg(pl.mean("offered")).iter_rows())
    assert by_sex["new"]["groups"][1]["air"] == pytest.approx(rates["Female"] / rates["Male"])
    assert found["reasons_in"] == {"Referred: in the band gray": swaps["in"].height}
    assert found["reasons_out"] == {"Referred: Many recent requests for credit": swaps["out"].height}
    assert found["moves"]["refer"]["approve"] == ((old["outcome"] == "refer") & (new["outcome"] == "approve")).sum()
    shown = run("what-if", policy, *SEX, "--home", desk.home).out
    assert all(text in shown for text in ("Swapped in", "Female", "Many recent requests"))


def test_a_new_model_reads_what_was_kept_and_a_joined_file_gives_the_rest(desk, decided):
    def with_savings(frame):
        return frame.with_columns(savings=pl.col("bureau") * 3 + pl.col("staff"))

    features = portfolios.FEATURES | {"savings": {"risk": "falls"}, "term": {"risk": "category"}}
    model = desk.folder / "second"
    portfolios.fitted_on_all(with_savings(portfolios.loans(2000)), features, cutoff=570).save(model)
    assert "reads savings" in desk.run("what-if", desk.policy, "--model", model).err
    applications = with_savings(lenders.applications())
    applications.select("savings", "sex", key="id").slice(10).reverse().write_csv(desk.root / "more.csv")
    joined = ("--join", desk.root / "more.csv", "--id", "key", "-o", desk.root / "rows.csv")
    found = desk.run("what-if", "term-loans", "--model", model, *joined, *SEX).json
    assert (found["compared"], found["set_aside"], found["new"]["loss_by_new_card"]) == (190, 10, None)
    assert found["new"]["loss_by_old_card"] > 0
    assert "not a population's" in found["notes"][0]
    wanted = really(desk.variant(('"model"', '"second"')), applications)["outcome"]
    assert pl.read_csv(desk.root / "rows.csv")["new_outcome"][10:].equals(wanted[10:])
    assert found["groups"][0]["new"]["groups"][0]["n"] == (applications["sex"][10:] == "Male").sum()


def test_counts_reconcile_with_erasures_revisions_and_new_ranges(desk, decided):
    desk.erase("APP-000005")
    desk.decided(lenders.applications().head(3).with_columns(revision=2))
    too_old = lenders.applications().filter(pl.col("age") > 70, pl.col("id") != "APP-000005").height
    found = desk.run("what-if", desk.variant(("max = 120", "max = 70"))).json
    counts = [found[name] for name in ("applications", "erased", "set_aside", "compared")]
    assert counts == [200, 1, too_old, 199 - too_old]


def test_bad_input_is_explained(desk, decided):
    (desk.root / "twice.csv").write_text("id,sex\nAPP-000001,Male\nAPP-000001,Female\n")
    (desk.root / "others.csv").write_text("id,sex\nB-1,Male\nB-2,Female\n")
    cases = {
        "loss given default": ["--lgd", "45"],
        "The ledger keeps sex": ["--group", "race", "--reference", "White"],
        "no reference group": ["--group", "sex", "--reference", "Mole"],
        "line 3": ["--join", desk.root / "twice.csv", *SEX],
        "none of these": ["--join", desk.root / "others.csv", *SEX],
        "also an input": ["--join", desk.root / "others.csv", "-o", desk.root / "others.csv"],
        "no such decisions": ["--since", "2999-01-01"],
        "lacks the role fairness": [*SEX, "--key", desk.key],
    }
    refusals = {said: desk.run("what-if", desk.policy, *options) for said, options in cases.items()}
    assert [said for said, ran in refusals.items() if ran.code != 2 or said not in ran.err] == []
