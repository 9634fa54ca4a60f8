"""Arguments and options that mean the same in every command."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

Model = Annotated[Path, typer.Argument(metavar="MODEL", help="A scorecard.json, or its folder.")]
SpecFile = Annotated[Path, typer.Argument(metavar="SPEC", help="The model's spec, as `init` writes it.")]
PolicyFile = Annotated[Path, typer.Argument(metavar="POLICY", help="The policy's TOML file.")]
TableFile = Annotated[
    Path, typer.Argument(metavar="FILE", help="CSV (gzipped or zipped too), Parquet, Excel or JSON Lines.")
]
OutputFile = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write to.")]
Data = Annotated[Path | None, typer.Option("--data", metavar="FILE", help="Loans to use in place of the spec's.")]
Holdout = Annotated[
    Path | None,
    typer.Option("--holdout", metavar="FILE", help="Loans to report on. All of the data is then fitted on."),
]
ReaderFolders = Annotated[
    list[Path] | None,
    typer.Option("--reader", metavar="DIR", help="Where a text feature's reader is, if it has moved."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")]
Decimal = Annotated[
    Literal[".", ","] | None, typer.Option("--decimal", help="The decimal mark, if the file leaves it in doubt.")
]
DayFirst = Annotated[
    bool | None,
    typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2024.", show_default=False),
]
Sheet = Annotated[str | None, typer.Option("--sheet", metavar="NAME", help="The sheet of a workbook.")]
Home = Annotated[
    Path | None,
    typer.Option("--home", metavar="DIR", help="The ledger's folder. Default: $ABOVEBOARD_HOME, else ./.aboveboard."),
]
Key = Annotated[
    Path | None,
    typer.Option("--key", metavar="FILE", help="Act as this personal key's holder, not as your account."),
]


def day(meaning: str, *names: str) -> Any:
    """An option that takes a date, for a parameter of the type `datetime`."""
    return typer.Option(*names, formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=meaning)
