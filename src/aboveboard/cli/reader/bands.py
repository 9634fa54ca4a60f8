from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, showing_progress
from aboveboard.cli.reader import options as text

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions


@text.with_settings
def bands(
    pack: text.Pack,
    file: text.LabelledItems,
    output: options.OutputFile,
    reader: text.Reader = None,
    capacity: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of items that can be reviewed, such as 0.1.")
    ] = None,
    miss_rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The most of the true hits to close, such as 0.02.")
    ] = None,
    confidence: Annotated[float, typer.Option(metavar="P", help="With which --miss-rate is promised.")] = 0.95,
    leave_out_seen: text.LeaveOutSeen = False,
    routing: text.Routing = None,
    questions: text.Questions = None,
    columns: text.Columns = None,
    sheet: options.Sheet = None,
    *,
    settings: ReaderOptions,
    as_json: options.Json = False,
) -> None:
    """Choose review bands from your capacity, or from a promise about true hits.

    FILE is a fair sample that the reader has not learned from. It needs labels only for --miss-rate. With --routing,
    that file's roles, escalation and thresholds for single questions are kept.
    """
    from aboveboard.files import refuse_overwriting, write_files
    from aboveboard.policy.routing.document import load_routing
    from aboveboard.reader.opening import open_reader
    from aboveboard.reader.pack import load_pack
    from aboveboard.workflows.reading.bands import Aim, choose_bands

    aim = Aim.checked({"capacity": capacity, "miss_rate": miss_rate, "confidence": confidence}, "Options")
    asked, start = load_pack(pack), load_routing(routing) if routing else None
    asked = asked.only(questions) if questions else asked
    refuse_overwriting(output, [file, Path(pack)])
    with showing_progress() as progress:
        progress("Loading the reader")
        opened = open_reader(reader, settings)
        chosen = choose_bands(
            opened,
            asked,
            file,
            aim,
            start,
            leave_out_seen=leave_out_seen,
            progress=progress,
            columns=columns or (),
            sheet=sheet,
        )
    write_files({output: chosen.routing.to_toml()})
    for remark in chosen.remarks:
        note(remark)
    if as_json:
        print_json(chosen)
        return
    found, routes = chosen.routing, ", ".join(f"{share:.1%} to {route}" for route, share in chosen.routes.items())
    print(f"{found.basis}.")
    print(f"Close below {found.close_below:g}, escalate from {found.escalate_from:g}; margin {found.margin:g}.")
    closed = f" True hits closed: {chosen.hits_closed:,} of {chosen.hits:,}." if chosen.hits else ""
    print(f"Of these items, that sends {routes}.{closed}\nWrote {output}. Use it with `read --routing {output}`.")
