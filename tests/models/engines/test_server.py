import email.utils
import gzip
import itertools
import logging
import threading
import time

import pytest
from mock_engines import Mock, Response

from aboveboard.errors import InputError
from aboveboard.models.engines import server
from aboveboard.models.engines.server import NoAnswerError, Reply, Server
from aboveboard.models.engines.settings import KEY_VARIABLE, Engine


class Count(Reply):
    count: float = 0


@pytest.fixture
def mock():
    with Mock() as mock:
        yield mock


def ask(mock, *responses, **settings):
    """The server gives these responses, and then good ones."""
    queue = iter(responses)
    mock.tamper = lambda request, body: next(queue, None)
    return Server(Engine(kind="systemone", url=mock.url, **settings)).ask("/", Count, {"state": "secret"})


@pytest.mark.parametrize("status", [408, 429, 500, 503, 529, None])
def test_a_passing_fault_is_tried_twice_more_with_a_growing_pause(mock, pauses, status):
    assert ask(mock, Response(status), Response(status), Response(200, {"count": 2})).count == 2
    assert pauses == [pytest.approx(0.55, abs=0.05), pytest.approx(1.05, abs=0.05)]
    with pytest.raises(NoAnswerError, match=str(status or "broke off")):
        ask(mock, *[Response(status)] * 3)
    assert len(mock.requests) == 6


@pytest.mark.parametrize(
    ("headers", "pause"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": "7", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "nan"}, 0),
        ({"Retry-After": "soon"}, 0.55),
        ({"Retry-After": email.utils.formatdate(1_000_012, usegmt=True)}, 12),
    ],
)
def test_the_server_may_say_how_long_to_wait(mock, pauses, monkeypatch, headers, pause):
    monkeypatch.setattr(time, "time", lambda: 1_000_000)
    ask(mock, Response(429, headers=headers))
    assert pauses == [pytest.approx(pause, abs=0.05)]


@pytest.mark.parametrize("seconds", ["31", "inf"])
def test_a_wait_past_the_budget_is_not_begun(mock, pauses, seconds):
    with pytest.raises(NoAnswerError, match="429 Too Many Requests"):
        ask(mock, Response(429, headers={"Retry-After": seconds}))
    assert not pauses


def test_a_silent_or_trickling_reply_times_out(mock):
    over = threading.Event()

    def parts(gap):
        while not over.wait(gap):
            yield b" "

    for gap in None, 0.005:
        with pytest.raises(NoAnswerError, match=r"within 0\.05 s"):
            ask(mock, Response(200, parts(gap)), timeout=0.05)
    over.set()


def test_an_oversized_reply_is_dropped_even_if_it_is_packed(mock, monkeypatch):
    monkeypatch.setattr(server, "MAX_REPLY_BYTES", 1 << 20)
    endless = Response(200, itertools.repeat(b" " * 65536))
    packed = Response(200, gzip.compress(b" " * (2 << 20)), {"Content-Encoding": "gzip"})
    for response in endless, packed:
        with pytest.raises(NoAnswerError, match="over 1 MiB"):
            ask(mock, response)


@pytest.mark.parametrize(
    "response",
    [
        *(Response(status, {"detail": "secret"}) for status in (400, 413, 422)),
        *(Response(200, {"count": count}) for count in ("secret", "1", True, None, float("nan"), float("inf"))),
        *(Response(200, body) for body in (b"", b"<p>secret", b'{"count": 1, "secret', b"\xff", b"[" * 5000, [])),
    ],
)
def test_a_refusal_or_a_malformed_reply_is_neither_retried_nor_quoted(mock, response):
    with pytest.raises(NoAnswerError) as failure:
        ask(mock, response)
    assert "secret" not in str(failure.value) and len(mock.requests) == 1


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, KEY_VARIABLE), (403, "KEY_FILE"), (404, "/v1"), (501, "--engine"), (308, "Redirects")]
)
def test_a_fault_that_every_request_would_meet_is_an_input_error(mock, status, remedy):
    with pytest.raises(InputError, match=f"{mock.url} answered {status}.*{remedy}"):
        ask(mock, Response(status))
    assert len(mock.requests) == 1


def test_the_key_comes_from_a_file_or_the_environment_and_is_never_shown(mock, monkeypatch, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    ask(mock)
    monkeypatch.setenv(KEY_VARIABLE, "secret-1")
    ask(mock)
    (key_file := tmp_path / "key").write_text("secret-2\n")
    monkeypatch.setenv(f"{KEY_VARIABLE}_FILE", str(key_file))
    ask(mock)
    assert [each.headers["Authorization"] for each in mock.requests] == [None, "Bearer secret-1", "Bearer secret-2"]
    key_file.write_text("secret\nand more")
    for path in key_file, tmp_path / "secret-pasted-here":
        with pytest.raises(InputError, match="key") as refusal:
            ask(mock, key_file=path)
        assert "secret" not in str(refusal.value)
    assert "secret" not in caplog.text
