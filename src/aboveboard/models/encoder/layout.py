"""What a model's folder says about turning token vectors into one embedding, in sentence-transformers' files."""

import contextlib
import json
from pathlib import Path
from typing import Any, Literal, get_args

from aboveboard.errors import InputError
from aboveboard.records import Record

Pooling = Literal["mean", "cls", "max"]

USUAL_LENGTH = 512
# These number their positions from just after the padding token's id.
COUNTING_FROM_PADDING = {"camembert", "mpnet", "roberta", "xlm-roberta"}
POOLING_FLAGS = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
}


class Layout(Record):
    pooling: Pooling
    normalise: bool
    length: int
    """The most tokens in one pass, with the special ones."""
    lower_case: bool


def read_settings(path: Path) -> Any:
    """The content of one of a model's JSON files, most of which are optional."""
    if not path.exists():
        return {}
    with contextlib.suppress(ValueError):
        if isinstance(settings := json.loads(path.read_bytes()), list if path.name == "modules.json" else dict):
            return settings
    raise InputError(f"{path} is not valid JSON of its kind. Fetch or copy the model again.")


def first_position(config: dict[str, Any]) -> int:
    return int(config.get("pad_token_id", 1)) + 1 if config.get("model_type") in COUNTING_FROM_PADDING else 0


def read_layout(folder: Path) -> Layout:
    """A plain Hugging Face folder is pooled by the mean and not normalised, as sentence-transformers does."""
    config = read_settings(folder / "config.json")
    steps = {step["type"].rpartition(".")[2]: step["path"] for step in read_settings(folder / "modules.json")}
    generates = any(name.endswith(("CausalLM", "LMHeadModel")) for name in config.get("architectures") or [])
    if generates or config.get("is_encoder_decoder") or not config:
        raise InputError(f"{folder} does not hold an encoder. Name one such as sentence-transformers/all-MiniLM-L6-v2.")
    if others := sorted(steps.keys() - {"Transformer", "Pooling", "Normalize"}):
        raise InputError(f"{folder} has a {others[0]} step. Choose an encoder that only pools and normalises.")
    sentence = read_settings(folder / "sentence_bert_config.json")
    asked = sentence.get("max_seq_length") or read_settings(folder / "tokenizer_config.json").get("model_max_length")
    positions = config.get("max_position_embeddings", USUAL_LENGTH) - first_position(config)
    layout = {
        "pooling": _pooling(folder / steps["Pooling"] / "config.json") if "Pooling" in steps else "mean",
        "normalise": "Normalize" in steps,
        "length": min(asked or positions, positions),
        "lower_case": sentence.get("do_lower_case", False),
    }
    return Layout.checked(layout, str(folder))


def write_layout(layout: Layout, dimensions: int, folder: Path) -> None:
    steps = {"Transformer": "", "Pooling": "1_Pooling"} | ({"Normalize": "2_Normalize"} if layout.normalise else {})
    files = {
        "modules.json": [
            {"idx": index, "name": str(index), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for index, (kind, path) in enumerate(steps.items())
        ],
        "sentence_bert_config.json": {"max_seq_length": layout.length, "do_lower_case": layout.lower_case},
        "1_Pooling/config.json": {"word_embedding_dimension": dimensions}
        | {flag: mode == layout.pooling for flag, mode in POOLING_FLAGS.items()},
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content, indent=2))


def _pooling(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path} is missing, though modules.json names it. Fetch or copy the model again.")
    settings = read_settings(path)
    flagged = [POOLING_FLAGS.get(key, key) for key, on in settings.items() if key.startswith("pooling_mode_") and on]
    named = settings.get("pooling_mode") or flagged or "mean"
    mode = named if isinstance(named, str) else " and ".join(named)
    if mode not in get_args(Pooling):
        raise InputError(f"{path} pools by {mode}. Choose an encoder that pools by mean, cls or max.")
    return mode
