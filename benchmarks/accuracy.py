"""Hold-out AUC and fitting time on eight real loan tables, beside optbinning, monotone EBM and monotone LightGBM.

optbinning pools a list of special codes in one bin; "opt+codes" is optbinning with a bin for each.
"""

import warnings
from functools import partial

import numpy as np
from harness import RISK_SIGNS, SETS, arguments, load_set, monotone_ebm, peer_frame, timed, verdict
from sklearn.metrics import roc_auc_score

from aboveboard.scorecard.training import fit


def aboveboard(spec, split):
    seconds, fitted = timed(lambda: fit(spec, split.fit))
    return seconds, fitted.scorecard.score(split.holdout.table)["pd"]


def ebm(spec, split):
    return _peer(monotone_ebm(spec), peer_frame(spec, split.fit.table), peer_frame(spec, split.holdout.table), split)


def optbinning(spec, split, bin_for_each_code=False):
    from optbinning import BinningProcess, Scorecard
    from sklearn.linear_model import LogisticRegression

    def special_codes(values):
        return {str(value): [value] for value in values} if bin_for_each_code else values

    trends = {"rises": "ascending", "falls": "descending"}
    settings = {
        name: {
            "monotonic_trend": trends.get(feature.risk, "auto"),
            "special_codes": special_codes([code.value for code in feature.special]) or None,
        }
        for name, feature in spec.features.items()
    }
    categories = [name for name, feature in spec.features.items() if feature.is_text]
    process = BinningProcess(list(spec.features), categorical_variables=categories, binning_fit_params=settings)
    card = Scorecard(process, LogisticRegression(max_iter=1000))
    frames = (peer_frame(spec, sample.table, keep_special=True) for sample in (split.fit, split.holdout))
    return _peer(card, *frames, split, metric_special="empirical", metric_missing="empirical")


def lightgbm(spec, split):
    from lightgbm import LGBMClassifier
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    signs = [RISK_SIGNS.get(feature.risk, 0) for feature in spec.features.values()]
    model = LGBMClassifier(learning_rate=0.03, colsample_bytree=0.6, monotone_constraints=signs, verbose=-1)
    grid = {"num_leaves": [6, 16, 48], "n_estimators": [250, 600]}
    search = GridSearchCV(model, grid, scoring="roc_auc", cv=StratifiedKFold(3, shuffle=True, random_state=0))
    categories = {name: "category" for name, feature in spec.features.items() if feature.is_text}
    frames = (peer_frame(spec, sample.table).astype(categories) for sample in (split.fit, split.holdout))
    return _peer(search, *frames, split)


def _peer(model, fitted_on, held_out, split, **options):
    seconds, _ = timed(lambda: model.fit(fitted_on, split.fit.bad.astype(int), **options))
    return seconds, model.predict_proba(held_out)[:, 1]


def main():
    peers = {
        "optbinning": optbinning,
        "opt+codes": partial(optbinning, bin_for_each_code=True),
        "ebm": ebm,
        "lightgbm": lightgbm,
    }
    parser = arguments(__doc__)
    parser.add_argument("--peers", nargs="*", choices=list(peers), default=["optbinning", "opt+codes", "ebm"])
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tools = {"aboveboard": aboveboard} | {name: peers[name] for name in options.peers}
    aboveboard(*load_set(options.loans, "hmeq"))  # loads the compiled code
    aucs, seconds = {name: [] for name in tools}, dict.fromkeys(tools, 0.0)

    def show(title, values, digits=4):
        print(f"{title:22}" + "".join(f"{value:12.{digits}f}" for value in values), flush=True)

    print(" " * 22 + "".join(f"{name:>12}" for name in tools))
    for name in SETS:
        spec, split = load_set(options.loans, name)
        for tool, run in tools.items():
            taken, risk = run(spec, split)
            seconds[tool] += taken
            aucs[tool].append(roc_auc_score(split.holdout.bad, risk))
        show(name, [each[-1] for each in aucs.values()])
    show("mean", map(np.mean, aucs.values()))
    show("seconds to fit", seconds.values(), digits=1)
    print(f"\nMean AUC of .8315 or more: {verdict(np.mean(aucs['aboveboard']) >= 0.8315)}")
    if "optbinning" in tools:
        print(f"No set below optbinning: {verdict(min(np.subtract(aucs['aboveboard'], aucs['optbinning'])) >= 0)}")
    if "ebm" in tools:
        print(f"At most half of EBM's time: {verdict(seconds['aboveboard'] <= seconds['ebm'] / 2)}")


if __name__ == "__main__":
    main()
