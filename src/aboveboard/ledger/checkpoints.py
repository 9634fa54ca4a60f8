"""A signed statement of the log's size and root."""

from pathlib import Path
from typing import Annotated, Literal, Self

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field, ValidationError

from aboveboard.errors import InputError
from aboveboard.records import Record

KEPT_EVERY = 256
"""The log keeps its newest checkpoint, and one at each multiple of this size."""

Hash = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]


class Document(Record):
    """A record that travels as a JSON file."""

    def to_json(self) -> str:
        return self.model_dump_json(indent=2) + "\n"

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        except ValidationError:
            wanted = cls.model_fields["format"].default
            raise InputError(f"{path} is not in the format {wanted}. Name the file as it was written.") from None


class Checkpoint(Document):
    format: Literal["aboveboard.checkpoint/1"] = "aboveboard.checkpoint/1"
    public_key: Hash
    size: int = Field(gt=0, lt=2**63)
    root: Hash
    time: str
    signature: str

    @classmethod
    def signed(cls, key: Ed25519PrivateKey, size: int, root: bytes, time: str) -> Self:
        draft = cls(public_key=public_key_of(key), size=size, root=root.hex(), time=time, signature="")
        return draft.model_copy(update={"signature": key.sign(draft.message()).hex()})

    def message(self) -> bytes:
        return f"{self.format}\n{self.public_key}\n{self.size}\n{self.root}\n{self.time}\n".encode()

    def is_signed_by(self, public_key: str) -> bool:
        return self.public_key == public_key and signature_holds(public_key, self.signature, self.message())


def public_key_of(key: Ed25519PrivateKey) -> str:
    return key.public_key().public_bytes_raw().hex()


def signature_holds(public_key: str, signature: str, message: bytes) -> bool:
    try:
        raw = bytes.fromhex(signature)
        Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key)).verify(raw, message)
    except InvalidSignature, ValueError:
        return False
    return raw.hex() == signature
