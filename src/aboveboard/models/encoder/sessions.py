"""An exported graph run by ONNX Runtime, on the CPU."""

import collections
import functools
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.files import replacing
from aboveboard.models.encoder.tokens import Window
from aboveboard.models.hardware import cores
from aboveboard.models.source import cache_folder

# Unless this is set before it is imported, ONNX Runtime reports its use to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

BATCH_TOKENS = 256
"""Enough to keep a core's multipliers busy, and few enough to stay in its cache."""
TOKENS_WORTH_SHARING = 64
INT8_PRODUCT = """
<ir_version: 11, opset_import: ["": 23]>
product (uint8[m, k] a, int8[k, n] b) => (int32[m, n] c) { c = MatMulInteger(a, b) }
"""


class OnnxRunner:
    """Each core runs whole batches, which beats sharing every step of one batch between the cores."""

    def __init__(self, graph: Path) -> None:
        self._graph = graph
        self._session = open_session(graph, threads=1)
        self._cores = cores()

    def __call__(self, windows: Sequence[Window]) -> NDArray[np.float32]:
        batches = list(_of_equal_length(windows))
        inputs = [np.array([windows[at] for at in batch], np.int64) for batch in batches]
        if self._cores > 1 and len(batches) > 1:
            with ThreadPoolExecutor(self._cores) as pool:
                pooled = list(pool.map(functools.partial(_run, self._session), inputs))
        else:
            is_shared = self._cores > 1 and inputs[0].size >= TOKENS_WORTH_SHARING
            pooled = [_run(self._shared_session if is_shared else self._session, ids) for ids in inputs]
        return np.concatenate(pooled)[np.argsort(np.concatenate(batches))]

    @functools.cached_property
    def _shared_session(self) -> onnxruntime.InferenceSession:
        """For one long text, which would leave the other cores idle."""
        return open_session(self._graph, threads=min(self._cores, 4))


@functools.cache
def weight_bits() -> int:
    """x86 processors without VNNI add pairs of 8-bit products in 16 bits, which only 7-bit weights cannot overflow."""
    largest = {"a": np.full((16, 64), 255, np.uint8), "b": np.full((64, 16), 127, np.int8)}
    if not (graph := cache_folder() / "encoders" / "product.onnx").is_file():
        import onnx_ir as ir

        with replacing(graph) as draft:
            ir.save(ir.from_onnx_text(INT8_PRODUCT), draft)
    (product,) = open_session(graph, threads=1).run(None, largest)
    return 8 if (product == 255 * 127 * 64).all() else 7


def open_session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        # The fused sum and layer norm is several times as slow as the two apart.
        return onnxruntime.InferenceSession(
            graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
    except Exception as error:  # The library's errors have no common base.
        raise InputError(f"{graph} cannot be run. Delete {graph.parent}, and it will be made again.") from error


def _run(session: onnxruntime.InferenceSession, ids: NDArray[np.int64]) -> NDArray[np.float32]:
    return np.asarray(session.run(None, {"ids": ids})[0])


def _of_equal_length(windows: Sequence[Window]) -> Iterator[list[int]]:
    """Batches of positions that need no padding. The longest go first, so that the cores finish together."""
    by_length = collections.defaultdict(list)
    for at, window in enumerate(windows):
        by_length[len(window)].append(at)
    for length, positions in sorted(by_length.items(), reverse=True):
        size = -(-BATCH_TOKENS // length)
        yield from (positions[start : start + size] for start in range(0, len(positions), size))
