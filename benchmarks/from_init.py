"""Hold-out AUC of `init` then `train`, with no edit between them, beside EBM on the same columns and directions."""

import tempfile
import warnings
from pathlib import Path

import numpy as np
from harness import SETS, arguments, monotone_ebm, peer_frame, verdict
from sklearn.metrics import roc_auc_score

import aboveboard
from aboveboard.scorecard.spec import load_spec
from aboveboard.workflows.init import init_spec

WITHOUT_SPECS = {
    "sba_case": ("sba/SBAcase.11.13.17.csv", "Default", ["1"], []),
    "south_german": ("german/SouthGermanCredit.asc", "kredit", ["0"], []),
    "kiva": ("kiva/kiva_50.csv.gz", "status", ["defaulted"], []),
    "travis": ("hmda/travis_cu_2024_hmda.csv", "action_taken", ["3"], ["1", "2", "8"]),
}
QUICK = [*WITHOUT_SPECS, "hmeq", "loan_approval"]


def from_init(loans, name, folder):
    if name in WITHOUT_SPECS:
        file, target, bad, good = WITHOUT_SPECS[name]
        file = loans / file
    else:
        spec = load_spec(loans / name / "spec.toml")
        file, target, bad, good = spec.data, spec.target.column, list(map(str, spec.target.bad)), []
    return aboveboard.train(init_spec(file, folder / f"{name}.toml", target=target, bad=bad, good=good).output)


def ebm_risk(spec, split):
    def frame(table):
        """EBM takes a direction only on numbers, so an ordered category becomes its rank."""
        ranks = {
            name: table.text(name).replace_strict(each.order, range(len(each.order)), default=None).to_numpy()
            for name, each in spec.features.items()
            if each.order
        }
        return peer_frame(spec, table).assign(**ranks)

    unordered = spec.replace(features={name: each.replace(order=None) for name, each in spec.features.items()})
    ebm = monotone_ebm(unordered).fit(frame(split.fit.table), split.fit.bad.astype(int))
    return ebm.predict_proba(frame(split.holdout.table))[:, 1]


def main():
    parser = arguments(__doc__)
    every = [*WITHOUT_SPECS, *SETS]
    parser.add_argument("--sets", nargs="+", choices=[*every, "all"], default=QUICK, help="EBM takes minutes on all")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"{'':22}{'features':>10}{'directions':>12}{'aboveboard':>12}{'ebm':>10}")
    aucs = []
    with tempfile.TemporaryDirectory() as folder:
        for name in every if "all" in options.sets else options.sets:
            training = from_init(options.loans, name, Path(folder))
            spec, split = training.spec, training.split
            risks = training.scorecard.score(split.holdout.table)["pd"], ebm_risk(spec, split)
            aucs.append([roc_auc_score(split.holdout.bad, risk) for risk in risks])
            directed = sum(each.risk in ("rises", "falls") for each in spec.features.values())
            print(f"{name:22}{len(spec.features):10}{directed:12}{aucs[-1][0]:12.4f}{aucs[-1][1]:10.4f}", flush=True)
    ours, theirs = np.mean(aucs, axis=0)
    print(f"{'mean':44}{ours:12.4f}{theirs:10.4f}\n\nMean AUC at least EBM's: {verdict(ours >= theirs)}")


if __name__ == "__main__":
    main()
