import lenders
import portfolios
import pytest
from commands import run
from lenders import policy_with

from aboveboard import InputError
from aboveboard.policy import Decider, load_policy, parse_policy, warnings
from aboveboard.policy.wording import wording_fault


def rule(when):
    return ('"bankruptcies > 0"', f"'''{when} '''")


def decider(*changes, more="", card=None):
    return Decider(card or lenders.scorecard(), parse_policy(policy_with(*changes, more=more)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("max = 569", "max = 560"), "no band holds the scores from 561 to 569"),
        (("max = 569", "max = 570"), "'low' and 'gray' overlap"),
        (("max = 569", "min = 300\nmax = 569"), "just below 300"),
        (("min = 600", "min = 600\nmax = 850"), "above 850"),
        (("min = 570\nmax = 679", "min = 600\nmax = 679"), "no tier holds the scores just below 600"),
        (('min = 600\noutcome = "approve"', 'min = 600\noutcome = "decline"'), "A higher score is safer"),
        (("rate = 0.08", "rate = 8"), "Write 8.5% as 0.085"),
        (("round_offers_to", "round_offer_to"), "Did you mean 'round_offers_to'"),
        (('name = "minor"', 'name = "bankruptcy"'), "2 rules are named"),
        (('reason = "Bankruptcy in the last seven years"', ""), "'rules.1.reason' is required"),
        (("Bankruptcy in the last seven years", "Internal policy"), "not a specific reason"),
        (('max_amount = "revenue"', ""), "needs `max_amount`"),
        (('amount = "loan"', ""), "as `amount` under"),
        (("always = 300", 'always = "low"'), "whole numbers"),
        (('ids = ["tax_id"]', 'ids = ["sex"]'), "'sex' is protected"),
        (('protected = ["sex"]', 'protected = ["grade"]'), "the card scores 'grade'"),
        (rule("bankruptcy > 0"), "not an input. Did you mean 'bankruptcies'"),
        (rule("bankruptcies +"), "rule 'bankruptcy', `when`: Formula, character"),
        (rule("bankruptcies * 2"), "not a test"),
        (rule("1 > 0"), "not a test"),
        (rule("score < 600"), "only a band may refuse"),
        (rule("bureau == -9"), r"Write is_missing\(bureau\)"),
        (rule("bureau == 'x'"), "is read as a number"),
        (rule("sector > 3"), "a category"),
        (rule("sector == 'N/A'"), "missing value"),
        (rule("sector == 'Public assistance'"), "prohibited basis"),
        *((rule(f"{name} == 1"), "prohibited basis") for name in ("race", "applicant_sex", "is_married", "religion")),
        *((rule(when), "only to find a minor") for when in ("age > 70", "age < 25", "not age < 18", "age * 2 < 18")),
    ],
)
def test_a_faulty_policy_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        decider(change)


def test_a_rule_may_find_a_minor_among_co_applicants():
    when = "age <= 17 or coalesce(co_applicant_age, 99) < 18"
    assert "co_applicant_age" in decider(("[inputs]", "[inputs]\nco_applicant_age = {}"), rule(when)).inputs.required


def test_declines_are_automatic_only_on_a_stated_authority():
    with pytest.raises(InputError, match="decline_authority"):
        decider(more="[automatic]\ndecline = true")
    allowed = decider(more='[automatic]\ndecline = true\ndecline_authority = "Board minute 12"')
    assert "Board minute 12" in warnings(allowed.policy, allowed.scorecard.card)[-1].text


def test_pricing_on_expected_loss_needs_a_population_pd():
    change = ("rate = 0.115", 'rate = "0.07 + 0.45 * pd"')
    assert decider(change).policy.tiers[1].rate == "0.07 + 0.45 * pd"
    with pytest.raises(InputError, match="sample's only"):
        decider(change, card=portfolios.training().scorecard)


def test_what_needs_a_second_look_is_warned_of():
    inputs = ("[inputs]", "[inputs]\npart_time = {}\nzip_code = {}")
    found = decider(
        inputs, rule("part_time == 1 or zip_code == '00501' or sector == 'Retale'"), ("569", "568"), ("570", "569")
    )
    said = " ".join(caution.text for caution in warnings(found.policy, found.scorecard.card))
    assert all(part in said for part in ("income type", "a small area", "Did you mean 'retail'", "declines below 569"))


@pytest.mark.parametrize(
    "text",
    [
        "Based on our internal standards",
        "Does not meet bank  policy",
        "You did not reach the qualifying score",
        "Score below cut-off",
        "Other",
        "A credit report was used",
        "Incomplete application",
        "Marital status",
        "...",
    ],
)
def test_vague_or_unlawful_wording_is_refused(text):
    assert wording_fault(text)


@pytest.mark.parametrize(
    "text",
    ["Insurance policy has lapsed", "Too few credit references", "Other debts are too high", "Thu nhập quá thấp"],
)
def test_specific_wording_passes(text):
    assert wording_fault(text) is None


@pytest.mark.parametrize(
    ("content", "message"), [(b"a = ", "not valid TOML"), (b"\xff", "UTF-8"), (b" " * 2**20, "over")]
)
def test_a_file_that_is_no_policy_is_refused(tmp_path, content, message):
    (tmp_path / "p.toml").write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_policy(tmp_path / "p.toml")


def test_a_new_policy_passes_its_check_once_the_lender_is_named(tmp_path):
    model, policy = lenders.scorecard().save(tmp_path / "model"), tmp_path / "rules" / "policy.toml"
    assert run("policy", "new", model, "-o", policy).code == 0
    assert run("policy", "new", model, "-o", policy).code == 2
    unnamed = run("policy", "check", policy)
    assert (unnamed.code, "creditor" in unnamed.out) == (1, True)
    policy.write_text(policy.read_text() + lenders.POLICY.partition("[notices]")[2])
    lenders.applications().write_csv(tmp_path / "a.csv")
    checked = run("policy", "check", policy, tmp_path / "a.csv", "--json").json
    assert sum(checked["bands"].values()) == pytest.approx(1)
    assert sum(checked["trial"]["outcomes"].values()) == 200
    assert run("policy", "check", tmp_path / "absent.toml").code == 2
