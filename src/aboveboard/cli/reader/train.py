from typing import TYPE_CHECKING, Annotated, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table, showing_progress
from aboveboard.cli.reader import options as text

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions
    from aboveboard.workflows.reading.train import Taught

Rights = Annotated[str, typer.Option(metavar="TEXT", help="Your right to use these items, for the model card.")]
BaseModel = Annotated[str | None, typer.Option(metavar="MODEL", help="The model's folder or name on the hub.")]
Method = Annotated[
    Literal["frozen", "lora", "qlora", "full"] | None, typer.Option(help="How much of the base to change.")
]
Epochs = Annotated[float | None, typer.Option(metavar="N", help="Passes over the items.")]


def train(
    pack: text.Pack,
    file: text.LabelledItems,
    output: options.OutputFolder,
    backend: Annotated[
        Literal["encoder", "decoder", "matcher"] | None, typer.Option(help="The kind of reader.")
    ] = None,
    base: BaseModel = None,
    method: Method = None,
    rank: Annotated[int, typer.Option(metavar="N", help="Of the LoRA adapter.")] = 16,
    slots: Annotated[
        bool | None, typer.Option("--slots/--no-slots", help="Learn a token for each question.", show_default=False)
    ] = None,
    epochs: Epochs = None,
    learning_rate: Annotated[float | None, typer.Option(metavar="RATE", help="At its peak.")] = None,
    seed: text.Seed = 0,
    rights: Rights = "not stated",
    columns: text.Columns = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Train a reader on labelled items, and calibrate it on some that are held out.

    What is not given is chosen to suit the machine and the data. After an interruption, the same command resumes.
    """
    from aboveboard.workflows.reading.train import train_reader

    with showing_progress() as progress:
        taught = train_reader(
            pack,
            file,
            output,
            columns=columns or (),
            sheet=sheet,
            rights=rights,
            progress=progress,
            backend=backend,
            base=base,
            method=method,
            rank=rank,
            slots=slots,
            epochs=epochs,
            learning_rate=learning_rate,
            seed=seed,
        )
    report(taught, as_json)


@text.with_settings
def calibrate(
    pack: text.Pack,
    file: text.LabelledItems,
    output: options.OutputFolder,
    reader: text.Reader = None,
    rights: Rights = "not stated",
    columns: text.Columns = None,
    sheet: options.Sheet = None,
    *,
    settings: ReaderOptions,
    as_json: options.Json = False,
) -> None:
    """Calibrate a reader on your own labels, leaving its weights as they are."""
    from aboveboard.workflows.reading.train import calibrate_reader

    with showing_progress() as progress:
        taught = calibrate_reader(
            pack,
            file,
            output,
            reader=reader,
            options=settings,
            columns=columns or (),
            sheet=sheet,
            rights=rights,
            progress=progress,
        )
    report(taught, as_json)


def report(taught: Taught, as_json: bool) -> None:
    from aboveboard.reports.formats import count, number, percent

    card = taught.card
    for remark in taught.remarks:
        note(remark)
    if as_json:
        shown = card.model_dump(include={"kind", "base", "method", "results", "calibration"})
        print_json({"folder": taught.folder, "hash": card.hash, **shown, "left_out": taught.left_out})
        return
    rows = [
        [name, count(each.labels), percent(each.accuracy), number(each.brier)] for name, each in card.results.items()
    ]
    print_table(["Question", "Held out", "Accuracy", "Brier"], rows)
    of_base = f" on {card.base.name}" if card.base else ""
    print(f"Wrote the reader {card.hash[:12]} ({card.kind}, {card.method}{of_base}) to {taught.folder}")
