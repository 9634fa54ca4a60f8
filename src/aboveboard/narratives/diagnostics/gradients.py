"""Integrated gradients (Sundararajan, Taly and Yan, 2017), over the vectors of a text's own tokens."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

STEPS = 32


class Attribution(NamedTuple):
    """`by_token` should add up to `change`: the output for the text, less that for the baseline."""

    by_token: list[float]
    change: float


def integrated_gradients(embedding: nn.Module, output: Callable[[], Tensor], span: slice) -> Attribution:
    """The baseline is the mean of all the model's token vectors. Each row of a batch must hold the text at `span`."""
    baseline, seen = next(embedding.parameters()).detach().mean(dim=0), list[tuple[Tensor, Tensor]]()

    def at(share: float) -> Tensor:
        def blend(module: nn.Module, inputs: object, vectors: Tensor) -> Tensor:
            gap = vectors[:, span].detach() - baseline
            seen.append((gap, point := (baseline + share * gap).requires_grad_()))
            return torch.cat([vectors[:, : span.start], point, vectors[:, span.stop :]], dim=1)

        seen.clear()
        with embedding.register_forward_hook(blend), torch.enable_grad():
            return output()

    total = torch.zeros(span.stop - span.start)
    for node, weight in zip(*np.polynomial.legendre.leggauss(STEPS), strict=True):
        slopes = torch.autograd.grad(at((node + 1) / 2), [point for _, point in seen])
        for (gap, _), slope in zip(seen, slopes, strict=True):
            total += float(weight) / 2 * (gap * slope).sum(dim=(0, 2)).cpu()
    return Attribution(total.tolist(), float((at(1) - at(0)).detach()))
