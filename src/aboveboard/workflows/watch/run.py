"""`watch`: find the portfolio in the news, read what is new, and rank it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from aboveboard import tables
from aboveboard.extras import require_text
from aboveboard.progress import Progress, silent
from aboveboard.reader import cases
from aboveboard.reader.opening import open_reader
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import load_pack
from aboveboard.reader.reader import Reader
from aboveboard.reports.formats import counted, listed
from aboveboard.tables.cells import Mark
from aboveboard.workflows.home import acting
from aboveboard.workflows.reading.routing import route


@dataclass(frozen=True)
class Watched:
    """`passages` name a company that is watched, and `read` of them were put to the reader in this run."""

    borrowers: int
    articles: int
    passages: int
    remarks: list[str]
    read: int = 0
    reader: str | None = None
    alerts: list[dict[str, Any]] = field(default_factory=list)


def watch(
    portfolio: Any,
    news: Any,
    *,
    reader: Reader | str | Path | None = None,
    options: ReaderOptions | None = None,
    routing: str | Path | None = None,
    sheet: str | None = None,
    decimal: Mark | None = None,
    day_first: bool | None = None,
    home: str | Path | None = None,
    key_file: Path | None = None,
    progress: Progress = silent,
) -> Watched:
    """`portfolio` is a path or a frame. `news` is a path, a frame or a list of articles as dictionaries."""
    require_text()
    from aboveboard.news.articles import read_news
    from aboveboard.news.clippings import clip
    from aboveboard.news.mentions import Finder
    from aboveboard.news.portfolio import COLUMNS, read_portfolio
    from aboveboard.policy.routing.document import load_routing
    from aboveboard.workflows.watch.alerts import ranked
    from aboveboard.workflows.watch.readings import Desk, sources_of

    table, bands = (
        tables.read(portfolio, columns=COLUMNS, sheet=sheet, decimal=decimal),
        Path(routing) if routing else None,
    )
    watched, (articles, remarks) = read_portfolio(table), read_news(news, day_first)
    if bands:
        load_routing(bands)  # a fault in it should not wait for a reader to be loaded
    progress(f"Looking for {counted(watched.borrowers, 'borrower')} in {counted(len(articles), 'article')}")
    finder, remarks = Finder(watched.aliases), table.notes + remarks
    sources = list(sources_of([clipping for article in articles for clipping in clip(article, finder)]))
    is_default = reader is None and not (options and options.engine)
    if is_default and not sources:
        return Watched(watched.borrowers, len(articles), 0, remarks)
    progress("Loading the reader")
    with acting(Path(home) if home else None, key_file, create=True) as (ledger, actor):
        opened = open_reader(cases.DEFAULT_READER if is_default else reader, options)
        pack = opened.card.pack or load_pack(cases.PACK)
        rules, desk = route(opened, pack, [], bands).rules, Desk(ledger, actor, opened, pack, bands, progress)
        readings = desk.readings(sources)
    if erased := len(sources) - len(readings):
        remarks.append(f"Left out {counted(erased, 'passage')} whose reading was erased.")
    if pack.name != cases.PACK:
        remarks.append(f"The reader asks its own questions, those of {pack.name}.")
    if blind := [name for name, rule in rules.questions.items() if not rule.answered]:
        remarks.append(f"The reader had no labels for {listed(blind)}. `reader train-watch` teaches every question.")
    if not any(rule.calibrated for rule in rules.questions.values()):
        remarks.append("This reader is not calibrated on your labels, so it closes nothing. See `reader train-watch`.")
    alerts = list(map(asdict, ranked(watched, rules, readings)))
    return Watched(watched.borrowers, len(articles), len(sources), remarks, desk.read, opened.hash, alerts)
