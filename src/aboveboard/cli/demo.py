import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, showing_progress

if TYPE_CHECKING:
    from aboveboard.workflows.demo import Demo


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="The folder to write to.")] = Path("demo"),
    as_json: options.Json = False,
) -> None:
    """Run the whole job on a synthetic portfolio.

    It can be run again in the same folder, and stops rather than overwrite a file of yours.
    """
    with showing_progress() as progress:
        from aboveboard.workflows.demo import run_demo

        result = run_demo(folder, progress)
    if as_json:
        print_json(result)
    else:
        _show(result)
    raise typer.Exit(0 if result.verified else 1)


def _show(result: Demo) -> None:
    print(f"Built and certified a scorecard from {result.loans:,} synthetic small-business loans. None is real.")
    if result.left_out:
        print(f"The proxy gate left out: {', '.join(result.left_out)}.")
    print("A stand-in reviewer answered its findings, and approved it together with the policy.")
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in result.outcomes.items())
    print(f"Decided {result.applications} new applications: {outcomes}.")
    print(f"Approvals are automatic. Of the rest, {result.signed} are signed and {result.unsigned} are left for you.")
    verdict = "verifies" if result.verified else "DOES NOT verify"
    print(f"The ledger {verdict}: {result.entries:,} entries, in {result.home}.")
    names = ", ".join(str(path.relative_to(result.folder)) for path in result.files)
    print("\n" + textwrap.fill(f"In {result.folder}: {names}", 110))
    steps = [f"sign {result.waiting}", f"notice {result.waiting}"] if result.waiting else []
    steps += ["decide policy.toml applications.csv -o decisions.csv", "ledger replay", "monitor --ledger"]
    print(f"\nTry next:\n  cd {shlex.quote(str(result.folder))}" + "".join(f"\n  aboveboard {step}" for step in steps))
    declined = result.declined
    print(f"\n{declined.name} ({declined.id}) is declined, with {declined.score} points against {result.cutoff}:")
    for rank, reason in enumerate(declined.reasons, start=1):
        print(f"  {rank}. {reason['text']}" + (f" ({reason['points']:.0f} points short)" if reason["points"] else ""))
    print(f"\nOpen their letter: {declined.notice}")
    if result.report:
        print(f"Open the report:   {result.report}")
