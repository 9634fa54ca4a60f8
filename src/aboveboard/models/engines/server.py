"""JSON requests to an engine, with time-outs and retries, and replies that are checked before they are believed.

No message quotes a reply's body, in which a server may repeat the text or the key that it was sent.
"""

import contextlib
import email.utils
import time
import weakref
from collections.abc import Sequence

import httpx2
import tenacity
from pydantic import BaseModel, ConfigDict, ValidationError

from aboveboard.errors import InputError, suggestion
from aboveboard.models.engines.hosts import confined_client
from aboveboard.models.engines.settings import KEY_VARIABLE, Engine

MAX_REPLY_BYTES = 64 << 20
ATTEMPTS = 3
BACKOFF = tenacity.wait_exponential_jitter(multiplier=0.5, max=5, jitter=0.1)
_LONGEST_CONNECTING = 10

_KEY_REMEDY = f"Put its API key in ${KEY_VARIABLE}, or name a file that holds it in ${KEY_VARIABLE}_FILE."
_REMEDIES = {
    401: _KEY_REMEDY,
    403: _KEY_REMEDY,
    404: "Check --engine and --engine-model, and leave /v1 off the end of --url.",
    405: "Check --engine and --url.",
    501: "Its model cannot answer this kind of request. Check --engine.",
    **dict.fromkeys(range(300, 400), "Redirects are not followed: give the final address as --url."),
}


class Reply(BaseModel):
    """The part of a reply that is used. A number must be a number, and a finite one."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)


class NoAnswerError(Exception):
    """One request got no usable answer, though the next may. The message continues "The engine ..."."""


class _TransientError(NoAnswerError):
    def __init__(self, problem: str, retry_after: float | None = None) -> None:
        super().__init__(problem)
        self.retry_after = retry_after


class Server:
    """Threads may share one. A fault that every request would meet, such as a wrong key, is an InputError."""

    def __init__(self, settings: Engine) -> None:
        key, self._seconds = settings.api_key(), settings.seconds
        self._client = confined_client(
            settings.url,
            settings.allow_hosts,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx2.Timeout(self._seconds, connect=min(self._seconds, _LONGEST_CONNECTING), pool=None),
            limits=httpx2.Limits(max_connections=settings.concurrency),
        )
        weakref.finalize(self, self._client.close)
        self.name = f"The {settings.kind} server at {settings.url}"

    def ask[Shape: BaseModel](self, path: str, shape: type[Shape], body: object = None) -> Shape:
        """GET, or POST if there is a body."""
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TransientError),
            wait=_pause,
            stop=tenacity.stop_after_attempt(ATTEMPTS) | tenacity.stop_before_delay(ATTEMPTS * self._seconds),
            reraise=True,
        )
        try:
            return shape.model_validate_json(retrying(self._exchange, path, body))
        except ValidationError as error:
            fault = error.errors()[0]
            place = "".join(f"`{field}`: " for field in fault["loc"][:1])
            raise NoAnswerError(f"gave a malformed reply ({place}{fault['msg']})") from None

    def require_offered(self, name: str, offered: Sequence[str]) -> None:
        """Some engines would pass over a name that they do not know, and answer with the base model."""
        if offered.count(name) > 1:
            raise InputError(f"{self.name} has several models or adapters named {name!r}. Rename all but one.")
        if name not in offered:
            hint = suggestion(name, offered) or f" It has {', '.join(map(repr, offered))}."
            raise InputError(f"{self.name} has no model or adapter {name!r}.{hint}")

    def require_model(self, expected: str, found: str) -> None:
        if found != expected:
            raise InputError(
                f"{self.name} answered with the model {found[:80]!r}, not {expected!r}. Check what it has loaded."
            )

    def _exchange(self, path: str, body: object) -> bytes:
        try:
            with self._client.stream("GET" if body is None else "POST", path, json=body) as response:
                content = self._content(response)
        except httpx2.TimeoutException:
            raise _TransientError(f"did not answer within {self._seconds:g} s") from None
        except httpx2.ConnectError as error:
            raise _TransientError(f"cannot be reached ({error})") from None
        except httpx2.RequestError:
            raise _TransientError("broke off its reply") from None
        status = response.status_code
        problem = f"answered {status} {httpx2.codes.get_reason_phrase(status)}".rstrip()
        if status in _REMEDIES:
            raise InputError(f"{self.name} {problem}. {_REMEDIES[status]}")
        if status in (408, 429) or status >= 500:
            raise _TransientError(problem, _retry_after(response.headers))
        if status != 200:
            raise NoAnswerError(problem)
        return content

    def _content(self, response: httpx2.Response) -> bytes:
        """The library's time-out is for each read, so it would never end a reply that trickles in."""
        content, deadline = bytearray(), time.monotonic() + self._seconds
        for part in response.iter_bytes():
            content += part
            if len(content) > MAX_REPLY_BYTES:
                raise NoAnswerError(f"gave a reply of over {MAX_REPLY_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("The reply is too slow")
        return bytes(content)


def _pause(state: tenacity.RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    return error.retry_after if isinstance(error, _TransientError) and error.retry_after is not None else BACKOFF(state)


def _retry_after(headers: httpx2.Headers) -> float | None:
    """Seconds, from System One's header or from the standard one, which may hold a date."""
    for name, unit in ("retry-after-ms", 1e-3), ("retry-after", 1):
        with contextlib.suppress(ValueError):
            return max(0.0, float(headers.get(name, "")) * unit)
    with contextlib.suppress(ValueError, OverflowError):
        return max(0.0, email.utils.parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
