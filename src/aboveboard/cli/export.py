from typing import Annotated, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json


def export(
    model: options.Model,
    to: Annotated[Literal["sql", "pmml", "xlsx"], typer.Option("--to", help="The kind of file to write.")],
    output: options.OutputFile,
    dialect: Annotated[
        Literal["portable", "sqlite", "postgres", "duckdb", "snowflake", "spark"] | None,
        typer.Option(help="SQL: the engine. The default, portable, runs in SQLite, DuckDB and PostgreSQL."),
    ] = None,
    table: Annotated[
        str | None, typer.Option(help="SQL: the table to score. [default: applicants]", metavar="NAME")
    ] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", help="SQL: the column to give as `id`, in place of the card's.", metavar="COL")
    ] = None,
    reasons: Annotated[
        int | None, typer.Option(help="SQL: how many reasons to give, 0 for none. [default: 4]", metavar="N")
    ] = None,
    method: Annotated[
        Literal["cutoff", "all"] | None, typer.Option(help="SQL: whom reasons are measured from, as in `score`.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write a card as SQL, PMML or a workbook that gives the same scores."""
    from aboveboard.workflows.export import export_model

    result = export_model(
        model, to, output, dialect=dialect, table=table, id_column=id_column, reasons=reasons, method=method
    )
    for remark in result.remarks:
        note(remark)
    if as_json:
        print_json(result)
    else:
        print(f"Wrote {output}")
