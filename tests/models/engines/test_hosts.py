import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_engines import Mock, Response

from aboveboard.errors import InputError
from aboveboard.models.engines.hosts import confined_client, permitted


@pytest.mark.parametrize("address", ["http://127.0.0.1:8000", "https://LOCALHOST/engine/", "http://[::1]:9931"])
def test_loopback_needs_no_permission(address):
    assert str(permitted(address)) == address.lower()


@pytest.mark.parametrize("host", ["engine.invalid", "localhost.invalid", "127.0.0.1.invalid"])
def test_any_other_host_must_be_allowed_by_its_own_name(host):
    for allowed in [], ["invalid"], ["*"], [f"other.{host}"]:
        with pytest.raises(InputError, match=f"add --allow-host {host}$"):
            permitted(f"https://{host}", allowed)
    assert permitted(f"https://{host}:8443", [host.upper()]).host == host


@given(st.ip_addresses(v=4, network="127.0.0.0/8") | st.ip_addresses(v=4, network="192.0.2.0/24"))
def test_a_number_is_loopback_only_in_the_loopback_block(number):
    if number in ipaddress.ip_network("127.0.0.0/8"):
        assert permitted(f"http://{number}").host == str(number)
    else:
        with pytest.raises(InputError, match="would leave this machine"):
            permitted(f"http://{number}")


@pytest.mark.parametrize(
    "address",
    [
        *("secret", "ftp://localhost/secret", "http://localhost:secret", "http://localhost:99999", "http:///secret"),
        *("http://me:secret@localhost", "http://localhost/?key=secret", "http://localhost#secret"),
    ],
)
def test_a_faulty_address_is_refused_without_being_quoted(address):
    with pytest.raises(InputError, match="address") as refusal:
        permitted(address)
    assert "secret" not in str(refusal.value)


def test_a_host_is_reached_only_once_it_is_allowed():
    with Mock() as mock:
        address = f"http://127.1:{mock.port}"  # The system reads this as 127.0.0.1, and the guard as a name.
        with pytest.raises(InputError, match="would leave"):
            confined_client(address)
        assert not mock.requests
        with confined_client(address, ["127.1"]) as client:
            assert client.get("/").status_code == 200


def test_nothing_reaches_a_second_server(monkeypatch):
    with Mock() as first, Mock() as second:
        for variable in "http_proxy", "all_proxy":
            monkeypatch.setenv(variable, second.url)
        monkeypatch.setenv("no_proxy", "")
        first.tamper = lambda request, body: Response(307, headers={"Location": second.url})
        with confined_client(first.url) as client:
            assert client.post("/", json="text").status_code == 307
            for attempt in lambda: client.get(second.url), lambda: client.get("/", follow_redirects=True):
                with pytest.raises(InputError, match=r"only .* may be reached"):
                    attempt()
        assert first.requests and not second.requests
