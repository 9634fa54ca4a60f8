import typer

from aboveboard.cli.reader import train

app = typer.Typer(no_args_is_help=True, help="Train, test and review the readers of text.")

app.command()(train.train)
app.command()(train.calibrate)
