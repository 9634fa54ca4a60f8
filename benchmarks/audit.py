"""Time `audit` on a million decisions against fairlearn's bootstrap, which gives each group's rate an interval."""

import argparse
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from fairlearn.metrics import MetricFrame, selection_rate

import aboveboard

GROUPS = ("White", "Black", "Hispanic", "Asian", "Other")
TARGET = 10


def decisions(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    group = random.choice(len(GROUPS), rows, p=[0.6, 0.13, 0.17, 0.07, 0.03])
    bureau, debt = random.normal(700 - 8 * group, 50), random.gamma(9, 4, rows)
    approved = (bureau - 650) / 30 - (debt - 36) / 10 + random.logistic(size=rows) > 0
    return pl.DataFrame({"race": np.array(GROUPS)[group], "bureau": bureau, "debt": debt, "approved": approved * 1})


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--resamples", type=int, default=10, help="fairlearn's; a usable interval needs hundreds")
    arguments = parser.parse_args()
    frame = decisions(arguments.rows)
    question = {"outcome": "approved", "favorable": 1, "group": "race", "reference": "White"}
    aboveboard.audit(frame.head(1000), **question)  # Neither side is timed on its imports.
    ours, audit = timed(lambda: aboveboard.audit(frame, **question))
    controlled, _ = timed(lambda: aboveboard.audit(frame, **question, control=["bureau", "debt"]))
    approved, race = frame["approved"].to_numpy(), frame["race"].to_pandas()
    theirs, peer = timed(
        lambda: MetricFrame(
            metrics=selection_rate,
            y_true=approved,
            y_pred=approved,
            sensitive_features=race,
            n_boot=arguments.resamples,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )
    )
    difference = max(abs(each.rate - peer.by_group[each.group]) for each in audit.groups)
    print(f"{arguments.rows:,} decisions. The rates differ from fairlearn's by at most {difference:.0e}.")
    print(f"{'':42}{'seconds':>9}{'times as fast':>15}{'target':>8}")
    print(f"{f'fairlearn, only {arguments.resamples} resamples':42}{theirs:9.2f}")
    print(f"{'audit, with intervals and tests':42}{ours:9.2f}{theirs / ours:15.0f}{TARGET:8}")
    print(f"{'audit, with two controls as well':42}{controlled:9.2f}{theirs / controlled:15.0f}")


if __name__ == "__main__":
    main()
