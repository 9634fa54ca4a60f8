"""Generated loans with a protected group, and inputs that stand in for it to known degrees."""

import numpy as np
import polars as pl
import portfolios

import aboveboard

PROTECTED = {"group": {"reference": "A"}}


def loans(rows=4000, seed=0, share=0.3):
    """The AUC for the group is 0.70 for `mild`, 0.92 for `strong` and 0.90 for `district`."""
    random = np.random.default_rng(seed)
    member = random.random(rows) < share
    bureau, mild = random.normal(size=rows), random.normal(size=rows) + 0.74 * member
    risk = -1.5 - bureau + 0.4 * mild + 0.5 * member
    return pl.DataFrame(
        {
            "bureau": bureau,
            "mild": mild,
            "strong": random.normal(size=rows) + 2 * member,
            "district": random.integers(0, 100, rows) * 2 + (member ^ (random.random(rows) < 0.1)),
            "broker": random.integers(0, 200, rows),
            "group": np.where(member, "B", "A"),
            "status": np.where(random.random(rows) < 1 / (1 + np.exp(-risk)), "bad", "good"),
        }
    )


def with_proxy_pair():
    """`left` and `right` tell nothing alone. Together they give the group, and with it the risk."""
    random = np.random.default_rng(0)
    left, right = random.integers(0, 2, (2, 4000))
    bad = random.random(4000) < np.where(left == right, 0.5, 0.1)
    return loans().with_columns(
        left=left, right=right, group=np.where(left == right, "B", "A"), status=np.where(bad, "bad", "good")
    )


def spec(features, **settings):
    """Each feature is given by its risk, or in full. `bureau` is always there."""
    in_full = {name: {"risk": given} if isinstance(given, str) else given for name, given in features.items()}
    return portfolios.spec({"bureau": {"risk": "falls"}} | in_full, **{"protected": PROTECTED} | settings)


def train(frame, features, **settings):
    return aboveboard.train(spec(features, **settings), frame)
