"""Keeping the items that a reader has learned from out of any test of it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from aboveboard.errors import InputError
from aboveboard.reader import overlap
from aboveboard.reader.card import SEEN_FILE
from aboveboard.reader.item_files import Batch
from aboveboard.reader.items import Item
from aboveboard.reader.reader import Reader
from aboveboard.reports.formats import listed

PLACES_NAMED = 10


def unseen_items(batch: Batch, readers: Sequence[Reader], leave_out: bool) -> tuple[list[Item], list[str]]:
    """The items that no reader was trained or calibrated on, and the places of the others."""
    from safetensors.numpy import load_file

    seen = np.zeros(len(batch.items), dtype=bool)
    readable = [replace(item, state="") if item.fault else item for item in batch.items]
    for reader in readers:
        if reader.folder and SEEN_FILE in reader.card.files:
            seen |= overlap.seen_before(load_file(reader.folder / SEEN_FILE), readable)
    places = [(item.place or item.id).removeprefix(f"{batch.origin}, ") for item in compress(batch.items, seen)]
    unseen = list(compress(batch.items, ~seen))
    if places and not (leave_out and unseen):
        remedy = "Use other items" + ", or give --leave-out-seen to go on without these" * bool(unseen)
        raise InputError(
            f"{batch.origin}: the reader has learned from {len(places):,} of these {len(seen):,} items, or from near "
            f"copies, so they would flatter it: {listed(places, PLACES_NAMED)}. {remedy}."
        )
    return unseen, places
