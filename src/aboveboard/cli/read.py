from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, showing_progress
from aboveboard.cli.reader import options as text

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions


@text.with_settings
def read(
    pack: text.Pack,
    file: text.Items,
    output: options.OutputFile,
    reader: text.Reader = None,
    routing: text.Routing = None,
    questions: text.Questions = None,
    evidence: Annotated[bool, typer.Option("--evidence", help="Quote the sentences behind each answer.")] = False,
    columns: text.Columns = None,
    sheet: options.Sheet = None,
    *,
    settings: ReaderOptions,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Ask a pack's questions of each item, with a probability for every option.

    The output has a line of JSON for each item, in order, with its route: close, review or escalate.
    """
    from aboveboard.reports.formats import counted
    from aboveboard.workflows.reading.read import read_file

    with showing_progress() as progress:
        result = read_file(
            pack,
            file,
            output,
            reader=reader,
            options=settings,
            routing=routing,
            questions=questions or (),
            evidence=evidence,
            columns=columns or (),
            sheet=sheet,
            home=home,
            key_file=key,
            progress=progress,
        )
    for remark in result.remarks:
        note(remark)
    if as_json:
        print_json(result)
    else:
        routes = ", ".join(f"{count:,} to {route}" for route, count in result.routes.items())
        print(f"Read {counted(result.items, 'item')}: {routes}. Wrote {output}")
