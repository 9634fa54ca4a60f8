"""From a portfolio and articles in any form, to passages."""

import datetime as dt
import json

import polars as pl
import pytest

from aboveboard import InputError, tables
from aboveboard.news.articles import Article, read_news
from aboveboard.news.clippings import clip
from aboveboard.news.mentions import Finder
from aboveboard.news.portfolio import Company, read_portfolio
from aboveboard.news.retelling import Telling

DAY = dt.date(2026, 12, 1)
STORY = {"id": "a1", "date": "2026-12-01", "title": "Acme & Sons fails", "text": "It missed a payment."}
FORMS = {
    "news.jsonl": json.dumps(STORY),
    "news.csv": "Title;Text;ID;Date\nAcme & Sons fails;It missed a payment.;a1;1 Dec 2026\n",
    "feed.rss": "<rss><channel><item><guid>a1</guid><pubDate>Tue, 01 Dec 2026 08:00:00 GMT</pubDate><title>Acme &amp; "
    "Sons fails</title><description><![CDATA[<p>It missed a&nbsp;payment.</p>]]></description></item></channel></rss>",
    "feed.atom": '<feed xmlns="http://www.w3.org/2005/Atom"><entry><id>a1</id><updated>2026-12-01T08:00:00Z</updated>'
    "<title>Acme &amp; Sons fails</title><summary>It missed a payment.</summary></entry></feed>",
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_article(name, tmp_path):
    (tmp_path / name).write_text(FORMS[name])
    assert (
        read_news(tmp_path / name).articles
        == read_news(tmp_path).articles
        == [Article("a1", DAY, *[*STORY.values()][2:])]
    )


def test_a_folder_of_texts_and_pages(tmp_path):
    (tmp_path / "2026-12-01 one.txt").write_text("Acme fails\nIt missed a payment.")
    (tmp_path / "two.html").write_text("<h1>Acme fails</h1><script>x()</script><p>It missed a payment.</p>")
    (tmp_path / "photo.png").write_bytes(b"\x89PNG")
    articles, remarks = read_news(tmp_path)
    assert [each[1:] for each in articles] == [(day, "Acme fails", "It missed a payment.") for day in (DAY, None)]
    assert "photo.png" in remarks[0]


def test_a_feed_may_not_declare_entities(tmp_path):
    (tmp_path / "feed.xml").write_text('<!DOCTYPE rss [<!ENTITY a "aaaa">]><rss><item><title>&a;</title></item></rss>')
    with pytest.raises(InputError, match="declares entities"):
        read_news(tmp_path / "feed.xml")


def portfolio(**columns):
    return read_portfolio(tables.read(pl.DataFrame(columns)))


def test_loans_add_up_and_links_carry_their_weight():
    found = portfolio(
        name=["Acme Ltd", "ACME LTD", "Bolt"], exposure=[1, 2, 4], linked=["Bolt: 50%", None, "Coil (0.2)"]
    )
    stakes = {company.name: {(each.borrower.name, *each[1:]) for each in own} for company, own in found.stakes.items()}
    assert stakes["Bolt"] == {("Bolt", 4, 1), ("Acme Ltd", 3, 0.5)} and stakes["Coil"] == {("Bolt", 4, 0.2)}


@pytest.mark.parametrize(
    ("column", "cell", "problem"), [("exposure", -1, "0 or more"), ("linked", "Bolt", "no weight")]
)
def test_a_faulty_portfolio_names_its_cell(column, cell, problem):
    with pytest.raises(InputError, match=f"row 1, column '{column}'.*{problem}"):
        portfolio(**{"name": ["Acme"], "exposure": [1]} | {column: [cell]})


@pytest.mark.parametrize(
    ("name", "text", "is_named"),
    [
        ("Harlow Freight Ltd", "Creditors of HARLOW FREIGHT met.", True),
        ("J.P. Morrow & Co.", "JP Morrow's chief quit.", True),
        ("Müller Bau GmbH", "Mueller Bau is insolvent.", True),
        ("Công ty Cổ phần Hòa Bình Xanh", "Hoa Binh Xanh cham tra no.", True),
        ("First Choice Inc", "It was our first choice.", False),
        ("Apex", "The apex of the market has passed.", False),
        ("Harlow Freight Ltd", "In Harlow, freight is slow.", False),
        ("Ram Ltd", "Ramsgate is a town.", False),
    ],
)
def test_mentions(name, text, is_named):
    assert bool(Finder({Company(name): []}).find(text)) == is_named


def test_a_passage_is_what_a_long_article_says_of_the_company():
    filler = "Markets were calm, and rain fell. " * 30
    article = Article("a", DAY, "Round-up", f"{filler}Acme missed a payment. The company has hired advisers. {filler}")
    (found,) = clip(article, Finder({Company("Acme Ltd"): []}))
    assert "Acme missed a payment. The company has hired advisers." in found.passage and len(found.passage) < 200


def test_a_retelling_is_merged_but_a_development_is_not():
    first = Telling.of("Acme missed a $4 million payment to its lenders on Monday.", DAY)
    assert Telling.of("LONDON (Wire) - Acme missed a $4 million payment to its lenders on Monday.", DAY).copies(first)
    assert Telling.of("On Monday Acme missed a payment of $4 million to lenders.", DAY).rewords(first)
    for other in (
        "Acme missed a $9 million payment to its lenders on Monday.",
        "Acme has not missed a $4 million payment.",
    ):
        assert not Telling.of(other, DAY).rewords(first)
    assert not first._replace(date=DAY + dt.timedelta(30)).copies(first)
