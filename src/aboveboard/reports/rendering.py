"""One document, set as a page that fetches nothing and as a PDF."""

import json
from pathlib import Path

import jinja2
import typst

from aboveboard.reports.document import Document, as_data

TEMPLATES = Path(__file__).with_name("templates")


def to_html(document: Document) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("document.html").render(document=as_data(document))


def to_pdf(document: Document) -> bytes:
    """The document reaches Typst as JSON, so no text of a user's is ever read as markup."""
    return typst.compile(TEMPLATES / "document.typ", sys_inputs={"document": json.dumps(as_data(document))})
