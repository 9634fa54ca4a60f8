"""Articles from a table, JSON Lines, a saved feed, a folder, a data frame or a list."""

import codecs
import datetime as dt
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from aboveboard import tables
from aboveboard.errors import InputError
from aboveboard.news import markup
from aboveboard.news.markup import Story
from aboveboard.tables.reading import from_content, unpacked_content

MOST_ARTICLES = 200_000
LONGEST_ARTICLE = 1_000_000
LONGEST_ID = 500
_TEXTS, _PAGES = (".txt", ".md"), (".html", ".htm")
_COLLECTIONS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".parquet", ".xlsx", ".xml", ".rss", ".atom", ".gz")
_TEXT_COLUMNS = ("text", "body", "content", "article")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


class Article(NamedTuple):
    id: str
    date: dt.date | None
    title: str
    text: str


class News(NamedTuple):
    articles: list[Article]
    remarks: list[str]


def read_news(source: Any, day_first: bool | None = None) -> News:
    """An article that is there twice counts once. One that was changed, under the same id, counts in each form."""
    remarks: list[str] = []
    articles: dict[Article, None] = {}
    for article in _articles(source, day_first, remarks):
        articles[article] = None
        if len(articles) > MOST_ARTICLES:
            raise InputError(f"The news has more than the limit of {MOST_ARTICLES:,} articles. Give it in parts.")
    if blank := [article.id for article in articles if not (article.title or article.text)]:
        remarks.append(f"Articles with neither title nor text: {len(blank):,}, the first being {blank[0]!r}.")
    return News(list(articles), remarks)


def _articles(source: Any, day_first: bool | None, remarks: list[str]) -> Iterator[Article]:
    if isinstance(source, list | tuple):
        if not all(isinstance(line, dict) for line in source):
            raise InputError('Give each article as {"id": ..., "date": ..., "title": ..., "text": ...}.')
        lines = [{name: None if cell is None else str(cell) for name, cell in line.items()} for line in source]
        yield from _in_table(tables.read(pl.from_dicts(lines, infer_schema_length=None))) if lines else ()
    elif not isinstance(source, str | os.PathLike):
        yield from _in_table(tables.read(source, day_first=day_first))
    elif not (folder := Path(source)).is_dir():
        yield from _in_file(Path(source), folder.name, day_first, remarks)
    else:
        names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        names = [name for name in names if "/." not in f"/{name}"]
        if others := [name for name in names if not name.lower().endswith(_TEXTS + _PAGES + _COLLECTIONS)]:
            remarks.append(f"Files of a kind that is not read: {len(others):,}, the first being {others[0]}.")
        for name in sorted(set(names) - set(others)):
            yield from _in_file(folder / name, name, day_first, remarks)


def _in_file(path: Path, name: str, day_first: bool | None, remarks: list[str]) -> Iterator[Article]:
    content = unpacked_content(path).removeprefix(codecs.BOM_UTF8)
    if name.lower().endswith(_TEXTS + _PAGES) and not content.startswith(b'{"'):
        yield _article(_single_story(content, name), name)
    elif content.lstrip().startswith(b"<"):
        yield from (_article(story, place) for place, story in markup.feed_stories(content, name))
    elif content.strip():  # a morning may have no news
        table = from_content(content, name, Story._fields, day_first=day_first)
        remarks += table.notes
        yield from _in_table(table)


def _single_story(content: bytes, name: str) -> Story:
    try:
        text = content.decode()
    except UnicodeDecodeError:
        raise InputError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    title, _, rest = text.strip().partition("\n")
    story = (
        markup.page_story(text, name) if name.lower().endswith(_PAGES) else Story(name, "", title.lstrip("# "), rest)
    )
    return story._replace(date=story.date or name)


def _in_table(table: tables.Table) -> Iterator[Article]:
    text = next(filter(table.has, _TEXT_COLUMNS), "text")
    table.require([text])
    blank = pl.Series([None] * table.height, dtype=pl.String)
    ids, titles, texts = (table.text(name) if table.has(name) else blank for name in ("id", "title", text))
    dates = table.dates("date") if table.has("date") else blank
    for row, cells in enumerate(zip(ids, dates, titles, texts, strict=True)):
        yield _article(Story(*(str(cell or "") for cell in cells)), table.place(row))


def _article(story: Story, place: str) -> Article:
    if len(story.title) + len(story.text) > LONGEST_ARTICLE or len(story.id) > LONGEST_ID:
        raise InputError(
            f"{place}: an article has {LONGEST_ARTICLE:,} characters at most, and its id {LONGEST_ID}. Shorten it."
        )
    title = " ".join(markup.plain(story.title).split())
    text = "\n".join(" ".join(line.split()) for line in markup.plain(story.text).strip().splitlines())
    name = story.id or hashlib.sha256(f"{title}\n{text}".encode()).hexdigest()[:12]
    return Article(name, _day_in(story.date), title, text)


def _day_in(text: str) -> dt.date | None:
    try:
        return dt.date.fromisoformat(found[0]) if (found := _DAY.search(text)) else None
    except ValueError:
        return None
