import datetime as dt
import json
import re
import shutil

import lenders
import portfolios
import pytest
from commands import run

from aboveboard.ledger import Ledger, entry
from aboveboard.notices.library import SHIPPED
from aboveboard.workflows.release import assemble_release, load_release

GAP = {"area": "fairness", "severity": "high", "title": "Fewer are approved", "detail": "A ratio of 0.7."}
SMALL = {"area": "validation", "severity": "low", "title": "The hold-out is small", "detail": "It has 90 loans."}


@pytest.fixture
def added(desk):
    desk.report(GAP, SMALL)
    return desk.inventory("add", desk.policy).json


def test_the_hash_is_of_content_not_of_place_layout_or_comments(desk, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    shutil.copytree(desk.folder / "model", elsewhere / "cards" / "v1")
    shutil.copytree(SHIPPED, elsewhere / "letters")
    for path in (*(elsewhere / "letters").rglob("*.*"), elsewhere / "cards/v1/scorecard.json"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    text = desk.policy.read_text().replace('"model"', "'cards/v1'  # moved").replace("0.08", "0.080")
    text = text.replace("[notices]", '[notices]\ntemplates = "letters"')
    (elsewhere / "other.toml").write_bytes(("\ufeff# Ours\n" + text).replace("\n", "\r\n\r\n").encode())
    assert assemble_release(elsewhere / "other.toml").hash == assemble_release(desk.policy).hash


def test_any_change_to_policy_card_or_wording_is_another_release(desk):
    hashes = {assemble_release(desk.policy).hash, assemble_release(desk.variant(("0.08", "0.081"))).hash}
    wording = desk.folder / "letters" / "en" / "decline.html"
    wording.parent.mkdir(parents=True)
    wording.write_text((SHIPPED / "en" / "decline.html").read_text() + "{# ours #}")
    replaced = desk.variant(("[notices]", '[notices]\ntemplates = "letters"'))
    hashes.add(assemble_release(replaced).hash)
    desk.save(lenders.scorecard().card.replace(combination_wording="Together, {} count against you"))
    assert len(hashes | {assemble_release(desk.policy).hash}) == 4


def test_a_release_loads_and_exports_from_the_ledger_alone(desk, added, tmp_path):
    original = assemble_release(desk.policy)
    shutil.rmtree(desk.folder)
    with Ledger(desk.home) as ledger:
        kept = load_release(ledger, added["hash"])
    assert (kept.scorecard.hash, kept.policy, kept.templates) == (
        original.scorecard.hash,
        original.policy,
        original.templates,
    )
    exported = desk.inventory("export", "term-loans@1", "-o", tmp_path / "out").json["policy"]
    assert assemble_release(exported).hash == added["hash"] == original.hash
    assert "exists already" in desk.inventory("export", "term-loans", "-o", tmp_path / "out").err
    assert "not a release" in desk.inventory("export", "policy:term-loans", "-o", tmp_path / "new").err


def test_adding_twice_writes_nothing(desk, added):
    size = desk.size()
    again = run("inventory", "add", desk.policy, "--owner", "Other", "--home", desk.home)
    assert (again.code, desk.size()) == (0, size)
    assert "Already there" in again.out
    assert "inventory review" in again.err


def test_an_author_can_neither_validate_nor_approve(desk, added):
    assert "is the author" in desk.inventory("validate", "term-loans").err
    desk.second("answer", added["findings"][0]["number"], "Accepted.")
    assert "must be validated" in desk.second("approve", "term-loans").err
    assert desk.second("validate", desk.policy).json["status"] == "validated"
    assert "is the author" in desk.inventory("approve", "term-loans").err
    assert desk.second("approve", added["hash"][7:15]).json["in_force"]


def test_each_fairness_finding_needs_an_answer_which_the_cards_next_release_keeps(desk, added):
    gap, small = added["findings"]
    assert (gap["topic"], small["topic"]) == ("fairness", "validation")
    desk.second("validate", "term-loans")
    assert "A ratio of 0.7" in desk.second("approve", "term-loans").err
    assert desk.inventory("answer", gap["number"], " ").code == 2
    desk.inventory("answer", gap["number"], "No less discriminatory model does as well.")
    assert desk.second("approve", "term-loans").json["open_findings"] == 1
    following = desk.inventory("add", desk.variant(("0.08", "0.09"))).json
    assert [bool(finding["answer"]) for finding in following["findings"]] == [True, False]
    assert following["lineage"]["replaces"] == added["hash"]


@pytest.mark.parametrize("has_report", [False, True])
def test_untested_fairness_needs_a_signed_waiver(desk, has_report):
    if has_report:
        desk.report(tested=False)
    desk.inventory("add", desk.policy)
    assert "--waiver" in desk.second("validate", "term-loans").json["next_step"]
    assert "waiver" in desk.second("approve", "term-loans").err
    approved = desk.second("approve", "term-loans", "--waiver", "No group data is held.").json
    assert (approved["waiver"], approved["approved_by"]) == ("No group data is held.", "second")


def test_a_report_that_turns_up_later_still_blocks_approval(desk):
    desk.inventory("add", desk.policy)
    desk.report(GAP)
    assert "without its report" in desk.inventory("add", desk.policy).err
    desk.second("validate", "term-loans")
    assert "Answer these" in desk.second("approve", "term-loans", "--waiver", "Untested.").err


@pytest.mark.parametrize("content", ["{", "[]", '{"card_hash": 1}', None])
def test_a_damaged_report_or_another_cards_is_refused(desk, content):
    other = json.dumps({"card_hash": "sha256:" + "0" * 64, "fairness_tested": True, "findings": []})
    (desk.folder / "model" / "report.json").write_text(content or other)
    assert "report.json" in desk.inventory("add", desk.policy).err
    assert desk.inventory("list").json == []


@pytest.mark.parametrize("column", ["zip_code", "is_pensioner"])
def test_a_rule_on_a_proxy_or_a_restricted_input_is_a_fairness_finding(desk, column):
    desk.report()
    policy = desk.variant(("bankruptcies", column))
    assert [finding["topic"] for finding in desk.inventory("add", policy).json["findings"]] == ["fairness"]


def test_pricing_and_expected_loss_need_a_population_pd(desk):
    desk.save(portfolios.training().scorecard.card)
    assert "prices by risk" in desk.inventory("add", desk.policy).err
    flat = ('[[tiers]]\nname = "A"\nmin = 680\nrate = 0.08', ""), ("max = 679\n", "")
    loss = "coalesce(enquiries, 0) >= 6", "pd * loan > 9000"
    assert "expected loss" in desk.inventory("add", desk.variant(*flat, loss)).err
    assert desk.inventory("add", desk.variant(*flat)).code == 0


def test_only_the_approved_release_decides_and_rollback_is_one_command(desk, tmp_path):
    newer = desk.variant(("0.08", "0.09"))
    desk.inventory("add", desk.policy)
    assert desk.decide(lenders.applications(5)).code == 2
    desk.approve(desk.policy)
    assert "no such earlier release" in desk.second("rollback", "--reason", "Wrong rate.").err
    desk.approve(newer)
    assert [desk.decide(lenders.applications(5), policy).code for policy in (desk.policy, newer)] == [2, 0]
    assert desk.second("rollback", "--reason", "Wrong rate.").json["reference"] == "term-loans@1"
    later = lenders.applications(5, first=5)
    assert [desk.decide(later, policy).code for policy in (newer, desk.policy)] == [2, 0]
    statuses = {item["reference"]: item["status"] for item in desk.inventory("list").json}
    assert [name for name, status in statuses.items() if status == "retired"] == ["policy:term-loans@2", "term-loans@2"]
    assert sum(desk.inventory("show", "scorecard:scorecard").json["decisions"].values()) == 10
    assert run("ledger", "verify", "--home", desk.home).code == 0


def test_retiring_the_last_release_stops_decisions_until_it_is_approved_again(desk):
    desk.approve(desk.policy)
    retired = run("inventory", "retire", "term-loans", "--reason", "It drifted.", "--home", desk.home)
    assert "decided by no release" in retired.out
    assert desk.decide(lenders.applications(5)).code == 2
    desk.approve(desk.policy)
    assert desk.decide(lenders.applications(5)).code == 0


def test_an_exception_for_use_is_temporary(desk, monkeypatch):
    desk.inventory("add", desk.policy)
    desk.second("validate", "term-loans")
    until = dt.datetime.now(dt.UTC).date() + dt.timedelta(days=30)
    assert desk.second("approve", "term-loans", "--waiver", "A pilot.", "--until", until).json["in_force"]
    _go_forward(monkeypatch, 32)
    assert "No release is in force" in desk.decide(lenders.applications(5)).err


def test_the_tier_sets_the_review_and_a_late_one_fails_the_check(desk, monkeypatch):
    desk.inventory("add", desk.policy)
    desk.inventory("pin", desk.policy, "--kind", "index", "--name", "rules", "--tier", "3")
    _go_forward(monkeypatch, 364)
    assert desk.inventory("list", "--overdue").code == 0
    _go_forward(monkeypatch, 367)
    late = desk.inventory("list", "--overdue")
    assert (late.code, [item["kind"] for item in late.json]) == (1, ["scorecard", "policy", "release"])
    assert "has passed" in desk.second("review", "term-loans", "--note", "Sound.", "--next-review", "2020-01-01").err
    assert desk.second("review", "term-loans", "--note", "Sound.", "--owner", "Risk").json["owner"] == "Risk"
    assert desk.inventory("list", "--overdue").code == 0


def test_the_record_has_a_supervisors_fields_and_every_step(desk):
    desk.report(documentation={"purpose": "Ranks applicants.", "restrictions": "Not for start-ups."})
    said = "--owner", "Credit Risk", "--tier", "2", "--data-rights", "Our own book", "--detail", "life=3 years"
    desk.inventory("add", desk.policy, *said)
    desk.second("finding", "term-loans", "Thin files are rare.", "--topic", "Data")
    desk.second("validate", "term-loans", "--note", "Inputs and outputs recomputed.")
    shown = run("inventory", "show", "term-loans", "--home", desk.home).out
    wanted = ["Credit Risk", "Ranks applicants.", "Our own book", "3 years", "Not for start-ups.", "term-loan"]
    wanted += ["trained", "bureau", "score_psi 0.25", "[data] Thin files are rare.", "Inputs and outputs recomputed."]
    assert [text for text in wanted if text not in shown] == []
    record = desk.inventory("show", "term-loans").json
    assert [step["kind"] for step in record["history"]] == ["registered", "finding", "validated"]
    assert record["parts"][1]["lineage"]["text"] == desk.policy.read_text()
    assert "term-loans@1" in run("inventory", "list", "--home", desk.home).out


def test_other_models_are_pinned_with_their_dependencies(desk):
    weights = desk.folder / "base" / "weights.bin"
    weights.parent.mkdir()
    weights.write_bytes(b"1")
    base = desk.inventory("pin", weights.parent, "--kind", "base-model", "--name", "small").json
    reader = desk.inventory("pin", desk.policy, "--kind", "reader", "--name", "news", "--depends-on", "small").json
    assert (list(base["pinned"]), reader["dependencies"]) == (["weights.bin"], [base["hash"]])
    assert desk.inventory("show", "base-model:small").json["used_by"] == ["reader:news@1"]
    weights.write_bytes(b"2")
    assert desk.inventory("pin", weights.parent, "--kind", "base-model", "--name", "small").json["version"] == 2


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["show", "nothing"], "No items"),
        (["add", "absent.toml"], "absent.toml"),
        (["add", "POLICY", "--tier", "9"], "tier"),
        (["add", "POLICY", "--detail", "no sign"], "KEY=TEXT"),
        (["validate", "POLICY"], "inventory add"),
        (["answer", "99", "Yes."], "no finding 99"),
        (["rollback", "cards", "--reason", "Why."], "Name the product"),
        (["pin", "absent", "--kind", "reader", "--name", "news"], "not a file"),
        (["pin", "POLICY", "--kind", "release", "--name", "news"], "kept whole"),
    ],
)
def test_bad_input_is_explained(desk, arguments, said):
    refused = desk.inventory(*(desk.policy if one == "POLICY" else one for one in arguments))
    assert (refused.code, said in refused.err) == (2, True)


def _go_forward(monkeypatch, days):
    then = dt.datetime.now(dt.UTC) + dt.timedelta(days=days)
    monkeypatch.setattr(entry, "now", lambda: then.strftime("%Y-%m-%dT%H:%M:%S.%fZ"))


def test_a_card_whose_reason_no_letter_may_give_is_refused_before_it_can_be_approved(desk):
    card = lenders.scorecard().card
    vague = card.model_dump_json().replace("is too low", "is below our internal standards")
    desk.save(type(card).model_validate_json(vague))
    before, added = desk.size(), desk.inventory("add", desk.policy)
    assert (added.code, desk.size()) == (2, before)
    assert "not a specific reason" in added.err
    assert run("policy", "check", desk.policy).code == 1


def test_what_letters_would_lack_is_shown_and_only_a_caution_of_fairness_blocks(desk):
    authority = 'decline = true\ndecline_authority = "The board, under Regulation B"\n[notices]'
    policy = desk.variant(('date = "bureau_date"\n', ""), ("[notices]", f"[automatic]\n{authority}"))
    found = desk.inventory("add", policy).json["findings"]
    assert [one["topic"] for one in found] == ["policy", "notices"]
    assert found[1]["text"] in run("policy", "check", policy, "--json").json["warnings"]
    desk.approve(policy)


def test_a_reason_that_would_print_a_columns_code_is_a_finding(desk):
    card = lenders.scorecard().card
    desk.save(type(card).model_validate_json(re.sub(r"\b[Bb]ureau\b", "BURSCR", card.model_dump_json())))
    (found,) = desk.inventory("add", desk.policy).json["findings"]
    assert (found["topic"], "BURSCR" in found["text"]) == ("notices", True)
