"""The `train` command's work, and what it tells its user, with or without a report."""

from dataclasses import dataclass, replace
from pathlib import Path

from aboveboard.progress import Progress
from aboveboard.reports.model.findings import Finding
from aboveboard.scorecard.spec import Reading, load_spec
from aboveboard.validation.discrimination import auc
from aboveboard.validation.samples import holdout_weights, scores_of
from aboveboard.workflows.model_folder import Written, write_model
from aboveboard.workflows.train import Training, train


@dataclass(frozen=True)
class Summary:
    """`findings` is None without a report. `left_out` names the features that the proxy gate refused,
    and `remarks` say why. `notes` tell of anything odd in reading the files.
    """

    name: str
    hash: str
    features: int
    pairs: int
    rows_fitted: int
    rows_held_out: int
    holdout_auc: float | None
    claims_proved: int
    left_out: list[str]
    remarks: list[str]
    rows_left_out: dict[str, int]
    notes: list[str]
    findings: list[Finding] | None
    files: list[Path]
    removed: list[Path]


def train_to_folder(
    spec_path: Path,
    folder: Path,
    data: Path | None,
    holdout: Path | None,
    *,
    reading: Reading,
    report: bool,
    progress: Progress,
) -> Summary:
    spec = load_spec(spec_path).read_as(reading)
    training = replace(train(spec, data, holdout, progress=progress), spec_path=spec_path)
    return _summary(training, write_model(training, folder, report, progress))


def _summary(training: Training, written: Written) -> Summary:
    scorecard, split = training.scorecard, training.split
    return Summary(
        name=scorecard.card.name,
        hash=scorecard.hash,
        features=len(scorecard.tables.features),
        pairs=len(scorecard.tables.pairs),
        rows_fitted=len(split.fit),
        rows_held_out=len(split.holdout),
        holdout_auc=auc(scores_of(scorecard, split.holdout), split.holdout.bad, holdout_weights(training.spec, split)),
        claims_proved=len(scorecard.certificate.checks),
        left_out=[name for name in training.given_spec.features if name not in training.spec.features],
        remarks=training.remarks,
        rows_left_out=split.rows_left_out,
        notes=split.notes,
        findings=written.facts.findings if written.facts else None,
        files=written.files,
        removed=written.removed,
    )
