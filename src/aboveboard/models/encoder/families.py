"""The weights of BERT and its relatives, which differ in little but their names, read into one shape."""

import dataclasses
import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load_file

from aboveboard.errors import InputError
from aboveboard.models.encoder.layout import first_position, read_settings
from aboveboard.models.encoder.weights import Weights

Floats = NDArray[np.float32]


class Affine(NamedTuple):
    """A linear layer's weight, as [inputs, outputs], or a layer norm's gain; and the bias."""

    weight: Floats
    bias: Floats


class Layer(NamedTuple):
    query: Affine
    key: Affine
    value: Affine
    mix: Affine
    attention_norm: Affine
    widen: Affine
    narrow: Affine
    output_norm: Affine


@dataclasses.dataclass(frozen=True)
class Network:
    words: Floats
    positions: Floats
    norm: Affine
    layers: list[Layer]
    heads: int
    epsilon: float
    distance_bias: Floats | None
    """MPNet's addition to attention, as [heads, distances], from the key furthest before the query."""


_BERT_FEED_FORWARD = "intermediate.dense output.dense output.LayerNorm"
_BERT = (
    "encoder.layer",
    "attention.self.query attention.self.key attention.self.value attention.output.dense attention.output.LayerNorm "
    + _BERT_FEED_FORWARD,
)
# For each model type, where the layers are, and their parts in the order of `Layer`.
FAMILIES = dict.fromkeys(["bert", "camembert", "roberta", "xlm-roberta"], _BERT) | {
    "distilbert": (
        "transformer.layer",
        "attention.q_lin attention.k_lin attention.v_lin attention.out_lin sa_layer_norm "
        "ffn.lin1 ffn.lin2 output_layer_norm",
    ),
    "mpnet": (
        "encoder.layer",
        "attention.attn.q attention.attn.k attention.attn.v attention.attn.o attention.LayerNorm " + _BERT_FEED_FORWARD,
    ),
}


def is_of_known_family(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in FAMILIES
        and config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


def read_network(weights: Weights) -> Network:
    import ml_dtypes  # noqa: F401  # Teaches NumPy the bfloat16 that some weights are stored in.

    folder = weights.base.folder
    config = read_settings(folder / "config.json")
    try:
        tensors = {
            _plain(name): tensor
            for file in folder.glob("model*.safetensors")
            for name, tensor in load_file(file).items()
        }
        for name, update in weights.updates():
            tensors[name] = tensors[name].astype(np.float32) + update
        return _network(config, tensors)
    except SafetensorError:
        raise InputError(f"{folder} has damaged weights. Fetch or copy the model again.") from None
    except KeyError as missing:
        raise InputError(f"{folder} lacks {missing.args[0]}. Fetch or copy the model again.") from None


def _plain(name: str) -> str:
    """A weight's name without the prefix that a task's head adds, and in today's spelling."""
    name = re.sub(r"^(bert|distilbert|mpnet|roberta)\.", "", name)
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")


def _network(config: dict[str, Any], tensors: dict[str, NDArray[Any]]) -> Network:
    def floats(name: str) -> Floats:
        return tensors[name].astype(np.float32, copy=False)

    def affine(name: str) -> Affine:
        return Affine(floats(f"{name}.weight").T, floats(f"{name}.bias"))

    family = config["model_type"]
    stack, parts = FAMILIES[family]
    positions = floats("embeddings.position_embeddings.weight")[first_position(config) :]
    if family not in {"distilbert", "mpnet"}:
        positions = positions + floats("embeddings.token_type_embeddings.weight")[0]
    return Network(
        words=floats("embeddings.word_embeddings.weight"),
        positions=positions,
        norm=affine("embeddings.LayerNorm"),
        layers=[
            Layer(*(affine(f"{stack}.{index}.{part}") for part in parts.split()))
            for index in range(config.get("n_layers") or config["num_hidden_layers"])
        ],
        heads=config.get("n_heads") or config["num_attention_heads"],
        epsilon=config.get("layer_norm_eps", 1e-12),
        distance_bias=floats("encoder.relative_attention_bias.weight")[_distance_buckets(len(positions))].T
        if family == "mpnet"
        else None,
    )


def _distance_buckets(length: int) -> NDArray[np.int64]:
    """MPNet's 16 buckets a side: one for each distance below 8, then two for each doubling."""
    offsets = np.arange(1 - length, length)
    distances = np.abs(offsets)
    far = 8 + np.log2(np.maximum(distances, 8) ** 2 / 64).astype(np.int64)
    return np.asarray(np.where(distances < 8, distances, np.minimum(far, 15)) + 16 * (offsets > 0))
