"""`diagnose`: what each of a model's readers made of one applicant's text."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.extras import require_text
from aboveboard.files import refuse_overwriting, write_files
from aboveboard.narratives.advisory.adviser import Adviser
from aboveboard.narratives.advisory.files import SCORE_FILE, advisory_files
from aboveboard.narratives.questions import question_of
from aboveboard.narratives.states import prepared_cells, states_of
from aboveboard.reports.diagnostics import Diagnosis, View, diagnostics_page
from aboveboard.reports.rendering import to_html
from aboveboard.scorecard.asked import text_columns
from aboveboard.scorecard.storage import file_of
from aboveboard.workflows.explain import chosen_row
from aboveboard.workflows.loading import answering_for, load


def diagnose(model: Path, file: Path, *, id: str | None = None, row: int | None = None, **reading: Any) -> Diagnosis:
    require_text()
    from aboveboard.narratives.diagnostics.views import of_answer, of_encoder

    scorecard, folder = load(model), file_of(model).parent
    adviser = Adviser(advisory_files(folder), folder, scorecard.hash) if (folder / SCORE_FILE).is_file() else None
    columns = list(dict.fromkeys((*text_columns(scorecard.tables.questions), *(adviser.columns if adviser else ()))))
    if not columns:
        raise InputError(f"{model} reads no text. To see an applicant's points and reasons, use `aboveboard explain`.")
    table = tables.read(file, columns=columns, **reading)
    table.require(columns)
    at, name = chosen_row(table, scorecard.card.id_column, id, row)
    cells = prepared_cells({column: [table.text(column)[at]] for column in columns})
    readers = answering_for(model).answerer.readers

    def views() -> Iterator[View]:
        for feature in scorecard.tables.features:
            if (asked := feature.asked) and (text := states_of(cells, asked.columns)[0]):
                option = next(iter(asked.counted), asked.options[-1][0])
                found = of_answer(readers.find(asked.reader).open(), question_of(asked), option, text)
                yield View(asked.question, f'the logit of "{option}"', *found)
        if (
            adviser
            and (part := adviser.score.parts.get("embedding"))
            and (text := states_of(cells, adviser.columns)[0])
        ):
            found = of_encoder(adviser.pin, adviser.adapter, np.array(part.weights), text)
            yield View("The advisory score", "its embedding's points", *found)

    return Diagnosis(scorecard.hash, name, list(views()))


def write_diagnosis(found: Diagnosis, output: Path, inputs: list[Path]) -> None:
    refuse_overwriting(output, inputs)
    write_files({output: to_html(diagnostics_page(found))})
