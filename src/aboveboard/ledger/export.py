"""The log as plain files for an auditor. Personal data stays sealed, and no key goes with it."""

import base64
import json
import shutil
from pathlib import Path

from aboveboard.ledger import folder, schema
from aboveboard.ledger.catalog import REGISTERS
from aboveboard.ledger.checkpoints import Checkpoint
from aboveboard.ledger.ledger import Ledger
from aboveboard.ledger.store import intact


def export(ledger: Ledger, target: Path) -> Checkpoint:
    """Write a new folder, which `python verify.py` inside it checks."""
    checkpoint, names = ledger.checkpoint(), schema.entries.c.keys()
    with folder.building(target) as draft:
        (draft / "files").mkdir()
        with (draft / "entries.jsonl").open("w", encoding="ascii") as lines:
            for entry in map(intact, ledger.store.entries(schema.entries.c.number < checkpoint.size)):
                values = *entry[:-2], base64.b64encode(entry.sealed).decode(), entry.leaf.hex()
                lines.write(json.dumps(dict(zip(names, values, strict=True))) + "\n")
                for kept in entry.facts["files"].values() if entry.kind in REGISTERS else ():
                    (draft / "files" / kept.removeprefix("sha256:")).write_bytes(ledger.inventory.artifact(kept))
        (draft / "checkpoint.json").write_text(checkpoint.to_json())
        shutil.copyfile(Path(__file__).with_name("standalone.py"), draft / "verify.py")
    return checkpoint
