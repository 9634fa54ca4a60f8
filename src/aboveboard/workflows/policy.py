"""Writing a first policy, and checking or trying one before anyone is decided by it."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.ledger import OUTCOMES
from aboveboard.policy import Decider, Evaluation, load_policy
from aboveboard.policy.starter import starter_text
from aboveboard.scorecard.scorer import load
from aboveboard.workflows.inventory_evidence import cautions, require_usable
from aboveboard.workflows.release import assemble_release


@dataclass(frozen=True)
class Checked:
    """`bands` has each band's share of the card's baseline. `trial` is None without a file."""

    faults: list[str]
    warnings: list[str]
    release: str | None = None
    required_columns: tuple[str, ...] = ()
    bands: dict[str, float] | None = None
    trial: dict[str, Any] | None = None


def write_starter(model: Path, output: Path) -> None:
    if output.exists():
        raise InputError(f"{output} exists already, and would be lost. Choose another name.")
    place = Path(os.path.relpath(model.resolve(), output.resolve().parent)).as_posix()
    write_files({output: starter_text(load(model).card, place)})


def check_policy(path: Path, applications: Path | None = None, **reading: Any) -> Checked:
    """A faulty policy fails the check. A file that is not there is bad input."""
    if not path.is_file():
        load_policy(path)
    try:
        release = assemble_release(path)
        require_usable(release)
    except InputError as error:
        return Checked(str(error).splitlines(), [])
    policy, card, decider = release.policy, release.scorecard.card, release.decider
    weights = list(zip(card.everyone.scores, card.everyone.score_weights, strict=True))
    total = sum(card.everyone.score_weights)
    bands = {band.name: sum(weight for score, weight in weights if band.holds(score)) / total for band in policy.bands}
    empty = [f"The band {name!r} holds nobody in the card's baseline." for name, share in bands.items() if not share]
    trial, notes = None, []
    if applications:
        table = tables.read(applications, columns=decider.inputs.names, **reading)
        trial, notes = _counted(decider, decider.evaluate(table)), table.notes
    required = tuple(dict.fromkeys((policy.application.id, *decider.inputs.required)))
    return Checked([], [*(text for _, text in cautions(release)), *empty, *notes], release.hash, required, bands, trial)


def _counted(decider: Decider, evaluation: Evaluation) -> dict[str, Any]:
    verdicts = [verdict for verdict in evaluation.verdicts if verdict]
    outcomes = Counter[str](verdict.outcome for verdict in verdicts)
    fired = Counter(name for verdict in verdicts for name in verdict.fired)
    unsettled = Counter(name for verdict in verdicts for name in verdict.unsettled)
    return {
        "rows": len(evaluation.verdicts),
        "outcomes": {outcome: outcomes[outcome] for outcome in OUTCOMES},
        "set_aside": [evaluation.problems[row] for row in sorted(evaluation.problems)],
        "rules": {
            rule.name: {"fired": fired[rule.name], "unsettled": unsettled[rule.name]} for rule in decider.policy.rules
        },
    }
