"""Optional installs: a feature that needs one says which."""

import importlib.util

from aboveboard.errors import InputError

_TEXT_MODULES = ("huggingface_hub", "onnxruntime", "peft", "rapidfuzz", "safetensors", "torch", "transformers")


def require_text() -> None:
    if not all(map(importlib.util.find_spec, _TEXT_MODULES)):
        raise InputError(
            "Reading text needs the extra 'text', and Python 3.14. In Aboveboard's folder, run: pip install '.[text]'"
        )
