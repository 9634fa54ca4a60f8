"""New, certified versions of a card: imported from a points table, edited, or recalibrated."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard import tables as table_files
from aboveboard.errors import InputError
from aboveboard.fairness.proxies.gate import ProxyGate
from aboveboard.fairness.screening import screen
from aboveboard.files import refuse_overwriting
from aboveboard.reports.formats import exclusions
from aboveboard.scorecard import storage
from aboveboard.scorecard.assembly import assemble
from aboveboard.scorecard.card import Calibration, Version
from aboveboard.scorecard.points_table.changes import TableChange, table_changes
from aboveboard.scorecard.points_table.importing import narrowed, tables_from
from aboveboard.scorecard.points_table.rows import points_frame, read_sheet
from aboveboard.scorecard.sample import Split, split_sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec, load_spec
from aboveboard.workflows.loading import answering_for, load
from aboveboard.workflows.text_features import development_answering, with_answers, with_text_read


@dataclass(frozen=True)
class Loans:
    """A spec, and files that replace its loans and its hold-out, as in `train`."""

    spec: Path
    data: Path | None = None
    holdout: Path | None = None


@dataclass(frozen=True)
class NewVersion:
    """`changes` are from the parent's tables. `loans` is how many calibrated the card."""

    path: Path
    hash: str
    version: Version
    loans: int
    calibration: Calibration
    changes: list[TableChange]
    remarks: list[str]


def write_points_table(model: Path, output: Path) -> int:
    refuse_overwriting(output, [model])
    frame = points_frame(load(model).tables)
    table_files.write(frame, output)
    return frame.height


def import_card(points: Path, loans: Loans, output: Path, note: str | None = None, **reading: Any) -> NewVersion:
    _require_free(output)
    scorecard, split, remarks = _from_points(points, loans, Version(origin="imported", note=note), reading)
    return _saved(scorecard, None, split, remarks, output)


def edit_card(model: Path, points: Path, loans: Loans, output: Path, note: str, **reading: Any) -> NewVersion:
    if not note.strip():
        raise InputError("An edit needs a note. Say what was changed and why, with --note.")
    _require_free(output, model)
    parent = load(model)
    version = Version(origin="edited", parent=parent.hash, note=note)
    scorecard, split, remarks = _from_points(points, loans, version, reading)
    return _saved(scorecard, parent, split, remarks, output)


def recalibrate_card(model: Path, loans: Loans, output: Path, note: str | None = None) -> NewVersion:
    """The points stay. `pd`, the counts, and the groups that reasons are measured from come from these loans."""
    _require_free(output, model)
    parent = load(model)
    spec = reading_spec(load_spec(loans.spec), parent)
    split = split_sample(spec, loans.data, loans.holdout)
    spec, split = with_answers(spec, split, parent.tables.questions, answering_for(model, on_disk=True))
    version = Version(origin="recalibrated", parent=parent.hash, note=note)
    card = assemble(spec, parent.tables, split.fit, version=version, refit_slope=True)
    return _saved(Scorecard(card, "The recalibrated card"), parent, split, [], output)


def reading_spec(spec: Spec, *scorecards: Scorecard) -> Spec:
    """The spec with the cards' columns in place of its features, so that loans need hold only what the cards read."""
    columns = [column for each in scorecards for column in each.tables.given_columns]
    return spec.replace(features={column: {"risk": "free"} for column in columns})


def _from_points(
    points: Path, loans: Loans, version: Version, reading: dict[str, Any]
) -> tuple[Scorecard, Split, list[str]]:
    spec = load_spec(loans.spec)
    sheet = read_sheet(points, spec, **reading)
    spec, dropped = narrowed(spec, sheet)
    spec = screen(spec)
    spec, split = with_text_read(spec, split_sample(spec, loans.data, loans.holdout), development_answering())
    gate = ProxyGate(spec, split.fit)
    tables, remarks = tables_from(sheet, spec, split.fit, reading.get("decimal"))
    card = assemble(spec, tables, split.fit, version=version, refit_slope=True)
    scorecard = Scorecard(card, sheet.origin)
    gate.refuse_proxies(scorecard)
    return scorecard, split, [*sheet.notes, *dropped, *remarks]


def _require_free(output: Path, parent: Path | None = None) -> None:
    if parent:
        refuse_overwriting(output / storage.FILE_NAME, [parent, parent / storage.FILE_NAME])
    if any(output.glob("report.*")):
        raise InputError(f"{output} holds another card's report, which would not describe this one. Use a new folder.")


def _saved(
    scorecard: Scorecard, parent: Scorecard | None, split: Split, remarks: list[str], output: Path
) -> NewVersion:
    card = scorecard.card
    remarks = [*split.notes, *exclusions(split.rows_left_out), *remarks]
    if parent and parent.card.cutoff != card.cutoff:
        remarks.append(
            f"The cut-off is now the spec's, {card.cutoff or 'none'}. It was {parent.card.cutoff or 'none'}."
        )
    changes = table_changes(parent.tables, card.tables) if parent else []
    return NewVersion(
        scorecard.save(output), scorecard.hash, card.version, len(split.fit), card.calibration, changes, remarks
    )
