import json

import lenders
import polars as pl
import pytest
from commands import run

from aboveboard.ledger import Ledger
from aboveboard.scorecard.scorer import Scorecard, load


class Desk:
    """A policy with its card, and a home with a second person in it, worked through the command line."""

    def __init__(self, root):
        self.root, self.folder, self.home, self.key = root, root / "lender", root / "home", root / "second.key"
        self.policy = self.folder / "policy.toml"
        self.save(lenders.scorecard().card)
        self.policy.write_text(lenders.POLICY)
        roles = [word for role in ("validator", "approver", "officer", "privacy") for word in ("--role", role)]
        assert self.run("people", "add", "second", *roles, "-o", self.key).code == 0

    def run(self, *arguments):
        return run(*arguments, "--home", self.home, "--json")

    def inventory(self, *arguments):
        return self.run("inventory", *arguments)

    def second(self, *arguments):
        return self.inventory(*arguments, "--key", self.key)

    def save(self, card):
        Scorecard(card).save(self.folder / "model")

    def report(self, *findings, tested=True, **more):
        facts = {"card_hash": load(self.folder / "model").hash, "fairness_tested": tested, "findings": findings}
        (self.folder / "model" / "report.json").write_text(json.dumps(facts | more))

    def variant(self, *changes):
        path = self.folder / f"variant-{len(list(self.folder.iterdir()))}.toml"
        path.write_text(lenders.policy_with(*changes))
        return path

    def approve(self, policy):
        self.inventory("add", policy)
        self.second("validate", policy)
        assert self.second("approve", policy, "--waiver", "A test.").code == 0

    def decide(self, applications, policy=None, *options, **writing):
        applications.write_csv(self.root / "in.csv", **writing)
        return self.run("decide", policy or self.policy, self.root / "in.csv", "-o", self.root / "out.csv", *options)

    def decided(self, applications, policy=None):
        assert self.decide(applications, policy).code == 0
        return pl.read_csv(self.root / "out.csv")

    def erase(self, application):
        self.run("ledger", "retention", "--consumer", "0", "--reason", "A test.")
        self.run("ledger", "erase", "--application", application)
        assert self.run("ledger", "erase", "--application", application, "--key", self.key).json["erased"]

    def size(self):
        with Ledger(self.home) as ledger:
            return ledger.checkpoint().size


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


@pytest.fixture
def decided(desk):
    """What `decide` wrote for 200 applications."""
    desk.approve(desk.policy)
    return desk.decided(lenders.applications())
