import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from aboveboard.errors import InputError
from aboveboard.policy.routing.document import Routing, load_routing
from aboveboard.policy.routing.judging import Probabilities, route, stacked
from aboveboard.policy.routing.rules import Asked, rules_for
from aboveboard.reader.pack import built_in_names, load_pack

HIT = Asked("hit", "yes_no", ("yes", "no"), ("yes",), None, "finding", True)
SAME = Asked("same", "choice", ("yes", "no", "unsure"), ("yes",), "unsure", "condition", True)
GRADE = Asked("grade", "score", ("0", "1", "2", "3", "4"), ("3", "4"), None, "finding", True)
TOPIC = Asked("topic", "choice", ("a", "b", "c"), (), None, "finding", True)


def routed(*answers, **settings):
    """The route and cause of one item, from pairs of a question and its probabilities."""
    rules = rules_for([question for question, _ in answers], Routing(**settings))
    item = {question.id: dict(zip(question.keys, row, strict=True)) for question, row in answers}
    routes, causes = route(rules, stacked(rules, [item]))
    return routes[0], causes[0]


@pytest.mark.parametrize(("p", "wanted"), [(0.3499, "close"), (0.35, "review"), (0.7999, "review"), (0.8, "escalate")])
def test_the_default_bands(p, wanted):
    assert routed((HIT, [p, 1 - p]))[0] == wanted


@pytest.mark.parametrize(
    ("same", "hit", "wanted"),
    [
        ([0.9, 0.1, 0], 0.9, ("escalate", "hit: high")),
        ([0.6, 0.4, 0], 0.9, ("review", "same: in the review band")),
        ([0.1, 0.9, 0], 0.9, ("close", "same: does not hold")),
        ([0.2, 0.6, 0.2], 0.9, ("review", "same: in the review band")),
        ([0.1, 0.2, 0.7], 0.1, ("review", "same: cannot tell")),
        ([0.6, 0.4, 0], 0.1, ("close", "nothing found")),
        ([0.9, 0.1, 0], 0.5, ("review", "hit: in the review band")),
        ([0.9, 0.1, 0], np.nan, ("review", "could not be read")),
    ],
)
def test_a_finding_counts_only_if_its_conditions_hold(same, hit, wanted):
    assert routed((SAME, same), (HIT, [hit, 1 - hit])) == wanted


@pytest.mark.parametrize(
    ("levels", "wanted"),
    [
        ([0.5, 0.3, 0.1, 0.1, 0], "close"),
        ([0.6, 0, 0, 0, 0.4], "review"),  # a low mean, and a heavy tail
        ([0, 0, 0.7, 0, 0.3], "review"),  # a light tail, and a mean of 2.6
        ([0, 0, 0.4, 0, 0.6], "escalate"),  # by its mean of 3.2
        ([0.2, 0, 0, 0.8, 0], "escalate"),  # by its tail
    ],
)
def test_a_score_is_routed_by_its_mean_and_its_tail(levels, wanted):
    assert routed((GRADE, levels))[0] == routed((GRADE._replace(costly=()), levels))[0] == wanted


def test_a_score_whose_low_end_is_costly_is_routed_by_its_tail_alone():
    assert routed((GRADE._replace(costly=("0",)), [0, 0, 0, 0, 1]))[0] == "close"


def test_a_choice_needs_its_margin():
    assert routed((TOPIC, [0.3, 0.6, 0.1]))[0] == "close"
    assert routed((TOPIC, [0.35, 0.6, 0.05])) == ("review", "topic: narrow margin")
    assert routed((TOPIC, [0.35, 0.6, 0.05]), questions={"topic": {"margin": 0.2}})[0] == "close"


def test_details_never_route_and_even_odds_never_escalate():
    assert routed((HIT, [0.9, 0.1]), questions={"hit": {"role": "detail"}}) == ("review", "no question is a finding")
    untrained = Asked("kind", "choice", tuple("abcdef"), tuple("abcde"), None, "finding", False, answered=False)
    assert routed((untrained, [1 / 6] * 6), (HIT, [0.1, 0.9])) == ("review", "kind: not trained")


def slowly(calibrated, same, hit, grade, low, high):
    """The manual's rule, for one item."""
    tail, mean = grade[3] + grade[4], sum(level * p for level, p in enumerate(grade))
    grave = tail >= high or mean >= 3
    if same[2] == max(same):
        return "review"
    if (hit[0] >= high or grave) and same[0] >= high:
        return "escalate"
    if calibrated[0] and same[0] + same[2] < low:
        return "close"
    return "close" if all(calibrated[1:]) and hit[0] < low and tail < low and mean < 2.5 else "review"


@given(st.integers(0, 10**6), st.floats(0, 0.5), st.floats(0.5, 1), st.tuples(*[st.booleans()] * 3))
def test_routes_agree_with_the_rule_applied_to_one_item_at_a_time(seed, low, high, calibrated):
    questions = [one._replace(calibrated=flag) for one, flag in zip((SAME, HIT, GRADE), calibrated, strict=True)]
    random = np.random.default_rng(seed)
    tables = {question.id: random.dirichlet([0.7] * len(question.keys), 40) for question in questions}
    rules = rules_for(questions, Routing(close_below=round(low, 4), escalate_from=round(high, 4)))
    found = route(rules, Probabilities(tables)).routes.tolist()
    rows = zip(*(table.tolist() for table in tables.values()), strict=True)
    assert found == [slowly(calibrated, *row, round(low, 4), round(high, 4)) for row in rows]
    assert any(calibrated) or "close" not in found


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_pack_can_close_and_can_send_on(name):
    pack = load_pack(name)
    asked = [Asked(q.id, q.type, tuple(q.keys), q.costly, q.unsure, q.role, True) for q in pack.questions]
    rules, tables = rules_for(asked, Routing()), {}
    for question, rule in rules.questions.items():
        mild = next(key for key in rule.keys if key not in (*rule.costly, rule.unsure))
        tables[question] = np.array(
            [[key == one for key in rule.keys] for one in (mild, (*rule.costly, mild)[0])], float
        )
    can_escalate = any(rule.costly for rule in rules.having("finding").values())
    assert route(rules, Probabilities(tables)).routes.tolist() == ["close", "escalate" if can_escalate else "close"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("close_bellow = 0.2", "Did you mean 'close_below'"),
        ("close_below = 35", "less than or equal to 1"),
        ("close_below = true", "valid number"),
        ("close_below = nan", "close_below"),
        ("close_below = 0.9", r"close_below \(0.9\) is above escalate_from"),
        ("[questions.hits]", "Did you mean 'hit'"),
        ("[questions.hit]\nmargin = 0.1", "margin does not apply"),
        ("[questions.topic]\nrole = 'condition'", "holds by its costly options"),
        ("[questions.hit]\nrole = 'detail'\nclose_below = 0.1", "It is a detail"),
        ("close_below =", "not valid TOML"),
    ],
)
def test_a_faulty_file_is_refused_with_its_name(tmp_path, text, message):
    (path := tmp_path / "bands.toml").write_text(text)
    with pytest.raises(InputError, match=f"bands.toml.*{message}"):
        rules_for([HIT, TOPIC], load_routing(path), str(path))


def test_the_manuals_file_suits_its_pack_and_survives_writing():
    manual = (Path(__file__).parents[2] / "docs" / "routing.md").read_text()
    routing = Routing.checked(tomllib.loads(re.search(r"```toml\n(.*?)```", manual, re.DOTALL)[1]), "manual")
    asked = [
        Asked(q.id, q.type, q.keys, q.costly, q.unsure, q.role, True) for q in load_pack("adverse_media").questions
    ]
    assert rules_for(asked, routing).questions["severity"].mean_close_below == 2
    assert Routing(**tomllib.loads(routing.to_toml())) == routing
