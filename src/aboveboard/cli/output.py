"""What commands print: results on standard output, and progress and notes on standard error."""

import contextlib
import json
import sys
import time
from collections.abc import Iterator, Mapping, Sequence

from aboveboard.progress import Progress


def print_json(document: object) -> None:
    """Plain data, dataclasses and records. A number that is undefined is null."""
    from pydantic_core import to_json

    print(json.dumps(json.loads(to_json(document, inf_nan_mode="null")), indent=2))


def report(document: object, text: str, as_json: bool) -> None:
    if as_json:
        print_json(document)
    else:
        print(text)


def printable(value: object, longest: int | None = None) -> str:
    """An applicant's text cannot move the terminal's cursor."""
    text = "" if value is None else str(value)
    return "".join(character if character.isprintable() else " " for character in text[:longest])


def page_text(page: Mapping[str, object]) -> str:
    """A case as a line for each field, and for each member of a field that has several."""
    lines = []
    for name, value in page.items():
        if isinstance(value, dict):
            value = [f"{key} = {printable(one)}" for key, one in value.items()]
        if isinstance(value, list | tuple):
            items = [" ".join(item.values()) if isinstance(item, dict) else item for item in value]
            lines += [f"{'' if at else name:14}{printable(item)}" for at, item in enumerate(items)]
        elif value is not None:
            lines.append(f"{name:14}{printable(value)}")
    return "\n".join(lines)


def note(text: str) -> None:
    print(text, file=sys.stderr)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int = 1) -> None:
    """The first `text_columns` are aligned left, and the rest, being numbers, right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        cells = (
            cell.ljust(width) if at < text_columns else cell.rjust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


@contextlib.contextmanager
def showing_progress() -> Iterator[Progress]:
    """A spinner in a terminal, and a line for each stage in a log."""
    started = time.monotonic()
    if not sys.stderr.isatty():
        yield lambda stage: note(f"[{time.monotonic() - started:5.1f} s] {stage}")
        return
    from rich.console import Console
    from rich.progress import Progress as Display
    from rich.progress import SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Display(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("Starting")
        yield lambda stage: display.update(task, description=stage)
