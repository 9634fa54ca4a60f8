"""What this machine can run a model on."""

import functools
import os
from typing import Literal, NamedTuple

Precision = Literal["auto", "float32", "bfloat16", "int8"]


class Machine(NamedTuple):
    device: Literal["cpu", "cuda"]
    has_bfloat16: bool  # in hardware: emulated, it is slower than float32
    memory: int  # of the device, in bytes


def cores() -> int:
    """Those that this process may use, or fewer if `OMP_NUM_THREADS` says so."""
    allowed, asked = os.process_cpu_count() or 1, os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(allowed, int(asked))) if asked.isdecimal() else allowed


@functools.cache
def machine() -> Machine:
    """This imports torch. `CUDA_VISIBLE_DEVICES=` keeps work off the GPU."""
    import torch

    if torch.cuda.is_available():
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Machine("cuda", has_bfloat16, torch.cuda.get_device_properties(0).total_memory)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return Machine("cpu", torch.cpu._is_avx512_bf16_supported(), memory)
