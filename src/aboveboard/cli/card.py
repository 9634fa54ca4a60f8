from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table

if TYPE_CHECKING:
    from aboveboard.scorecard.points_table.changes import TableChange
    from aboveboard.validation.discrimination import Estimate
    from aboveboard.workflows.compare import Comparison
    from aboveboard.workflows.versions import NewVersion

MOST_CHANGES_SHOWN = 30
WIDEST_ITEM = 60

app = typer.Typer(no_args_is_help=True, help="Import, edit, recalibrate and compare cards, and list their reasons.")

Points = Annotated[Path, typer.Argument(metavar="POINTS", help="A table with feature, bin and points columns.")]
_NOTE = typer.Option("--note", metavar="TEXT", help="What was done and why. It is stored in the new card.")


@app.command()
def table(model: options.Model, output: options.OutputFile, as_json: options.Json = False) -> None:
    """Write a card's points table, as CSV or xlsx."""
    from aboveboard.workflows.versions import write_points_table

    rows = write_points_table(model, output)
    if as_json:
        print_json({"rows": rows, "output": output})
    else:
        print(f"Wrote {output}")


@app.command("import")
def import_(
    points: Points,
    spec: options.SpecFile,
    output: options.OutputFolder,
    data: options.Data = None,
    holdout: options.Holdout = None,
    why: Annotated[str | None, _NOTE] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Make a certified card from an existing points table.

    The spec gives the directions, the wording, and the loans that calibrate it.
    """
    from aboveboard.workflows.versions import Loans, import_card

    _show_version(import_card(points, Loans(spec, data, holdout), output, why, decimal=decimal, sheet=sheet), as_json)


@app.command()
def edit(
    model: options.Model,
    points: Points,
    spec: options.SpecFile,
    why: Annotated[str, _NOTE],
    output: options.OutputFolder,
    data: options.Data = None,
    holdout: options.Holdout = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Make a new version of a card from its edited points table."""
    from aboveboard.workflows.versions import Loans, edit_card

    made = edit_card(model, points, Loans(spec, data, holdout), output, why, decimal=decimal, sheet=sheet)
    _show_version(made, as_json)


@app.command()
def recalibrate(
    model: options.Model,
    spec: options.SpecFile,
    output: options.OutputFolder,
    data: options.Data = None,
    holdout: options.Holdout = None,
    why: Annotated[str | None, _NOTE] = None,
    as_json: options.Json = False,
) -> None:
    """Make a new version with the same points, and `pd` fitted to other loans."""
    from aboveboard.workflows.versions import Loans, recalibrate_card

    _show_version(recalibrate_card(model, Loans(spec, data, holdout), output, why), as_json)


@app.command()
def compare(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The card in use.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The card that might replace it.")],
    spec: options.SpecFile,
    data: options.Data = None,
    holdout: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Compare on every loan in this file, not the spec's hold-out.")
    ] = None,
    approval_rate: Annotated[
        float | None, typer.Option(metavar="R", help="By default the old card's at its cut-off, else 0.8.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Compare two cards on the spec's hold-out."""
    from aboveboard.workflows.compare import compare_cards
    from aboveboard.workflows.loading import load
    from aboveboard.workflows.versions import Loans

    comparison = compare_cards(load(old), load(new), Loans(spec, data, holdout), approval_rate)
    for remark in comparison.remarks:
        note(remark)
    (print_json if as_json else _show_comparison)(comparison)


@app.command()
def reasons(model: options.Model, as_json: options.Json = False) -> None:
    """List every sentence that a card can give as a reason."""
    from aboveboard.scorecard.catalogue import topic_of
    from aboveboard.workflows.loading import load

    sentences = load(model).reason_plan.sentences
    if as_json:
        print_json([each._asdict() | {"topic": topic_of(each.code)} for each in sentences])
    else:
        print("\n".join(f"{each.code}: {each.text}" for each in sentences))


@app.command()
def codes(as_json: options.Json = False) -> None:
    """List the standard reason codes that a spec may use."""
    from aboveboard.scorecard.catalogue import TOPICS

    if as_json:
        print_json([{"code": code, "topic": topic} for code, topic in TOPICS.items()])
    else:
        print_table(["Code", "Topic"], list(TOPICS.items()), text_columns=2)


def _show_version(made: NewVersion, as_json: bool) -> None:
    for remark in made.remarks:
        note(remark)
    if as_json:
        print_json(made)
        return
    if made.version.parent:
        _show_changes(made.changes)
    print(f"Calibrated on {made.loans:,} loans, to a bad rate of {made.calibration.bad_rate:.2%}.")
    print(f"Certified {made.hash}\nWrote {made.path}")


def _show_comparison(found: Comparison) -> None:
    print(f"{found.loans:,} loans ({found.sample}), {found.bad_rate:.2%} bad\n")
    labels = ["AUC (95% interval)", "Mean pd", "Brier score", "Lowest score approved", "Bad rate of those approved"]
    old, new = (
        [
            _interval(side.auc),
            _rate(side.mean_pd),
            f"{side.brier:.4f}",
            str(side.lowest_approved),
            _rate(side.approved.bad_rate),
        ]
        for side in (found.old, found.new)
    )
    print_table(["", "Old", "New"], list(zip(labels, old, new, strict=True)))
    print(f"\nGain in AUC: {_interval(found.auc_gain)}\nWith {found.approval_rate:.1%} approved by each:")
    for name, group in ("in", found.swapped_in), ("out", found.swapped_out):
        print(f"  swapped {name}: {group.share:.2%} of loans, bad rate {_rate(group.bad_rate)}")
    print()
    _show_changes(found.changes)


def _show_changes(changes: list[TableChange]) -> None:
    if not changes:
        print("The points are unchanged.")
        return
    rows = [
        [each.table, each.item[:WIDEST_ITEM], *("-" if end is None else str(end) for end in (each.old, each.new))]
        for each in changes[:MOST_CHANGES_SHOWN]
    ]
    print_table(["Changed", "", "Old", "New"], rows, text_columns=2)
    if len(changes) > len(rows):
        print(f"... and {len(changes) - len(rows):,} more, which --json lists.")


def _interval(estimate: Estimate) -> str:
    return f"{estimate.value:.4f}" + ("" if estimate.low is None else f" ({estimate.low:.4f} to {estimate.high:.4f})")


def _rate(rate: float | None) -> str:
    return "-" if rate is None else f"{rate:.2%}"
