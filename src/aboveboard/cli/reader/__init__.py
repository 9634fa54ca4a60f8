import typer

from aboveboard.cli.reader import packs, train

app = typer.Typer(no_args_is_help=True, help="Train, test and review the readers of text.")

app.command()(packs.packs)
app.command()(train.train)
app.command()(train.calibrate)
