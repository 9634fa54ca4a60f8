"""Adding a person from the command line, with their key in a private file."""

import os
import pwd
import re
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.ledger import Actor, Ledger, folder, new_key
from aboveboard.ledger.roster import Person


def add_person(
    ledger: Ledger,
    actor: Actor,
    name: str,
    roles: Sequence[str],
    limit: str | None = None,
    key_file: Path | None = None,
    account: str | None = None,
) -> Person:
    """Add a person or change one. With no roles, or no limit, theirs stay as they were."""
    ledger.people.require(actor, "person")
    known = ledger.people.all().get(name)
    if (key_file and account) or not (known or key_file or account):
        raise InputError("Give a person one way to act at a time: -o FILE for a personal key, or --account USER.")
    before = known or Person(name, (), None)
    amount, uid = before.limit if limit is None else _amount(limit), None if account is None else _uid(account)
    key = _issue(key_file) if key_file else None
    try:
        ledger.people.add(actor, name, roles or before.roles, limit=amount, key=key, uid=uid)
    except InputError:
        if key_file:
            key_file.unlink()
        raise
    return ledger.people.all()[name]


def _issue(key_file: Path) -> str:
    if os.path.lexists(key_file):
        raise InputError(f"{key_file} exists already, and may be someone's key. Name a new file.")
    key = new_key()
    with folder.naming_failures(key_file):
        key_file.parent.mkdir(parents=True, exist_ok=True)
        folder.write_private(key_file, f"{key}\n".encode())
    return key


def _amount(text: str) -> Decimal | None:
    if text.casefold() == "none":
        return None
    if not re.fullmatch(r"[0-9]{1,18}(\.[0-9]{1,2})?", text):
        raise InputError(f"The limit {text!r} is not a plain amount. Write it as 50000 or 50000.00, or as `none`.")
    return Decimal(text)


def _uid(account: str) -> int:
    try:
        return int(account) if account.isdecimal() and len(account) < 10 else pwd.getpwnam(account).pw_uid
    except KeyError:
        raise InputError(f"This machine has no account {account!r}. Give its name or its uid.") from None
