"""How a reader is run. None of this is part of the reader itself."""

from aboveboard.models.engines.settings import Engine
from aboveboard.models.hardware import Precision
from aboveboard.records import Record

__all__ = ["Engine", "ReaderOptions"]


class ReaderOptions(Record):
    precision: Precision = "auto"
    base: str | None = None  # where a trained reader's base model is now, if it has moved
    engine: Engine | None = None
