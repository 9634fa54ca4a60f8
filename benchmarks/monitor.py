"""The time to check a file for drift, beside Evidently's drift report on the same rows and columns.

Evidently 0.7 needs pandas 2, so install it in an environment of its own and name that interpreter with --evidently.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import polars as pl
from harness import arguments, best_seconds, load_set, timed, verdict

import aboveboard
from aboveboard.scorecard.training import fit

CASES = [("heloc", 10_000), ("heloc", 100_000), ("give_me_some_credit", 1_000_000)]
TARGET = 5

# PSI is the measure that both give. The report is computed but not rendered.
PEER = """
import sys, time
import pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset

reference, current = map(pd.read_csv, sys.argv[1:])
started = time.perf_counter()
Report([DataDriftPreset(method="psi")]).run(current, reference).dict()
print(time.perf_counter() - started)
"""
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "ITERATIVE_DO_NOT_TRACK": "1"}


def launch(*command):
    return timed(lambda: subprocess.run(command, capture_output=True, text=True, env=os.environ | NO_TELEMETRY))


def measure(options, name, rows, folder):
    """Our seconds and the peer's: on frames in memory, and as a whole process that reads CSV."""
    spec, split = load_set(options.loans, name)
    scorecard = fit(spec, split.fit).scorecard
    reference, held = (
        pl.DataFrame({column: sample.table.numbers(column) for column in scorecard.columns}, nan_to_null=True)
        for sample in (split.fit, split.holdout)
    )
    current, files = held.sample(rows, with_replacement=True, seed=0), [folder / "then.csv", folder / "now.csv"]
    reference.write_csv(files[0])
    current.write_csv(files[1])
    in_memory = best_seconds(lambda: aboveboard.monitor(scorecard, current), 3)
    command, ours = launch(sys.executable, "-m", "aboveboard", "monitor", scorecard.save(folder), files[1], "--json")
    assert json.loads(ours.stdout)["rows"] == rows
    peer_command, peer = launch(options.evidently, "-c", PEER, *files)
    if peer.returncode:
        sys.exit(f"Evidently did not run. Install it, or give --evidently.\n{peer.stderr}")
    return {"in memory": (in_memory, float(peer.stdout.split()[-1])), "process": (command, peer_command)}


def main():
    parser = arguments(__doc__)
    parser.add_argument("--evidently", default=sys.executable, help="a Python that has Evidently")
    options = parser.parse_args()
    print(f"{'set':20}{'rows':>10}  {'timed':10}{'ours, s':>9}{'Evidently, s':>14}{'ratio':>8}  target {TARGET}")
    for name, rows in CASES:
        with tempfile.TemporaryDirectory() as folder:
            for how, (ours, peer) in measure(options, name, rows, Path(folder)).items():
                ratio = peer / ours
                print(f"{name:20}{rows:10,}  {how:10}{ours:9.3f}{peer:14.2f}{ratio:8.1f}  {verdict(ratio >= TARGET)}")


if __name__ == "__main__":
    main()
