import numpy as np
import pytest

from aboveboard.scorecard.proposal import vocabulary


def test_leaks_are_found_from_the_data_whatever_they_are_called(book):
    bad, rng = book.bad, book.rng
    lent = rng.integers(10, 400, book.size) * 100.0
    leaks = {
        "copy": np.where(bad, "X", "Z"),
        "zero_unless_bad": np.where(bad & (rng.random(book.size) < 0.6), lent / 10, 0),
        "blank_unless_bad": np.where(bad & (rng.random(book.size) < 0.1), lent, np.nan),
        "blank_unless_good": np.where(~bad & (rng.random(book.size) < 0.7), lent, np.nan),
        "noisy_copy": bad * 5 + rng.normal(size=book.size),
        "share_of_the_loan": lent * np.where(bad, rng.uniform(0.1, 1, book.size), rng.uniform(1, 1.3, book.size)),
    }
    entries = book.entries({"lent": lent} | {f"x{number}": values for number, values in enumerate(leaks.values())})
    assert [name for name, entry in entries.items() if entry.cause != "leak"] == ["bureau", "lent"]


def test_strong_predictors_stay(book):
    strong = book.rng.normal(size=book.size)
    book.draw(4 * strong)
    unfilled = np.where(book.rng.random(book.size) < np.where(book.bad, 0.66, 0.1), np.nan, strong**2)
    entries = book.entries({"x": strong, "payment": unfilled})
    assert (entries["x"].cause, entries["x"].risk, entries["payment"].cause) == (None, "rises", None)
    assert "artefact of process" in entries["payment"].checks[0]


def test_a_knock_out_rule_in_past_decisions_is_no_leak(book):
    bankrupt = book.rng.random(book.size) < 0.1
    book.bad |= bankrupt
    columns = {"prior_bankruptcy": bankrupt.astype(int), "y": np.where(book.bad, "Declined", "Approved")}
    draft = book.draft(columns, bad=["Declined"])
    assert draft.target.kind == "decision"
    assert not draft.left_out
    assert "known at application" in draft.features[-1].checks[0]


@pytest.mark.parametrize(
    "name", ["RecoveryAmt", "amount_repaid", "WriteOffDate", "LAST_PMT", "principal outstanding", "decline_reason_2"]
)
def test_names_of_what_comes_after_booking(name):
    assert vocabulary.AFTER_BOOKING(name)


@pytest.mark.parametrize(
    "name",
    [
        "PAY_AMT1",
        "num_charge_offs",
        "prior_writeoff",
        "months_since_last_payment",
        "total_receivables",
        "total_payroll",
    ],
)
def test_names_of_what_an_application_can_hold(name):
    assert not vocabulary.AFTER_BOOKING(name)
