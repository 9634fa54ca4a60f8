"""Loading a decoder's weights at a precision. No code comes with them."""

import functools
import gc
import importlib
import json
import logging
import math
import sys
from pathlib import Path
from typing import Any, Literal

import torch
import transformers
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from aboveboard.errors import InputError
from aboveboard.models.decoder.adapters import LORA_SETTINGS
from aboveboard.models.decoder.network import Network
from aboveboard.models.decoder.packing import allow_packing
from aboveboard.models.hardware import machine
from aboveboard.models.source import Located

Arithmetic = Literal["float32", "bfloat16", "int8"]

WORTH_COLLECTING = 100_000_000  # weights


def load_network(base: Located, arithmetic: Arithmetic, *, nf4: bool = False) -> Network:
    """With `nf4` the layers' weights are kept in four bits, and widened for each pass."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    here = machine()
    dtype = torch.bfloat16 if arithmetic == "bfloat16" else torch.float32
    _refuse_unpinned_parts(base)
    weights = count_weights(base.folder)
    if not nf4 and weights * dtype.itemsize > here.memory:
        raise InputError(
            f"{base.pin.name} needs {weights * dtype.itemsize / 2**30:.0f} GiB in {arithmetic}, and this machine has "
            f"{here.memory / 2**30:.0f}. Choose a smaller model, or serve this one with an engine."
        )
    if weights > WORTH_COLLECTING:
        gc.collect()  # A network refers to itself, so one that was dropped may still hold its memory.
    try:
        loaded: Any = transformers.AutoModelForCausalLM.from_pretrained(
            base.folder,
            dtype=dtype,
            device_map={"": here.device},
            use_safetensors=True,
            trust_remote_code=False,
            output_loading_info=True,
            # Otherwise transformers fetches kernels from the hub and runs them, as does a folder that names one.
            use_kernels=False,
            attn_implementation=None,
            **({"quantization_config": _nf4(dtype)} if nf4 else {}),
        )
    except torch.OutOfMemoryError:
        raise InputError(f"{base.pin.name} does not fit in the GPU's memory. Choose a smaller model.") from None
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise InputError(
            f"{base.pin.name} cannot be loaded as a decoder ({type(error).__name__}). "
            "Name a whole causal language model that transformers runs without remote code."
        ) from error
    model, report = loaded
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{base.pin.name} lacks the decoder's weight {missing[0]}. "
            "Name a whole causal language model; an encoder answers only after `aboveboard reader train`."
        )
    allow_packing(model.requires_grad_(False))
    network = Network(model)
    for layer in network.layers.values():
        if hasattr(layer, "support_avx512bf16_for_cpu"):
            # That path repacks the weights on first use, unsafely for threads, for a kernel that is not loaded.
            setattr(layer, "support_avx512bf16_for_cpu", False)  # noqa: B010
        elif arithmetic == "int8" and type(layer) in (nn.Linear, Conv1D):
            _use_int8(layer)
        elif type(layer) is nn.Linear and dtype == torch.float32 and _has_onednn():
            layer.forward = functools.partial(_onednn_linear, layer)  # type: ignore[method-assign]
    return network


def count_weights(folder: Path) -> int:
    count = 0
    for path in folder.glob("model*.safetensors"):
        try:
            with safe_open(path, "pt") as file:
                count += sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys())  # noqa: SIM118
        except SafetensorError:
            raise InputError(f"{path} is damaged. Fetch the model again.") from None
    return count


def import_bitsandbytes() -> None:
    """On import it fetches a kernel from the hub and runs it, unless it finds no `kernels` package."""
    hidden = sys.modules.pop("kernels", None)
    sys.modules["kernels"] = None  # type: ignore[assignment]
    logging.getLogger("bitsandbytes").setLevel(logging.ERROR)
    try:
        importlib.import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        sys.modules.update({"kernels": hidden} if hidden else {})


def _refuse_unpinned_parts(base: Located) -> None:
    """Transformers would apply an adapter that lies beside the weights, and fetch code for a quantised model."""
    if (base.folder / LORA_SETTINGS).exists():
        raise InputError(f"{base.pin.name} holds an adapter beside its weights. Merge it in, or move it elsewhere.")
    try:
        is_quantised = json.loads((base.folder / "config.json").read_bytes()).get("quantization_config")
    except ValueError, AttributeError:
        raise InputError(f"{base.folder / 'config.json'} is damaged. Fetch the model again.") from None
    if is_quantised:
        raise InputError(
            f"{base.pin.name} is stored quantised. Name the model that it was made from, or serve it with an engine."
        )


def _nf4(dtype: torch.dtype) -> Any:
    import_bitsandbytes()
    return transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=dtype)


def _has_onednn() -> bool:
    return machine().device == "cpu" and hasattr(torch.ops.mkldnn, "_linear_pointwise")


def _onednn_linear(layer: nn.Linear, values: Tensor) -> Tensor:
    """The same product as torch's own, which leaves half of the vector width unused on some makes of CPU."""
    if torch.is_grad_enabled():
        return nn.Linear.forward(layer, values)
    product: Tensor = torch.ops.mkldnn._linear_pointwise(values, layer.weight, layer.bias, "none", [], "")
    return product


def _use_int8(layer: nn.Linear | Conv1D) -> None:
    weight, weight_scale = _quantised((layer.weight.T if isinstance(layer, Conv1D) else layer.weight).contiguous())

    def forward(values: Tensor) -> Tensor:
        rows, row_scale = _quantised(values.flatten(end_dim=-2))
        # A GPU's integer product wants more than 16 rows.
        padded = nn.functional.pad(rows, (0, 0, 0, 16)) if rows.is_cuda else rows
        product = torch._int_mm(padded, weight.T)[: len(rows)].float().mul_(row_scale).mul_(weight_scale.T)
        if layer.bias is not None:
            product += layer.bias
        return product.to(values.dtype).reshape(*values.shape[:-1], -1)

    layer.forward = forward  # type: ignore[method-assign]


def _quantised(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row has its own scale, so a token's result does not depend on the rest of the batch."""
    scale = rows.abs().amax(dim=1, keepdim=True).float().clamp(min=1e-12) / 127
    return (rows / scale).round_().to(torch.int8), scale
