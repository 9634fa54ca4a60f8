import portfolios
from commands import run

from aboveboard.scorecard.catalogue import topic_of


def test_each_topic_of_the_form_has_a_code():
    listed = run("card", "codes", "--json").json
    assert len(listed) == 23
    assert all(topic_of(each["code"]) == each["topic"] for each in listed)


def test_a_code_is_used_only_where_given_and_keeps_the_exact_wording(tmp_path):
    loans = portfolios.loans(2000)
    card = portfolios.fitted_on_all(
        loans, {"enquiries": {"risk": "rises", "code": "HIS-INQUIRIES"}, "bureau": {"risk": "falls"}}
    )
    listed = run("card", "reasons", card.save(tmp_path), "--json").json
    topics = {each["text"]: each["topic"] for each in listed}
    assert topics["Enquiries is too high"] == topic_of("HIS-INQUIRIES")
    assert topics["Bureau is too low"] is None
    assert set(card.score(loans)["reason_1_text"].drop_nulls()) <= set(topics)
