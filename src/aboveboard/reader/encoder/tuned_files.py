"""Where a reader's folder keeps what tuning changed."""

from pathlib import Path

from aboveboard.models.encoder.encoder import Encoder
from aboveboard.models.hardware import Precision
from aboveboard.models.source import Pin

TUNED_FOLDER = "encoder"
ADAPTER_FILE = f"{TUNED_FOLDER}/adapter_model.safetensors"


def load_encoder(base: Pin, method: str, folder: Path, precision: Precision = "auto") -> Encoder:
    if method == "full":
        return Encoder.load(folder / TUNED_FOLDER, precision)
    return Encoder.load(base, precision, adapter=folder / ADAPTER_FILE if method == "lora" else None)
