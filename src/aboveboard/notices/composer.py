"""From facts to a letter, through a release's templates."""

import functools
from collections.abc import Mapping
from typing import Any

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from aboveboard.errors import InputError, suggestion
from aboveboard.notices import required
from aboveboard.notices.facts import Facts, Terms
from aboveboard.notices.letter import Letter, plain, read_blocks
from aboveboard.notices.settings import Office, Settings
from aboveboard.notices.wording import Wording

MAX_LETTER_CHARACTERS = 100_000
UNREVIEWED = "The lender has not yet reviewed this translation."


class Composer:
    """Templates run in a sandbox and see only text, which is escaped: nothing in a name is ever markup."""

    def __init__(self, settings: Settings, templates: Mapping[str, str]) -> None:
        self.settings = settings
        self.wording = functools.cache(lambda language: Wording(language, settings, templates))
        self._environment = ImmutableSandboxedEnvironment(
            loader=jinja2.DictLoader(templates), autoescape=True, undefined=jinja2.StrictUndefined
        )
        self._environment.globals.clear()

    def compose(self, facts: Facts) -> Letter:
        required.check_facts(facts)
        words, name = self.wording(facts.language), f"{facts.language}/{facts.kind}.html"
        shown = self._shown(facts, words)
        creditor, reviewed = shown["creditor"], facts.language in ("en", *self.settings.reviewed_translations)
        warning = "DRAFT", "Not a final decision. Do not send."
        letter = Letter(
            kind=facts.kind,
            language=facts.language,
            paper=self.settings.paper,
            date=facts.date.isoformat(),
            sender=(creditor["name"], *creditor["address"], *filter(None, (creditor["phone"], creditor["website"]))),
            recipient=(shown["name"], *filter(None, map(plain, facts.address))),
            references=((words.phrase("Date"), shown["date"]), (words.phrase("Application"), shown["reference"])),
            draft=tuple(map(words.phrase, warning)) if facts.draft else None,
            remark=None if reviewed else f"{words.phrase(UNREVIEWED)} {UNREVIEWED}",
            page=words.phrase("Page"),
            blocks=read_blocks(self._fill(name, shown), f"The template {name}"),
        )
        required.check_letter(letter, shown, f"The template {name}")
        return letter

    def _fill(self, name: str, shown: Mapping[str, Any]) -> str:
        try:
            markup = self._environment.get_template(name).render(shown)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(f"The template {error.name}, line {error.lineno}: {error.message}") from None
        except Exception as error:  # a template is the lender's program, and may fail in any way
            detail = error if isinstance(error, jinja2.TemplateError) else type(error).__name__
            raise InputError(f"The template {name} cannot be filled in: {detail}.") from None
        if len(markup) > MAX_LETTER_CHARACTERS:
            raise InputError(f"The template {name} gives more than {MAX_LETTER_CHARACTERS:,} characters. Shorten it.")
        return markup

    def _shown(self, facts: Facts, words: Wording) -> dict[str, Any]:
        settings, score = self.settings, facts.score
        return {
            "creditor": _office(settings.creditor),
            "agency": _office(settings.agency),
            "name": plain(facts.name) or "[name]",
            "reference": plain(facts.reference),
            "date": words.date(facts.date),
            "outcome": facts.outcome,
            "business": facts.business,
            "automatic": facts.automatic,
            "scored": facts.scored,
            "amount": None if facts.amount is None else words.money(facts.amount),
            "terms": _terms(facts.terms, words),
            "reasons": [] if facts.reasons_on_request else words.phrases(facts.reasons, "reason"),
            "reasons_on_request": facts.reasons_on_request,
            "missing": words.phrases(facts.missing, "missing item"),
            "deadline": facts.deadline and words.date(facts.deadline),
            "bureaus": [_office(self.bureau(name)) for name in facts.bureaus],
            "score": score
            and {
                "value": str(score.value),
                "lowest": str(score.lowest),
                "highest": str(score.highest),
                "date": words.date(score.date),
                "provider": plain(score.provider),
                "factors": words.phrases(score.factors, "key factor"),
            },
            "outside_information": settings.outside_information and not facts.business,
            "add": [] if facts.business else list(settings.add),
        }

    def bureau(self, name: str) -> Office:
        """By its key in the settings or its full name, in any letter case."""
        for key, bureau in self.settings.bureaus.items():
            if name.strip().casefold() in (key.casefold(), bureau.name.casefold()):
                return bureau
        raise InputError(
            f"The release has no address for the bureau {plain(name)[:40]!r}.{suggestion(name, self.settings.bureaus)} "
            "Add it under [notices.bureaus]. A case that was decided already then needs a new revision."
        )


def _office(office: Office) -> dict[str, Any]:
    lines = {key: plain(getattr(office, key) or "") for key in ("name", "phone", "website")}
    return lines | {"address": [plain(line) for line in office.address]}


def _terms(terms: Terms, words: Wording) -> list[tuple[str, str]]:
    rows: list[tuple[str, Any, Any]] = [
        ("Amount", terms.amount, words.money),
        ("Interest rate", terms.rate, words.percent),
        ("Months to repay", terms.months, str),
        ("Monthly payment", terms.payment, words.money),
    ]
    return [(words.phrase(label), show(value)) for label, value, show in rows if value is not None]
