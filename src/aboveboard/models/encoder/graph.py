"""An encoder written as an ONNX graph, straight from its weights.

The graph takes texts of one length together, so it has no padding and no mask.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from aboveboard.models.encoder.families import Affine, Floats, Layer, Network
from aboveboard.models.encoder.layout import Pooling


class Graph:
    """The float32 graph. `project` and `project_activations` are all that another precision changes."""

    def __init__(self, network: Network, pooling: Pooling) -> None:
        self._network = network
        self._tape = ir.tape.Tape()
        self._ids = ir.val("ids", ir.DataType.INT64, ir.Shape(["texts", "tokens"]))
        self.projected: list[ir.Value] = []
        """The input of each call of `project`."""
        length = self.op("Shape", self._ids, start=1)
        positions = self.op("Slice", network.positions, [0], length)
        states = self._norm(self.op("Gather", network.words, self._ids), positions, network.norm)
        bias = None if network.distance_bias is None else self._attention_bias(network.distance_bias, length)
        for layer in network.layers:
            states = self._layer(states, layer, bias)
        self.pooled = self._pool(states, pooling)

    def save(self, path: Path, outputs: Sequence[ir.Value]) -> None:
        """The weights go in a file beside the graph, which has no limit on its size and is mapped, not read."""
        for output in outputs:
            output.dtype = ir.DataType.FLOAT
        graph = ir.Graph(
            [self._ids],
            outputs,
            nodes=self._tape.nodes,
            initializers=self._tape.initializers,
            opset_imports={"": 23, "com.microsoft": 1},
            name="encoder",
        )
        ir.save(ir.Model(graph, ir_version=11), path, external_data=path.with_suffix(".weights").name)

    def op(self, kind: str, *inputs: Any, domain: str = "", **attributes: Any) -> ir.Value:
        """Add a node. An input is a value of the graph, a constant, or None where it is left out."""
        values = [each if each is None or isinstance(each, ir.Value) else self._constant(each) for each in inputs]
        return self._tape.op(kind, values, attributes, domain=domain)

    def project(self, states: ir.Value, *linears: Affine) -> list[ir.Value]:
        """Apply linear layers that share an input."""
        self.projected.append(states)
        return [self._linear(states, linear) for linear in linears]

    def project_activations(self, activations: ir.Value, linear: Affine) -> ir.Value:
        """Apply the linear layer that follows GELU."""
        return self._linear(activations, linear)

    def _constant(self, content: Any) -> ir.Value:
        name = f"constant_{len(self._tape.initializers)}"
        return self._tape.initializer(ir.tensor(np.asarray(content, order="C"), name=name))

    def _linear(self, states: ir.Value, linear: Affine) -> ir.Value:
        return self.op("Add", self.op("MatMul", states, linear.weight), linear.bias)

    def _layer(self, states: ir.Value, layer: Layer, bias: ir.Value | None) -> ir.Value:
        heads = self._network.heads
        query, key, value = self.project(states, layer.query, layer.key, layer.value)
        attended = self.op("Attention", query, key, value, bias, q_num_heads=heads, kv_num_heads=heads)
        (mixed,) = self.project(attended, layer.mix)
        states = self._norm(states, mixed, layer.attention_norm)
        (wide,) = self.project(states, layer.widen)
        return self._norm(states, self.project_activations(self.op("Gelu", wide), layer.narrow), layer.output_norm)

    def _norm(self, states: ir.Value, addition: ir.Value, norm: Affine) -> ir.Value:
        return self.op("LayerNormalization", self.op("Add", states, addition), *norm, epsilon=self._network.epsilon)

    def _attention_bias(self, by_distance: Floats, length: ir.Value) -> ir.Value:
        places = self.op("Range", 0, self.op("Squeeze", length), 1)
        offsets = self.op("Sub", places, self.op("Unsqueeze", places, [1]))
        bias = self.op("Gather", by_distance, self.op("Add", offsets, by_distance.shape[1] // 2), axis=1)
        return self.op("Unsqueeze", bias, [0])

    def _pool(self, states: ir.Value, pooling: Pooling) -> ir.Value:
        if pooling == "cls":
            return self.op("Gather", states, 0, axis=1)
        return self.op("ReduceMean" if pooling == "mean" else "ReduceMax", states, [1], keepdims=0)
