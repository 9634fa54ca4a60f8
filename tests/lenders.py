"""A small lender, ready to decide: a card, a policy, an approved release and applications."""

import datetime as dt
import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import portfolios
from commands import run

import aboveboard
from aboveboard.ledger import Ledger, new_key
from aboveboard.workflows.decide.record import standing_of
from aboveboard.workflows.inventory import approved_release

POLICY = """
name = "term-loans"
version = "1"
product = "term-loan"
model = "model"
round_offers_to = 100

[application]
id = "id"
revision = "revision"
received = "received"
completed = "completed"
amount = "loan"
term_months = "term"
revenue = "revenue"
protected = ["sex"]

[[application.parties]]
name = "name"
address = ["street", "city"]
ids = ["tax_id"]

[application.parties.bureau]
agency = { always = "Example Bureau" }
provider = { always = "Example Scores" }
score = "bureau"
low = { always = 300 }
high = { always = 900 }
date = "bureau_date"
key_factors = ["factor_1", "factor_2"]

[inputs]
loan = { required = true, max = 5_000_000 }
revenue = { min = 0, request = "Last year's tax return" }
age = { min = 0, max = 120 }
bankruptcies = { min = 0 }

[[rules]]
name = "minor"
when = "age < 18"
outcome = "decline"
reason = "You are not old enough to sign a contract"

[[rules]]
name = "bankruptcy"
when = "bankruptcies > 0"
outcome = "decline"
reason = "Bankruptcy in the last seven years"

[[rules]]
name = "enquiries"
when = "coalesce(enquiries, 0) >= 6"
outcome = "refer"
reason = "Many recent requests for credit"

[[rules]]
name = "size"
when = "loan > revenue"
outcome = "counteroffer"
max_amount = "revenue"
reason = "The amount is too high for your revenue"

[[bands]]
name = "low"
max = 569
outcome = "decline"

[[bands]]
name = "gray"
min = 570
max = 599
outcome = "refer"

[[bands]]
name = "high"
min = 600
outcome = "approve"

[[tiers]]
name = "A"
min = 680
rate = 0.08

[[tiers]]
name = "B"
min = 570
max = 679
rate = 0.115

[notices]
creditor = { name = "Example Bank", address = ["1 Bank Street", "Springfield, MA 01101"], phone = "555-0100" }
agency = { name = "Example Agency", address = ["2 Agency Avenue", "Washington, DC 20001"] }
bureaus."Example Bureau" = { name = "Example Bureau", address = "PO Box 3, Atlanta, GA", phone = "800-555-0101" }
"""


@functools.cache
def scorecard():
    target = {"column": "status", "bad": ["bad"], "representative": True}
    return portfolios.fitted_on_all(portfolios.loans(), cutoff=570, target=target)


def applications(rows=200, seed=1, first=0):
    """Every outcome occurs among 200. `sex` is protected."""
    random, numbers = np.random.default_rng(seed), range(first, first + rows)
    received = dt.datetime.now(dt.UTC).date() - dt.timedelta(days=3)
    return (
        portfolios.loans(rows, seed)
        .drop("loan_id", "status")
        .with_columns(
            id=pl.Series([f"APP-{number:06}" for number in numbers]),
            revision=1,
            received=received,
            completed=received + dt.timedelta(days=1),
            name=pl.Series([f"Applicant {number}" for number in numbers]),
            street=pl.Series([f"{number + 1} Main Street" for number in numbers]),
            city=pl.lit("Springfield, MA 01101"),
            tax_id=pl.Series([f"TAX-{number}" for number in numbers]),
            bureau_date=received,
            factor_1=pl.lit("Balances are too high"),
            factor_2=pl.lit("Too many inquiries"),
            age=pl.Series(np.where(random.random(rows) < 0.02, 17, random.integers(21, 80, rows))),
            bankruptcies=pl.Series((random.random(rows) < 0.04).astype(int)),
            sex=pl.Series(random.choice(["Female", "Male"], rows)),
        )
    )


def policy_with(*changes, more=""):
    """The usual policy, with each (old, new) text replaced."""
    text = POLICY
    for old, new in changes:
        assert old in text, old
        text = text.replace(old, new)
    return text + more


class Lender(NamedTuple):
    """This process's account founded the home, and so may decide and sign."""

    folder: Path
    policy: Path
    home: Path

    def ledger(self):
        return Ledger(self.home)

    def approve(self, policy_text):
        """Put another policy in force."""
        self.policy.write_text(policy_text, encoding="utf-8")
        with self.ledger() as ledger:
            return approved_release(ledger, self.policy)

    def hire(self, name, *roles, limit=None):
        """Returns their key's file."""
        key, path = new_key(), self.folder / f"{name}.key"
        with self.ledger() as ledger:
            ledger.people.add(ledger.people.authenticate(), name, roles or ["officer"], limit=limit, key=key)
        path.write_text(key)
        return path

    def decide(self, frame=None, **options):
        return aboveboard.decide(self.policy, applications() if frame is None else frame, home=self.home, **options)

    def run(self, *arguments):
        return run(*arguments, "--home", self.home)

    def standing(self, entry):
        with self.ledger() as ledger:
            return standing_of(ledger.cases.open(entry))


def lender(folder, policy_text=POLICY, card=None):
    (card or scorecard()).save(folder / "model")
    ready = Lender(folder, folder / "policy.toml", folder / "home")
    Ledger.create(ready.home).close()
    ready.approve(policy_text)
    return ready
