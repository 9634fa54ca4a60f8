"""A decoder's tokenizer and chat template, without torch. Only the template may produce control tokens."""

import json
import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Encoding, Tokenizer

from aboveboard.errors import InputError
from aboveboard.models.decoder.forks import Tokens

MESSAGE = "\ue000"
"""Stands for the user's words while the template is rendered, so that they never pass through it."""

TEMPLATE_DATE = date(2025, 1, 1)
"""Some templates state today's date, which would change every answer overnight."""


class Vocabulary:
    """Turns text into token ids, and knows what goes before and after a user's message."""

    def __init__(self, folder: Path) -> None:
        self._tokenizer = _load_tokenizer(folder)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        added = self._tokenizer.get_added_tokens_decoder()
        self._control = {id for id, token in added.items() if token.special or token.content.startswith(("<", "["))}
        self._settings = _chat_settings(folder)
        # A second copy, since whether control tokens are parsed is a setting and threads share this object.
        self._markup = Tokenizer.from_str(self._tokenizer.to_str())
        self._tokenizer.encode_special_tokens = True

    def encode(self, texts: Sequence[str]) -> list[Tokens]:
        encodings = self._tokenizer.encode_batch(list(texts), add_special_tokens=False)
        return [self._without_control(text, encoding) for text, encoding in zip(texts, encodings, strict=True)]

    def names(self, tokens: Tokens) -> list[str]:
        return list(self._tokenizer.decode_batch([[token] for token in tokens]))

    def following(self, before: str, text: str) -> Tokens:
        """The ids that `text` has after `before`. Alone, it might gain a leading space or split differently."""
        start, whole = self.encode([before, before + text])
        return whole[len(start) :] if whole[: len(start)] == start else self.encode([text])[0]

    def frame(self, instruction: str) -> tuple[Tokens, Tokens]:
        """The ids before the user's message, with the instruction, and those between it and the model's reply."""
        if not self._settings["chat_template"]:
            marked = self._markup.encode(f"{instruction}\n\n")
            # The start-of-text token stays, and an end-of-text token does not.
            end = max(place for place, is_added in enumerate(marked.special_tokens_mask) if not is_added) + 1
            return tuple(marked.ids[:end]), self.following("a", "\n")
        try:
            text = self._render({"system": instruction, "user": MESSAGE})
        except TemplateError:
            text = ""
        if instruction not in text:
            text = self._render_without_system(instruction)
        opening, _, closing = text.partition(MESSAGE)
        before, after = self._markup.encode_batch([opening, closing], add_special_tokens=False)
        return tuple(before.ids), tuple(after.ids)

    def _render_without_system(self, instruction: str) -> str:
        try:
            return self._render({"user": f"{instruction}\n\n{MESSAGE}"})
        except TemplateError as error:
            raise InputError(f"The model's chat template cannot be used: {error}. Choose another model.") from None

    def _render(self, turns: dict[str, str]) -> str:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        return environment.from_string(self._settings["chat_template"]).render(
            self._settings,
            messages=[{"role": role, "content": content} for role, content in turns.items()],
            add_generation_prompt=True,
            enable_thinking=False,
            raise_exception=_refuse,
            strftime_now=TEMPLATE_DATE.strftime,
        )

    def _without_control(self, text: str, encoding: Encoding) -> Tokens:
        """Spell out any control token that the tokenizer still found: it skips only those marked as special."""
        if self._control.isdisjoint(encoding.ids):
            return tuple(encoding.ids)
        ids: list[int] = []
        for id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if id in self._control:
                letters = self._tokenizer.encode_batch(list(text[start:end]), add_special_tokens=False)
                ids += [piece for letter in letters for piece in letter.ids]
            else:
                ids.append(id)
        return tuple(ids)


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)


def _load_tokenizer(folder: Path) -> Tokenizer:
    try:
        if (folder / "tokenizer.json").exists():
            return Tokenizer.from_file(str(folder / "tokenizer.json"))
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False).backend_tokenizer
    except Exception as error:  # The tokenizers library raises nothing more specific.
        raise InputError(f"{folder} has no tokenizer that can be read. Add the model's tokenizer.json.") from error


def _chat_settings(folder: Path) -> dict[str, Any]:
    """The template and the named tokens that it may refer to."""
    config, separate = folder / "tokenizer_config.json", folder / "chat_template.jinja"
    settings = json.loads(config.read_bytes()) if config.exists() else {}
    template = separate.read_text(encoding="utf-8") if separate.exists() else settings.get("chat_template") or ""
    if isinstance(template, list):
        template = next((named["template"] for named in template if named["name"] == "default"), "")
    # These two tags mark the replies for training, and print nothing.
    template = re.sub(r"(\{%-?\s*)(end)?generation(\s*-?%\})", r"\1\2with\3", template)
    tokens = {key: value for key, value in settings.items() if key.endswith("_token") and value}
    texts = {key: value["content"] if isinstance(value, dict) else value for key, value in tokens.items()}
    return texts | {"chat_template": template}
