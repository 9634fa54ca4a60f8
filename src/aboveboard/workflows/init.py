"""From a table of loans to a spec for a modeller to review."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.fairness import bases
from aboveboard.files import refuse_overwriting, write_files
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.proposal.draft import Draft
from aboveboard.scorecard.proposal.proposing import Standing, propose
from aboveboard.scorecard.proposal.writing import spec_text


@dataclass(frozen=True)
class Proposed:
    """`notes` are about rows of the file that were passed over."""

    output: Path
    draft: Draft
    notes: list[str]


def init_spec(
    file: Path,
    output: Path,
    *,
    target: str,
    bad: Sequence[str],
    good: Sequence[str] = (),
    protected: Sequence[str] = (),
    force: bool = False,
    progress: Progress = silent,
    **reading: Any,
) -> Proposed:
    refuse_overwriting(output, [file])
    if output.is_file() and not force:
        raise InputError(f"{output} already exists, and may hold your edits. Choose another name, or add --force.")
    progress("Reading the loans")
    table = tables.read(file, columns=[target, *protected], **reading)
    draft = propose(table, target, bad, good, protected, _standing, progress)
    given = {key: value for key, value in reading.items() if value is not None}
    write_files({output: spec_text(draft, file.name.split(".")[0] or "scorecard", _seen_from(output, file), given)})
    return Proposed(output, draft, table.notes)


def _standing(name: str) -> Standing:
    basis, caution = bases.basis_of(name), None
    if limited := bases.caution_of(name):
        caution = f"Its name suggests {limited}, the use of which Regulation B limits (12 CFR 1002.6(b))."
    elif bases.describes_area(name):
        caution = "A fact about the area can stand in for race. List a protected attribute, so that it is tested."
    is_age = basis is bases.Basis.AGE
    return Standing(None if is_age else basis, is_age, bases.is_geography(name), caution)


def _seen_from(spec: Path, file: Path) -> str:
    """Links are resolved first, since ".." from a linked folder leads elsewhere."""
    file, folder = file.parent.resolve() / file.name, spec.parent.resolve()
    return (Path(os.path.relpath(file, folder)) if file.anchor == folder.anchor else file).as_posix()
