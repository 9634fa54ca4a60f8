import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aboveboard.narratives.preparation import prepare, swapped


def masked(text):
    return prepare([text])[0].text


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("My name is Thandiwe Okonkwo and I sell fish.", "Thandiwe Okonkwo"),
        ("Wanjiru sells maize. Business is good for Wanjiru.", "Wanjiru"),
        ("thanks, john kowalski", "john kowalski"),
        ("Ask Mr. White or Grace Otieno.", "White Grace Otieno"),
        ("HENRY GACHIRI MWANGI is a farmer in need of two cows.", "HENRY GACHIRI MWANGI"),
        ("Write to jo.b+x@example.org or call (555) 010-4477.", "jo.b example 555 4477"),
        ("I live at 14 Old Mill Road, apt 3B.", "14 Mill 3B"),
        ("SSN 078-05-1120, card 4111 1111 1111 1111, account no. 55123.", "078 1120 4111 55123"),
        ("Pay GB82 WEST 1234 5698 7654 32 today.", "GB82 7654"),
        ("I am a 58-year-old widow, and a Catholic from Mexico.", "58 widow Catholic Mexico"),
        ("My wife is pregnant and we get food stamps.", "wife pregnant stamps"),
        ("As an African-American woman on disability, I was born in 1961.", "African American woman disability 1961"),
        ("Tôi là Nguyễn Thị Hồng Nhung, 34 tuổi, đã ly hôn.", "Nguyễn Thị Hồng Nhung 34 ly hôn"),
        ("toi ten la nguyen van an, sdt 0912 345 678, vo toi dang mang thai", "nguyen van 0912 678 mang thai"),
        ("CCCD 001203004567, điện thoại +84 912 345 678.", "001203004567 912"),
    ],
)
def test_who_wrote_it_is_hidden_in_every_unicode_form(text, hidden):
    for form in ("NFC", "NFD"):
        left = masked(unicodedata.normalize(form, text))
        assert [word for word in hidden.split() if word in left] == []


@pytest.mark.parametrize(
    "text",
    [
        "Debt Consolidation Loan",
        "PAY OFF HIGH INTEREST CREDIT CARDS",
        "I owe $12,500 at 24.99% and earn 85000 a year. I will pay in May.",
        "Our parent company leases a single family home.",
        "Rent is overdue, and income < debt.",
        "Tôi cần vay 500000000 đồng để mua hàng.",
    ],
)
def test_what_bears_on_credit_is_kept(text):
    assert masked(text) == text


def test_stamps_and_markup_go():
    text = "  Borrower added on 12/22/11 > First.<br/>555251 added on 10/14/09 > Fish &amp;amp; <b>chips</b>."
    assert masked(text) == "First.\nFish & chips."


def test_a_story_and_its_swap_are_masked_alike():
    story = "Maria is a mother of two. She and her husband sell milk, and the bank trusts her."
    assert swapped(story).endswith("is a father of two. He and his wife sell milk, and the bank trusts his.")
    assert masked(swapped(story)) == masked(story)


PIECES = [*"aAé ._@<>/&;#-\n\u202e\u200b\ud800", "<!--", "<b hidden>", "</b>", " she ", " Mary ", "&#x", "1" * 9]


@given(st.lists(st.sampled_from(PIECES) | st.characters()).map("".join))
def test_any_text_is_prepared_without_fault(text):
    (found,) = prepare([text])
    assert " she " not in found.text and " Mary " not in found.text and found.text.encode().decode() == found.text
