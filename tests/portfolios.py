"""Generated loans, and a card trained on them that uses every kind of feature."""

import functools

import numpy as np
import polars as pl

import aboveboard
from aboveboard.scorecard.spec import Spec

FEATURES = {
    "revenue": {"risk": "falls", "label": "Annual revenue", "group": "Size"},
    "staff": {"risk": "free", "group": "Size"},
    "bureau": {"risk": "falls", "special": [-9, {"value": -8, "limit": "never_above_neutral"}]},
    "enquiries": {"risk": "rises", "special": [-9]},
    "term": {"risk": "free"},
    "leverage": {"formula": "loan / revenue", "risk": "rises"},
    "sector": {"risk": "category"},
    "grade": {"risk": "rises", "order": ["A", "B", "C", "D"]},
}


def loans(rows=6000, seed=0):
    random = np.random.default_rng(seed)
    revenue, loan = np.round(random.lognormal(13, 1, rows), -2), np.round(random.lognormal(11.5, 0.7, rows), -2)
    bureau, enquiries = random.normal(680, 60, rows).round(), random.poisson(1.5, rows).astype(float)
    staff, term = random.geometric(0.15, rows), random.choice([12, 24, 36, 60, 84, 120], rows)
    sector, grade = random.integers(0, 6, rows), random.integers(0, 4, rows)
    risk = -1.6 - (bureau - 680) / 70 + 0.25 * enquiries + 0.3 * np.log(loan / revenue) + 0.2 * grade
    risk += 0.2 * sector - 0.3 * np.log(staff) + np.where(sector < 2, 1.0, -0.5) * (term - 56) / 40
    risk -= (bureau - 680) / 90 * np.where(term > 40, 0.8, -0.8)
    no_file, thin_file = random.random(rows) < 0.05, random.random(rows) < 0.04
    risk = np.where(no_file, 0.0, risk - thin_file)
    bureau[thin_file], bureau[no_file], enquiries[no_file] = -8, -9, -9
    revenue[random.random(rows) < 0.06] = np.nan
    sectors = np.array(["Retail", "Food", "Building", "Health", "Transport", "O'Neil & <Co>"])
    return pl.DataFrame(
        {
            "loan_id": [f"{number:06}" for number in range(rows)],
            "revenue": revenue,
            "loan": loan,
            "staff": staff,
            "bureau": bureau,
            "enquiries": enquiries,
            "term": term,
            "sector": sectors[sector],
            "grade": np.array(list("ABCD"))[grade],
            "status": np.where(random.random(rows) < 1 / (1 + np.exp(-risk)), "bad", "good"),
        },
        nan_to_null=True,
    )


def spec(features=None, **settings):
    """With other features than the usual ones, nothing but the target is assumed."""
    usual = {} if features else {"id": "loan_id", "cutoff": 600, "special_reasons": {-9: "No bureau record"}}
    content = {"target": {"column": "status", "bad": ["bad"]}, "features": features or FEATURES} | usual | settings
    return Spec.checked(content, "spec")


@functools.cache
def training():
    return aboveboard.train(spec(), loans())


def fitted_on_all(frame, features=None, **settings):
    return aboveboard.train(spec(features, **settings), frame, holdout=frame).scorecard
