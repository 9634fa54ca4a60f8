from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table

if TYPE_CHECKING:
    from aboveboard.scorecard.breakdown import Breakdown
    from aboveboard.scorecard.recourse import Recourse


def explain(
    model: options.Model,
    file: options.TableFile,
    id: Annotated[str | None, typer.Option("--id", metavar="ID", help="The applicant's id.")] = None,
    row: Annotated[int | None, typer.Option(metavar="N", help="The applicant's row, counted from 1.")] = None,
    target: Annotated[
        int | None, typer.Option(metavar="SCORE", help="The score to reach; by default the cut-off.")
    ] = None,
    change: Annotated[
        list[str] | None, typer.Option(metavar="COL", help="A column that may change. Repeat it for others.")
    ] = None,
    method: Annotated[Literal["cutoff", "all"] | None, typer.Option(help="The reference group, as in `score`.")] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Show one applicant's points, and the smallest changes that reach a score."""
    from aboveboard.workflows.explain import explain_applicant

    found = explain_applicant(
        model, file, id=id, row=row, target=target, changeable=change, method=method, decimal=decimal, sheet=sheet
    )
    for remark in found.remarks:
        note(remark)
    if as_json:
        print_json(found)
        return
    cutoff = "" if found.cutoff is None else f", cut-off {found.cutoff}"
    print(f"Applicant {found.id}: score {found.breakdown.score}{cutoff}, pd {found.breakdown.pd:.2%}\n")
    _show_breakdown(found.breakdown)
    if found.recourse:
        _show_recourse(found.recourse)


def _show_breakdown(breakdown: Breakdown) -> None:
    rows = [["Base points", "", "", str(breakdown.base_points), ""]]
    rows += [
        [line.name, _shown(line.value), line.bin, str(line.points), f"{line.shortfall:.1f}"]
        for line in breakdown.features
    ]
    rows += [[" & ".join(line.features), "", " & ".join(line.bins), str(line.points), ""] for line in breakdown.pairs]
    rows.append(["Score", "", "", str(breakdown.score), f"{breakdown.reference_score - breakdown.score:.1f}"])
    print_table(["", "Value", "Bin", "Points", "Shortfall"], rows, text_columns=3)
    group = "those just above the cut-off" if breakdown.method == "cutoff" else "all applicants"
    print(f"\nShortfalls are from the average of {group}, {breakdown.reference_score:.1f}.")
    for rank, reason in enumerate(breakdown.reasons, start=1):
        print(f"  Reason {rank}: {reason.text} ({reason.code}, {reason.points:.1f} points)")
    if breakdown.flags:
        print(f"Flags: {', '.join(breakdown.flags)}")


def _show_recourse(recourse: Recourse) -> None:
    print(f"\n{recourse.summary}")
    for number, option in enumerate(recourse.options, start=1):
        print(f"  Option {number}, for a score of {option.score}:")
        for change in option.changes:
            print(f"    {change.column} from {_shown(change.current)} to {_shown(change.proposed)}")


def _shown(value: float | str | None) -> str:
    return "missing" if value is None else value if isinstance(value, str) else f"{value:,.12g}"
