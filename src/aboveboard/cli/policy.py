"""`aboveboard policy`: write a first policy, and check one."""

from pathlib import Path
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, print_table

app = typer.Typer(no_args_is_help=True, help="Write a first policy for a scorecard, and check a policy before use.")


@app.command()
def new(model: options.Model, output: options.OutputFile) -> None:
    """Write a policy to start from, with bands around the card's cut-off."""
    from aboveboard.workflows.policy import write_starter

    write_starter(model, output)
    print(f"Wrote {output}. Fill in [notices] and add your rules, then run `aboveboard policy check {output}`.")


@app.command()
def check(
    policy: options.PolicyFile,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Applications to try it on. Nothing is recorded.")
    ] = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Check a policy against its scorecard. Exits with 1 if it could not be used."""
    from aboveboard.workflows.policy import check_policy

    checked = check_policy(policy, file, decimal=decimal, sheet=sheet)
    if as_json:
        print_json(checked)
    elif checked.faults:
        print("\n".join(checked.faults))
    else:
        print(f"{policy} can be used. It needs the columns {', '.join(checked.required_columns)}.\n")
        print_table(
            ("band", "of the baseline"), [(name, f"{share:.1%}") for name, share in (checked.bands or {}).items()]
        )
        if trial := checked.trial:
            counts = [*trial["outcomes"].items(), ("set aside", len(trial["set_aside"]))]
            print(f"\nOf {trial['rows']:,} rows: " + ", ".join(f"{count:,} {name}" for name, count in counts) + ".\n")
            rows = [(name, f"{rule['fired']:,}", f"{rule['unsettled']:,}") for name, rule in trial["rules"].items()]
            print_table(("rule", "fired", "met a missing value"), rows)
        for warning in checked.warnings:
            print(f"Warning: {warning}")
    if checked.faults:
        raise typer.Exit(1)
