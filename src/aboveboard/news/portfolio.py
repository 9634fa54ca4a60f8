"""Who is watched: borrowers, their other names, and the companies that they depend on."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.reader.matcher.spelling import words_of
from aboveboard.tables import Table
from aboveboard.tables.source import folded

MOST_BORROWERS = 200_000
LONGEST_NAME = 120
LONGEST_DESCRIPTION = 160
COLUMNS = ("name", "exposure")
_OPTIONAL = {
    "aliases": ("aliases", "alias"),
    "about": ("about", "description"),
    "linked": ("linked", "links", "linked_companies"),
}
_BETWEEN = re.compile(r"[;|\n]")
_WEIGHTED = re.compile(r"(?P<name>.*?)\s*[:=(]\s*(?P<weight>[-+]?[0-9]*[.,]?[0-9]+)\s*(?P<percent>%?)\)?")


class Company(NamedTuple):
    """`about` tells it from a namesake."""

    name: str
    about: str = ""


class Stake(NamedTuple):
    """Why news of a company matters: `weight` is the share of its trouble that reaches the borrower."""

    borrower: Company
    exposure: float
    weight: float


@dataclass
class Portfolio:
    borrowers: int = 0
    aliases: dict[Company, list[str]] = field(default_factory=dict)
    """For every company that is watched."""
    stakes: dict[Company, list[Stake]] = field(default_factory=dict)


def read_portfolio(table: Table) -> Portfolio:
    """Rows with one name and one description are loans to one borrower, and add up."""
    table.require(COLUMNS)
    if table.height > MOST_BORROWERS:
        raise InputError(f"{table.origin} has more than the limit of {MOST_BORROWERS:,} rows. Split it.")
    column = {role: next(filter(table.has, names), "") for role, names in _OPTIONAL.items()}
    cells = [table.text(name) if name else [None] * table.height for name in ("name", *column.values())]
    known: dict[str, dict[str, Company]] = {}
    exposures: dict[Company, float] = {}
    links: list[tuple[Company, str, float]] = []
    portfolio = Portfolio()
    for row, (exposure, name, aliases, about, linked) in enumerate(zip(table.numbers("exposure"), *cells, strict=True)):
        name = _checked_name(name or "", table.place(row, "name"))
        if not 0 <= exposure < math.inf:
            raise InputError(f"{table.place(row, 'exposure')}: give the amount at risk, which is 0 or more.")
        about = " ".join((about or "").split())[:LONGEST_DESCRIPTION]
        company = known.setdefault(folded(name), {}).setdefault(folded(about), Company(name, about))
        exposures[company] = exposures.get(company, 0.0) + float(exposure)
        others = (_checked_name(alias, table.place(row, column["aliases"])) for alias in _listed(aliases))
        portfolio.aliases.setdefault(company, []).extend(others)
        links += [(company, *_link(entry, table.place(row, column["linked"]))) for entry in _listed(linked)]
    weights = {(company, company): 1.0 for company in exposures}
    for borrower, name, weight in links:
        for company in known.setdefault(folded(name), {"": Company(name)}).values():
            weights[company, borrower] = max(weight, weights.get((company, borrower), 0.0))
    for (company, borrower), weight in weights.items():
        portfolio.aliases.setdefault(company, [])
        portfolio.stakes.setdefault(company, []).append(Stake(borrower, exposures[borrower], weight))
    portfolio.borrowers = len(exposures)
    return portfolio


def _listed(cell: str | None) -> list[str]:
    """A cell's entries, which a frame or a line of JSON may give as a list or an object."""
    try:
        entries = list(_flattened(json.loads(cell))) if cell and cell[0] in "[{" else None
    except ValueError, RecursionError:
        entries = None
    return [entry.strip() for entry in (_BETWEEN.split(cell or "") if entries is None else entries) if entry.strip()]


def _flattened(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for part in value:
            yield from _flattened(part)
    elif isinstance(value, dict):
        pairs = {value["name"]: value.get("weight")} if isinstance(value.get("name"), str) else value
        yield from (name if weight is None else f"{name}: {weight}" for name, weight in pairs.items())
    elif value is not None:
        yield str(value)


def _link(entry: str, place: str) -> tuple[str, float]:
    if not (found := _WEIGHTED.fullmatch(entry[: 2 * LONGEST_NAME])):
        raise InputError(f"{place}: a linked company has no weight. Write them as 'Acme Ltd: 0.5; Bolt Inc: 1'.")
    weight = float(found["weight"].replace(",", ".")) / (100 if found["percent"] else 1)
    if not 0 < weight <= 1:
        raise InputError(f"{place}: a weight is {weight:g}. Give one above 0 and at most 1, such as 0.5 or 50%.")
    return _checked_name(found["name"], place), weight


def _checked_name(name: str, place: str) -> str:
    if len(name) > LONGEST_NAME or not words_of(name):
        raise InputError(f"{place}: give a name, of at most {LONGEST_NAME} characters.")
    return " ".join(name.split())
