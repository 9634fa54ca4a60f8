"""Scoring with four reasons on HELOC, through Python and the command line, beside EBM and XGBoost with TreeSHAP."""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
import xgboost
from harness import arguments, best_seconds, load_set, monotone_ebm, peer_frame, verdict

from aboveboard.scorecard.training import fit

ROWS = 1_000_000
SHAP_ROWS = 3000
SINGLES = 500


def largest_four(contributions):
    return np.argsort(-contributions, axis=1)[:, :4]


def in_python(card, spec, split, frame):
    fitted_on = peer_frame(spec, split.fit.table).to_numpy()
    ebm = monotone_ebm(spec).fit(fitted_on, split.fit.bad)
    settings = {"max_depth": 5, "eta": 0.05, "subsample": 0.8, "colsample_bytree": 0.8, "objective": "binary:logistic"}
    trees = xgboost.train(settings, xgboost.DMatrix(fitted_on, split.fit.bad), 400)
    array = np.where(frame.to_numpy() < 0, np.nan, frame.to_numpy())

    def by_ebm(rows):
        return largest_four(ebm.eval_terms(rows))

    def by_shap(rows):
        return largest_four(trees.predict(xgboost.DMatrix(rows), pred_contribs=True)[:, :-1])

    as_pandas, applicants = frame.to_pandas(), frame.head(SINGLES).to_dicts()
    ours = ROWS / best_seconds(lambda: card.score(frame))
    ours_pandas = ROWS / best_seconds(lambda: card.score(as_pandas))
    of_ebm = ROWS / best_seconds(lambda: by_ebm(array), 3)
    of_shap = SHAP_ROWS / best_seconds(lambda: by_shap(array[:SHAP_ROWS]), 2)
    print(f"Rows a second ({len(card.tables.features)} features, {len(card.tables.pairs)} pairs)")
    print(f"  card.score, Polars   {ours:12,.0f}\n  card.score, pandas   {ours_pandas:12,.0f}")
    for name, rate, wanted in (("EBM and a sort", of_ebm, 5), ("XGBoost, TreeSHAP", of_shap, 1000)):
        print(f"  {name:21}{rate:12,.0f}   {ours / rate:7.1f} times; {wanted} wanted: {verdict(ours >= wanted * rate)}")

    def each(score, items):
        return best_seconds(lambda: [score(item) for item in items], 3) / SINGLES * 1e6

    one, rows = each(card.score_one, applicants), array[:SINGLES, None]
    peers = {"EBM and a sort": each(by_ebm, rows), "XGBoost, TreeSHAP": each(by_shap, rows)}
    print(f"Microseconds for one applicant\n  card.score_one       {one:12.1f}")
    for name, taken in peers.items():
        print(f"  {name:21}{taken:12.1f}   {taken / one:7.1f} times; 10 wanted: {verdict(taken >= 10 * one)}")


def from_the_shell(card, frame, folder):
    card.save(folder)
    frame.head(10).write_csv(folder / "ten.csv")
    frame.write_csv(folder / "million.csv")
    frame.write_parquet(folder / "million.parquet")
    commands = {
        "--help": (["--help"], 0.3),
        "score, ten rows": (["score", ".", "ten.csv", "-o", "out.csv"], 1.5),
        "a million, CSV": (["score", ".", "million.csv", "-o", "out.csv"], None),
        "a million, Parquet": (["score", ".", "million.parquet", "-o", "out.parquet"], None),
    }
    print("Seconds from the shell")
    for name, (words, target) in commands.items():
        command = [Path(sys.executable).with_name("aboveboard"), *words]
        taken = best_seconds(
            lambda command=command: subprocess.run(command, cwd=folder, check=True, capture_output=True), 3
        )
        print(f"  {name:21}{taken:12.2f}" + (f"   {target} wanted: {verdict(taken <= target)}" if target else ""))


def main():
    warnings.simplefilter("ignore")
    spec, split = load_set(arguments(__doc__).parse_args().loans, "heloc")
    card = fit(spec, split.fit).scorecard
    frame = pl.read_csv(spec.data, columns=list(spec.features)).select(list(spec.features))
    frame = frame.sample(ROWS, with_replacement=True, seed=0)
    in_python(card, spec, split, frame)
    with tempfile.TemporaryDirectory() as folder:
        from_the_shell(card, frame, Path(folder))


if __name__ == "__main__":
    main()
