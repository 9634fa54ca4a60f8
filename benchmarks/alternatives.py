"""How far a card within one AUC point raises the adverse impact ratio of Black applicants on HMDA, at 80% approved."""

import time

from harness import arguments

from aboveboard.cli.output import print_table
from aboveboard.workflows.alternatives import find_alternatives

MOST_COST = 0.01
LEAST_GAIN = 0.05


def main() -> None:
    spec = arguments(__doc__).parse_args().loans / "hmda" / "spec_protected.toml"
    started = time.perf_counter()
    record = find_alternatives(spec, 0.8).record
    seconds = time.perf_counter() - started

    black = next(group for group in record.groups if group.attribute == "black")
    trials = (*record.candidates, *record.not_kept)
    cheap = [each for each in trials if each.holdout and each.holdout.auc_change >= -MOST_COST]
    best = {
        method: max(
            (each.holdout for each in cheap if each.method in (method, "base")), key=lambda held: held.of(black).gain
        )
        for method in ("base", "drop", "coarser", "penalty")
    }
    target = max(LEAST_GAIN, 2 * best["drop"].of(black).gain)
    rows = [
        [
            method,
            f"{held.auc:.4f}",
            f"{held.of(black).air:.3f}",
            f"{held.of(black).gain:+.3f}",
            f"{target:+.3f}" if method == "penalty" else "",
        ]
        for method, held in best.items()
    ]
    print_table(["Best within one AUC point", "AUC", "Ratio", "Gain", "Target"], rows)
    print(f"{len(trials)} trials in {seconds:.0f} s")


if __name__ == "__main__":
    main()
