"""People, their roles and their credentials, as the log's entries leave them."""

from decimal import Decimal
from typing import NamedTuple

from aboveboard.ledger.entry import Actor, Entry
from aboveboard.ledger.errors import ConflictError, NotAllowedError, NotAuthenticatedError, NotFoundError

_READS = ("first-used", "reading")
_CASEWORK = ("decision", "superseded", "appealed", "notice", "event", "attributes", "note", *_READS)
ROLES: dict[str, tuple[str, ...]] = {
    "administrator": ("created", "person", "revoked", "retention", "restored", "reerased"),
    "officer": (*_CASEWORK, "signed", "disposed", "opened"),
    "system": _CASEWORK,
    "modeller": ("registered", "finding", "answered", "note", *_READS),
    "validator": ("validated", "finding", "answered", "reviewed", "note", *_READS),
    "approver": ("approved", "retired", "answered", "reviewed"),
    "fairness": ("attributes", "attributes-read", "finding", "note"),
    "privacy": ("held", "released", "erasure-requested", "erased", "disclosed", "opened"),
    "auditor": ("opened", "note"),
}
"""The kinds of entry that each role may write."""


class Credential(NamedTuple):
    person: str
    method: str
    issued_by: str
    entry: int
    revoked: bool = False


class Person(NamedTuple):
    name: str
    roles: tuple[str, ...]
    limit: Decimal | None
    """The largest amount that they may sign for; None for no limit."""


class Roster:
    KINDS = ("created", "person", "revoked")

    def __init__(self) -> None:
        self.people: dict[str, Person] = {}
        self.credentials: dict[str, Credential] = {}

    def apply(self, entry: Entry) -> None:
        facts = entry.facts
        if entry.kind == "revoked":
            for credential in facts["credentials"]:
                self.credentials[credential] = self.credentials[credential]._replace(revoked=True)
        else:
            name, limit = facts["name"], facts["limit"]
            if twin := next((known for known in self.people if known != name and _alike(known, name)), None):
                raise ConflictError(f"{name!r} is too like {twin!r}. Use that name, or one that differs more.")
            self.people[name] = Person(name, tuple(facts["roles"]), None if limit is None else Decimal(limit))
            if credential := facts["credential"]:
                if (known := self.credentials.get(credential)) and known.person != name:
                    raise ConflictError(f"That {known.method} belongs to {known.person}, and cannot be two people's.")
                self.credentials[credential] = Credential(name, facts["method"], entry.actor.name, entry.number)
        active = (self.people[credential.person] for credential in self.credentials.values() if not credential.revoked)
        if not any("administrator" in person.roles for person in active):
            raise ConflictError("That would leave no administrator. Add another one first.")

    def person(self, name: str) -> Person:
        if name not in self.people:
            raise NotFoundError(f"Nobody here is called {name!r}. See `aboveboard people list`.")
        return self.people[name]

    def actor(self, method: str, credential: str) -> Actor:
        known = self.credentials.get(credential)
        if not known or known.method != method or known.revoked:
            what = "This key" if method == "key" else f"The account {credential}"
            fault = "was revoked" if known and known.revoked else "belongs to nobody in this ledger"
            raise NotAuthenticatedError(f"{what} {fault}. Ask an administrator to run `aboveboard people add`.")
        return Actor(known.person, method, credential, known.issued_by)

    def acting(self, actor: Actor, kind: str) -> Actor:
        """The actor as an entry of this kind records them, with the role that allows it."""
        known = self.actor(actor.method, actor.credential)
        able = [role for role, kinds in ROLES.items() if kind in kinds]
        role = next((role for role in able if role in self.people[known.name].roles), None)
        if role is None:
            raise NotAllowedError(
                f"{known.name} lacks the role {' or '.join(able)}. Use the key of someone who has it (--key FILE), "
                "or ask an administrator to run `aboveboard people add`."
            )
        return known._replace(role=role)


def _alike(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()
