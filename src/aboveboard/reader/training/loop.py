"""The one gradient loop. An interrupted run goes on from its last checkpoint, to the same weights."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file

from aboveboard.errors import InputError
from aboveboard.files import replacing
from aboveboard.reader.training.job import Run

CHECKPOINT_SECONDS = 60.0
REPORT_SECONDS = 15.0
WARM_UP = 0.08
WEIGHT_DECAY = 0.01
LONGEST_GRADIENT = 1.0


def optimise[Batch](
    run: Run,
    parameters: Mapping[str, torch.nn.Parameter],
    rate_of: Callable[[str], float],
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], torch.Tensor],
) -> None:
    """An AdamW step for each batch, the rate rising and then falling away. `batches` must follow from the seed."""
    by_rate: dict[tuple[float, float], list[torch.nn.Parameter]] = {}
    for name, parameter in parameters.items():
        by_rate.setdefault((rate_of(name), WEIGHT_DECAY * (parameter.ndim > 1)), []).append(parameter)
    groups = [{"params": own, "peak": rate, "weight_decay": decay} for (rate, decay), own in by_rate.items()]
    optimiser = torch.optim.AdamW(groups, fused=True)
    checkpoint, steps = run.checkpoints / "checkpoint.safetensors", len(batches)
    first = _restore(checkpoint, parameters, optimiser, steps)
    if first:
        run.progress(f"Resuming at step {first:,} of {steps:,}")
    started = saved = reported = time.monotonic()
    for step in range(first, steps):
        torch.manual_seed(run.seed * 1_000_003 + step)  # dropout must not depend on where a run resumed
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(
                (step + 1) / (WARM_UP * steps + 1), (steps - step) / ((1 - WARM_UP) * steps)
            )
        loss = loss_of(batches[step])
        torch.autograd.backward(loss)
        if not torch.nn.utils.clip_grad_norm_(parameters.values(), LONGEST_GRADIENT, foreach=True).isfinite():
            raise InputError("Training diverged. Give a lower --learning-rate.")
        optimiser.step()
        optimiser.zero_grad()
        now = time.monotonic()
        if now - saved >= CHECKPOINT_SECONDS:
            _save(checkpoint, parameters, optimiser, step + 1, steps)
            saved = time.monotonic()
        if now - reported >= REPORT_SECONDS:
            minutes = (now - started) / (step + 1 - first) * (steps - step - 1) / 60
            run.progress(f"Training: step {step + 1:,} of {steps:,}, about {minutes:.1f} minutes to go")
            reported = now


def _save(
    path: Path, parameters: Mapping[str, torch.nn.Parameter], optimiser: torch.optim.AdamW, done: int, steps: int
) -> None:
    tensors = {"progress": torch.tensor([done, steps])}
    for name, parameter in parameters.items():
        tensors |= {
            f"{part}/{name}": value for part, value in {"value": parameter, **optimiser.state[parameter]}.items()
        }
    with replacing(path) as draft:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, draft)


def _restore(path: Path, parameters: Mapping[str, torch.nn.Parameter], optimiser: torch.optim.AdamW, steps: int) -> int:
    """The steps already taken. A checkpoint of another plan, as from another machine, is passed over."""
    if not path.is_file():
        return 0
    tensors = load_file(path)
    done, planned = tensors.pop("progress").tolist()
    shapes = {key.removeprefix("value/"): value.shape for key, value in tensors.items() if key.startswith("value/")}
    if planned != steps or shapes != {name: parameter.shape for name, parameter in parameters.items()}:
        return 0
    for key, value in tensors.items():
        part, name = key.split("/", 1)
        if part == "value":
            parameters[name].data.copy_(value)
        else:
            optimiser.state[parameters[name]][part] = value.to(parameters[name].device, copy=True)
    return int(done)
