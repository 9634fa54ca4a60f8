"""The one way to open a connection that may carry applicants' text. It stays on this machine unless told otherwise."""

import ipaddress
from collections.abc import Collection
from typing import Any

import httpx2

from aboveboard.errors import InputError


def permitted(address: str, allow_hosts: Collection[str] = ()) -> httpx2.URL:
    """The address, read by the parser that will connect to it, if its host is loopback or is allowed by name."""
    # An address is never quoted, since it may hold a password.
    try:
        url = httpx2.URL(address)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 1 << 16:
        raise InputError("The server's address cannot be read. Write it as http://127.0.0.1:8000.")
    if url.userinfo or url.query or url.fragment:
        raise InputError("The server's address may hold only a host, a port and a path. Give a key apart from it.")
    if not _is_loopback(url.host) and url.host not in {host.lower() for host in allow_hosts}:
        raise InputError(f"Text would leave this machine for {url.host}. If it may, add --allow-host {url.host}")
    return url


def confined_client(address: str, allow_hosts: Collection[str] = (), **settings: Any) -> httpx2.Client:
    """A client that reaches that server alone: it follows no redirect, and uses no proxy from the environment."""
    url = permitted(address, allow_hosts)

    def confine(request: httpx2.Request) -> None:
        if (request.url.scheme, request.url.netloc) != (url.scheme, url.netloc):
            raise InputError(f"A request was addressed to {request.url.host}, and only {url} may be reached.")

    return httpx2.Client(
        base_url=url,
        follow_redirects=False,
        trust_env=False,
        verify=httpx2.create_ssl_context(),  # This one still reads SSL_CERT_FILE, for a lender's own authority.
        event_hooks={"request": [confine]},
        **settings,
    )


def _is_loopback(host: str) -> bool:
    """No name is looked up: what it points to could change before the connection is made."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
