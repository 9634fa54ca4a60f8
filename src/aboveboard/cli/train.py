from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, showing_progress


def train(
    spec: options.SpecFile,
    output: options.OutputFolder,
    data: options.Data = None,
    holdout: options.Holdout = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write the scorecard alone.")] = False,
    as_json: options.Json = False,
) -> None:
    """Fit and certify a scorecard, and write its report."""
    with showing_progress() as progress:
        from aboveboard.workflows.train import train

        training = train(spec, data, holdout, progress=progress)
        written = training.save(output, report=not no_report, progress=progress)
    if as_json:
        print_json({"hash": training.scorecard.hash, "files": written})
    else:
        print("\n".join(f"Wrote {path}" for path in written))
