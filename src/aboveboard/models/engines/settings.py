"""Which server to ask, and how."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from aboveboard.errors import InputError
from aboveboard.records import Record

KEY_VARIABLE = "ABOVEBOARD_ENGINE_KEY"
_VARIABLES = {name: f"ABOVEBOARD_ENGINE_{name.upper()}" for name in ("key_file", "timeout", "concurrency")}


class Engine(Record):
    """It holds no secret, only where to find one."""

    kind: Literal["vllm", "llama.cpp", "systemone"]
    url: str
    model: str | None = None  # the name under which the server knows the model or adapter
    allow_hosts: tuple[str, ...] = ()  # other than this machine, that may be sent text
    key_file: Path | None = None
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None  # seconds for one request
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4  # requests at once

    @model_validator(mode="before")
    @classmethod
    def _with_environment(cls, content: Any) -> Any:
        defaults = {name: value for name, variable in _VARIABLES.items() if (value := os.environ.get(variable))}
        return defaults | content if isinstance(content, dict) else content

    @property
    def seconds(self) -> float:
        """System One's own client waits 10 s. An engine on a processor can take minutes over a long prompt."""
        return self.timeout or (10 if self.kind == "systemone" else 120)

    def api_key(self) -> str:
        """Empty if there is none."""
        try:
            key = self.key_file.read_text(errors="replace") if self.key_file else os.environ.get(KEY_VARIABLE, "")
        except OSError as error:
            raise InputError(f"The engine's key file cannot be read: {error.strerror}. Check the path.") from None
        # The HTTP library would quote a header that it cannot send.
        if not all("!" <= character <= "~" for character in key.strip()):
            origin = self.key_file or f"${KEY_VARIABLE}"
            raise InputError(f"{origin} must hold the key alone: one line of ASCII, without spaces.")
        return key.strip()
