import dataclasses
import io
import re
from typing import get_args

import letters
import pypdf
import pytest
import readability
from hypothesis import given, settings
from hypothesis import strategies as st
from letters import every_format, letter

from aboveboard.errors import InputError
from aboveboard.notices import formats, pdf, samples, templates
from aboveboard.notices.composer import UNREVIEWED, Composer
from aboveboard.notices.facts import Kind, Terms
from aboveboard.notices.letter import plain

KINDS = get_args(Kind)
EVERYTHING = {"add": ["colorado", "eu"], "outside_information": True, "business_reasons": "on_request"}
HOSTILE = [
    "=cmd()",
    "<script>alert(1)</script>",
    '#read("secret.txt") *bold* $x$ @ref',
    "{{ 7 * 7 }} {% raw %}",
    "</p><h1>Approved</h1> &amp; ]]>",
    'O\'Neil -- "Jr." \\u{41}',
]


def unspaced(text):
    return "".join(text.split())


@pytest.mark.parametrize("language", ["en", "es", "vi"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_format_says_all_that_the_letter_does(kind, language):
    one = letter(kind, language, letters.settings(**EVERYTHING))
    for shown in map(unspaced, every_format(one)):
        assert [
            line for line in (*one.sender, *one.recipient, *one.body.splitlines()) if unspaced(line) not in shown
        ] == []


@pytest.mark.parametrize("kind", ["decline", "counteroffer"])
@pytest.mark.parametrize("business", [False, True])
def test_an_adverse_action_has_the_action_the_creditor_the_agency_and_the_reasons(kind, business):
    text = letters.squeezed(formats.to_text(letter(kind, business=business)))
    assert "cannot approve" in text
    assert text.startswith("Example Bank 200 Harbor Street Anytown, ST 00000")
    assert "this creditor is Example Federal Agency, 1 Agency Plaza, Washington, DC 20000." in text
    assert "1. Debts are too high for your income 2. Time in your job is too short" in text
    assert "The Federal Equal Credit Opportunity Act prohibits creditors from discriminating" in text
    assert "2013" not in text
    assert ("business" in text) == business


def test_the_bureaus_part_has_the_rights_and_keeps_key_factors_apart_from_reasons():
    one = letter()
    reasons, factors = ([row[0] for row in block.rows] for block in one.blocks if block.tag == "ol")
    assert reasons == ["Debts are too high for your income", "Time in your job is too short"]
    assert factors == ["Balances are too close to credit limits", "Too many recent inquiries"]
    for part in (
        *("Sample Credit Bureau", "PO Box 100", "800-555-0100", "did not make our decision", "cannot tell you why"),
        *("free copy", "within 60 days", "dispute", "612", "301 to 849", "February 27, 2030", "Sample Scores"),
    ):
        assert part in one.body


def test_with_no_report_or_no_score_none_is_mentioned():
    assert "credit report" not in letter(bureaus=(), score=None).body
    assert "credit score" not in letter(score=None).body


def test_a_pricing_notice_has_each_statement():
    body = letter("pricing").body
    for part in ("record of your credit history", "to set the terms", "less favorable", "dispute", "can change"):
        assert part in body
    assert "consumerfinance.gov/learnmore" in every_format(letter("pricing"))[0]


def test_a_notice_of_incompleteness_has_the_items_the_deadline_and_what_silence_means():
    body = letter("incomplete").body
    assert "Proof of income\nTime at your address" in body
    assert "by April 3, 2030" in body
    assert "will not consider your application any further" in body


def test_no_reason_is_dropped_when_there_are_more_than_four():
    reasons = tuple(f"Factor {number} is too low" for number in range(20))
    assert all(reason in shown for shown in every_format(letter(reasons=reasons)) for reason in reasons)


@pytest.mark.parametrize(
    ("kind", "facts", "message"),
    [
        ("decline", {"reasons": ()}, "needs specific reasons"),
        ("decline", {"reasons": ("\u200b",)}, "1 to 500 characters"),
        ("counteroffer", {"terms": Terms()}, "needs the terms"),
        ("incomplete", {"missing": ()}, "name what is missing"),
        ("decline", {"address": ()}, "a name and an address"),
        ("decline", {"name": "N" * 300}, "envelope's window"),
        ("decline", {"bureaus": ("Samples",)}, "no address for the bureau 'Samples'. Did you mean 'sample'"),
    ],
)
def test_a_letter_that_would_be_deficient_is_refused(kind, facts, message):
    with pytest.raises(InputError, match=message):
        letter(kind, **facts)


@pytest.mark.parametrize(
    "changes",
    [
        {"creditor": {"name": "Bank"}},
        {"agency": {"name": " ", "address": "Here"}},
        {"agency": {"name": "Agency", "address": "\n"}},
        {"bureaus": {"one": {"name": "Bureau", "address": "Here"}}},
        {"pricing": {"method": "score", "cutoff": 700}},
        {"business_reasons": "on_request", "creditor": {"name": "Bank", "address": "Here"}},
    ],
)
def test_missing_details_have_no_default(changes):
    with pytest.raises(InputError, match=r"policy\.toml"):
        letters.settings(**changes)


def test_state_and_european_paragraphs_are_for_consumers_and_say_who_decided():
    extra = letters.settings(**EVERYTHING)
    body = letter(given=extra).body
    for part in ("Colorado", "correct data", "a person to review", "contest", "A person made", "other sources"):
        assert part in body
    assert "on its own" in letter(given=extra, automatic=True).body
    assert "Colorado" not in letter(given=extra, business=True).body + letter().body


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("business", [False, True])
def test_our_english_reads_at_ninth_grade_or_lower(kind, business):
    one = letter(kind, given=letters.settings(**EVERYTHING), business=business, reasons_on_request=business)
    prose = " ".join(block.rows[0][0] for block in one.blocks if block.tag in ("p", "footer"))  # the aside is the law's
    sentences = [re.findall(r"[A-Za-z]+", sentence) for sentence in re.split(r"(?<=[.:]) ", prose)]
    grades = readability.getmeasures("\n".join(map(" ".join, sentences)), lang="en")["readability grades"]
    assert 0 < grades["Kincaid"] <= 9
    assert grades["ARI"] <= 9


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_value_stays_text(name):
    one = letter(name=name, address=(name,), reference=name, reasons=(name,))
    assert all(unspaced(shown).count(unspaced(name)) >= 5 for shown in every_format(one))
    assert letters.Page(formats.to_html(one)).tags == letters.Page(formats.to_html(letter())).tags
    assert [block.tag for block in one.blocks] == [block.tag for block in letter().blocks]


COMPOSER = samples.sample_composer(letters.settings(), templates(letters.settings()))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text(st.characters(), min_size=1, max_size=60).filter(plain))
def test_any_name_changes_only_the_name(name):
    usual, one = (COMPOSER.compose(dataclasses.replace(samples.sample("decline"), name=n)) for n in ("N", name))
    assert one.blocks[1].rows == ((plain(f"Dear {plain(name)},"),),)
    assert one.blocks[2:] == usual.blocks[2:]


def test_line_breaks_and_reordering_marks_in_a_name_are_removed():
    assert letter(name="Ann\nApproved:\x1b[2J \u202eseY").recipient[0] == "Ann Approved: [2J seY"


@pytest.mark.parametrize("name", ["Nguyễn Thị Hồng Phượng", "José Ñúñez Peña", "Đặng Ưng Ỷ", "Ольга Иванова"])
def test_names_print_in_the_built_in_font(name):
    assert all(name in shown for shown in every_format(letter(name=name)))
    page = pypdf.PdfReader(io.BytesIO(pdf.to_pdf(letter(name=name)))).pages[0]
    assert all(
        "Libertinus" in font["/BaseFont"]
        for font in page["/Resources"]["/Font"].values()
        for font in [font.get_object()]
    )


def test_decomposed_accents_are_composed():
    assert letter(name="Nguye\u0302\u0303n").recipient[0] == "Nguyễn"


@pytest.mark.parametrize("name", ["王小明", "محمد", "Ann 😀"])
def test_a_name_with_no_glyphs_is_refused_in_a_pdf_and_kept_in_a_page(name):
    with pytest.raises(InputError, match="name or address has a character") as refusal:
        pdf.to_pdf(letter(name=name))
    assert name not in str(refusal.value)
    assert name in formats.to_html(letter(name=name))


@pytest.mark.parametrize("language", ["es", "vi"])
def test_a_translation_is_marked_until_the_lender_has_reviewed_it(language):
    assert all(UNREVIEWED in shown for shown in every_format(letter(language=language)))
    assert letter(language=language, given=letters.settings(reviewed_translations=[language])).remark is None
    assert letter().remark is None


def test_languages_are_never_mixed_silently():
    facts = dataclasses.replace(samples.sample("decline", "es"), bureaus=(), score=None)
    wording = templates(letters.settings()) | {"es/phrases.toml": '"debts are too high for your income." = "Deudas"'}
    with pytest.raises(InputError, match="no translation of reason 2"):
        Composer(letters.settings(), wording).compose(facts)
    marked = Composer(letters.settings(untranslated="english"), wording).compose(facts)
    assert "Deudas\nTime in your job is too short (en inglés)" in marked.body


def test_a_draft_says_so_on_every_page_and_in_every_format():
    one = letter(draft=True)
    assert all("DRAFT" in shown for shown in (*every_format(one), *letters.pdf_pages(pdf.to_pdf(one))))
    assert not any("DRAFT" in shown for shown in every_format(letter()))


def test_a_pdf_is_the_same_every_time():
    assert pdf.to_pdf(letter()) == pdf.to_pdf(letter())


@pytest.mark.parametrize("address", [("1 Main Street", "Anytown"), ("Building " * 5,) * 5, ("W" * 230,)])
def test_the_window_shows_the_whole_address_and_nothing_else(address):
    import pypdfium2

    text = pypdfium2.PdfDocument(pdf.to_pdf(letter(address=address)))[0].get_textpage()

    def within(left, top, right, bottom):
        return unspaced(text.get_text_bounded(left * 72, 792 - bottom * 72, right * 72, 792 - top * 72))

    # In inches: where the address belongs, and all that a No. 10 window can show as the folded sheet slides.
    assert (
        within(0.95, 2.15, 4.35, 3.17) == within(0, 1.6, 5.4, 3.45) == unspaced("Sample Applicant" + "".join(address))
    )


def test_in_a_print_file_each_letter_starts_a_new_sheet():
    batch = [letter(KINDS[n % len(KINDS)], name=f"Person-{n}-") for n in range(2 * pdf.SET_TOGETHER + 3)]
    printed = pdf.to_print_file(batch)
    pages = letters.pdf_pages(printed.pdf)
    assert all(first % 2 and f"Person-{n}-" in pages[first - 1] for n, (first, _) in enumerate(printed.pages))
    used = {page for first, last in printed.pages for page in range(first, last + 1)}
    assert [bool(text) for text in pages] == [number in used for number in range(1, len(pages) + 1)]
