"""The second demo's files: the same lender, with applicants' notes, and a morning's news about its borrowers."""

import json
from dataclasses import replace
from importlib import resources

import numpy as np
import polars as pl

from aboveboard.demo import notes
from aboveboard.demo.portfolio import SEED, Portfolio

RISKY_APPLICATIONS = 0.15

_SPEC = """
# ---- Text. Each question is an input like any other: it has a direction, a certificate and a reason. ----

[features.arrears]
text = "note"
question = "arrears"   # one of the reader's own
reader = "reader"
risk = "rises"
label = "Arrears in the note"
reason = { high = "Your application says that payments are overdue" }

[features.contracts]
text = "note"
question = "contracts"
reader = "reader"
risk = "falls"
label = "Signed orders in the note"
reason = { low = "Your application shows no signed orders or contracts" }

# What else the note holds. It gives no reason, so it is never added to the score.
[advisory]
text = "note"
"""
_POLICY = """
# An approval goes to a person if the note as a whole looks this many points riskier than the score says.
[advisory]
refer_below = -25
"""


def with_notes(portfolio: Portfolio) -> Portfolio:
    """One in fifty applicants tries to instruct the model."""
    rng = np.random.default_rng(SEED)
    loans, applications = portfolio.loans.gather_every(2), portfolio.applications
    of_loans = notes.notes_for((loans["status"] == "Charged off").to_numpy(), rng)["note"]
    of_applications = notes.notes_for(rng.random(applications.height) < RISKY_APPLICATIONS, rng)["note"]
    tried = pl.when(pl.int_range(pl.len()) % 50 == 7).then(pl.lit(notes.INJECTED))
    injected = pl.concat_str(of_applications, tried, separator=" ", ignore_nulls=True).replace("", None)
    return replace(portfolio, loans=loans.with_columns(of_loans), applications=applications.with_columns(note=injected))


def text_files(plain: dict[str, str]) -> dict[str, str]:
    """The first demo's files, with what this one adds."""
    shipped = resources.files(__package__)
    return plain | {
        "spec.toml": plain["spec.toml"] + _SPEC,
        "policy.toml": plain["policy.toml"] + _POLICY,
        "notes-pack.json": json.dumps(notes.PACK, indent=2) + "\n",
        "labelled-notes.csv": notes.labelled_notes(np.random.default_rng(SEED + 1)).write_csv(),
        **{name: shipped.joinpath(name).read_text(encoding="utf-8") for name in ("portfolio.csv", "news.jsonl")},
    }
