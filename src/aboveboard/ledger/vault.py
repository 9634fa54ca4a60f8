"""The home's three secrets, and the encryption and keyed hashes that come from them."""

import os
import struct
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b, sha256
from pathlib import Path

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from aboveboard.ledger import folder
from aboveboard.ledger.errors import StorageError

SIGNING, APPLICATIONS, PROTECTED = SECRETS = ("signing.key", "applications.key", "protected.key")
KEY_BYTES = 32
NONCE_BYTES = 12
PLEDGE_BYTES = 16
ATTRIBUTES = "attributes"
"""The kind of entry that is sealed under the protected secret."""


class Vault:
    """Each secret is read when it is first needed, so a home can be handed out without some of them."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._secrets: dict[str, bytes] = {}
        self._starts: dict[tuple[str, bytes], blake2b] = {}

    def create(self) -> None:
        for name in SECRETS:
            if not (self._home / name).exists():
                folder.write_private(self._home / name, os.urandom(KEY_BYTES))

    def secret(self, name: str) -> bytes:
        if name not in self._secrets:
            with folder.naming_failures(self._home):
                self._secrets[name] = (self._home / name).read_bytes()
        if len(self._secrets[name]) != KEY_BYTES:
            raise StorageError(f"{self._home / name} is damaged. Copy it from a backup.")
        return self._secrets[name]

    def fingerprint(self, name: str) -> str:
        return sha256(b"fingerprint\n" + self.secret(name)).hexdigest()

    @cached_property
    def signing_key(self) -> Ed25519PrivateKey:
        return Ed25519PrivateKey.from_private_bytes(self.secret(SIGNING))

    def subject(self, application_id: str) -> str:
        return self._lookup(application_id, b"application")

    def party(self, party_id: str) -> str:
        return self._lookup(party_id, b"party")

    def item(self, item_id: str) -> str:
        return self._lookup(item_id, b"item")

    def reading(self, identity: bytes) -> str:
        return self._keyed(identity, APPLICATIONS, b"reading", 16).hex()

    def _lookup(self, text: str, purpose: bytes) -> str:
        return self._keyed(text.encode(), APPLICATIONS, purpose, 16).hex()

    def _keyed(self, content: bytes, secret: str, purpose: bytes, size: int) -> bytes:
        """Copying a hash that is already keyed is quicker than keying a new one."""
        if (start := self._starts.get((secret, purpose))) is None:
            start = self._starts[secret, purpose] = blake2b(key=self.secret(secret), person=purpose, digest_size=size)
        hashed = start.copy()
        hashed.update(content)
        return hashed.digest()

    def _cipher(self, key: bytes, kind: str) -> AESGCM:
        return AESGCM(self._keyed(key, PROTECTED if kind == ATTRIBUTES else APPLICATIONS, b"seal", KEY_BYTES))

    def seal(self, key: bytes, kind: str, parts: Sequence[bytes]) -> bytes:
        nonce = os.urandom(NONCE_BYTES)
        lengths = struct.pack(f">B{len(parts)}I", len(parts), *map(len, parts))
        return nonce + self._cipher(key, kind).encrypt(nonce, lengths + b"".join(parts), kind.encode())

    def unseal(self, key: bytes, kind: str, sealed: bytes, number: int) -> list[bytes]:
        cipher = self._cipher(key, kind)
        try:
            plain = cipher.decrypt(sealed[:NONCE_BYTES], sealed[NONCE_BYTES:], kind.encode())
        except InvalidTag, ValueError:
            raise StorageError(f"Entry {number} does not open with its key. Run `aboveboard ledger verify`.") from None
        parts, start = [], 1 + 4 * plain[0]
        for length in struct.unpack_from(f">{plain[0]}I", plain, 1):
            parts.append(plain[start : start + length])
            start += length
        return parts


def pledge(key: bytes, parties: str) -> bytes:
    """Starts a case's first sealed bytes, and so ties its row of the key store to the log."""
    return sha256(key + parties.encode()).digest()[:PLEDGE_BYTES]
