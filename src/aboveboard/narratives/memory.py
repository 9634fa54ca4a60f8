"""Answers already read, each under a hash of its reader, question and masked text. No text is kept."""

import contextlib
import functools
import json
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from aboveboard.errors import InputError
from aboveboard.models.source import cache_folder

if TYPE_CHECKING:
    from aboveboard.models.encoder.cache import Cache

FILE_NAME = "answers.sqlite"
MEMORY_BYTES = 2 << 20


class Memory:
    """A cache that cannot be used costs time, and is never an error."""

    def __init__(self, on_disk: bool) -> None:
        self._on_disk = on_disk

    def find(self, keys: Iterable[bytes]) -> dict[bytes, float | str]:
        try:
            return {key: json.loads(kept) for key, kept in self._cache.find(keys).items()}
        except InputError:
            return {}

    def keep(self, answers: Mapping[bytes, float | str]) -> None:
        with contextlib.suppress(InputError):
            self._cache.keep({key: json.dumps(answer).encode() for key, answer in answers.items()})

    @functools.cached_property
    def _cache(self) -> Cache:
        from aboveboard.models.encoder.cache import Cache  # needs the extra

        with contextlib.suppress(InputError):
            return Cache(cache_folder() / FILE_NAME if self._on_disk else None, MEMORY_BYTES)
        return Cache(None, MEMORY_BYTES)
