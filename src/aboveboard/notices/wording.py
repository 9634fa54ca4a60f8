"""Phrases, dates and amounts in a letter's language."""

import datetime as dt
import tomllib
from collections.abc import Mapping
from decimal import Decimal

from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

from aboveboard.errors import InputError
from aboveboard.notices.letter import plain
from aboveboard.notices.settings import Language, Settings

_LOCALES = {"en": "en_US", "es": "es_US", "vi": "vi_VN"}


class Wording:
    def __init__(self, language: Language, settings: Settings, templates: Mapping[str, str]) -> None:
        self._language, self._locale, self._settings = language, _LOCALES[language], settings
        self._file = f"{language}/phrases.toml"
        files = [_read(templates.get(name, ""), name) for name in (f"{language}/labels.toml", self._file)]
        self._phrases = {_key(english): words for file in files for english, words in file.items()}

    def translates(self, english: str) -> bool:
        return self._language == "en" or _key(english) in self._phrases

    def phrase(self, english: str, what: str = "a label") -> str:
        """Languages are never mixed silently: with no translation the letter is refused, or says so."""
        if self.translates(english):
            return plain(self._phrases.get(_key(english), english))
        if self._settings.untranslated == "english" and self.translates("in English"):
            return f"{plain(english)} ({self.phrase('in English')})"
        raise InputError(
            f"The release's {self._file} has no translation of {what}. Send this letter with --language en. "
            'For later releases, add the phrase there or set untranslated = "english".'
        )

    def phrases(self, texts: tuple[str, ...], what: str) -> list[str]:
        return [self.phrase(text, f"{what} {place}") for place, text in enumerate(texts, 1)]

    def date(self, day: dt.date) -> str:
        return plain(format_date(day, "long", self._locale))

    def money(self, amount: Decimal) -> str:
        return plain(format_currency(amount, self._settings.currency, locale=self._locale))

    def percent(self, rate: Decimal) -> str:
        return format_decimal(rate, "0.00####", self._locale) + "%"


def _read(text: str, name: str) -> dict[str, str]:
    try:
        phrases = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{name} is not valid TOML: {error}.") from None
    if not all(isinstance(words, str) and plain(words) for words in phrases.values()):
        raise InputError(f'Each line of {name} must read "English wording" = "its translation", with both in quotes.')
    return phrases


def _key(english: str) -> str:
    return plain(english).casefold().rstrip(".")
