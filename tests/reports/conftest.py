"""One model, trained from files whose every name is awkward, for many tests to read."""

import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import portfolios
import pytest
from commands import run

import aboveboard

MARKUP = '</style></svg><script>alert(1)</script><img src=x.png> #panic("run") $x$ {{ 7 * 7 }} *b*'
SPEC = f"""
name = '{MARKUP}'
data = "absent.csv"
id = "loan_id"
cutoff = 600

[target]
column = "status"
bad = ["bad"]
good = ["good"]

[features]
revenue = {{ risk = "falls", label = 'Revenue {MARKUP}' }}
bureau = {{ risk = "falls", special = [-9, -8], code = "HIS-LIMITED" }}
term = {{ risk = "free" }}
leverage = {{ formula = "loan / revenue", risk = "rises", edges = [0.031, 0.0340001, 0.5] }}
sector = {{ risk = "category" }}
branch = {{ risk = "category" }}

[protected.group]
reference = "A"

[documentation]
purpose = '{MARKUP}'
"""


def awkward_loans():
    """Group B has the low bureau scores and a branch of its own. Group C is three people, in a sector of their own."""
    loans, random = portfolios.loans(4000), np.random.default_rng(1)
    row = np.arange(loans.height)
    in_b = random.random(loans.height) < np.where(loans["bureau"] < 660, 0.5, 0.25)
    few = np.isin(row, [1, 2, 3])
    return loans.with_columns(
        loan_id="LOAN-" + pl.col("loan_id"),
        group=np.where(few, "C", np.where(in_b, f"B {MARKUP}", "A")),
        branch=np.where(in_b ^ (random.random(loans.height) < 0.05), "east", "west"),
        sector=np.where(few, "Rarity Ltd", loans["sector"].replace("Food", "<b>Food</b>").to_numpy()),
        status=np.where(row >= 3950, "open", np.where(few, "bad", loans["status"].to_numpy())),
    )


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    root = tmp_path_factory.mktemp("report")
    spec, data, folder = root / "specs" / "my spec.toml", root / "the loans.csv", root / "model"
    spec.parent.mkdir()
    spec.write_text(SPEC)
    loans = awkward_loans()
    loans.write_csv(data)
    ran = run("train", spec, "--data", data, "--decimal", ".", "-o", folder)
    assert ran.code == 0, ran.err
    return SimpleNamespace(
        root=root,
        spec=spec,
        data=data,
        folder=folder,
        loans=loans,
        markup=MARKUP,
        ran=ran,
        scorecard=aboveboard.load(folder),
        facts=json.loads((folder / "report.json").read_bytes()),
        html=(folder / "report.html").read_text(encoding="utf-8"),
    )
