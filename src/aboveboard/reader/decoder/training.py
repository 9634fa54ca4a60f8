"""Training a decoder: a LoRA adapter, the same over NF4 weights, every weight, or answer slots alone."""

import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from aboveboard.errors import InputError
from aboveboard.models.decoder.adapters import Adapter, fresh_lora
from aboveboard.models.decoder.checks import findings
from aboveboard.models.decoder.decoder import Decoder
from aboveboard.models.decoder.forks import batches
from aboveboard.models.decoder.loading import count_weights, load_network
from aboveboard.models.decoder.network import Network
from aboveboard.models.hardware import machine
from aboveboard.models.source import Located, locate
from aboveboard.reader.backend import passages_of, score
from aboveboard.reader.card import ReaderCard
from aboveboard.reader.decoder.backend import DEFAULT_MODEL, TUNED_MODEL, DecoderBackend, open_backend
from aboveboard.reader.decoder.lessons import draw_lesson, plan_steps, summed_loss
from aboveboard.reader.decoder.slots import Slots
from aboveboard.reader.items import Floats, Indices
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.prompts import WORDING, Prompter
from aboveboard.reader.training.job import Job, Method, Trained
from aboveboard.reader.training.loop import optimise
from aboveboard.reader.training.sampling import lift_weights

SMALLER_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
"""Poor until it is trained, but a CPU can train it."""

FEWEST_FOR_SLOTS = 500
"""With fewer items, what the base already makes of a question's words is worth more than the tokens saved."""

BYTES_FOR_A_WEIGHT: dict[Method, float] = {"frozen": 2, "lora": 2, "qlora": 0.7, "full": 16}
BYTES_FOR_AN_ACTIVATION = 100
"""What a layer keeps for the way back, for each token and unit of width."""

TOKENIZER_FILES = ("*token*", "chat_template.jinja", "vocab.*", "merges.txt", "*.model")


class Plan(NamedTuple):
    base: Located
    method: Method
    has_slots: bool
    epochs: float


def train(job: Job) -> Trained:
    plan, fitted = _plan(job), job.fitted
    lift = np.ones(len(job.items))
    lift[fitted] = lift_weights(job.labels[fitted])
    lift[job.held_out] = lift_weights(job.labels)[job.held_out]
    job.progress(f"Training {plan.base.pin.name}: {plan.method}" + (", with slots" if plan.has_slots else ""))
    try:
        _fit(job, plan, fitted, lift[fitted])
    except torch.OutOfMemoryError:
        raise InputError("Training ran out of the GPU's memory. Give --method qlora, or a smaller --base.") from None
    job.progress("Reading the held-out items")
    # From the saved files and at the precision of reading, so the calibration is of the reader that will be used.
    card = ReaderCard(
        name="",
        kind="decoder",
        base=plan.base.pin,
        method=plan.method,
        settings={"slots": plan.has_slots, "wording": WORDING},
        pack=job.pack,
        trained=tuple(job.pack.by_id),
    )
    backend = open_backend(card, job.folder, ReaderOptions())
    scored = score(backend, job.pack.questions, [job.items[at] for at in job.held_out])
    return Trained(plan.base.pin, plan.method, job.held_out, scored, lift, card.settings)


def _plan(job: Job) -> Plan:
    options, count = job.options, len(job.items)
    base = locate(options.base or (DEFAULT_MODEL if machine().device == "cuda" else SMALLER_MODEL))
    weights, memory = count_weights(base.folder), machine().memory
    needs = {method: weights * each for method, each in BYTES_FOR_A_WEIGHT.items()}
    method = options.method or ("lora" if needs["lora"] <= memory / 3 else "qlora")
    if needs[method] > memory:
        raise InputError(
            f"Training {base.pin.name} by {method} needs {needs[method] / 2**30:.0f} GiB, and this machine has "
            f"{memory / 2**30:.0f}. Choose another --method, or a smaller --base."
        )
    if method == "frozen" and options.slots is False:
        raise InputError("A frozen decoder without slots has nothing to learn. Give --slots, or --method lora.")
    has_slots = (method == "frozen" or count >= FEWEST_FOR_SLOTS) if options.slots is None else options.slots
    return Plan(base, method, has_slots, options.epochs or (3 if count < 1000 else 2 if count < 20_000 else 1))


def _fit(job: Job, plan: Plan, fitted: Indices, weights: Floats) -> None:
    backend = _pupil(job, plan)
    network = backend.decoder.network
    passages = passages_of(backend, [job.items[at] for at in fitted])
    trunks = [backend.prompter.trunks([passage.text for passage in own]) for own in passages]
    if not any(trunks):
        raise InputError(f"No item fits in the window of {plan.base.pin.name}. Choose a --base with a longer context.")
    is_mixed = plan.method == "full" and machine().has_bfloat16

    def loss_of(step: tuple[int, Indices]) -> Tensor:
        seed, items = step
        rng = np.random.default_rng(seed)
        lessons = [draw_lesson(backend, trunks[at], job.pack.questions, job.labels[fitted[at]], rng) for at in items]
        sizes = [sum(map(backend.decoder.size, lesson.trees)) for lesson in lessons]
        answers, loss = sum(len(lesson.answers) for lesson in lessons), None
        for part in batches(sizes, network.budget):
            if loss is not None:  # The loop goes back through the last part; the others must not wait in memory.
                torch.autograd.backward(loss)
            _recompute_if_large(network, sum(sizes[part]))
            with torch.autocast(network.device.type, torch.bfloat16, enabled=is_mixed):
                loss = summed_loss(backend, lessons[part]) / answers
        assert loss is not None
        return loss

    own = dict(network.model.named_parameters()) if plan.method == "full" else {}
    added = {name: each for name, each in network.adapter.tensors().items() if isinstance(each, nn.Parameter)}
    # A step's effect grows with a layer's width, and every weight of a layer moves in a full fine-tune.
    usual = max(0.4 / network.head.weight.shape[1], 1e-4)
    rate = job.options.learning_rate or usual / (10 if own else 1)
    slot_rates = {"inputs": 5 * max(rate, usual), "outputs": max(rate, usual)}
    steps = plan_steps(weights * [bool(each) for each in trunks], plan.epochs, job.options.seed)
    optimise(job.run, own | added, lambda name: slot_rates.get(name, rate), steps, loss_of)
    network.adapter.save(job.folder, plan.base.pin.name)
    if own:
        _save_model(network, plan.base.folder, job.folder / TUNED_MODEL)


def _pupil(job: Job, plan: Plan) -> DecoderBackend:
    """A copy of the base of its own, since readers in this process may be using the shared one."""
    nf4, is_full = plan.method == "qlora", plan.method == "full"
    # A copied state is updated in place, which gradients cannot pass.
    methods = [name for name in findings(plan.base, nf4=nf4).methods if not name.endswith("state")]
    network = load_network(plan.base, "bfloat16" if machine().has_bfloat16 and not is_full else "float32", nf4=nf4)
    network.model.train().requires_grad_(is_full)
    prompter = Prompter(plan.base.folder)
    slots = Slots(job.pack.questions, prompter) if plan.has_slots else None

    def learnable(values: Tensor) -> Tensor:
        return nn.Parameter(values.to(network.device))

    lora = fresh_lora(network.shapes if plan.method in ("lora", "qlora") else {}, job.options.rank, job.options.seed)
    network.adapter = Adapter(
        {layer: (learnable(down), learnable(up)) for layer, (down, up) in lora.items()},
        *map(learnable, slots.first_weights(network) if slots else ()),
    )
    return DecoderBackend(Decoder(network, methods, "training"), prompter, slots=slots)


def _recompute_if_large(network: Network, tokens: int) -> None:
    """Where the activations would crowd the memory, each layer's are dropped and worked out again on the way back."""
    model, width = network.model, network.head.weight.shape[1]
    kept = tokens * model.config.get_text_config().num_hidden_layers * width * BYTES_FOR_AN_ACTIVATION
    if kept > machine().memory / 4 and model.supports_gradient_checkpointing and not model.is_gradient_checkpointing:
        model.gradient_checkpointing_enable({"use_reentrant": False})


def _save_model(network: Network, base: Path, folder: Path) -> None:
    network.model.save_pretrained(folder)
    for path in {path for pattern in TOKENIZER_FILES for path in base.glob(pattern) if path.is_file()}:
        shutil.copyfile(path, folder / path.name)
