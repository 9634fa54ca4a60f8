"""Items from JSON Lines, a table, a data frame or a list."""

import codecs
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pydantic_core

from aboveboard import tables
from aboveboard.errors import InputError, suggestion
from aboveboard.reader.items import Item, fault_of
from aboveboard.reader.pack import Pack, Question
from aboveboard.tables.reading import from_content, unpacked_content
from aboveboard.tables.source import folded

_ABOUT_THE_ITEM = {"id", "group", "label", "labels", "labeller", "model_labelled", "teacher"}
_BESIDE_TEXT = ("subject", "title", "text")
_YES_NO = dict.fromkeys(["true", "y", "1"], "yes") | dict.fromkeys(["false", "n", "0"], "no")

Row = Mapping[str, Any]


class Batch(NamedTuple):
    items: list[Item]
    origin: str
    sha256: str | None  # of a file's content
    remarks: list[str]


def read_items(source: Any, pack: Pack, *, columns: Sequence[str] = (), sheet: str | None = None) -> list[Item]:
    return read_batch(source, pack, columns=columns, sheet=sheet).items


def read_batch(source: Any, pack: Pack, *, columns: Sequence[str] = (), sheet: str | None = None) -> Batch:
    """`source` is a path, a frame, or a list of texts, of lines as dictionaries, or of items."""
    if isinstance(source, list | tuple) and all(isinstance(each, Item) for each in source):
        return Batch(list(source), "The items", None, [])
    origin, digest, rows = _rows(source, sheet)
    names = {folded(name): name for _, row in rows if row is not None for name in row}
    if not names:
        raise InputError(f'{origin} has no line that can be read. Give each as {{"id": ..., "state": ...}}.')
    chosen = _state_columns(names, pack, columns, origin)
    spellings = {question.id: _spellings(question) for question in pack.questions}
    items: dict[str, Item] = {}
    for number, (place, row) in enumerate(rows, 1):
        if row is None:
            item = Item(place, "", fault="the line is not a JSON object in UTF-8. Correct it", place=place)
        else:
            cells = {folded(name): value for name, value in row.items()}
            item = _item(cells, chosen, spellings, str(number), place)
        if (first := items.setdefault(item.id, item)) is not item:
            raise InputError(f"{place} has the same id as {first.place}. Give each item its own, or give no ids.")
    is_plain = columns or chosen in (["state"], ["text"])
    remarks = [] if is_plain else [f"Reading {_some(repr(names[name]) for name in chosen)}. Choose with --column."]
    return Batch(list(items.values()), origin, digest, remarks)


def _rows(source: Any, sheet: str | None) -> tuple[str, str | None, list[tuple[str, Row | None]]]:
    if isinstance(source, list | tuple):
        lines = (each if isinstance(each, Mapping) else {"state": each} for each in source)
        return "The list", None, [(f"item {number}", line) for number, line in enumerate(lines, 1)]
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        content = unpacked_content(path)
        # Unlike a table, lines may hold objects, and one that is broken leaves the rest readable.
        if (lines_of_json := content.removeprefix(codecs.BOM_UTF8))[:1000].lstrip().startswith(b"{"):
            return path.name, hashlib.sha256(content).hexdigest(), list(_json_lines(lines_of_json, path.name))
        source = from_content(content, path.name, sheet=sheet)
    table = tables.read(source)
    cells = zip(*(_cells(table, name) for name in table.names), strict=True)
    rows = [(table.place(at), dict(zip(table.names, row, strict=True))) for at, row in enumerate(cells)]
    return table.origin, table.digest(), list(rows)


def _cells(table: tables.Table, name: str) -> list[Any]:
    return (table.raw(name) if table.raw(name).dtype.is_nested() else table.text(name)).to_list()


def _json_lines(content: bytes, origin: str) -> Iterator[tuple[str, Row | None]]:
    for number, line in enumerate(content.splitlines(), 1):
        if line.strip():
            try:
                row = pydantic_core.from_json(line)
            except ValueError:
                row = None
            yield f"{origin}, line {number}", row if isinstance(row, dict) else None


def _state_columns(names: Mapping[str, str], pack: Pack, asked: Sequence[str], origin: str) -> list[str]:
    for name in asked:
        if folded(name) not in names:
            raise InputError(f"{origin} has no column {name!r}.{suggestion(name, names.values())}")
    labels = {folded(question.id) for question in pack.questions}
    others = [name for name in names if name not in _ABOUT_THE_ITEM | labels]
    fields = [folded(name) for name in pack.fields]
    if asked or "state" in names:
        return [folded(name) for name in asked or ["state"]]
    if "text" in others or (fields and set(fields) <= set(others)):
        return [name for name in others if name in (*fields, *_BESIDE_TEXT)]
    if not others:
        raise InputError(f"{origin} has nothing to read besides ids and labels. Add a column named 'text'.")
    return others


def _item(cells: Row, chosen: Sequence[str], spellings: Mapping[str, Row], number: str, place: str) -> Item:
    state = cells.get(chosen[0]) if len(chosen) == 1 else {name: cells.get(name) for name in chosen}
    labels, faults = _labels(cells, spellings)
    return Item(
        id=_plain(cells.get("id")) or (place if "id" in cells else number),
        state=state if isinstance(state, str | Mapping | list) else _plain(state),
        labels=labels,
        group=_plain(cells.get("group")) or None,
        model_labelled=_plain(cells.get("model_labelled")).lower() in ("true", "yes", "1"),
        fault=fault_of(state),
        label_fault=faults[0] if faults else None,
        place=place,
    )


def _labels(cells: Row, spellings: Mapping[str, Row]) -> tuple[dict[str, str], list[str]]:
    """Labels of questions that the pack does not ask are passed over, so that one file can serve several packs."""
    given = dict(cells)
    if len(spellings) == 1 and "label" in cells:
        given.setdefault(folded(next(iter(spellings))), cells["label"])
    if isinstance(nested := cells.get("labels"), Mapping):
        given |= {folded(name): value for name, value in nested.items()}
    labels, faults = {}, []
    for name, known in spellings.items():
        if not (label := _plain(given.get(folded(name)))):
            continue
        if key := known.get(label) or known.get(_loosely(label)):
            labels[name] = key
        else:
            keys = list(dict.fromkeys(known.values()))
            hint = suggestion(label[:200], keys) or f" Use one of: {_some(keys)}."
            faults.append(f"the label of {name!r} is not among its options.{hint}")
    return labels, faults


def _spellings(question: Question) -> dict[str, str]:
    meanings = list(question.options.values())
    known = dict(_YES_NO) if question.type == "yes_no" else {}
    known |= {_loosely(text): key for key, text in question.options.items() if text and meanings.count(text) == 1}
    return known | {_loosely(key): key for key in question.options} | {key: key for key in question.options}


def _loosely(label: str) -> str:
    return folded(label.replace("_", " ")).removesuffix(".0")


def _plain(value: object) -> str:
    return "" if value is None else str(value).strip()


def _some(keys: Iterable[str]) -> str:
    listed = list(keys)
    return ", ".join(listed[:10]) + (", ..." if len(listed) > 10 else "")
