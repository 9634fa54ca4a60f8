"""Small generated portfolios for validation, challengers and monitoring."""

import dataclasses
import datetime
import json

import numpy as np
import polars as pl
import portfolios

import aboveboard

FEATURES = {"bureau": {"risk": "falls"}, "debt": {"risk": "rises"}, "channel": {"risk": "category"}}


def loans(rows=3000, seed=0, bend=0.0):
    """A year of loans in date order. `bend` makes the lowest debts risky too, against the declared direction."""
    random = np.random.default_rng(seed)
    bureau, debt = random.normal(size=(2, rows))
    risk = -1.2 - 1.2 * bureau + 0.6 * debt + bend * (debt**2 - 1)
    return pl.DataFrame(
        {
            "bureau": (680 + 50 * bureau).round(),
            "debt": (40 + 8 * debt).round(1),
            "channel": random.choice(["web", "branch"], rows),
            "opened": [datetime.date(2023, 1, 1) + datetime.timedelta(row * 365 // rows) for row in range(rows)],
            "status": np.where(random.random(rows) < 1 / (1 + np.exp(-risk)), "bad", "good"),
        }
    )


def train(frame=None, holdout=None, features=FEATURES, target=None, **settings):
    target = {"column": "status", "bad": ["bad"]} | (target or {})
    return aboveboard.train(
        portfolios.spec(features, target=target, **settings), loans() if frame is None else frame, holdout
    )


def as_json(result):
    return json.dumps(dataclasses.asdict(result), allow_nan=False)


def codes(result):
    return {finding.code for finding in result.findings}
