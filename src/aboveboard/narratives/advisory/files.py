"""An advisory score's files, which lie beside the scorecard's."""

from pathlib import Path

from aboveboard.errors import InputError

ADVISORY_FILES = SCORE_FILE, ADAPTER_FILE = "advisory.json", "advisory.safetensors"
MOST_BYTES = 50_000_000


def advisory_files(folder: Path) -> dict[str, bytes]:
    paths = [folder / name for name in ADVISORY_FILES if (folder / name).is_file()]
    if folder / SCORE_FILE not in paths:
        raise InputError(f"{folder} has no {SCORE_FILE}. Add [advisory] to the model's spec, and train it again.")
    if large := [path for path in paths if path.stat().st_size > MOST_BYTES]:
        raise InputError(f"{large[0]} is over {MOST_BYTES:,} bytes, so it is no part of an advisory score.")
    return {path.name: path.read_bytes() for path in paths}
