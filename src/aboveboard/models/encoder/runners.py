"""Choose how an encoder runs on this machine."""

import ctypes
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.files import replacing
from aboveboard.models.encoder import probes
from aboveboard.models.encoder.families import is_of_known_family
from aboveboard.models.encoder.layout import Layout, read_settings
from aboveboard.models.encoder.tokens import Tokens, Window
from aboveboard.models.encoder.weights import Weights
from aboveboard.models.hardware import Precision, machine
from aboveboard.models.source import cache_folder

REVISION = 1
"""Part of every cache key. Raise it with any change that alters an embedding."""


class Runner(NamedTuple):
    pool: Callable[[Sequence[Window]], NDArray[np.float32]]
    """One vector for each window, not normalised."""
    description: dict[str, str]


def open_runner(weights: Weights, layout: Layout, tokens: Tokens, precision: Precision) -> Runner:
    model = weights.base
    config = read_settings(model.folder / "config.json")
    has_graph = is_of_known_family(config)
    if precision == "int8" and not has_graph:
        raise InputError(
            f"{model.pin.name} is a {config.get('model_type')} model, which has no int8. Leave it at auto."
        )
    if precision == "int8" or (has_graph and precision != "bfloat16" and not _has_gpu()):
        return _onnx_runner(weights, layout, tokens, precision)
    return _torch_runner(weights, tokens, precision)


def _has_gpu() -> bool:
    """Asks torch, which takes seconds to import, only where there is a driver."""
    try:
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    return os.environ.get("CUDA_VISIBLE_DEVICES") != "" and machine().device == "cuda"


def _onnx_runner(weights: Weights, layout: Layout, tokens: Tokens, precision: Precision) -> Runner:
    from aboveboard.models.encoder.sessions import OnnxRunner, weight_bits

    folder = _exported(weights, layout, tokens, weight_bits())
    if (error := read_settings(folder / "check.json").get("int8_error")) is None:
        raise InputError(f"{folder} is incomplete. Delete it, and it will be made again.")
    if precision == "auto":
        precision = "int8" if error <= probes.MOST_ERROR else "float32"
    description = {"device": "cpu", "precision": precision, "method": "onnx", "int8_error": f"{error:.4f}"}
    description |= {"weight_bits": str(weight_bits())} if precision == "int8" else {}
    return Runner(OnnxRunner(folder / f"{precision}.onnx"), description)


def _exported(weights: Weights, layout: Layout, tokens: Tokens, bits: int) -> Path:
    folder = cache_folder() / "encoders" / f"{weights.sha256}-{layout.pooling}-{bits}-{REVISION}"
    if not folder.is_dir():
        from aboveboard.models.encoder.export import export_graphs

        try:
            with replacing(folder) as draft:
                export_graphs(weights, layout, tokens, bits, draft)
        except InputError:
            if not folder.is_dir():  # Otherwise another process finished first.
                raise
    return folder


def _torch_runner(weights: Weights, tokens: Tokens, precision: Precision) -> Runner:
    import torch

    from aboveboard.models.encoder.module import PooledEncoder

    device = machine().device
    module = PooledEncoder(weights).to(device).eval()
    chosen: str = "float32" if precision == "auto" else precision
    if precision == "auto" and device == "cuda":
        # As fast as bfloat16 and eight times as fine, but some models overflow it.
        windows = probes.probe_windows(probes.CHECK, tokens)
        exact = module.pool_windows(windows)
        if probes.error(module.half().pool_windows(windows), exact) <= probes.MOST_ERROR:
            chosen = "float16"
        else:
            module = PooledEncoder(weights).to(device).eval()
    module.to(getattr(torch, chosen))
    return Runner(module.pool_windows, {"device": device, "precision": chosen, "method": "torch"})
