from pathlib import Path
from typing import Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import showing_progress
from aboveboard.cli.reader import options as text
from aboveboard.cli.reader import train


def train_watch(
    output: options.OutputFolder,
    labels: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="Your labels, as `export-labels adverse_media` writes them.")
    ] = None,
    base: train.BaseModel = None,
    method: train.Method = None,
    epochs: train.Epochs = None,
    seed: text.Seed = 0,
    rights: train.Rights = "not stated",
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Train a reader for `watch` on the shipped hard cases and on your own labels."""
    from aboveboard.workflows.watch.training import train_watch_reader

    with showing_progress() as progress:
        chosen = {"base": base, "method": method, "epochs": epochs, "seed": seed}
        taught = train_watch_reader(output, labels, sheet=sheet, rights=rights, progress=progress, **chosen)
    train.report(taught, as_json)
