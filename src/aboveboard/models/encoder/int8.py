"""The graph with its linear layers in 8-bit integers.

No scale is taken from a batch, which would make a text's embedding depend on the texts beside it. Each is either
fixed when the graph is written, or belongs to one token.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from aboveboard.models.encoder.families import Affine, Floats, Network
from aboveboard.models.encoder.graph import Graph
from aboveboard.models.encoder.layout import Pooling

HEADROOM = 1.2
TINY = 1e-6
# GELU never falls below -0.17, so few of the 256 levels are kept for negative values.
GELU_FLOOR = 0.17
LEVELS_BELOW_ZERO = 24
LEVELS_ABOVE_ZERO = 255 - LEVELS_BELOW_ZERO


class Range(NamedTuple):
    """The least and greatest value that each channel took on the calibration texts."""

    low: Floats
    high: Floats


class Int8Graph(Graph):
    def __init__(self, network: Network, pooling: Pooling, ranges: Iterable[Range], weight_bits: int) -> None:
        """`ranges` are those of the float32 graph's `projected` values."""
        self._ranges, self._top_level = iter(ranges), 2 ** (weight_bits - 1) - 1
        super().__init__(network, pooling)

    def project(self, states: ir.Value, *linears: Affine) -> list[ir.Value]:
        """One fixed scale, once each channel is centred and has passed half of its excess size on to the weights.

        That evening-out is SmoothQuant (Xiao et al., 2023) with a strength of one half.
        """
        low, high = next(self._ranges)
        centre, reach = (low + high) / 2, np.maximum((high - low) / 2, TINY)
        weight_reach = np.max([np.abs(linear.weight).max(axis=1) for linear in linears], axis=0)
        smoothing = np.sqrt(reach / np.maximum(weight_reach, TINY))
        step, zero = np.float32(HEADROOM * (reach / smoothing).max() / 127), np.uint8(128)
        levels = self.op("QuantizeLinear", self.op("Mul", self.op("Sub", states, centre), 1 / smoothing), step, zero)
        return [
            self._product(levels, step, zero, weight * smoothing[:, None], (bias + centre @ weight).astype(np.float32))
            for weight, bias in linears
        ]

    def project_activations(self, activations: ir.Value, linear: Affine) -> ir.Value:
        """A scale for each token, since a few tokens' activations are many times the size of the others'."""
        least_peak = np.float32(GELU_FLOOR * LEVELS_ABOVE_ZERO / LEVELS_BELOW_ZERO)
        peaks = self.op("Max", self.op("ReduceMax", activations, [-1]), least_peak)
        step, zero = np.float32(1 / LEVELS_ABOVE_ZERO), np.uint8(LEVELS_BELOW_ZERO)
        levels = self.op("QuantizeLinear", self.op("Mul", activations, self.op("Reciprocal", peaks)), step, zero)
        return self.op("Add", self.op("Mul", self._product(levels, step, zero, linear.weight), peaks), linear.bias)

    def _product(
        self, levels: ir.Value, step: np.float32, zero: np.uint8, weight: Floats, bias: Floats | None = None
    ) -> ir.Value:
        weight_steps = np.maximum(np.abs(weight).max(axis=0), TINY) / self._top_level
        weight_levels = np.rint(weight / weight_steps).astype(np.int8)
        weight_zero = np.zeros(len(weight_steps), np.int8)
        inputs = levels, weight_levels, step, weight_steps, zero, weight_zero, bias
        return self.op("MatMulIntegerToFloat", *inputs, domain="com.microsoft")
