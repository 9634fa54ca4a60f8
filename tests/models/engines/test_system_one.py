import pytest
from mock_engines import SystemOneMock
from typesafe_sdk import TypeSafeClient

from aboveboard.errors import InputError
from aboveboard.models.engines.hosts import confined_client
from aboveboard.models.engines.server import NoAnswerError, Server
from aboveboard.models.engines.settings import Engine
from aboveboard.models.engines.system_one import SystemOne, TypedQuestion

STATE = "The borrower missed two payments."
QUESTIONS = [
    TypedQuestion("noul", "Is it late?", {"true": "A payment was missed", "false": None}),
    TypedQuestion("choice", "Which tone?", {"good": "Praise", "bad": "Blame", "neither": None}),
    TypedQuestion("score", "How much harm?", {"0": "None", "1": "Some", "2": "Much"}),
]


@pytest.fixture
def mock():
    with SystemOneMock() as mock:
        yield mock


def connect(mock, model="jev-latest"):
    return SystemOne(Server(Engine(kind=mock.kind, url=mock.url)), model)


def test_the_official_client_sends_and_reads_the_same(mock):
    late, tone, harm = connect(mock).probabilities(STATE, QUESTIONS)
    with TypeSafeClient(api_key="none", base_url=mock.url, http_client=confined_client(mock.url)) as client:
        asked = {f"q{place}": question.on_the_wire() for place, question in enumerate(QUESTIONS)}
        theirs = client.system_one(STATE, asked, model="jev-latest").answers
    ours_sent, theirs_sent = mock.bodies(mock.route)
    assert ours_sent == theirs_sent
    assert late == [theirs["q0"].noul, 1 - theirs["q0"].noul]
    assert tone == [theirs["q1"].probabilities[label] for label in ("good", "bad", "neither")]
    assert harm[1] + 2 * harm[2] == pytest.approx(theirs["q2"].score)


def test_an_alias_is_held_to_its_first_version(mock):
    engine = connect(mock)
    engine.probabilities(STATE, QUESTIONS)
    assert engine.model == "jev-1.13"
    mock.model = "jev-1.14"
    for other in engine, connect(mock, "jev-1.13"), connect(mock, "other-latest"):
        with pytest.raises(InputError, match=r"answered with the model 'jev-1\.14'"):
            other.probabilities(STATE, QUESTIONS)


@pytest.mark.parametrize(
    ("spoil", "problem"),
    [
        (lambda answers: answers.pop("q1"), "each question once"),
        (lambda answers: answers.update(more=answers["q0"]), "each question once"),
        (lambda answers: answers.update(q0=answers["q1"]), "another type"),
        (lambda answers: answers["q2"].update(type="box"), "another type"),
        (lambda answers: answers["q0"].pop("noul"), "left an option out"),
        (lambda answers: answers["q0"].update(noul=1.2), "malformed"),
        (lambda answers: answers["q0"].update(noul="0.5"), "malformed"),
        (lambda answers: answers["q0"].update(noul=float("nan")), "malformed"),
        (lambda answers: answers["q1"]["probabilities"].update(secret=0.0), "not offered"),
        (lambda answers: answers["q1"]["probabilities"].update(secret=-0.1), "malformed"),
        (lambda answers: answers["q2"]["probabilities"].pop("0"), "left an option out"),
        (lambda answers: answers["q1"]["probabilities"].update(good=0.9, bad=0.9), "add up"),
        (lambda answers: answers["q1"]["probabilities"].update(good=0, bad=0, neither=0), "add up"),
    ],
)
def test_an_answer_that_cannot_be_right_is_not_believed(mock, spoil, problem):
    mock.tamper = lambda request, body: spoil(body["answers"])
    with pytest.raises(NoAnswerError, match=problem) as failure:
        connect(mock).probabilities(STATE, QUESTIONS)
    assert "secret" not in str(failure.value)
