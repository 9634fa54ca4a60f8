import csv
from pathlib import Path

import numpy as np
import pytest
import routed_readers
from commands import run
from routed_readers import PACK, read_lines, write_lines
from sklearn.metrics import cohen_kappa_score
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa
from statsmodels.stats.proportion import proportion_confint

from aboveboard.reader.item_files import read_items
from aboveboard.reader.labels.panel import disputed, majority


@pytest.fixture(autouse=True)
def teacher(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("aboveboard.reader.opening.open_backend", lambda *_: routed_readers.Backend())
    Path("pack.json").write_text(PACK.model_dump_json())
    return routed_readers.save(tmp_path / "teacher", calibrated=False)


def sheet(name, rows, header=("id", "hit")):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return name


def agreement(*arguments, pack="pack.json"):
    return run("reader", "agreement", pack, *arguments)


def teach(chances, *options):
    lines = [{"id": f"0{at}", "state": f"=Case {at} hit={p} same=0.6 kind=0.5"} for at, p in enumerate(chances)]
    write_lines(Path("items.jsonl"), [each | {"group": "g", "labels": {"same": "no"}} for each in lines])
    return run("reader", "teach", "pack.json", "items.jsonl", "--teacher", "teacher", "-o", "taught.jsonl", *options)


def noisy_labels(items, labellers):
    random = np.random.default_rng(0)
    return (random.random((items, 1)) < 0.3) ^ (random.random((items, labellers)) < 0.1)


def test_two_labellers_are_lined_up_by_id_however_they_spell_and_sort():
    labels = noisy_labels(200, 2)
    first = sheet("a.csv", [*enumerate(np.where(labels[:, 0], "Yes", "No")), ("only here", "yes")])
    second = write_lines(Path("b.jsonl"), [{"id": at, "hit": bool(labels[at, 1])} for at in reversed(range(200))])
    found = agreement(first, second, "--json").json
    assert list(found["questions"]) == ["hit"] and found["questions"]["hit"]["items"] == 200
    kappa = found["questions"]["hit"]["kappa"]
    assert kappa["low"] < kappa["value"] == pytest.approx(cohen_kappa_score(*labels.T))
    assert [int(each["id"]) for each in found["disputed"]] == np.flatnonzero(labels[:, 0] != labels[:, 1]).tolist()
    assert f"{len(found['disputed'])} disputes" in agreement(first, second).out


def test_alpha_for_a_full_panel_is_fleiss_kappa_corrected_for_its_size():
    labels = noisy_labels(80, 4).astype(int)
    found = agreement(*(sheet(f"{at}.csv", enumerate(each)) for at, each in enumerate(labels.T)), "--json").json
    theirs = fleiss_kappa(aggregate_raters(labels)[0])
    assert found["questions"]["hit"]["alpha"]["value"] == pytest.approx(1 - (1 - theirs) * (1 - 1 / labels.size))
    assert found["questions"]["hit"]["kappa"] is None


def test_a_near_miss_on_a_scale_is_less_of_a_disagreement():
    header, levels = ("id", "severity"), [0, 0, 1, 2, 3, 4, 4]
    first = sheet("a.csv", enumerate(levels), header)
    near, far = (
        agreement(first, sheet("b.csv", enumerate([slip, *levels[1:]]), header), "--json", pack="adverse_media").json
        for slip in (1, 4)
    )
    near, far = near["questions"]["severity"], far["questions"]["severity"]
    assert near["raw"]["value"] == far["raw"]["value"] and near["alpha"]["value"] > far["alpha"]["value"] + 0.2


def test_a_tie_has_no_majority_and_a_gap_is_no_dispute():
    labels = np.array([[0, 0, 1], [0, 1, -1], [-1, 2, -1], [-1, -1, -1], [0, 1, 2]])
    assert majority(labels).tolist() == [0, -1, 2, -1, -1]
    assert disputed(labels).tolist() == [0, 1, 4]


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        ([("other", "yes")], ("id", "hit"), "No item has a label"),
        ([("1", "perhaps")], ("id", "hit"), "the label of 'hit'"),
        ([("1", "yes"), ("1", "no")], ("id", "hit"), "same id"),
        ([("1", "yes")], ("case", "hit"), "no column 'id'"),
    ],
)
def test_files_that_cannot_be_lined_up_are_refused(rows, header, message):
    ran = agreement(sheet("a.csv", [("1", "yes")]), sheet("b.csv", rows, header))
    assert ran.code == 2 and message in ran.err


def test_one_file_is_not_two_labellers():
    assert "different files" in agreement(sheet("a.csv", [("1", "yes")]), "./a.csv").err


def test_a_teacher_keeps_only_its_confident_answers_and_marks_them(teacher):
    ran = teach([0.95, 0.89, 0.5, 0.04], "--json")
    lines = read_lines(Path("taught.jsonl"))
    assert {each["id"]: each["labels"] for each in lines} == {"00": {"hit": "yes"}, "03": {"hit": "no"}}
    assert {each["teacher"] for each in lines} == {teacher.hash}
    assert all(item.model_labelled and item.group == "g" for item in read_items("taught.jsonl", PACK))
    assert ran.json["labels"] == {"same": {}, "hit": {"yes": 1, "no": 1}, "kind": {}}
    assert "not calibrated" in ran.err


def test_the_audit_is_blind_and_gives_the_teachers_error_rate():
    assert teach([0.95, 0.05] * 40, "--audited", 20).code == 0
    with Path("taught.audit.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 20 and not any(row[name] for row in rows for name in PACK.by_id)
    assert not any(row["text"].startswith("=") for row in rows)
    said = {each["id"]: each["labels"]["hit"] == "yes" for each in read_lines(Path("taught.jsonl"))}
    sheet("taught.audit.csv", [(row["id"], said[row["id"]] != (at < 3)) for at, row in enumerate(rows)])
    (audit,) = agreement("taught.jsonl", "taught.audit.csv", "--json").json["questions"]["hit"]["audits"]
    assert (audit["labeller"], audit["items"], audit["error_rate"]["value"]) == ("taught.jsonl", 20, 0.15)
    assert audit["error_rate"]["high"] == pytest.approx(proportion_confint(3, 20, method="jeffreys")[1])
    again = teach([0.95])
    assert again.code == 2 and "would be lost" in again.err and len(read_lines(Path("taught.jsonl"))) == 80


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--floor", 0.99], "The surest has 0.950"),
        (["--floor", 90], "give 0.9"),
        (["--audit", "audit.docx"], "audit.docx"),
        (["--audit", "taught.jsonl"], "a file of their own"),
        (["-o", "items.jsonl"], "also an input"),
    ],
)
def test_a_refusal_writes_nothing(options, message):
    ran = teach([0.95], *options)
    assert ran.code == 2 and message in ran.err
    assert sorted(path.name for path in Path().iterdir()) == ["items.jsonl", "pack.json", "teacher"]
