"""What is tried on a decoder before it is trusted: which methods match the plain one, and which precisions hold."""

import contextlib
import functools
import hashlib
import random
from collections.abc import Callable, Sequence
from typing import Literal

import torch
import transformers
from torch import Tensor

import aboveboard
from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.models.decoder.adapters import Adapter
from aboveboard.models.decoder.branching import branched, whole
from aboveboard.models.decoder.forks import Fork, Tokens, Tree
from aboveboard.models.decoder.loading import Arithmetic, count_weights, load_network
from aboveboard.models.decoder.network import Network, Place
from aboveboard.models.decoder.packing import packed
from aboveboard.models.decoder.tokens import Vocabulary
from aboveboard.models.hardware import machine
from aboveboard.models.source import Located, cache_folder
from aboveboard.records import Record

MethodName = Literal["packed tree", "copied state", "stepped state", "whole prompts"]
Method = Callable[[Network, Sequence[Tree], Adapter | None], list[Tensor]]
METHODS: dict[MethodName, Method] = {
    "packed tree": packed,
    "copied state": branched,
    "stepped state": functools.partial(branched, stepwise=True),
    "whole prompts": whole,
}

METHOD_TOLERANCE = {torch.float32: 1e-3, torch.bfloat16: 0.2}
"""The most that a logit may differ from the plain method's, as a share of the logits' spread."""

MOST_DRIFT = 0.02
"""The probability that a precision may move from where float32 puts it, on average."""

USABLE_MEMORY = 0.5
LIKELIEST = 4

PROBE = """The haulier missed two loan payments in March, after its largest customer left. Its auditor resigned a \
month later, and the regulator has opened an inquiry into the accounts for 2021. The directors deny any wrongdoing.
Question: Did the company miss a payment? Answer: yes
Question: Was anyone convicted? Answer: no
Question: Is the news negative, neutral or positive? Answer: negative
Question: How serious is it, from 0 to 4? Answer: 3"""


class Findings(Record):
    methods: tuple[MethodName, ...]  # those that match, fastest first
    drift: dict[Arithmetic, float]  # from float32; empty if the model does not fit in it

    def fastest(self, *, integers: bool = True) -> Arithmetic:
        """Of those that hold. A model that is too large for float32 has no other choice than bfloat16."""
        holding = (name for name, drift in self.drift.items() if drift <= MOST_DRIFT and (integers or name != "int8"))
        return next(holding, "bfloat16")


def findings(base: Located, *, nf4: bool = False) -> Findings:
    """Worked out once for these weights, libraries and hardware."""
    here = machine()
    chip = torch.cuda.get_device_name() if here.device == "cuda" else torch.backends.cpu.get_cpu_capability()
    setting = (aboveboard.__version__, torch.__version__, transformers.__version__, chip, here)
    name = f"{base.pin.sha256}-{hashlib.sha256(repr(setting).encode()).hexdigest()[:12]}.json"
    path = cache_folder() / "decoders" / name
    with contextlib.suppress(OSError, ValueError):
        return Findings.model_validate_json(path.read_bytes())
    found = _examine(base, nf4)
    with contextlib.suppress(InputError):  # Without a cache that can be written, every start is slow but right.
        write_files({path: found.model_dump_json()})
    return found


@torch.inference_mode()
def matching_methods(network: Network) -> tuple[MethodName, ...]:
    """The referee is the model as transformers runs it, on one prompt at a time."""
    trees = _probe_trees(network)
    prompts = [prompt for tree in trees for prompt in tree.prompts()]
    expected = torch.cat([_plain_logits(network, tokens)[-1, list(candidates)] for tokens, candidates in prompts])
    matching = []
    for name, method in METHODS.items():
        # A family that cannot take a method's arguments may fail in any way, and is then read by another.
        with contextlib.suppress(Exception):
            error = (torch.cat(method(network, trees, None)) - expected).abs().max()
            matching += [name] * bool(error <= METHOD_TOLERANCE[network.dtype] * expected.std())
    return tuple(matching)


def _examine(base: Located, nf4: bool) -> Findings:
    fits = 4 * count_weights(base.folder) <= USABLE_MEMORY * machine().memory
    network = load_network(base, "float32" if fits else "bfloat16", nf4=nf4 and not fits)
    if not (methods := matching_methods(network)):
        raise InputError(f"{base.pin.name} does not read from left to right as a decoder does. Choose another model.")
    if not fits:
        return Findings(methods=methods, drift={})
    tokens = Vocabulary(base.folder).encode([PROBE])[0][: network.context]
    with torch.inference_mode():
        logits, likeliest = _plain_logits(network, tokens).topk(LIKELIEST)
    places = [Place(0, column, tuple(candidates)) for column, candidates in enumerate(likeliest.tolist())]
    del network
    drift: dict[Arithmetic, float] = {}
    for arithmetic in _faster_arithmetics():
        with torch.inference_mode():
            rough = torch.stack(load_network(base, arithmetic).run([tokens], places, None, use_cache=False)[0])
        drift[arithmetic] = float((rough.softmax(1) - logits.softmax(1)).abs().sum(1).mean().nan_to_num(2) / 2)
        if drift[arithmetic] <= MOST_DRIFT:
            break
    return Findings(methods=methods, drift=drift | {"float32": 0.0})


def _faster_arithmetics() -> list[Arithmetic]:
    """Best first. Beside bfloat16 in hardware, and on a GPU, scaling the integers costs what they save."""
    here = machine()
    has: dict[Arithmetic, bool] = {
        "bfloat16": here.has_bfloat16,
        "int8": here.device == "cpu" and torch.cpu._is_vnni_supported(),
    }
    return [name for name in has if has[name]]


def _plain_logits(network: Network, tokens: Tokens) -> Tensor:
    logits: Tensor = network.model(input_ids=torch.tensor([tokens], device=network.device), use_cache=False).logits
    return logits[0].float()


def _probe_trees(network: Network) -> list[Tree]:
    """Short forks and a short second trunk, which a leak from their neighbours would change the most."""
    draw = random.Random(0)
    known = range(min(network.head.weight.shape[0], 20_000))

    def tokens(count: int) -> Tokens:
        return tuple(draw.choices(known, k=count))

    opening, stem = tokens(2), tokens(3)
    shapes = [(18, [stem + tokens(4), stem + tokens(1), tokens(1)]), (1, [tokens(2), tokens(1)])]
    return [
        Tree(opening + tokens(length), tuple(Fork(fork, tokens(16)) for fork in forks), len(opening))
        for length, forks in shapes
    ]
