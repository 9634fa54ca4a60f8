"""Checks an export of an Aboveboard ledger without Aboveboard. Needs Python 3.9 and `pip install cryptography`.

    python verify.py FOLDER [CHECKPOINT.json ...]

Name checkpoints that you were given earlier to show that the log has only grown since. Exits 0 if all is well.
"""

import base64
import hashlib
import json
import sys
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


def sha256(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()


def root_of(peaks: list[bytes]) -> bytes:
    return peaks[0] if len(peaks) == 1 else sha256(b"\x01" + peaks[0] + root_of(peaks[1:]))


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {fault}")


def main(folder: Path, *earlier: Path) -> None:
    checkpoints = {path: json.loads(path.read_bytes()) for path in (folder / "checkpoint.json", *earlier)}
    peaks: list[bytes] = []
    roots = dict.fromkeys(checkpoint["size"] for checkpoint in checkpoints.values())
    public_key, size = "", 0
    with (folder / "entries.jsonl").open("rb") as lines:
        for size, line in enumerate(lines, 1):
            entry = json.loads(line)
            fields = (entry[name] for name in ("number", "time", "kind", "about", "subject", "actor", "facts"))
            header = "".join("\n" if field is None else f"{field}\n" for field in fields)
            node = sha256(b"\x00" + header.encode() + base64.b64decode(entry["sealed"], validate=True))
            require(entry["number"] == size - 1, f"entry {size - 1} is missing or out of place")
            require(node.hex() == entry["leaf"] and header.count("\n") == 7, f"entry {size - 1} was changed")
            for _ in range((size & -size).bit_length() - 1):
                node = sha256(b"\x01" + peaks.pop() + node)
            peaks.append(node)
            if size in roots:
                roots[size] = root_of(peaks).hex()
            if size == 1:
                public_key = json.loads(entry["facts"])["public_key"]
            if entry["kind"] in ("registered", "first-used"):
                for name, kept in json.loads(entry["facts"])["files"].items():
                    file = folder / "files" / kept.removeprefix("sha256:")
                    intact = file.is_file() and sha256(file.read_bytes()).hex() == file.name
                    require(intact, f"the file {name} of entry {size - 1} is missing or was changed")
    for path, checkpoint in checkpoints.items():
        require(checkpoint["root"] == roots[checkpoint["size"]], f"the entries are not those that {path} signed")
        message = "".join(f"{checkpoint[name]}\n" for name in ("format", "public_key", "size", "root", "time"))
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
        try:
            key.verify(bytes.fromhex(checkpoint["signature"]), message.encode())
        except InvalidSignature:
            require(False, f"{path} is not signed by this ledger's key")
    require(size == max(roots), f"the entries from {max(roots)} on are under no checkpoint")
    print(f"OK: {size} entries, root {roots[size]}, public key {public_key}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:] or [str(Path(__file__).parent)]))
