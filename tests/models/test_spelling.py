import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aboveboard.models.spelling import one_spelling, schoolbook_spelling, without_marks

CUSTOMARY = "Hòa Bình, KHỎE, thủy_sản, Ủy ban, tọa đàm, lũy kế, họa sĩ, òa"
SCHOOLBOOK = "Hoà Bình, KHOẺ, thuỷ_sản, Uỷ ban, toạ đàm, luỹ kế, hoạ sĩ, oà"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("text", [CUSTOMARY, SCHOOLBOOK])
def test_tones_go_to_one_place(text, form):
    assert one_spelling(unicodedata.normalize(form, text)) == CUSTOMARY
    assert schoolbook_spelling(unicodedata.normalize(form, text)) == SCHOOLBOOK


def test_other_syllables_and_languages_are_left_alone():
    text = "quý quỹ hoàn toán thuyền huỳnh xoáy Noé Chloé Zoé poème canoë Joá 한국어"
    assert one_spelling(text) == schoolbook_spelling(text) == text


@given(st.text("hqtoOaAeuyY \u0300\u0301\u0323\u0302àòỷ"))
def test_spelling_is_settled_in_one_step_and_keeps_the_letters(text):
    spelt = one_spelling(text)
    assert spelt == one_spelling(spelt) == one_spelling(unicodedata.normalize("NFD", text))
    assert spelt == one_spelling(schoolbook_spelling(text)) and without_marks(spelt) == without_marks(text)


def test_marks_come_off():
    assert without_marks("Đà Nẵng được mùa, señora") == "Da Nang duoc mua, senora"
