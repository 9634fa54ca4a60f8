import datetime as dt
import json
from concurrent.futures import ThreadPoolExecutor

import lenders
import polars as pl
import pytest
from lenders import applications, policy_with

import aboveboard
from aboveboard import InputError, tables
from aboveboard.ledger import ConflictError
from aboveboard.policy import Decider
from aboveboard.workflows.decide.batch import decide_table
from aboveboard.workflows.decide.desk import HaltedError
from aboveboard.workflows.release import load_release


def decide(lender, frame, name="a.csv", *options):
    tables.write(frame, lender.folder / name)
    return lender.run("decide", lender.policy, lender.folder / name, "-o", lender.folder / "out.parquet", *options)


def output(lender):
    return pl.read_parquet(lender.folder / "out.parquet")


def size(lender):
    with lender.ledger() as ledger:
        return ledger.checkpoint().size


def spoilt(frame, *cells):
    rows = frame.cast(pl.String).rows(named=True)
    for row, column, text in cells:
        rows[row][column] = text
    return pl.DataFrame(rows, schema=dict.fromkeys(frame.columns, pl.String))


def test_the_output_is_the_scores_with_outcomes_and_entries(lender):
    frame = applications()
    counts = decide(lender, frame, "a.csv", "--json").json
    found, scores = output(lender), lenders.scorecard().score(frame).with_columns(frame["id"])
    assert found.columns[: scores.width + 2] == [*scores.columns, "outcome", "entry"]
    by_score = found["stage"] != "rule"
    assert found.select(scores.columns).filter(by_score).rows() == scores.filter(by_score).rows()
    knocked_out = found.filter(outcome="decline", stage="rule")
    assert set(knocked_out["reason_1"]) == {"minor", "bankruptcy"}
    assert (
        counts["decided"] == counts["unsigned"] == sum(counts["outcomes"].values()) == found["entry"].n_unique() == 200
    )
    assert lender.run("ledger", "verify").code == 0


def test_the_record_holds_what_a_notice_and_a_replay_need(lender):
    frame = applications(40).filter(pl.col("bureau") > 0).with_columns(loan="$" + pl.col("loan").cast(pl.String))
    row, entry = frame.row(0, named=True), lender.decide(frame).frame["entry"][0]
    record = lender.standing(entry).record
    (party,) = record.parties
    assert (party.name, party.address, party.ids) == (row["name"], (row["street"], row["city"]), (row["tax_id"],))
    assert (party.bureau.score, party.bureau.high, party.bureau.date) == (row["bureau"], 900, row["bureau_date"])
    assert party.bureau.key_factors == (row["factor_1"], row["factor_2"])
    assert (record.raw["loan"], record.inputs["loan"]) == (row["loan"], float(row["loan"][1:]))
    with lender.ledger() as ledger:
        release = load_release(ledger, record.release)
        assert [case.entry for case in ledger.cases.of_party(row["tax_id"])] == [entry]
    assert Decider(release.scorecard, release.policy).judge_rows([record.inputs]) == [record.verdict]


def test_a_bureaus_code_is_never_disclosed_as_a_score(lender):
    entry = lender.decide(applications(1).with_columns(bureau=-9)).frame["entry"][0]
    bureau = lender.standing(entry).record.parties[0].bureau
    assert (bureau.agency, bureau.score) == ("Example Bureau", None)


def test_a_second_party_is_kept_where_there_is_one(tmp_path):
    second = '[[application.parties]]\nrole = "co-applicant"\nname = "co"\nids = "co_id"\nbureau.score = "co_score"\n'
    lender = lenders.lender(tmp_path, policy_with(("[inputs]", second + "[inputs]")))
    given = pl.DataFrame({"co": ["Na", None], "co_id": ["7", "N/A"], "co_score": [701, None]})
    joint, alone = (lender.standing(one).record for one in lender.decide(applications(2).hstack(given)).frame["entry"])
    assert (joint.parties[1].name, joint.parties[1].bureau.score, len(alone.parties)) == ("Na", 701, 1)


def test_nobody_is_scored_without_the_consent_that_a_policy_requires(tmp_path):
    lender = lenders.lender(
        tmp_path, policy_with(("[inputs]", '[inputs]\nconsent = { required = true, values = ["yes"] }'))
    )
    found = lender.decide(applications(3).with_columns(consent=pl.Series(["Yes", "no", None]))).frame
    assert found["score"].is_null().to_list() == [False, True, True]


def test_the_clock_starts_at_completion_or_for_an_incomplete_application_at_receipt(lender):
    frame = applications()
    lender.decide(frame)
    with lender.ledger() as ledger:
        dues = {(case.outcome == "incomplete", case.due) for case in ledger.cases.select()}
    month = dt.timedelta(days=30)
    assert dues == {(True, str(frame["received"][0] + month)), (False, str(frame["completed"][0] + month))}


@pytest.mark.parametrize("name", ["b.csv", "b.parquet", "b.xlsx", "b.jsonl"])
def test_a_repeat_in_any_order_or_format_decides_nobody_twice(lender, name):
    frame = applications(60).with_columns(street=pl.lit("00501"))
    decide(lender, frame)
    first, entries = output(lender), size(lender)
    again = frame.sample(fraction=1, shuffle=True, seed=1).select(reversed(frame.columns)).cast({"street": pl.Int64})
    assert decide(lender, again, name).code == 0
    assert output(lender).sort("id").equals(first)
    assert size(lender) == entries


def test_a_repeat_after_the_release_has_changed_gives_the_first_decisions(lender):
    frame = applications(60).with_columns(liens=1)
    first = lender.decide(frame).frame
    stricter = [("[inputs]", "[inputs]\nliens = {}"), ("bankruptcies > 0", "liens > 0"), ("5_000_000", "50_000")]
    lender.approve(policy_with(*stricter))
    again = lender.decide(frame)
    assert (again.repeated, again.frame.equals(first), "another release" in again.notes[0]) == (60, True, True)
    lender.policy.write_text(lenders.POLICY)
    assert lender.decide(frame).frame.equals(first)
    with pytest.raises(ConflictError, match="is in force"):
        lender.decide(applications(61))


def test_only_the_approved_release_decides(lender):
    lender.decide(applications(20))
    entries = size(lender)
    lender.policy.write_text(policy_with(("age < 18", "age < 19")))
    for rows in (20, 30):
        ran = decide(lender, applications(rows))
        assert (ran.code, "aboveboard inventory add" in ran.err) == (2, True)
    assert (size(lender), (lender.folder / "out.parquet").exists()) == (entries, False)


def test_other_content_under_one_id_and_revision_is_an_error(lender):
    frame = applications(20)
    decide(lender, frame)
    first = output(lender)
    ran = decide(lender, spoilt(frame, (3, "staff", "999"), (4, "street", "Elsewhere")))
    assert (ran.code, "with another 'staff'" in ran.err) == (2, True)
    assert output(lender)["entry"].to_list() == [None if row in (3, 4) else first["entry"][row] for row in range(20)]
    assert lender.decide(spoilt(frame, (3, "staff", "999"), (3, "revision", "2"))).decided == 1
    with lender.ledger() as ledger:
        assert ledger.cases.get(first["entry"][3]).stage == "superseded"


def test_rows_of_one_id_are_one_decision_if_alike_and_none_if_not(lender):
    frame = applications(4)
    batch = lender.decide(pl.concat([frame, frame[0], frame[1].with_columns(pl.col("staff") + 1)]))
    entries = batch.frame["entry"].to_list()
    assert (entries[4], entries[1], entries[5]) == (entries[0], None, None)
    assert (batch.decided, batch.repeated, len(batch.set_aside), batch.conflicts) == (3, 1, 2, 2)


def test_bad_rows_are_set_aside_and_the_rest_go_on(lender):
    faults = {
        ("revenue", "plenty"): "not a number",
        ("revenue", "-1"): "below the least valid value",
        ("loan", None): "requires a value",
        ("loan", "6000000"): "above the greatest",
        ("loan", "0"): "not an amount",
        ("term", "12.5"): "whole months",
        ("staff", "inf"): "infinite",
        ("staff", "1e999"): "infinite",
        ("id", None): "needs an id",
        ("revision", "1.5"): "whole number",
        ("received", "soon"): "not a date",
        ("received", "2999-01-01"): "yet to come",
        ("bureau_date", "2999-01-01"): "yet to come",
        ("completed", "2001-01-01"): "before the application was received",
    }
    frame = spoilt(applications(60), *((row, *cell) for row, cell in enumerate(faults)))
    counts = decide(lender, frame, "a.csv", "--json").json
    assert (counts["rows"], counts["decided"], counts["set_aside"]) == (60, 60 - len(faults), len(faults))
    for row, ((column, _), cause) in enumerate(faults.items()):
        problem = output(lender)["problem"][row]
        assert problem.startswith(f"a.csv, line {row + 2}, column {column!r}: ")
        assert cause in problem
    assert output(lender)["entry"].null_count() == len(faults)
    assert decide(lender, frame, "a.csv", "--strict").code == 1


def test_only_the_id_and_what_is_read_are_required(lender):
    frame = applications(20).select("id", "age", "bankruptcies", *lenders.scorecard().tables.columns)
    assert "'street'" in lender.decide(frame).notes[0]
    for column in ("id", "age", "bureau"):
        with pytest.raises(InputError, match=f"no column '{column}'"):
            lender.decide(frame.drop(column))


def test_protected_columns_reach_neither_a_decision_nor_its_record(lender):
    frame = applications(30).with_columns(sex=pl.lit("SECRET-1"), race=pl.lit("SECRET-2"))
    first = lender.decide(frame).frame
    assert lender.decide(frame.with_columns(sex=pl.lit("x"), race=pl.lit("y"))).frame.equals(first)
    key = lender.hire("analyst", "fairness").read_text()
    with lender.ledger() as ledger:
        assert not any(b"SECRET" in file.application + file.result for file in ledger.cases.decisions())
        ((_, kept),) = ledger.attributes.read(ledger.people.authenticate(key), ledger.cases.select(limit=1), "test")
    assert json.loads(kept["reported"]) == {"sex": "SECRET-1"}
    assert "SECRET" not in lender.run("queue", first["entry"][0]).out


@pytest.mark.parametrize(
    "change",
    [
        pl.col("revenue") / 1000,
        pl.col("revenue") * 1000,
        pl.col("loan") / 1000,
        pl.lit(None).alias("bureau"),
        -pl.col("revenue"),
    ],
    ids=["thousands", "thousandths", "in a formula", "lost", "mostly invalid"],
)
def test_a_grossly_off_batch_is_halted(lender, change):
    frame, entries = applications(100).with_columns(change), size(lender)
    with pytest.raises(HaltedError, match="nothing was recorded"):
        lender.decide(frame)
    assert size(lender) == entries
    assert lender.decide(frame, accept_unusual="Checked with the broker").decided
    with lender.ledger() as ledger:
        assert ledger.entry(entries).facts["accepted_because"] == "Checked with the broker"


def test_a_small_or_skewed_batch_is_not_halted(lender):
    frame = applications(1500).with_columns(leverage=pl.col("loan") / pl.col("revenue"))
    ends = [
        frame.sort(name, descending=down, nulls_last=True).head(15)
        for name in ("revenue", "loan", "leverage", "bureau", "staff", "enquiries")
        for down in (False, True)
    ]
    with aboveboard.open_desk(lender.policy, lender.home) as desk:
        for number, part in enumerate([frame.head(1), frame.head(10), *ends]):
            assert decide_table(desk, part.with_columns(revision=number)).decided == part.height


def test_only_the_outcomes_that_the_policy_names_are_automatic(tmp_path):
    frame = lenders.lender(tmp_path, policy_with(more="[automatic]\napprove = true")).decide().frame
    assert set(frame.filter(pl.col("final_outcome").is_not_null())["outcome"]) == {"approve"}


def test_one_at_a_time_records_what_a_batch_would(lender, tmp_path):
    frame = applications(40)
    with aboveboard.open_desk(lender.policy, lender.home) as desk, ThreadPoolExecutor(4) as pool:
        decided = list(pool.map(desk.decide_one, frame.rows(named=True) * 2))
        with pytest.raises(ConflictError, match="Raise the revision"):
            desk.decide_one(frame.row(0, named=True) | {"staff": 999})
        with pytest.raises(InputError, match="below the least"):
            desk.decide_one(frame.row(0, named=True) | {"id": "new", "age": -1})
    assert sum(one.new for one in decided) == 40
    assert lender.decide(frame).frame["entry"].to_list() * 2 == [one.entry for one in decided]
    other = lenders.lender(tmp_path / "other")
    for one, entry in zip(decided[:15], other.decide(frame).frame["entry"], strict=False):
        assert lender.standing(one.entry).record == other.standing(entry).record


def test_a_pandas_frame_and_an_empty_one_are_taken(lender):
    frame = applications(20)
    first = lender.decide(frame.to_pandas()).frame
    assert lender.decide(frame).frame.equals(first)
    assert lender.decide(frame.clear()).frame.equals(first.clear())


def test_an_interrupted_run_is_finished_by_the_next(lender, monkeypatch):
    def stop_after_one_commit(stage):
        if stage.startswith("Deciding: 10 "):
            raise KeyboardInterrupt

    monkeypatch.setattr("aboveboard.workflows.decide.batch.ROWS_PER_COMMIT", 10)
    with aboveboard.open_desk(lender.policy, lender.home) as desk, pytest.raises(KeyboardInterrupt):
        decide_table(desk, applications(35), progress=stop_after_one_commit)
    batch = lender.decide(applications(35))
    assert (batch.repeated, batch.decided, batch.frame["entry"].n_unique()) == (10, 25, 35)


def test_an_id_stays_text_and_no_input_is_overwritten(lender):
    applications(1).with_columns(id=pl.lit("=cmd()")).write_csv(file := lender.folder / "a.csv")
    assert lender.run("decide", lender.policy, file, "-o", lender.folder / "out.csv").code == 0
    assert "\n'=cmd()," in (lender.folder / "out.csv").read_text()
    assert lender.run("decide", lender.policy, file, "-o", file).code == 2
