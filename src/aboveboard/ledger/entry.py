"""An entry of the log, and the bytes of it that are hashed."""

import datetime as dt
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

Facts = Mapping[str, Any]


class Actor(NamedTuple):
    """Who is acting. Get one from `People.authenticate`; each entry fills in the role that allowed it."""

    name: str
    method: str
    """`account` or `key`."""
    credential: str
    """The account's uid and name, or the key's fingerprint."""
    issued_by: str
    """The administrator who let this credential in."""
    role: str = ""


class Entry(NamedTuple):
    number: int
    """Its place in the log, from 0."""
    time: str
    """ISO 8601, in UTC."""
    kind: str
    about: int | None
    """The case that it continues, which is the number of that case's decision or reading."""
    subject: str
    """On a decision, the keyed hash of the application's id. On a reading, that of the item and its questions."""
    actor_json: str
    facts_json: str
    sealed: bytes
    """Whatever is personal, encrypted under the case's key."""
    leaf: bytes

    @property
    def actor(self) -> Actor:
        return Actor(**json.loads(self.actor_json))

    @property
    def facts(self) -> dict[str, Any]:
        """What is in the clear."""
        return dict(json.loads(self.facts_json))

    @property
    def day(self) -> str:
        return self.time[:10]

    def hashed(self) -> bytes:
        return hashed_bytes(*self[:-1])

    def described(self) -> dict[str, Any]:
        """Plain data with nothing personal in it."""
        head = {"entry": self.number, "time": self.time, "kind": self.kind, "case": self.about}
        return head | {"actor": self.actor._asdict(), "facts": self.facts, "leaf": self.leaf.hex()}


def hashed_bytes(
    number: int, time: str, kind: str, about: int | None, subject: str, actor: str, facts: str, sealed: bytes
) -> bytes:
    return (
        f"{number}\n{time}\n{kind}\n{'' if about is None else about}\n{subject}\n{actor}\n{facts}\n".encode() + sealed
    )


def canonical(facts: Facts | list[str]) -> str:
    """One line of ASCII JSON with sorted keys. Dates and decimals become text."""
    return json.dumps(facts, sort_keys=True, separators=(",", ":"), allow_nan=False, default=str)


def now() -> str:
    return dt.datetime.now(dt.UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def today() -> dt.date:
    """In UTC, by the clock that dates entries."""
    return dt.date.fromisoformat(now()[:10])
