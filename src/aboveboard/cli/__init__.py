"""The `aboveboard` command. Each subcommand parses, calls one function and prints, importing its work only when run."""

import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import aboveboard
from aboveboard.cli import (
    alternatives,
    audit,
    card,
    certify,
    decide,
    demo,
    diagnose,
    explain,
    export,
    init,
    inventory,
    ledger,
    monitor,
    notice,
    people,
    policy,
    read,
    reader,
    record,
    score,
    sign,
    train,
    watch,
    what_if,
)
from aboveboard.errors import InputError


class _Summarised(TyperGroup):
    """Help lists each command with the whole of its first sentence, where it would be clipped."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        _summarise(self)


def _summarise(group: TyperGroup) -> None:
    for command in group.commands.values():
        command.short_help = " ".join((command.help or "").split("\n\n")[0].split()).split(". ")[0].rstrip(".") + "."
        if isinstance(command, TyperGroup):
            _summarise(command)


app = typer.Typer(
    cls=_Summarised,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they could print an applicant's values
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

app.command()(demo.demo)
app.command()(init.init)
app.command()(train.train)
app.command()(certify.certify)
app.command()(score.score)
app.command()(explain.explain)
app.command()(export.export)
app.add_typer(card.app, name="card")
app.command(cls=audit.ListingCommand)(audit.audit)
app.command()(alternatives.alternatives)
app.command()(monitor.monitor)
app.command()(what_if.what_if)
app.add_typer(policy.app, name="policy")
app.add_typer(inventory.app, name="inventory")
app.command()(decide.decide)
app.command()(sign.queue)
app.command()(sign.sign)
app.command()(sign.appeal)
app.command()(notice.notice)
app.command()(record.record)
app.command()(read.read)
app.command()(watch.watch)
app.command()(diagnose.diagnose)
app.add_typer(reader.app, name="reader")
app.add_typer(ledger.app, name="ledger")
app.add_typer(people.app, name="people")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"aboveboard {aboveboard.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Credit decisions that an examiner can check.

    Commands exit with 0 on success, 1 when a check fails, and 2 on bad input.
    """


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="aboveboard")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:  # even asking whether a path exists can fail, as in a folder that may not be entered
        if error.filename is None:
            raise
        print(f"Error: {error.filename} cannot be used: {error.strerror}. Choose another place.", file=sys.stderr)
        sys.exit(2)
