"""How a reader is run. None of this is part of the reader itself."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from aboveboard.models.hardware import Precision
from aboveboard.records import Record


class Engine(Record):
    kind: Literal["vllm", "llama.cpp", "systemone"]
    url: str
    model: str | None = None  # the name under which the server knows the model or adapter
    allow_hosts: tuple[str, ...] = ()  # other than this machine, that may be sent text
    key_file: Path | None = None
    timeout: Annotated[float, Field(gt=0)] | None = None  # seconds for one request


class ReaderOptions(Record):
    precision: Precision = "auto"
    base: str | None = None  # where a trained reader's base model is now, if it has moved
    engine: Engine | None = None
