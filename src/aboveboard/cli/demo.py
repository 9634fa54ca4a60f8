from pathlib import Path
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, showing_progress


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
        return
    print(f"Built and certified a scorecard from {result.loans:,} synthetic small-business loans. None is real.")
    if result.left_out:
        print(f"The proxy gate left out: {', '.join(result.left_out)}.")
    print(f"Scored {result.applications} new applications: {result.below_cutoff} are below the cut-off.\n")
    print("\n".join(f"Wrote {path}" for path in result.files))
    declined = result.declined
    print(f"\n{declined.name} ({declined.id}) is declined, with {declined.score} points against {result.cutoff}:")
    for rank, reason in enumerate(declined.reasons, start=1):
        print(f"  {rank}. {reason['text']} ({reason['points']:.0f} points short)")
    if result.report:
        print(f"\nOpen the report: {result.report}")
