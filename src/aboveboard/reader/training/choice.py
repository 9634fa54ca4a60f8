"""Which back end to train when the user names none."""

import json
from collections.abc import Sequence

from aboveboard.errors import InputError
from aboveboard.models.source import locate
from aboveboard.reader.items import Item
from aboveboard.reader.training.job import BackendName, TrainingOptions


def choose_backend(items: Sequence[Item], options: TrainingOptions) -> BackendName:
    """The one that the other options imply; else the matcher for pairs of records, and the encoder for text.

    With labels in hand, an encoder is more accurate than a small decoder, at a fraction of the cost to train and run.
    """
    from aboveboard.reader.matcher.training import suits

    needs_decoder = options.slots or options.method == "qlora"
    if needs_decoder and options.backend not in (None, "decoder"):
        raise InputError("--slots and --method qlora are for decoders. Give --backend decoder, or leave them out.")
    if options.backend:
        return options.backend
    if needs_decoder or (options.base and _is_decoder(options.base)):
        return "decoder"
    return "matcher" if not (options.base or options.method) and suits(items) else "encoder"


def _is_decoder(model: str) -> bool:
    architectures = json.loads((locate(model).folder / "config.json").read_bytes()).get("architectures") or []
    return any(name.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")) for name in architectures)
