"""Write an encoder's ONNX graphs, in float32 and int8, and measure how far they are apart."""

import json
from pathlib import Path

import numpy as np

from aboveboard.models.encoder import probes
from aboveboard.models.encoder.families import read_network
from aboveboard.models.encoder.graph import Graph
from aboveboard.models.encoder.int8 import Int8Graph, Range
from aboveboard.models.encoder.layout import Layout
from aboveboard.models.encoder.sessions import OnnxRunner, open_session
from aboveboard.models.encoder.tokens import Tokens
from aboveboard.models.encoder.weights import Weights
from aboveboard.models.hardware import cores


def export_graphs(weights: Weights, layout: Layout, tokens: Tokens, bits: int, folder: Path) -> None:
    folder.mkdir()
    exact, quick = folder / "float32.onnx", folder / "int8.onnx"
    network = read_network(weights)
    tapped = Graph(network, layout.pooling)
    tapped.save(exact, [tapped.pooled, *tapped.projected])
    ranges = _ranges(exact, tokens)
    graphs = {exact: Graph(network, layout.pooling), quick: Int8Graph(network, layout.pooling, ranges, bits)}
    for path, graph in graphs.items():
        graph.save(path, [graph.pooled])
    windows = probes.probe_windows(probes.CHECK, tokens)
    error = probes.error(OnnxRunner(quick)(windows), OnnxRunner(exact)(windows))
    (folder / "check.json").write_text(json.dumps({"int8_error": error}))


def _ranges(tapped: Path, tokens: Tokens) -> list[Range]:
    session = open_session(tapped, cores())
    lows, highs = [], []
    for window in probes.probe_windows(probes.CALIBRATION, tokens):
        _, *projected = session.run(None, {"ids": np.array([window], np.int64)})
        lows.append([states.min(axis=(0, 1)) for states in projected])
        highs.append([states.max(axis=(0, 1)) for states in projected])
    return list(map(Range, np.min(lows, axis=0), np.max(highs, axis=0), strict=True))
