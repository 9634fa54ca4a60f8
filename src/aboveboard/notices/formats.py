"""A letter as a web page that fetches nothing, and as plain text."""

import functools
import textwrap

import jinja2

from aboveboard.notices.letter import Block, Letter
from aboveboard.notices.pdf import LAYOUTS

WIDTH = 76


def to_html(letter: Letter) -> str:
    return _page().render(letter=letter)


@functools.cache
def _page() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(LAYOUTS), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    return environment.get_template("letter.html")


def to_text(letter: Letter) -> str:
    parts = [
        f"*** {': '.join(letter.draft)} ***" if letter.draft else "",
        "\n".join(letter.sender),
        "\n".join(f"{label}: {value}" for label, value in letter.references),
        "\n".join(letter.recipient),
        *map(_block, letter.blocks),
        _wrapped(letter.remark or ""),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _block(block: Block) -> str:
    lines = [": ".join(row) for row in block.rows]
    if block.tag in ("h1", "h2"):
        heading = " ".join(lines)
        return f"{_wrapped(heading)}\n{('=' if block.tag == 'h1' else '-') * min(len(heading), WIDTH)}"
    marks = {"ol": "  {}. ", "ul": "  - ", "table": "  ", "address": "  "}
    gap = "\n\n" if block.tag == "footer" else "\n"
    return gap.join(_wrapped(line, marks.get(block.tag, "").format(at)) for at, line in enumerate(lines, 1))


def _wrapped(text: str, mark: str = "") -> str:
    wrapper = textwrap.TextWrapper(WIDTH, mark, " " * len(mark), break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(text)
