"""The thresholds that apply to each question, from a routing file and what the pack says of it."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from aboveboard.errors import InputError, suggestion
from aboveboard.policy.routing.document import QuestionRouting, Role, Routing
from aboveboard.records import Record


class Asked(NamedTuple):
    """What routing needs to know of a question."""

    id: str
    type: str
    keys: tuple[str, ...]
    costly: tuple[str, ...]
    unsure: str | None
    role: Role
    calibrated: bool
    """Whether its probabilities were calibrated on the lender's own labels."""
    answered: bool = True
    """False if the reader was not trained to answer it, and gives even odds."""


class Rule(Record):
    """A threshold that is None does not apply to this kind of question."""

    keys: tuple[str, ...]
    costly: tuple[str, ...]
    unsure: str | None
    role: Role
    calibrated: bool
    answered: bool
    close_below: float | None = None
    escalate_from: float | None = None
    margin: float | None = None
    mean_close_below: float | None = None
    mean_escalate_from: float | None = None


class Rules(Record):
    """All that is needed to route probabilities again. The ledger keeps it."""

    format: Literal["aboveboard.routing/1"] = "aboveboard.routing/1"
    questions: dict[str, Rule]

    def having(self, role: Role) -> dict[str, Rule]:
        return {name: rule for name, rule in self.questions.items() if rule.role == role}


def rules_for(questions: Sequence[Asked], routing: Routing, origin: str = "The routing") -> Rules:
    names = [question.id for question in questions]
    if unknown := next((name for name in routing.questions if name not in names), None):
        hint = suggestion(unknown, names) or f" It has {', '.join(names)}."
        raise InputError(f"{origin}: the pack has no question {unknown!r}.{hint}")
    return Rules(questions={question.id: _rule(question, routing, origin) for question in questions})


def levels_of(keys: Sequence[str], unsure: str | None) -> dict[str, float]:
    """A score's levels are its keys, if they are whole numbers that rise, and else their places from 0."""
    ordered = [key for key in keys if key != unsure]
    numbers = [int(key) for key in ordered if key.removeprefix("-").isdecimal() and len(key) < 10]
    is_scale = len(numbers) == len(ordered) and numbers == sorted(set(numbers))
    return dict(zip(ordered, map(float, numbers if is_scale else range(len(ordered))), strict=True))


def _rule(question: Asked, routing: Routing, origin: str) -> Rule:
    own = routing.questions.get(question.id, QuestionRouting()).model_dump(exclude_none=True)
    place, role = f"{origin}, questions.{question.id}", own.pop("role", question.role)
    if question.type == "score" and not question.costly:
        levels = list(levels_of(question.keys, question.unsure))
        question = question._replace(costly=tuple(levels[(len(levels) + 1) // 2 :]))
    limits = {} if role == "detail" else _defaults(question, routing)
    if role == "condition" and not question.costly:
        raise InputError(f"{place}: a condition holds by its costly options. Give it some in the pack.")
    if idle := next((name for name in own if name not in limits), None):
        takes = f"It takes {', '.join(limits)}." if limits else 'It is a detail: set role = "finding", or remove this.'
        raise InputError(f"{place}: {idle} does not apply to this question. {takes}")
    limits |= own
    for low, high in (("close_below", "escalate_from"), ("mean_close_below", "mean_escalate_from")):
        if limits.get(low, 0) > limits.get(high, 0):
            raise InputError(f"{place}: {low} ({limits[low]:g}) is above {high} ({limits[high]:g}). Lower it.")
    described = {name: value for name, value in question._asdict().items() if name in Rule.model_fields}
    return Rule(**described | limits | {"role": role})


def _defaults(question: Asked, routing: Routing) -> dict[str, float]:
    if not question.costly:
        return {"margin": routing.margin}
    limits = {"close_below": routing.close_below, "escalate_from": routing.escalate_from}
    if question.type == "score":
        levels = levels_of(question.keys, question.unsure)
        mild = [level for key, level in levels.items() if key not in question.costly]
        grave = [level for key, level in levels.items() if key in question.costly]
        if mild and grave and max(mild) < min(grave):
            limits |= {"mean_close_below": (max(mild) + min(grave)) / 2, "mean_escalate_from": min(grave)}
    return limits
