"""What is wrong with a policy, alone and beside its scorecard. A fault refuses it; a warning is for its approver."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from aboveboard.errors import InputError, suggestion
from aboveboard.fairness.bases import Basis, basis_of, caution_of, is_geography
from aboveboard.formulas import Call, Column, ExactFormula, Node, Number, walk
from aboveboard.policy.compiled import RESULTS, formula_of, formula_texts, title
from aboveboard.policy.document import Band, Policy, Rule, ScoreRange, Tier
from aboveboard.policy.wording import wording_fault
from aboveboard.scorecard.asked import ADVISORY_POINTS, TEXT_FLAGS
from aboveboard.scorecard.card import Card
from aboveboard.tables import level_key
from aboveboard.tables.amounts import parse_amount
from aboveboard.tables.source import folded

MOST_FAULTS_SHOWN = 20
AGE_OF_MAJORITY = 21
"""The highest in the United States."""


class Caution(NamedTuple):
    topic: Literal["fairness", "policy"]
    """One of fairness must be answered before approval."""
    text: str


def refuse(faults: Iterable[str], origin: str) -> None:
    if shown := list(islice(dict.fromkeys(faults), MOST_FAULTS_SHOWN)):
        raise InputError("\n".join(f"{origin}: {fault}" for fault in shown))


def own_faults(policy: Policy) -> Iterator[str]:
    for kind, parts in (("rules", policy.rules), ("bands", policy.bands), ("tiers", policy.tiers)):
        for name, count in Counter(part.name for part in parts).items():
            if count > 1:
                yield f"{count} {kind} are named {name!r}. Give each its own name."
    yield from _cover_faults("band", policy.bands, None)
    yield from _order_faults(policy.bands)
    if policy.tiers:
        yield from _cover_faults("tier", policy.tiers, policy.cutoff)
    for rule in policy.rules:
        if fault := wording_fault(rule.reason):
            yield f"{title(rule)}: {fault}"
    for part, key, text in formula_texts(policy):
        try:
            faults = list(_formula_faults(policy, part, key, formula_of(text)))
        except InputError as error:
            faults = [str(error)]
        yield from (f"{title(part)}, `{key}`: {fault}" for fault in faults)
    for name in (*policy.inputs, *policy.application.columns):
        if _is_protected(policy, name) or basis_of(name) not in (None, Basis.AGE):
            yield f"{name!r} is protected, and would reach the decision's record. List it only under `protected`."


def card_faults(policy: Policy, card: Card) -> Iterator[str]:
    asked = policy.application.amount, policy.application.term_months, policy.application.revenue
    known = [*card.tables.columns, *policy.inputs, *filter(None, asked), *RESULTS]
    numbers = {number.name for number in card.tables.inputs}
    filled = {folded(name) for name in (*card.tables.questions, TEXT_FLAGS, ADVISORY_POINTS)}
    for name in policy.inputs if card.tables.questions or policy.advisory else ():
        if folded(name) in filled:
            yield f"{name!r} is worked out from text, and is not an input that an applicant gives. Remove it."
    for name in card.tables.given_columns:
        if _is_protected(policy, name):
            yield f"the card scores {name!r}, which this policy lists as protected. Train a card without it."
    for name in policy.inputs:
        if twin := next((other for other in known if other != name and folded(other) == folded(name)), None):
            yield f"the input {name!r} is spelt {twin!r} elsewhere. Use one spelling."
    found = [(f"{title(part)}, `{key}`", formula_of(text)) for part, key, text in formula_texts(policy)]
    numbers.update(name for _, formula in found for name in formula.numbers)
    numbers.update(name for name, rules in policy.inputs.items() if rules.is_number or name in asked)
    worded = {name for name, levels in _levels(card).items() if not any(map(parse_amount, levels))}
    for place, formula in found:
        for name in formula.columns:
            if name not in known:
                yield f"{place}: {name!r} is not an input.{suggestion(name, known)} Declare a new one as [inputs.NAME]."
            elif name in RESULTS and name in (*card.tables.columns, *policy.inputs, *asked):
                yield f"{place}: {name!r} is both the card's result and an input. Rename the column."
        for name in (membership.name for membership in formula.memberships if membership.name in numbers):
            yield f"{place}: {name!r} is read as a number, so compare it with numbers, without quotation marks."
        for name in (name for name in formula.numbers if name in worded):
            yield f"{place}: {name!r} is a category, so compare it with text, as in {name} == 'A'."
        if "pd" in formula.columns and card.calibration.basis != "population":
            yield (
                f"{place}: this card's `pd` is its sample's only, so it is no measure of expected loss. "
                "Give the spec `population_bad_rate` or `representative = true`, and train again."
            )
        for name, code in _compared_codes(formula, policy, card):
            yield f"{place}: to a rule, the special code {code:g} of {name!r} is missing. Write is_missing({name})."


def warnings(policy: Policy, card: Card) -> list[Caution]:
    """What is lawful or right only in some circumstances."""
    found, unfair = [], []
    if policy.cutoff is not None and card.cutoff != policy.cutoff:
        measured = "all applicants" if card.cutoff is None else f"a cut-off of {card.cutoff}"
        found.append(
            f"The policy declines below {policy.cutoff}, and the card measures reasons from {measured}. "
            "A decline for which it finds no reason is referred."
        )
    levels = _levels(card)
    for part, _, text in formula_texts(policy):
        formula, place = formula_of(text), f"The {title(part)}"
        for name in formula.columns:
            if caution := caution_of(name):
                unfair.append(f"{place} reads {name!r}. Regulation B limits the use of {caution} (12 CFR 1002.6(b)).")
            if is_geography(name):
                unfair.append(f"{place} reads {name!r}, a small area, which can stand in for race or national origin.")
        for member in formula.memberships:
            for text in member.texts if member.name in levels else ():
                if level_key(text) not in levels[member.name]:
                    hint = suggestion(text, levels[member.name])
                    found.append(f"{place} names {text!r}, which the card never saw in {member.name!r}.{hint}")
    if policy.automatic.decline:
        found.append(f"Declines stand without a signature, on this authority: {policy.automatic.decline_authority}")
    cautions = [*(Caution("fairness", text) for text in unfair), *(Caution("policy", text) for text in found)]
    return list(dict.fromkeys(cautions))


def _levels(card: Card) -> dict[str, set[str]]:
    """What the card saw in each column that it reads as a category."""
    return {
        str(feature.column): {level for bin in feature.bins for level in bin.levels or ()}
        for feature in card.tables.features
        if feature.reads_text and not feature.lookup
    }


def _cover_faults(kind: str, ranges: Sequence[ScoreRange], lowest: int | None) -> Iterator[str]:
    """Every score from `lowest` up, or every score at all, must be in exactly one range."""
    ordered = _rising(ranges)
    for one in ordered:
        if one.min is not None and one.max is not None and one.min > one.max:
            yield f"{kind} {one.name!r}: `min` is above `max`."
    first, last = ordered[0], ordered[-1]
    if first.min is not None and (lowest is None or first.min > lowest):
        yield f"no {kind} holds the scores just below {first.min}. Lower the `min` of {first.name!r}, or leave it out."
    if all(one.max is not None for one in ordered):
        yield f"no {kind} holds the scores above {last.max}. Leave out the `max` of {last.name!r}."
    for low, high in pairwise(ordered):
        if low.max is None or high.min is None or high.min <= low.max:
            yield f"the {kind}s {low.name!r} and {high.name!r} overlap. `min` and `max` both count as inside."
        elif high.min > low.max + 1:
            yield f"no {kind} holds the scores from {low.max + 1} to {high.min - 1}. Close the gap."


def _order_faults(bands: Sequence[Band]) -> Iterator[str]:
    rank = {"decline": 0, "refer": 1, "counteroffer": 1, "approve": 2}
    for low, high in pairwise(sorted(bands, key=_start)):
        if rank[low.outcome] > rank[high.outcome]:
            yield f"{title(high)} has higher scores than {low.name!r} and a worse outcome. A higher score is safer."


def _rising(ranges: Sequence[ScoreRange]) -> list[ScoreRange]:
    return sorted(ranges, key=_start)


def _start(one: ScoreRange) -> tuple[bool, int]:
    return one.min is not None, one.min or 0


def _formula_faults(policy: Policy, part: Rule | Band | Tier, key: str, formula: ExactFormula) -> Iterator[str]:
    if key == "when" and not (formula.is_test and formula.columns):
        yield "this is not a test of the application. Compare a column with something, as in `bankruptcies > 0`."
    if key == "when" and isinstance(part, Rule) and part.outcome != "refer" and set(RESULTS) & set(formula.columns):
        yield "a score's reasons must come from the card, so only a band may refuse for it. Use a band, or refer."
    if key.startswith("max_") and not getattr(policy.application, asked := key.removeprefix("max_")):
        yield f"name the column that holds what was asked for, as `{asked}` under [application]."
    if key == "rate" and not formula.columns and not 0 <= (formula.evaluate(1, {}, {})[0] or 0) <= 1:
        yield "a rate is a fraction a year, from 0 to 1. Write 8.5% as 0.085."
    for name in formula.columns:
        basis = basis_of(name)
        if basis is Basis.AGE and not (key == "when" and _tests_only_minority(formula, name)):
            yield f"a rule may read {name!r} only to find a minor, as in `{name} < 18` (12 CFR 1002.6(b)(2))."
        elif basis not in (None, Basis.AGE) or _is_protected(policy, name):
            yield f"{name!r} is a prohibited basis ({basis or 'listed as protected'}). No rule may use it."
    for member in formula.memberships:
        rules = policy.inputs.get(member.name)
        for text in member.texts:
            if level_key(text) is None:
                yield f"{text!r} stands for a missing value, which matches nothing. Write is_missing(...)."
            elif (basis := basis_of(text)) not in (None, Basis.AGE, Basis.COLOR):
                yield f"{text!r} names a prohibited basis ({basis}). No rule may use it."
            elif rules and rules.values is not None and level_key(text) not in map(level_key, rules.values):
                yield f"{text!r} is not one of the `values` of {member.name!r}.{suggestion(text, rules.values)}"


def _tests_only_minority(formula: ExactFormula, age: str) -> bool:
    """Whether the rule treats all ages from majority on alike."""

    def is_age(node: Node) -> bool:
        match node:
            case Call("coalesce", (value, Number())):  # a co-applicant's age is blank where there is none
                return is_age(value)
        return node == Column(age)

    def lawful(node: Node) -> bool:
        match node:
            case Call("and" | "or", arguments):
                return all(map(lawful, arguments))
            case Call("<", (value, Number(limit))) | Call(">", (Number(limit), value)) if is_age(value):
                return limit <= AGE_OF_MAJORITY
            case Call("<=", (value, Number(limit))) | Call(">=", (Number(limit), value)) if is_age(value):
                return limit < AGE_OF_MAJORITY
        return Column(age) not in walk(node)

    return lawful(formula.tree) and all(member.name != age for member in formula.memberships)


def _compared_codes(formula: ExactFormula, policy: Policy, card: Card) -> Iterator[tuple[str, float]]:
    codes = {(number.name, code) for number in card.tables.inputs for code in number.special}
    codes.update((name, code) for name, rules in policy.inputs.items() for code in rules.special)
    for node in formula.nodes:
        match node:
            case Call("==" | "!=", (Column(name), Number(value))) if (name, value) in codes:
                yield name, value
            case Call("==" | "!=", (Column(name), Call("neg", (Number(value),)))) if (name, -value) in codes:
                yield name, -value


def _is_protected(policy: Policy, name: str) -> bool:
    return folded(name) in map(folded, policy.application.protected)
