"""Where a reader's folder keeps what tuning changed."""

from pathlib import Path

from aboveboard.models.encoder.encoder import Encoder
from aboveboard.models.hardware import Precision
from aboveboard.models.source import Pin

TUNED_FOLDER = "encoder"
ADAPTER_FILE = f"{TUNED_FOLDER}/adapter_model.safetensors"


def weights_of(base: Pin, method: str, folder: Path) -> tuple[Pin | Path, Path | None]:
    """The model, and its adapter."""
    return folder / TUNED_FOLDER if method == "full" else base, folder / ADAPTER_FILE if method == "lora" else None


def load_encoder(base: Pin, method: str, folder: Path, precision: Precision = "auto") -> Encoder:
    model, adapter = weights_of(base, method, folder)
    return Encoder.load(model, precision, adapter=adapter)
