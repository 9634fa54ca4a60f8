import csv
import re
import stat

import letters
import pytest

from aboveboard.notices.library import shipped_templates
from aboveboard.workflows import notice_files
from aboveboard.workflows.notice_facts import best_tiers, key_factors

SECOND_PERSON = """
[[application.parties]]
role = "co-applicant"
name = "name_2"
address = ["street_2"]
bureau = { agency = "agency_2", score = "score_2", low = { always = 250 }, high = { always = 950 }, \
date = "bureau_date", key_factors = ["factor_3"] }

[inputs]"""
SECOND_BUREAU = 'bureaus.other = { name = "Other Bureau", address = "PO Box 9", phone = "800-555-0109" }\n'
PARTNER = {
    "name_2": "Second Person",
    "street_2": "9 Elm Road",
    "agency_2": "other",
    "score_2": 257,
    "factor_3": "Liens",
}
BUSINESS = 'model = "model"', 'model = "model"\ncredit = "business"'


def test_each_outcome_gets_its_letter(branch):
    (decline,) = branch.letters(branch.decide("decline"))
    assert "1. Bankruptcy in the last seven years" in decline
    assert "1. Balances are too high 2. Too many inquiries" in decline
    assert "Example Bureau PO Box 3, Atlanta, GA 800-555-0101" in decline
    (counteroffer,) = branch.letters(entry := branch.decide("counteroffer"))
    terms = branch.lender.standing(entry).offered
    assert f"Amount: ${terms.amount:,.2f} Interest rate: {terms.rate:.2%}" in counteroffer
    assert "The amount is too high for your revenue" in counteroffer
    assert "Equal Credit Opportunity Act" in counteroffer
    assert "- Last year's tax return" in branch.letters(branch.decide("incomplete"))[0]
    assert "We have approved your credit application" in branch.letters(branch.decide("approve"))[0]


def test_an_unsigned_decision_gives_only_a_draft_which_is_not_kept(branch):
    entry = branch.decide("decline", sign=False)
    assert "DRAFT" in branch.letters(entry)[0]
    assert branch.steps(entry, "notice") == []
    assert branch.run("notice", entry, "--batch").code == 1
    assert "Sign it first" in branch.run("record", "mailed", entry).err
    branch.run("sign", entry)
    assert "DRAFT" not in branch.letters(entry)[0]


def test_a_referral_has_no_letter_until_it_is_settled_and_then_cites_both_stages(branch):
    entry = branch.decide("refer", sign=False)
    assert "Sign it with an outcome" in branch.run("notice", entry).err
    branch.run("sign", entry, "--outcome", "decline", "--reason", "Private remark", "--tell", "Income was not verified")
    (text,) = branch.letters(entry)
    assert branch.lender.standing(entry).record.score_reasons[0].text in text
    assert "Income was not verified" in text
    assert "Private remark" not in text


def test_a_scorecards_reason_that_names_no_factor_is_never_sent(branch, monkeypatch):
    entry = branch.decide("decline")
    vague = branch.lender.standing(entry).reasons[0]._replace(text="Did not reach the qualifying score")
    standing = branch.lender.standing(entry)._replace(reasons=(vague,))
    monkeypatch.setattr("aboveboard.workflows.notice.standing_of", lambda file: standing)
    assert "Reason 1 is not one that a notice may give" in branch.run("notice", entry).err


def test_a_preview_shows_each_letter_and_what_needs_translating(branch, tmp_path):
    preview = "notice", "--preview", branch.lender.policy, "-o", tmp_path / "samples.pdf", "--json"
    assert branch.run(*preview).code == 0
    pages = " ".join(letters.pdf_pages((tmp_path / "samples.pdf").read_bytes()))
    assert pages.count("1 Bank Street Springfield") == 6
    ran = branch.run(*preview, "--language", "es")
    assert ran.code == 1
    assert {"Bankruptcy in the last seven years", "Last year's tax return"} < set(ran.json["untranslated"])
    assert (
        branch.lender.standing(branch.decide("refer", sign=False)).record.score_reasons[0].text
        in ran.json["untranslated"]
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('agency = { always = "Example Bureau" }', 'agency = { always = "Another" }', "no address for the bureau"),
        ('date = "bureau_date"', "", "no `date`"),
        ('address = ["street", "city"]', "", "`name` and `address`"),
    ],
)
def test_a_preview_finds_what_would_stop_every_letter(branch, tmp_path, old, new, message):
    branch.lender.policy.write_text(branch.lender.policy.read_text().replace(old, new))
    ran = branch.run("notice", "--preview", branch.lender.policy, "-o", tmp_path / "samples.pdf")
    assert (ran.code, message in ran.out) == (1, True)


def test_a_final_notice_is_kept_once_and_reprinted_as_it_was(branch, days_later):
    entry = branch.decide("incomplete")
    first = branch.letters(entry)
    days_later(5)
    assert branch.letters(entry) == first
    (kept,) = branch.steps(entry, "notice")
    assert kept.entry.facts == {"kind": "incomplete", "letters": 1}
    assert b"Main Street" in kept.content
    assert branch.letters(entry, "--reissue") != first
    assert len(branch.steps(entry, "notice")) == 2
    assert branch.run("ledger", "verify").code == 0


def test_the_answer_to_an_appeal_is_a_new_letter(branch):
    branch.letters(entry := branch.decide("decline"))
    branch.run("record", "mailed", entry)
    branch.run("appeal", entry, "--grounds", "That was someone else")
    branch.run("sign", entry, "--outcome", "approve", "--reason", "So it was", "--key", branch.lender.hire("reviewer"))
    assert "no notice to mail" in branch.run("record", "mailed", entry).err
    assert "we have approved" in branch.letters(entry)[0]


def test_a_notice_uses_the_templates_of_its_own_release(branch):
    before = branch.decide("decline")
    (own := branch.lender.folder / "own/en").mkdir(parents=True)
    (own / "decline.html").write_text(shipped_templates()["en/decline.html"].replace("are sorry", "regret"))
    branch.lender.approve(branch.lender.policy.read_text() + 'templates = "own"\n')
    after = branch.decide("decline")
    (own / "decline.html").unlink()
    assert "We are sorry" in branch.letters(before)[0]
    assert "We regret" in branch.letters(after)[0]


@pytest.mark.parametrize(("outcome", "more"), [("decline", ""), ("approve", 'score = "own"\n')])
def test_one_persons_report_is_never_on_anothers_letter(branch_with, outcome, more):
    branch = branch_with(("[inputs]", SECOND_PERSON), more=SECOND_BUREAU + more)
    first, second = branch.letters(branch.decide(outcome, tier="B", **PARTNER))
    for theirs in ("Second Person", "9 Elm Road", "Other Bureau", "score: 257", "Liens"):
        assert (theirs in first, theirs in second) == (False, True)
    for theirs in ("Main Street", "Example Bureau", "300 to 900", "Balances are too high"):
        assert (theirs in first, theirs in second) == (True, False)
    assert "Bankruptcy" not in second


def test_the_lenders_own_score_can_be_the_one_disclosed(branch_with):
    branch = branch_with(more='score = "own"\n')
    (text,) = branch.letters(entry := branch.decide("decline"))
    score, lowest, highest = map(int, re.search(r"Your score: (\d+) Range of scores: (-?\d+) to (\d+)", text).groups())
    assert lowest < score == branch.lender.standing(entry).record.score <= highest
    assert "Source of the score: Example Bank" in text
    assert "Balances are too high" not in text


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"bureau_date": None}, "its range and date"),
        ({"factor_1": None, "factor_2": None}, "its key factors"),
        ({"street": None, "city": None}, "a name and an address"),
    ],
)
def test_a_deficient_letter_is_neither_written_nor_kept(branch, cells, message):
    ran = branch.run("notice", entry := branch.decide("decline", **cells))
    assert (ran.code, message in ran.err) == (2, True)
    assert branch.steps(entry, "notice") == list(branch.home.glob("notices/*")) == []


def test_key_factors_stop_at_four_but_inquiries_always_appear():
    assert key_factors(list("ABCDE")) == tuple("ABCD")
    assert key_factors([*"ABCDE", "Number of inquiries"]) == (*"ABCD", "Number of inquiries")
    assert key_factors(["Enquiries", *"AABCDE"]) == ("Enquiries", *"ABC")


def test_the_tiers_that_need_no_pricing_notice():
    assert [best_tiers(count) for count in range(2, 11)] == [1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert all(0.3 <= best_tiers(count) / count <= 0.4 for count in range(8, 101))


@pytest.mark.parametrize(
    ("pricing", "tier", "notified"),
    [
        ('"tiers"', "A", False),
        ('"tiers"', "B", True),
        ('"none"', "B", False),
        ('"everyone"', "A", True),
        ('"score", cutoff = 899, calculated = TODAY', "A", True),
        ('"score", cutoff = 301, calculated = TODAY', "B", False),
        ('"score", cutoff = 301, calculated = 2020-01-01', "B", True),
    ],
)
def test_who_gets_a_pricing_notice(branch_with, days_later, pricing, tier, notified):
    branch = branch_with(more=f"pricing = {{ method = {pricing.replace('TODAY', str(days_later(0)))} }}\n")
    assert ("less favorable" in branch.letters(branch.decide("approve", tier=tier))[0]) == notified


def test_by_the_score_method_someone_with_no_score_is_notified(branch_with, days_later):
    pricing = f'pricing = {{ method = "score", cutoff = 301, calculated = {days_later(0)} }}\n'
    branch = branch_with(('score = "bureau"', 'score = "disclosed"'), more=pricing)
    entry = branch.decide("approve", disclosed=None)
    (text,) = branch.letters(entry)
    assert "less favorable" in text
    assert "Your credit score" not in text


def test_a_business_can_be_offered_its_reasons_on_request_and_gets_no_pricing_notice(branch_with):
    branch = branch_with(BUSINESS, more='business_reasons = "on_request"\n')
    (text,) = branch.letters(entry := branch.decide("decline"))
    assert "within 60 days of this notice" in text
    assert "Bankruptcy" not in text
    assert "Bankruptcy" in branch.letters(entry, "--with-reasons")[0]
    assert "less favorable" not in branch.letters(branch.decide("approve", tier="B"))[0]


def test_the_applicants_language_is_used_or_the_letter_is_refused(branch_with):
    language = 'revenue = "revenue"\n', 'revenue = "revenue"\nlanguage = "language"\n'
    branch = branch_with(language)
    assert "Hemos aprobado" in branch.letters(branch.decide("approve", language="es-MX"))[0]
    for entry in (branch.decide("decline", language="Vietnamese"), branch.decide("decline", language="fr")):
        assert "--language" in branch.run("notice", entry).err
        assert "We are sorry" in branch.letters(entry, "--language", "en")[0]


def test_a_batch_is_one_pdf_and_a_manifest_whose_cells_stay_text(branch, days_later):
    names = "=cmd()", "<script>x</script>", "Nguyễn Thị Hằng"
    entries = [
        branch.decide(outcome, name=name)
        for outcome, name in zip(("decline", "approve", "incomplete"), names, strict=True)
    ]
    unprintable, _ = branch.decide("decline", name="王小明"), branch.decide("decline", sign=False)
    ran = branch.run("notice", "--batch", "--json")
    assert (ran.code, ran.json["letters"], list(ran.json["refused"])) == (1, 3, [str(unprintable)])
    assert branch.steps(unprintable, "notice") == []
    folder = branch.home.joinpath(ran.json["folder"])
    pages = letters.pdf_pages((folder / "letters.pdf").read_bytes())
    rows = list(csv.DictReader((folder / "manifest.csv").read_text(encoding="utf-8-sig").splitlines()))
    rows.sort(key=lambda row: int(row["entry"]))
    assert [row["name"] for row in rows] == ["'=cmd()", *names[1:]]
    assert all(name in pages[int(row["first_page"]) - 1] for name, row in zip(names, rows, strict=True))
    assert branch.run("notice", "--batch", "--json").json["letters"] == 0
    assert branch.run("notice", "--batch", "--again", "--json").json["letters"] == 3
    assert branch.run("record", "mailed", "--file", folder / "manifest.csv", "--on", days_later(0)).code == 0
    assert [branch.case(entry).due for entry in entries] == [None] * 3
    assert branch.run("notice", "--batch", "--again", "--json").json["letters"] == 0


def test_a_full_batch_leaves_the_rest_for_the_next(branch, monkeypatch):
    monkeypatch.setattr(notice_files, "MOST_IN_BATCH", 2)
    for _ in range(3):
        branch.decide("decline")
    runs = [branch.run("notice", "--batch", "--json").json for _ in range(2)]
    assert [(ran["letters"], ran["more"]) for ran in runs] == [(2, True), (1, False)]


def test_files_are_private_and_erasure_leaves_none_under_the_home(branch, tmp_path):
    entry = branch.decide("decline", name="Zebulon Quartermain")
    branch.run("notice", entry)
    branch.run("notice", entry, "--batch")
    assert branch.run("notice", entry, "-o", tmp_path / "out/letter.pdf").code == 0
    written = [*branch.home.joinpath("notices").rglob("*"), tmp_path / "out/letter.pdf"]
    assert len(written) == 7
    assert not any(path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO) for path in written)
    assert "Erasure would not find" in branch.run("notice", entry, "-o", branch.home / "letters").err
    second = branch.lender.hire("privacy", "privacy").read_text()
    with branch.lender.ledger() as ledger:
        ledger.privacy.set_retention(ledger.people.authenticate(), {"consumer": 0}, "A test")
        for key in (None, second):
            ledger.privacy.erase(ledger.people.authenticate(key), [entry])
    assert not any(path.suffix == ".pdf" or b"Zebulon" in path.read_bytes() for path in branch.home.rglob("*.*"))
    assert "erased" in branch.run("notice", entry).err


def test_someone_with_no_right_to_a_case_gets_no_letter(branch):
    entry, key = branch.decide("decline"), branch.lender.hire("modeller", "modeller")
    assert branch.run("notice", entry, "--key", key).code == branch.run("notice", "--batch", "--key", key).code == 2
    assert list(branch.home.glob("notices/*")) == []


@pytest.mark.parametrize(
    "arguments", [[], [9999], [1, 2], ["--overdue", "--batch"], [1, "--again"], ["--batch", "--format", "html"]]
)
def test_a_muddled_request_is_bad_input(branch, arguments):
    assert branch.run("notice", *arguments).code == 2
