"""What the benchmarks share: their arguments, the real loan tables split as measured, a timer and a printer."""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from aboveboard import formulas
from aboveboard.scorecard.sample import split_sample
from aboveboard.scorecard.spec import load_spec

SETS = ["heloc", "taiwan", "give_me_some_credit", "hmeq", "lending_club", "hmda", "sba", "loan_approval"]
RISK_SIGNS = {"rises": 1, "falls": -1}


def arguments(description):
    parser = argparse.ArgumentParser(description=description)
    default = Path(__file__).parents[2] / "shared" / "data" / "loans"
    parser.add_argument("--loans", type=Path, default=default, help="a folder of SET/spec.toml")
    return parser


def load_set(loans, name):
    """The spec, and its loans with every fifth row, from the first, held out."""
    spec = load_spec(loans / name / "spec.toml")
    return spec, split_sample(spec)


def peer_frame(spec, table, keep_special=False):
    """The spec's features as a peer takes them: formulas worked out, and special codes as missing unless kept."""
    columns = {}
    for name, feature in spec.features.items():
        if feature.is_text:
            columns[name] = table.text(name).fill_null("(missing)").to_numpy()
        elif feature.formula:
            formula = formulas.parse(feature.formula)
            columns[name] = formula.evaluate({column: table.numbers(column) for column in formula.columns})
        else:
            values = table.numbers(name)
            codes = [] if keep_special else [code.value for code in feature.special]
            columns[name] = np.where(np.isin(values, codes), np.nan, values)
    return pd.DataFrame(columns)


def monotone_ebm(spec):
    from interpret.glassbox import ExplainableBoostingClassifier

    return ExplainableBoostingClassifier(
        feature_types=["nominal" if feature.is_text else "continuous" for feature in spec.features.values()],
        monotone_constraints=[RISK_SIGNS.get(feature.risk, 0) for feature in spec.features.values()],
        n_jobs=-1,
    )


def timed(work: Callable[[], object]):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def best_seconds(work: Callable[[], object], repeats=5):
    return min(timed(work)[0] for _ in range(repeats))


def verdict(met):
    return "met" if met else "MISSED"
