"""Settings for notices, and ways to read what a letter really shows."""

import dataclasses
import html.parser
import io

import pypdf

from aboveboard.notices import Settings, formats, pdf, samples, templates

CREDITOR = {"name": "Example Bank", "address": ["200 Harbor Street", "Anytown, ST 00000"], "phone": "800-555-0142"}
AGENCY = {"name": "Example Federal Agency", "address": "1 Agency Plaza\nWashington, DC 20000"}


def settings(**changes):
    return Settings.checked({"creditor": CREDITOR, "agency": AGENCY} | changes, "policy.toml")


def letter(kind="decline", language="en", given=None, **facts):
    given = given or settings()
    composer = samples.sample_composer(given, templates(given))
    return composer.compose(dataclasses.replace(samples.sample(kind, language), **facts))


def squeezed(text):
    return " ".join(text.split())


def pdf_pages(content):
    return [squeezed(page.extract_text()) for page in pypdf.PdfReader(io.BytesIO(content)).pages]


class Page(html.parser.HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.words = set(), []
        self.feed(markup)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.words.append(data)


def every_format(one):
    """The words of the PDF, the page and the text, each read back by another library."""
    page = " ".join(Page(formats.to_html(one)).words)
    return " ".join(pdf_pages(pdf.to_pdf(one))), squeezed(page), squeezed(formats.to_text(one))
