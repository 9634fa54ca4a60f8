"""Saved pages and feeds. Nothing is fetched, and no entity that a file declares is expanded."""

import email.utils
import html
import html.entities
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml import etree
from lxml import html as pages

from aboveboard.errors import InputError

_FEEDS = {"rss": "item", "RDF": "item", "feed": "entry"}
_TAG = re.compile(
    r"</?(?:a|b|i|p|br|div|span|em|strong|h[1-6]|ul|ol|li|img|table|html|body|script|style)\b[^<>]*>", re.I
)
_NAMED_ENTITY = re.compile(rb"&(?!(?:amp|lt|gt|quot|apos);)(\w{2,10});")
_BLOCKS = ("p", "br", "div", "li", "tr", "td", "blockquote", "article", "section", "h1", "h2", "h3", "h4", "h5", "h6")
_UNREAD = ("script", "style", "nav", "head")


class Story(NamedTuple):
    """As the file has it."""

    id: str
    date: str
    title: str
    text: str


def plain(text: str) -> str:
    """Text that may be HTML, with a line for each paragraph."""
    return _text_of(_page(text)) if _TAG.search(text) else html.unescape(text)


def page_story(page: str, name: str) -> Story:
    root = _page(page)
    title = root.xpath("normalize-space((//h1)[1])") or root.xpath("normalize-space((//title)[1])")
    date = root.xpath("string(//meta[@property='article:published_time']/@content | //time/@datetime)")
    text = "\n".join(map(_text_of, root.xpath("//article[not(ancestor::article)]") or [root]))
    return Story(name, date, title, text.removeprefix(title))


def feed_stories(content: bytes, origin: str) -> Iterator[tuple[str, Story]]:
    """Each story of an RSS or Atom file, after its place there."""
    parser = etree.XMLParser(resolve_entities=False, load_dtd=False, no_network=True, remove_comments=True)
    try:
        root = etree.fromstring(_NAMED_ENTITY.sub(_numbered, content.lstrip()), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"{origin}, line {error.lineno} is not well-formed XML. Save the whole feed again.") from None
    if (declared := root.getroottree().docinfo.internalDTD) is not None and declared.entities():
        raise InputError(f"{origin} declares entities, which a feed does not need. Remove its DOCTYPE.")
    if not (tag := _FEEDS.get(etree.QName(root).localname)):
        raise InputError(f"{origin} is neither RSS nor Atom. Give a feed, a table of articles or a folder of them.")
    for entry in root.iter(f"{{*}}{tag}"):
        texts = [_first(entry, name) for name in ("encoded", "content", "description", "summary")]
        date = _first(entry, "updated", "pubDate", "published", "date")
        if parts := email.utils.parsedate(date):
            date = "{:04}-{:02}-{:02}".format(*parts)
        story = Story(_first(entry, "guid", "id", "link"), date, _first(entry, "title"), max(texts, key=len))
        yield f"{origin}, line {entry.sourceline}", story


def _first(entry: Any, *names: str) -> str:
    texts = (_text_of(element) for name in names for element in entry.iterchildren(f"{{*}}{name}"))
    return next(filter(None, texts), "")


def _page(text: str) -> Any:
    parser = pages.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True, huge_tree=True)
    return pages.document_fromstring(b"<!doctype html><html>" + text.encode(errors="replace"), parser)


def _text_of(element: Any) -> str:
    etree.strip_elements(element, *_UNREAD, with_tail=False)
    pieces = []
    for event, part in etree.iterwalk(element, events=("start", "end")):
        is_block = isinstance(part.tag, str) and part.tag.rpartition("}")[2] in _BLOCKS
        pieces += ["\n" * is_block, (part.text if event == "start" else part is not element and part.tail) or ""]
    return "".join(pieces).strip()


def _numbered(entity: re.Match[bytes]) -> bytes:
    """Feeds often use HTML's names for characters, which XML lacks."""
    code = html.entities.name2codepoint.get(entity[1].decode())
    return b"&#%d;" % code if code else entity[0]
