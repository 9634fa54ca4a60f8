from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table, printable, showing_progress
from aboveboard.cli.reader import options as text
from aboveboard.cli.reader.evaluate import note_faults

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions

DISPUTES_SHOWN = 10


def agreement(
    pack: text.Pack,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Each labeller's ids and labels.")],
    as_json: options.Json = False,
) -> None:
    """Measure how far labellers agree, and list the items that they dispute.

    Given a teacher's labels and its audit sample, this also gives the teacher's error rate.
    """
    from aboveboard.reports.formats import UNDEFINED, count, counted, percent
    from aboveboard.reports.reader.words import with_interval
    from aboveboard.workflows.reading.labels import measure_agreement

    found = measure_agreement(pack, files)
    note_faults(found.faults)
    if as_json:
        print_json(found)
        return
    rows = [
        [
            name,
            count(each.items),
            with_interval(each.raw, percent),
            with_interval(each.kappa) if each.kappa else UNDEFINED,
            "ordinal " * each.ordinal + with_interval(each.alpha),
        ]
        for name, each in found.questions.items()
    ]
    print_table(["Question", "Items", "Same label (95% interval)", "Cohen's kappa", "Krippendorff's alpha"], rows)
    if rows := [
        [audit.labeller, name, count(audit.items), with_interval(audit.error_rate, percent)]
        for name, each in found.questions.items()
        for audit in each.audits
    ]:
        print()
        print_table(["Model-labelled", "Question", "Audited", "Error rate"], rows, 2)
    if shown := found.disputed[:DISPUTES_SHOWN]:
        rest = f", of which the first {len(shown)} follow. --json lists them all" * (len(found.disputed) > len(shown))
        print(f"\n{counted(len(found.disputed), 'dispute')}{rest}:")
        rows = [
            [printable(each.id, 40), each.question, *(each.labels.get(name, "") for name in found.labellers)]
            for each in shown
        ]
        print_table(["Item", "Question", *found.labellers], rows, len(rows[0]))


@text.with_settings
def teach(
    pack: text.Pack,
    file: text.Items,
    output: options.OutputFile,
    teacher: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A larger decoder's folder or name on the hub, or a reader.")
    ] = None,
    floor: Annotated[float, typer.Option(metavar="P", help="Keep answers of at least this probability.")] = 0.9,
    audit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The audit sample. Default: NAME.audit.csv beside the labels.")
    ] = None,
    audited: Annotated[int, typer.Option(min=1, metavar="N", help="Items in the audit sample.")] = 100,
    seed: text.Seed = 0,
    columns: text.Columns = None,
    sheet: options.Sheet = None,
    *,
    settings: ReaderOptions,
    as_json: options.Json = False,
) -> None:
    """Label items with a larger model's confident answers, and draw a sample for a person to audit."""
    import shlex

    from aboveboard.reports.formats import count, counted, listed, percent
    from aboveboard.workflows.reading import labels

    with showing_progress() as progress:
        taught = labels.teach(
            pack,
            file,
            output,
            teacher=teacher,
            options=settings,
            floor=floor,
            audit=audit,
            audited=audited,
            seed=seed,
            columns=columns or (),
            sheet=sheet,
            progress=progress,
        )
    note_faults(taught.faults)
    for remark in taught.remarks:
        note(remark)
    if as_json:
        print_json(taught)
        return
    rows = [
        [
            name,
            listed([f"{key} {count(items)}" for key, items in kept.items()], 4),
            percent(sum(kept.values()) / taught.items),
        ]
        for name, kept in taught.labels.items()
    ]
    print_table(["Question", "Labels", "Kept"], rows, 2)
    print(f"Wrote {counted(taught.labelled, 'model-labelled item')} of {count(taught.items)} to {taught.output}")
    print(f"Have a person label the {counted(taught.audited, 'item')} in {taught.audit}, then run:")
    print(" ", shlex.join(["aboveboard", "reader", "agreement", pack, str(taught.output), str(taught.audit)]))
