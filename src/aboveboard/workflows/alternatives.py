"""Search the fitted rows for less discriminatory cards, then compare them all on the hold-out."""

import contextlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic_core import to_json

import aboveboard
from aboveboard.errors import InputError
from aboveboard.fairness.alternatives.approvals import approve, ratios
from aboveboard.fairness.alternatives.record import OnFittedRows, OnHoldout, Rows, SearchRecord, Tried
from aboveboard.fairness.alternatives.search import Search, Trial
from aboveboard.fairness.disparity import SMALLEST_GROUP
from aboveboard.fairness.groups import Floats, attributes_of
from aboveboard.fairness.proxies.findings import remarks_on
from aboveboard.fairness.screening import names_groups
from aboveboard.files import write_files
from aboveboard.progress import Progress, silent
from aboveboard.scorecard import storage
from aboveboard.scorecard.sample import Sample, Split
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec, load_spec
from aboveboard.validation.discrimination import auc, paired_auc_difference
from aboveboard.validation.samples import holdout_weights, scores_of
from aboveboard.workflows.loading import able_to_read
from aboveboard.workflows.text_features import development_answering
from aboveboard.workflows.train import pass_gate

RECORD = "alternatives.json"
PAGE = "alternatives.html"


@dataclass(frozen=True)
class Alternatives:
    """`scorecards` has each candidate's card under its name."""

    record: SearchRecord
    scorecards: dict[str, Scorecard]

    def save(self, folder: str | Path) -> list[Path]:
        """Write the cards, the record and the page. The cards of an earlier search in this folder are removed."""
        from aboveboard.reports.alternatives import alternatives_page

        folder = Path(folder)
        earlier = earlier_cards(folder)
        contents: dict[Path, str | bytes] = {
            folder / name / storage.FILE_NAME: storage.to_json(each.card) for name, each in self.scorecards.items()
        }
        contents[folder / RECORD] = to_json(self.record, indent=2, inf_nan_mode="null") + b"\n"
        contents[folder / PAGE] = alternatives_page(self.record)
        write_files(contents)
        for path in earlier - contents.keys():
            path.unlink()
            with contextlib.suppress(OSError):  # the user keeps something else there
                path.parent.rmdir()
        return list(contents)


def find_alternatives(
    spec: str | Path | Spec, approval_rate: float, data: Any = None, holdout: Any = None, *, progress: Progress = silent
) -> Alternatives:
    """`data` and `holdout` are as for `train`."""
    if not 0 < approval_rate < 1:
        raise InputError(f"An approval rate of {approval_rate:g} is not between 0 and 1. For 80%, give 0.8.")
    spec = spec if isinstance(spec, Spec) else load_spec(spec)
    if not names_groups(spec):
        raise InputError("The spec names no protected attribute, so there is no gap to narrow. Add [protected.NAME].")
    split, gate = pass_gate(spec, data, holdout, progress, development_answering(progress))
    comparison = _Comparison(spec, split, approval_rate)
    search = Search(gate, split.fit, approval_rate, auc, progress)
    if all(each.too_few for each in search.base.ratios):
        raise InputError(
            f"{split.fit.table.origin}: no group and its reference both have {SMALLEST_GROUP} loans to fit on, which "
            "is too few to tell whether there is a gap. Add loans, or merge groups."
        )
    causes = search.kept(search.run())
    progress("Comparing on the hold-out")
    kept = [trial for trial, cause in causes.items() if cause is None]
    names = {trial: f"{number:02}_{trial.method}" for number, trial in enumerate(kept)}
    tried = comparison.of(causes, names)
    record = SearchRecord(
        model=spec.name,
        version=aboveboard.__version__,
        approval_rate=approval_rate,
        fitted=_rows(split.fit),
        holdout=_rows(split.holdout),
        holdout_rule=split.holdout_rule,
        rows_left_out=split.rows_left_out,
        behind=tuple(each.name for each in search.behind),
        remarks=(*split.notes, *remarks_on(gate.inputs)),
        candidates=tuple(each for each in tried if each.name),
        not_kept=tuple(each for each in tried if not each.name),
    )
    return Alternatives(
        record, {name: able_to_read(trial.scorecard) for trial, name in names.items() if trial.scorecard}
    )


def earlier_cards(folder: Path) -> set[Path]:
    """The cards that an earlier search left in a folder. Any other would be lost, or taken for a candidate."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write to.")
    try:
        listed = {(each["name"], each["hash"]) for each in json.loads((folder / RECORD).read_bytes())["candidates"]}
    except OSError, ValueError, KeyError, TypeError:
        listed = set()
    found = set(folder.glob(f"*/{storage.FILE_NAME}"))
    for path in sorted(found):
        if not listed or (path.parent.name, storage.content_hash(storage.read_unchecked(path)[0])) not in listed:
            raise InputError(f"{path} is not from an earlier search in this folder. Move it, or name a new folder.")
    return found


class _Comparison:
    """Made before the search, so that a hold-out that cannot be used is refused at once."""

    def __init__(self, spec: Spec, split: Split, rate: float) -> None:
        self._held, self._rate = split.holdout, rate
        if not len(self._held):
            raise InputError(f"{self._held.table.origin}: no loan is left to compare on. Check the outcomes there.")
        self._attributes = attributes_of(spec, self._held.table, require_reference=False)
        self._weight = holdout_weights(spec, split)

    def of(self, causes: dict[Trial, str | None], names: dict[Trial, str]) -> list[Tried]:
        """`causes` says why each trial was not kept. The first is the base card."""
        scores = {trial: scores_of(trial.scorecard, self._held) for trial in causes if trial.scorecard}
        base_scores = next(iter(scores.values()))
        base_approved = approve(base_scores, self._weight, self._rate).share

        def tried(trial: Trial) -> Tried:
            known = names.get(trial), trial.method, trial.description, trial.settings, trial.method == "penalty"
            if not trial.scorecard:
                return Tried(*known, causes[trial])
            held = self._measure(scores[trial], base_scores, base_approved)
            return Tried(*known, causes[trial], trial.scorecard.hash, OnFittedRows(trial.auc, trial.ratios), held)

        return [tried(trial) for trial in causes]

    def _measure(self, scores: NDArray[np.int64], base_scores: NDArray[np.int64], base_approved: Floats) -> OnHoldout:
        held, weight = self._held, self._weight
        approvals = approve(scores, weight, self._rate)
        change = paired_auc_difference(scores, base_scores, held.bad, held.weight)
        return OnHoldout(
            auc=auc(scores, held.bad, held.weight),
            auc_change=change.value,
            auc_change_interval=None if change.low is None or change.high is None else (change.low, change.high),
            cutoff=approvals.cutoff,
            tied_share=approvals.tied_share,
            bad_rate_of_approved=float(np.average(held.bad, weights=weight * approvals.share)),
            groups=ratios(self._attributes, approvals.share, base_approved, weight),
        )


def _rows(sample: Sample) -> Rows:
    return Rows(Path(sample.table.origin).name, sample.table.digest(), len(sample))
