import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aboveboard.reader.matcher.comparison import compare
from aboveboard.reader.matcher.fields import fields_of
from aboveboard.reader.matcher.model import count_common_words, evidence_of
from aboveboard.reader.matcher.profile import MOST_VALUES, pair_of, profile_of

FIELDS = ["name", "alias", "first_name", "address", "city", "country", "dob", "tax_id", "phone", "notes"]
words = st.lists(st.sampled_from(["Acme", "Acne", "Nord", "Норд", "LLC", "AG", "II", "7", "1970", "12345678", "(A)"]))
values = words.map(" ".join) | st.text(max_size=12) | st.none() | st.integers() | st.floats()
nested = st.recursive(
    values,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(FIELDS), inner, max_size=3),
    max_leaves=5,
)
records = st.fixed_dictionaries(
    {"caption": words.map(lambda each: " ".join([*each, "Zenit"]))}, optional=dict.fromkeys(FIELDS, nested)
)


def evidence(left, right):
    return compare(profile_of(left), profile_of(right), lambda word: 1.0)


def of_namesakes(left, right):
    return evidence({"name": "Acme"} | left, {"name": "Acme"} | right)


@given(records, records)
def test_sides_can_be_swapped(left, right):
    found = evidence(left, right)
    assert found == evidence(right, left)
    assert all(-1 <= value <= 1 for value in found.values())


@given(records, records)
def test_the_order_of_fields_makes_no_difference(left, right):
    assert evidence(dict(reversed(left.items())), right) == evidence(left, right)


@given(records)
def test_a_record_has_no_conflict_with_itself(record):
    found = evidence(record, record)
    assert min(found.values()) == 0
    assert found["main names alike"] == 1


@given(nested)
def test_a_field_that_one_side_lacks_is_no_evidence(value):
    extra = dict.fromkeys(["address", "country", "dob", "tax_id", "phone", "director"], value)
    assert of_namesakes(extra, {}) == of_namesakes({}, {})


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ('Общество с ограниченной ответственностью "Вектор"', "Vektor LLC"),  # noqa: RUF001
        ("Müller & Söhne G.m.b.H.", "MULLER SOHNE GMBH"),
        ("A.B.C. Company", "The ABC Co"),
        ("Harbour Fund II, L.P.", "Harbour Fund 2 LP"),
        ("Sun Rise Shipping", "Sunrise Shipping Ltd"),
        ("Tekhnoeksport", "Tehnoexport"),
        ("江西新华有限公司", "Jiangxi Xinhua Co., Ltd."),
        ("Zorbak Holdings LLC d/b/a Harbour Grill", "Harbour Grill"),
        ("Chidi Okafor (a.k.a. Charles Oak)", "Charles Oak"),
        ("Okafor, Chidi", {"firstName": "Chidi", "lastName": "Okafor"}),
        ("Northern Rail (NR)", {"company": {"name": "Other", "aliases": [{"type": "aka", "value": "Northern Rail"}]}}),
    ],
)
def test_spellings_of_one_name_are_the_same(left, right):
    assert evidence(left, right)["nearest names, words in common"] == 1


@pytest.mark.parametrize(
    ("left", "right", "comparison", "value"),
    [
        ("Harbour Fund II", "Harbour Fund III", "numbers in names differ", -1),
        ("Harbour Fund II", "Harbour Fund", "numbers in names differ", -0.5),
        ("Linz Parts GmbH", "Linz Parts GmbH & Co. KG", "legal forms differ", -1),
        ("OOO Vektor", "Vektor Limited Liability Company", "legal forms differ", 0),
        ("Vektor Company", "Vektor AG", "legal forms differ", 0),
        ("NRC", "Northern Rail and Cargo Ltd", "initials match", 1),
        ("Acme Leasing", "Acme Foods", "main names each have a word of their own", -1),
        ("DBA Osaka Mills", "DBA Osaka Foods", "main names each have a word of their own", -1),
        ("Acme", "Acme Foods", "one name within another", 1),
    ],
)
def test_names(left, right, comparison, value):
    assert evidence(left, right)[comparison] == value


@pytest.mark.parametrize(
    ("left", "right", "comparison", "value"),
    [
        ({"taxNumber": "BG 200108841"}, {"company_no": 200108841}, "an identifier agrees", 1),
        ({"reg_no": "00-123 456"}, {"reg_no": "123456"}, "an identifier agrees", 1),
        ({"inn": "7716961583"}, {"remarks": "Tax no. 7716961583."}, "an identifier agrees", 1),
        ({"tax_id": "000000000"}, {"tax_id": "000000000"}, "an identifier agrees", 0),
        ({"tax_id": "UNKNOWN"}, {"tax_id": "UNKNOWN"}, "an identifier agrees", 0),
        ({"swiftBic": "ZORBDEFF"}, {"bic": "ZORB DE FF"}, "an identifier agrees", 1),
        ({"id": "1234567"}, {"id": "1234567"}, "an identifier agrees", 0),
        ({"parent": {"lei": "5299001234567"}}, {"lei": "5299001234567"}, "an identifier agrees", 0),
        ({"lei": "529900AB12"}, {"lei": "529900CD34"}, "identifiers in one field differ", -1),
        ({"lei": "529900AB12"}, {"vat": "1234567"}, "identifiers in one field differ", 0),
        ({"phone": "+44 20 7946 0958"}, {"tel": "020 7946 0958"}, "a telephone, email or website agrees", 1),
        ({"website": "https://www.acme.example/"}, {"url": "acme.example"}, "a telephone, email or website agrees", 1),
        ({"dob": "3 Feb 1970"}, {"birthDate": dt.date(1970, 2, 3)}, "dates agree", 1),
        ({"dob": "19700203"}, {"birth_date": "1970-02-03T00:00:00"}, "dates agree", 1),
        ({"dob": "1970"}, {"dob": "03/02/1970"}, "dates agree", 0.5),
        ({"dob": "1970-02-04"}, {"dob": "03/02/1970"}, "dates differ", -1),
        ({"country": "DEU"}, {"jurisdiction": "Germany"}, "countries differ", 0),
        ({"country": "de"}, {"jurisdiction": ["Austria", "CH"]}, "countries differ", -1),
        ({"street": "12 Mill Rd", "city": "Leeds"}, {"address": "Leeds, Mill Rd 12"}, "addresses alike", 1),
        ({"address": "12 Mill Rd"}, {"address": "14 Mill Rd"}, "numbers in addresses differ", -1),
        ({"sector": "Mining"}, {"sector": "Retail"}, "other fields differ", -0.5),
        ({"notes": "Listed in spring. " * 3}, {"notes": "Inscrite au printemps. " * 3}, "other fields differ", 0),
    ],
)
def test_other_fields(left, right, comparison, value):
    assert of_namesakes(left, right)[comparison] == value


@pytest.mark.parametrize("field", ["director_name", "name_type", "company_description", "fatherName", "source_name"])
def test_these_are_not_the_entitys_name(field):
    assert not fields_of({field: "Acme"})["name"]


def test_a_common_word_counts_for_less_than_a_rare_one():
    pairs = [pair_of({"left": "Zorbak Trading", "right": other}) for other in ("Zorbak Foods", "Milvan Trading")]
    common = count_common_words([{*pairs[0][0].names[0].sounds[1:], f"rare{at}"} for at in range(20)])
    assert list(common.values()) == [20]
    rare_shared, common_shared = (each["main names, words in common"] for each in evidence_of(pairs, common))
    assert common_shared < 0.25 < 0.5 <= rare_shared


def test_the_last_of_hundreds_of_aliases_is_still_found():
    listed = {"name": "Other", "aliases": [*(f"Front {at}" for at in range(900)), "Zorbak Trading"]}
    assert evidence("Zorbak Trading", listed)["nearest names, by spelling"] == 1


@pytest.mark.parametrize(
    "record", ["", "Company", None, {"country": "de"}, {"name": float("nan")}, ["Acme"] * (MOST_VALUES + 1)]
)
def test_a_record_with_no_name_or_too_many_is_not_compared(record):
    assert pair_of({"left": "Acme", "right": record}) is None
