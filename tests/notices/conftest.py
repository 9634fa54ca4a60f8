import datetime as dt

import lenders
import polars as pl
import pytest

TODAY = dt.datetime.now(dt.UTC).date()


class Branch:
    """A lender whose applications are made to order."""

    def __init__(self, folder, policy):
        self.lender = lenders.lender(folder, policy)
        self.run, self.home, self._count = self.lender.run, self.lender.home, 0

    def decide(self, outcome, *, sign=True, tier="A", **cells):
        """One case with this outcome. An approval falls in `tier`."""
        pool = lenders.applications().with_columns(age=40, bankruptcies=0, enquiries=0).drop_nulls()
        pool = pool.filter(pl.col("loan") < pl.col("revenue"))
        score = lenders.scorecard().score(pool.with_columns(loan_id="id"))["score"]
        least, most = (575, 595) if outcome == "refer" else (690, 999) if tier == "A" else (610, 670)
        row = pool.filter(score.is_between(least, most)).row(0, named=True)
        made = {"decline": {"bankruptcies": 1}, "incomplete": {"revenue": None}}.get(outcome, {})
        if outcome == "counteroffer":
            made = {"loan": row["revenue"] + 1000}
        self._count += 1
        decided = self.lender.decide(pl.DataFrame([row | made | {"id": f"A-{self._count}"} | cells])).frame
        assert decided["outcome"].to_list() == [outcome]
        if sign:
            assert self.run("sign", decided["entry"][0]).code == 0
        return decided["entry"][0]

    def letters(self, entry, *options):
        """The words of each person's letter."""
        ran = self.run("notice", entry, "--format", "text", "--json", *options)
        assert ran.code == 0, ran.err
        return [" ".join(self.home.joinpath(path).read_text(encoding="utf-8").split()) for path in ran.json["files"]]

    def case(self, entry):
        with self.lender.ledger() as ledger:
            return ledger.cases.get(entry)

    def steps(self, entry, kind):
        with self.lender.ledger() as ledger:
            return [step for step in ledger.cases.open(entry).steps if step.entry.kind == kind]


@pytest.fixture
def branch_with(tmp_path):
    return lambda *changes, more="": Branch(tmp_path, lenders.policy_with(*changes, more=more))


@pytest.fixture
def branch(branch_with):
    return branch_with()


@pytest.fixture
def days_later(monkeypatch):
    def move(days):
        day = TODAY + dt.timedelta(days=days)
        monkeypatch.setattr("aboveboard.ledger.entry.now", lambda: f"{day}T23:59:59.000000Z")
        return day

    return move
