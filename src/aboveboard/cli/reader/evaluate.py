from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table, showing_progress
from aboveboard.cli.reader import options as text
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions
    from aboveboard.reports.reader.facts import Evaluation, Fault

FAULTS_SHOWN = 5


@text.with_settings
def evaluate(
    pack: text.Pack,
    file: text.LabelledItems,
    readers: Annotated[
        list[str] | None,
        typer.Option("--reader", metavar="DIR", help="The reader to test. Repeat it to compare, as with another seed."),
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="The folder for the report.")
    ] = None,
    routing: text.Routing = None,
    leave_out_seen: text.LeaveOutSeen = False,
    sample: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Items for the checks that read again. Default: what is quick."),
    ] = None,
    seed: text.Seed = 0,
    columns: text.Columns = None,
    sheet: options.Sheet = None,
    *,
    settings: ReaderOptions,
    as_json: options.Json = False,
) -> None:
    """Test a reader on labelled items that it has never seen.

    It is also compared with its untrained self, and tried with reordered options and with irrelevant text.
    """
    from aboveboard.workflows.reading.evaluate import evaluate_reader, write_evaluation

    if output and output.is_file():
        raise InputError(f"{output} is a file. Name a folder for the report.")
    with showing_progress() as progress:
        facts = evaluate_reader(
            pack,
            file,
            *readers or (),
            options=settings,
            routing=routing,
            leave_out_seen=leave_out_seen,
            sample=sample,
            seed=seed,
            columns=columns or (),
            sheet=sheet,
            progress=progress,
        )
        written = write_evaluation(facts, output) if output else []
    note_faults(facts.faults)
    if as_json:
        print_json(facts)
        return
    _print_results(facts)
    if written:
        print(f"\nWrote {', '.join(map(str, written))}")


def note_faults(faults: list[Fault]) -> None:
    for fault in faults[:FAULTS_SHOWN]:
        note(str(fault))
    if len(faults) > FAULTS_SHOWN:
        note(f"{len(faults) - FAULTS_SHOWN:,} more have faults. --json lists them all.")


def _print_results(facts: Evaluation) -> None:
    from aboveboard.reports.formats import count, percent
    from aboveboard.reports.reader.words import MEASURES, TITLES, interval, points, with_interval

    rows = []
    for name, result in facts.questions.items():
        estimates = [(getattr(result.measures, measure), style) for measure, (_, style) in MEASURES.items()]
        rows.append([name, count(result.labels), *(style(each.value) for each, style in estimates)])
        rows.append(["  95% interval", "", *(interval(each, style) for each, style in estimates)])
    print_table(["Question", "Labels", *(title for title, _ in MEASURES.values())], rows)
    print(f"\nSent to review: {with_interval(facts.routes.review, percent)}")
    if facts.routes.hits:
        print(f"True hits closed: {with_interval(facts.routes.hits_closed, percent)} of {count(facts.routes.hits)}")
    rows = [
        [
            TITLES[comparison.against] + (f": {comparison.reader.name}" if comparison.reader else ""),
            name,
            count(each.labels),
            with_interval(each.lead.accuracy, points),
            with_interval(each.answers_changed, percent),
        ]
        for comparison in facts.comparisons
        for name, each in comparison.questions.items()
    ]
    if rows:
        print()
        print_table(["Against", "Question", "Labels", "Lead in accuracy, points", "Answers that differ"], rows, 2)
    remarks = [f"{each.severity.capitalize()}: {each.text}" for each in facts.findings]
    print("", *remarks, *(f"Not measured: {each}" for each in facts.not_measured), sep="\n")
