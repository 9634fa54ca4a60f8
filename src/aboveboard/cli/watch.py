import textwrap
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, printable, showing_progress
from aboveboard.cli.reader import options as text

if TYPE_CHECKING:
    from aboveboard.reader.options import ReaderOptions
    from aboveboard.workflows.watch.run import Watched

SHOWN = 20
WIDTH = 110
LONGEST_QUOTE = 500


@text.with_settings
def watch(
    portfolio: Annotated[Path, typer.Argument(metavar="PORTFOLIO", help="A table with `name` and `exposure`.")],
    news: Annotated[Path, typer.Argument(metavar="NEWS", help="JSON Lines, a table, saved RSS or Atom, or a folder.")],
    reader: text.Reader = None,
    routing: text.Routing = None,
    new: Annotated[bool, typer.Option("--new", help="List only what no earlier run has read.")] = False,
    most: Annotated[int | None, typer.Option(metavar="N", min=1, help="How many: 20, or all with --json.")] = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    *,
    settings: ReaderOptions,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Rank the news about a portfolio's borrowers, most urgent first.

    Only what the ledger lacks is read. With no --reader, the default one closes nothing.
    """
    from aboveboard.workflows.watch.run import watch as run

    with showing_progress() as progress:
        result = run(
            portfolio,
            news,
            reader=reader,
            options=settings,
            routing=routing,
            sheet=sheet,
            decimal=decimal,
            day_first=day_first,
            home=home,
            key_file=key,
            progress=progress,
        )
    for remark in result.remarks:
        note(printable(remark))
    alerts = [alert for alert in result.alerts if alert["new"] or not new]
    if as_json:
        print_json(alerts[:most])
        return
    print_alerts(alerts[: most or SHOWN])
    print(summary(result, alerts, most or SHOWN))
    if alerts:
        print("Decide with: aboveboard reader review ENTRY --outcome close|escalate --label QUESTION=OPTION")


def print_alerts(alerts: list[dict[str, Any]]) -> None:
    for rank, alert in enumerate(alerts, 1):
        print(f"{rank}. {printable(_heading(alert))}")
        for line in _details(alert):
            print(textwrap.fill(printable(line), WIDTH, initial_indent="   ", subsequent_indent="     "))
        print()


def summary(result: Watched, alerts: list[dict[str, Any]], shown: int) -> str:
    from aboveboard.reports.formats import counted

    routes = Counter(alert["route"] for alert in alerts)
    found = f"{counted(result.passages, 'passage')} about {counted(result.borrowers, 'borrower')}"
    said = f"{counted(result.articles, 'article')} had {found}; {result.read:,} read in this run. "
    said += f"{counted(len(alerts), 'item')}" + "".join(f", {count:,} to {route}" for route, count in routes.items())
    return said + (f". The first {shown} are shown." if len(alerts) > shown else ".")


def _heading(alert: dict[str, Any]) -> str:
    through = f", through {alert['subject']} at {alert['weight']:g}" if alert["subject"] != alert["borrower"] else ""
    marks = ["new"] * alert["new"] + [f"{alert['disposition']}d by {alert['decided_by']}"] * bool(alert["disposition"])
    facts = ", ".join([f"exposure {alert['exposure']:,.0f}", f"harm {alert['harm']:.2f}", *marks])
    return f"{alert['route'].upper()}  {alert['borrower']}{through} ({facts})"


def _details(alert: dict[str, Any]) -> Iterator[str]:
    yield f"Entry {alert['entry']}, article {alert['article']}, {alert['date'] or 'undated'}"
    quote = " / ".join((alert["evidence"] or alert["passage"]).splitlines())
    yield f'"{textwrap.shorten(quote, LONGEST_QUOTE)}"'
    if alert["set_aside"]:
        yield f'Set aside, since it addresses the model: "{textwrap.shorten(alert["set_aside"], LONGEST_QUOTE)}"'
    likeliest = ((name, *max(options.items(), key=lambda pair: pair[1])) for name, options in alert["answers"].items())
    if told := [f"{name}={key} {p:.2f}" for name, key, p in likeliest if name in alert["thresholds"] or key == "yes"]:
        yield ", ".join(told)
    limits = [f"{name} {value:g}" for name, value in alert["threshold"].items() if isinstance(value, float)]
    yield f"Cause: {alert['cause']}" + (f" ({', '.join(limits)})" if limits else "")
    for other in alert["merged"]:
        what = (
            f"of {other['subject']}" if other["how"] == "same article" else f"in {other['article']}: {other['title']}"
        )
        yield f"Also {what} ({other['how']}, entry {other['entry']})"
