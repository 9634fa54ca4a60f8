"""Letters as PDF. They reach Typst as JSON, and are set in its built-in font, so every machine prints alike."""

import contextlib
import datetime as dt
import functools
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import typst

from aboveboard.errors import InputError
from aboveboard.notices.letter import Letter

LAYOUTS = Path(__file__).with_name("layouts")
FONT = "Libertinus Serif"
SET_TOGETHER = 20
"""Typst holds more than a megabyte for each letter, so a long batch is set in parts."""
# PDF/A forbids a character with no glyph, so Typst fails where it would otherwise print a box.
_PROBE = f'#set text(font: "{FONT}", fallback: false); #sys.inputs.text'.encode()


class Printed(NamedTuple):
    pdf: bytes
    pages: list[tuple[int, int]]
    """Each letter's first and last page."""


def to_pdf(letter: Letter) -> bytes:
    return _set([letter]).pdf


def to_print_file(letters: Sequence[Letter]) -> Printed:
    """Each letter starts on an odd page, so that printing on both sides never puts two people on one sheet."""
    import pypdfium2

    whole, pages, output = pypdfium2.PdfDocument.new(), [], io.BytesIO()
    with contextlib.closing(whole):
        for start in range(0, len(letters), SET_TOGETHER):
            part = _set(letters[start : start + SET_TOGETHER])
            pages += [(len(whole) + first, len(whole) + last) for first, last in part.pages]
            with contextlib.closing(pypdfium2.PdfDocument(part.pdf)) as sheets:
                whole.import_pages(sheets)
            if len(whole) % 2:
                whole.new_page(*whole.get_page_size(len(whole) - 1))
        whole.save(output)
    return Printed(output.getvalue(), pages)


def _set(letters: Sequence[Letter]) -> Printed:
    for letter in letters:
        check_printable(letter)
    content = f"[{','.join(letter.model_dump_json() for letter in letters)}]"
    inputs = {"letters": content, "title": letters[0].title, "font": FONT}
    compiler = typst.Compiler(LAYOUTS / "letter.typ", font_paths=_fonts(), sys_inputs=inputs)
    pdf = _archival(compiler, dt.date.fromisoformat(letters[0].date))
    pages = json.loads(compiler.query("<page>", field="value"))
    return Printed(pdf, list(zip(pages[::2], pages[1::2], strict=True)))


def check_printable(letter: Letter) -> None:
    heads = *letter.sender, *sum(letter.references, letter.draft or ()), letter.page, letter.remark or ""
    for part, texts in (("name or address", letter.recipient), ("text", (letter.body, *heads))):
        if not all(character.isascii() or _has_glyph(character) for character in set("".join(texts))):
            raise InputError(
                f"The letter's {part} has a character that the PDF font lacks. It has Latin, Greek and Cyrillic "
                "letters. Use --format html, or decide a new revision with a Latin spelling."
            )


@functools.cache
def _has_glyph(character: str) -> bool:
    try:
        _archival(typst.Compiler(_PROBE, font_paths=_fonts(), sys_inputs={"text": f"a{character}"}), dt.date.today())
    except typst.TypstError:
        return False
    return True


def _archival(compiler: typst.Compiler, day: dt.date) -> bytes:
    created = dt.datetime.combine(day, dt.time(), dt.UTC)
    pdf = compiler.compile(format="pdf", pdf_standards=["a-2b"], timestamp=created)
    assert isinstance(pdf, bytes)
    return pdf


@functools.cache
def _fonts() -> typst.Fonts:
    return typst.Fonts(include_system_fonts=False)
