"""Handing a reader's probabilities to the routing policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from aboveboard.errors import InputError
from aboveboard.policy.routing import judging
from aboveboard.policy.routing.document import Routing, load_routing
from aboveboard.policy.routing.rules import Asked, Rules, rules_for
from aboveboard.reader.pack import Pack
from aboveboard.reader.reader import Reader, Reading


@dataclass(frozen=True)
class Routed:
    """A route and its cause for each item, and the thresholds that gave them."""

    routes: list[str]
    causes: list[str]
    rules: Rules
    basis: str | None = None
    """How the thresholds were chosen, if their file says."""


def route(reader: Reader, pack: Pack, readings: Sequence[Reading], routing_file: Path | None = None) -> Routed:
    """With no readings this checks the file, which is worth doing before a long read."""
    routing = load_routing(routing_file) if routing_file else Routing()
    for what, tied, given in (("pack", routing.pack, pack.digest), ("reader", routing.reader, reader.hash)):
        if tied not in (None, given):
            raise InputError(
                f"{routing_file} was made for the {what} {tied[:12]}, and this one is {given[:12]}. "
                "Choose bands again with `aboveboard reader bands`."
            )
    rules = rules_for(asked(reader, pack), routing, str(routing_file))
    found = judging.route(rules, judging.stacked(rules, [reading.answers for reading in readings]))
    return Routed(found.routes.tolist(), found.causes.tolist(), rules, routing.basis)


def asked(reader: Reader, pack: Pack) -> list[Asked]:
    return [
        Asked(q.id, q.type, tuple(q.keys), q.costly, q.unsure, q.role, reader.is_calibrated(q), reader.can_answer(q))
        for q in pack.questions
    ]
