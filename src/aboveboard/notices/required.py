"""What the law wants in each letter. Every letter is checked, so no template can leave a part out for anyone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from aboveboard.errors import InputError
from aboveboard.notices.facts import ADVERSE, GIVES_REASONS, Facts, Terms
from aboveboard.notices.letter import Letter, plain

LEARN_MORE = "consumerfinance.gov/learnmore"
MOST_ADDRESS_LINES = 5
LONGEST_ADDRESS = 250
LONGEST_REFERENCE = 200
LONGEST_PHRASE = 500

# Each statement is known by words that any honest wording of it has. A bar separates alternatives.
_STATEMENTS = {
    "the Equal Credit Opportunity Act notice": {
        "en": "equal credit opportunity act, race, color, religion, national origin, sex, marital status, age, "
        "public assistance, consumer credit protection act",
        "es": "igualdad de oportunidad, raza, color, religión, origen nacional, sexo, estado civil, edad, "
        "asistencia pública, protección del crédito|protección de crédito",
        "vi": "bình đẳng, chủng tộc, màu da, tôn giáo, nguồn gốc, giới tính, hôn nhân, tuổi, trợ cấp, bảo vệ tín dụng",
    },
    "the rights to a free report within 60 days and to dispute it": {
        "en": "free, 60, dispute",
        "es": "gratuit|gratis, 60, disputar|impugnar",
        "vi": "miễn phí, 60, khiếu nại|tranh chấp",
    },
    "that the bureau did not decide and cannot give the reasons": {
        "en": "did not make|did not decide|played no part, cannot tell|cannot give|unable to",
        "es": "no tomó|no participó, no puede",
        "vi": "không đưa ra|không tham gia, không thể cho|không thể giải thích",
    },
    "that the terms may be less favorable": {"en": "less favorable", "es": "menos favorables", "vi": "kém thuận lợi"},
    "that silence ends the application": {"en": "further", "es": "considera", "vi": "xem xét"},
    "the right to reasons within 30 days of a request made within 60": {
        "en": "reasons, 30, 60",
        "es": "motivos|razones, 30, 60",
        "vi": "lý do, 30, 60",
    },
    "the right to ask about other sources": {"en": "source, 60", "es": "fuente, 60", "vi": "nguồn, 60"},
    "the paragraph for Colorado": dict.fromkeys(("en", "es", "vi"), "colorado"),
    "the paragraph for the European Union": {"en": "contest", "es": "impugnar", "vi": "phản đối"},
}


def check_facts(facts: Facts) -> None:
    """Messages name no value of an applicant's, since they end up in logs."""
    if not facts.draft and not (plain(facts.name) and plain("".join(facts.address))):
        raise InputError("A letter needs a name and an address. Decide a new revision that has them.")
    if len(facts.address) > MOST_ADDRESS_LINES or len(facts.name + "".join(facts.address)) > LONGEST_ADDRESS:
        raise InputError(
            f"An envelope's window takes a name and {MOST_ADDRESS_LINES} lines of address, {LONGEST_ADDRESS} "
            "characters in all. Decide a new revision with a shorter address."
        )
    if len(facts.reference) > LONGEST_REFERENCE:
        raise InputError(f"A letter has room for an application's id of {LONGEST_REFERENCE} characters at most.")
    phrases = (*facts.reasons, *facts.missing, *(facts.score.factors if facts.score else ()))
    if not all(0 < len(plain(phrase)) <= LONGEST_PHRASE for phrase in phrases):
        raise InputError(f"A reason, a key factor or a missing item has 1 to {LONGEST_PHRASE} characters.")
    if facts.kind in GIVES_REASONS and not facts.reasons:
        raise InputError("An adverse action needs specific reasons, and this one has none. Have it reviewed.")
    if facts.kind == "counteroffer" and facts.terms == Terms():
        raise InputError("A counteroffer needs the terms that are offered. Have it reviewed.")
    if facts.kind == "incomplete" and not facts.missing:
        raise InputError("A notice of incompleteness must name what is missing. Have it reviewed.")


def check_letter(letter: Letter, shown: Mapping[str, Any], origin: str) -> None:
    """`shown` is what the template was given."""
    body = letter.body.casefold()
    absent = [part for part, values in _values(letter.kind, shown) if not all(v.casefold() in body for v in values)]
    for statement, needed in zip(_STATEMENTS, _statements_needed(letter.kind, shown), strict=True):
        words = _STATEMENTS[statement][letter.language].split(", ") if needed else ()
        if lacking := [word for word in words if not re.search(rf"\b({word})", body)]:
            absent.append(f"{statement} (it lacks {lacking[0].replace('|', ' or ')!r})")
    if not any(block.tag == "h1" for block in letter.blocks):
        absent.append("a heading, <h1>, that states the action taken")
    if absent:
        raise InputError(f"{origin} leaves out {'; '.join(absent)}. Compare it with the shipped template.")


def _statements_needed(kind: str, shown: Mapping[str, Any]) -> tuple[object, ...]:
    """In the order of `_STATEMENTS`."""
    adverse = kind in ADVERSE
    return (
        adverse,
        kind == "pricing" or (adverse and shown["bureaus"]),
        adverse and shown["bureaus"],
        kind == "pricing",
        kind == "incomplete",
        kind in GIVES_REASONS and shown["reasons_on_request"],
        adverse and shown["outside_information"],
        adverse and "colorado" in shown["add"],
        adverse and "eu" in shown["add"],
    )


def _values(kind: str, shown: Mapping[str, Any]) -> Iterator[tuple[str, list[str]]]:
    if kind in ADVERSE:
        yield "the federal agency's name and address", [shown["agency"]["name"], *shown["agency"]["address"]]
    if kind in GIVES_REASONS and shown["reasons_on_request"]:
        yield "the number to call", [shown["creditor"]["phone"]]
    elif kind in GIVES_REASONS:
        yield "the reasons", shown["reasons"]
    if kind == "counteroffer":
        yield "the terms offered", [value for _, value in shown["terms"]]
    if kind in ("counteroffer", "incomplete"):
        yield "the deadline", [shown["deadline"]]
        yield "the missing items", shown["missing"]
    if kind == "pricing":
        yield f"the address {LEARN_MORE}", [LEARN_MORE]
    if kind in (*ADVERSE, "pricing"):
        for bureau in shown["bureaus"]:
            yield "a bureau's name, address and telephone number", [bureau["name"], *bureau["address"], bureau["phone"]]
        if score := shown["score"]:
            yield "the score's key factors", score["factors"]
            yield "the score, its range, date and source", [score[key] for key in score if key != "factors"]
