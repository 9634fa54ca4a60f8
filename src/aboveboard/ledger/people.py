"""Who may act: operating-system accounts and personal keys."""

import hashlib
import os
import pwd
import secrets
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from aboveboard.errors import InputError, suggestion
from aboveboard.ledger.commit import committing
from aboveboard.ledger.entry import Actor
from aboveboard.ledger.errors import ConflictError
from aboveboard.ledger.roster import ROLES, Credential, Person
from aboveboard.ledger.store import Store

KEY_PREFIX = "abk_"
MAX_NAME = 80


def new_key() -> str:
    """A personal key: one line of text, which can be kept in a file or sent as a bearer token."""
    return KEY_PREFIX + secrets.token_urlsafe(32)


def fingerprint(key: str) -> str:
    return hashlib.sha256(key.strip().encode(errors="replace")).hexdigest()[:32]


def account_name(uid: int) -> str:
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:  # usual in a container
        return f"uid-{uid}"


def account_credential(uid: int) -> str:
    return f"{uid}:{account_name(uid)}"


def founder() -> Actor:
    """This process's account, as the first administrator."""
    name = account_name(os.getuid())
    return Actor(name, "account", account_credential(os.getuid()), name, "administrator")


def person_facts(person: Person, method: str | None, credential: str | None) -> dict[str, Any]:
    return person._asdict() | {"method": method, "credential": credential}


class People:
    def __init__(self, store: Store) -> None:
        self._store = store

    def authenticate(self, key: str | None = None) -> Actor:
        """The holder of a personal key, or with None this process's account. Every write checks the actor again."""
        roster = self._store.registry().roster
        if key is None:
            return roster.actor("account", account_credential(os.getuid()))
        return roster.actor("key", fingerprint(key))

    def require(self, actor: Actor, kind: str) -> None:
        """Raise unless the actor may write this kind of entry (see `ROLES`), so as to fail before long work."""
        self._store.registry().roster.acting(actor, kind)

    def all(self) -> dict[str, Person]:
        return dict(self._store.registry().roster.people)

    def credentials(self) -> dict[str, Credential]:
        """Every account and key that was ever let in, revoked ones too."""
        return dict(self._store.registry().roster.credentials)

    def add(
        self,
        actor: Actor,
        name: str,
        roles: Iterable[str],
        *,
        limit: Decimal | None = None,
        key: str | None = None,
        uid: int | None = None,
    ) -> int:
        """Add a person, or replace their roles and signing limit. Returns the entry.

        `key`, from `new_key()`, or `uid` becomes one more way for them to act. Only the key's fingerprint is kept.
        """
        person = Person(name, tuple(sorted(set(roles))), limit)
        _check(person)
        if key is not None and (uid is not None or not key.startswith(KEY_PREFIX) or len(key) < len(new_key())):
            raise InputError("Give either an account or a key that `new_key` made.")
        method, credential = ("key", fingerprint(key)) if key else (None, None)
        if uid is not None:
            method, credential = "account", account_credential(uid)
        with committing(self._store, actor) as commit:
            commit.actor_for("person")
            if credential is None:
                commit.registry.roster.person(name)
            return commit.append("person", person_facts(person, method, credential))

    def revoke(self, actor: Actor, name: str, credential: str | None = None) -> int:
        """End one of a person's credentials, or all of them. What they did before stands."""
        with committing(self._store, actor) as commit:
            commit.registry.roster.person(name)
            held = commit.registry.roster.credentials.items()
            ended = [one for one, its in held if its.person == name and not its.revoked and credential in (None, one)]
            if not ended:
                raise ConflictError(f"{name} has no such credential in use. See `aboveboard people list`.")
            return commit.append("revoked", {"name": name, "credentials": ended})


def _check(person: Person) -> None:
    if not 0 < len(person.name) <= MAX_NAME or not person.name.isprintable() or person.name != person.name.strip():
        raise InputError(f"A name is 1 to {MAX_NAME} printable characters, with no space at either end.")
    for role in person.roles or ("",):
        if role not in ROLES:
            fault = f"There is no role {role!r}.{suggestion(role, ROLES)}" if role else "A person needs a role."
            raise InputError(f"{fault} The roles are {', '.join(ROLES)}.")
    if person.limit is not None and not (Decimal(person.limit).is_finite() and person.limit >= 0):
        raise InputError("A signing limit is an amount of 0 or more. Leave it out for no limit.")
