"""A ledger with people and an approved release, for tests."""

import json
from typing import NamedTuple

from aboveboard.ledger import Actor, Decision, Description, Ledger, new_key


class Office(NamedTuple):
    ledger: Ledger
    me: Actor
    second: Actor
    second_key: str
    release: str

    def decide(self, *decisions):
        return [receipt.case.entry for receipt in self.ledger.cases.decide(self.me, self.release, decisions)]

    def hire(self, name, *roles, limit=None):
        key = new_key()
        self.ledger.people.add(self.me, name, roles, limit=limit, key=key)
        return self.ledger.people.authenticate(key)

    def register(self, content, findings=(), **said):
        description = Description(
            **{"kind": "release", "name": "loans", "product": "loan", "fairness": "tested"} | said
        )
        return self.ledger.inventory.register(self.me, description, {"policy.toml": content}, findings).hash

    def approve(self, item, **terms):
        self.ledger.inventory.validate(self.second, item)
        return self.ledger.inventory.approve(self.second, item, **terms).hash


def office(home, database=None, key_store=None):
    ledger, key = Ledger.create(home, database, key_store), new_key()
    me = ledger.people.authenticate()
    ledger.people.add(me, "second", ["officer", "validator", "approver", "privacy"], key=key)
    staffed = Office(ledger, me, ledger.people.authenticate(key), key, "")
    return staffed._replace(release=staffed.approve(staffed.register(b"cutoff = 600")))


def decision(number, outcome="decline", **changes):
    application = json.dumps({"name": f"Applicant-{number}", "zip": "00501"}).encode()
    made = Decision(
        f"APP-{number}", 1, application, b'{"score": 580}', outcome, parties=[f"PARTY-{number}"], amount="5000"
    )
    return made._replace(**changes)
