"""Labels from a model's confident answers, and a sample of them for a person to label blind."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from aboveboard.reader.items import Item
from aboveboard.reader.pack import Pack
from aboveboard.reader.passages import whole
from aboveboard.reader.reader import Reading


def confidently_labelled(items: Sequence[Item], readings: Sequence[Reading], floor: float) -> list[Item]:
    """The items that have an answer of at least this probability, with such answers as their only labels."""
    relabelled = (
        replace(item, labels=_confident(reading, floor), model_labelled=True)
        for item, reading in zip(items, readings, strict=True)
    )
    return [item for item in relabelled if item.labels]


def as_lines(items: Sequence[Item], teacher: str) -> str:
    lines = (
        {"id": item.id}
        | ({"group": item.group} if item.group else {})
        | {"state": item.state, "labels": item.labels, "model_labelled": True, "teacher": teacher}
        for item in items
    )
    return "".join(json.dumps(line, ensure_ascii=False, default=str) + "\n" for line in lines)


def audit_sheet(pack: Pack, items: Sequence[Item], size: int, seed: int) -> pl.DataFrame:
    """Items at random, with an empty column for each question. Nothing in it shows what the teacher said."""
    drawn = [items[at] for at in np.random.default_rng(seed).permutation(len(items))[:size]]
    columns = {"id": [item.id for item in drawn], "text": [whole(item.state).text for item in drawn]}
    return pl.DataFrame(columns).with_columns(pl.lit(None, pl.String).alias(name) for name in pack.by_id)


def _confident(reading: Reading, floor: float) -> dict[str, str]:
    return {name: key for name, answer in reading.answers.items() for key, p in answer.items() if p >= floor}
