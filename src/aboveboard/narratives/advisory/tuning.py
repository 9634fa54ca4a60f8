"""Tuning an encoder, by LoRA, to what the card leaves unexplained."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from aboveboard.models.encoder.tuning import LORA_RATE, TOKENS_IN_A_STEP, Learner
from aboveboard.models.hardware import machine
from aboveboard.models.source import Pin
from aboveboard.narratives.advisory.fitting import Loans
from aboveboard.progress import Progress
from aboveboard.reader.items import Indices
from aboveboard.reader.training.job import Run
from aboveboard.reader.training.loop import optimise
from aboveboard.reader.training.sampling import steps_by_length

RANK = 8
EPOCHS = 1
"""Outcomes are mostly noise, which a second pass would learn."""
HEAD_RATE = 5e-3


def tune_adapter(base: Pin, texts: Sequence[str], loans: Loans, file: Path, progress: Progress) -> None:
    """Each text's first window adds to the card's log-odds. The head is dropped: it is fitted again on other loans."""
    learner, device = Learner(base, RANK, seed=0), machine().device
    windows = [own[0] for own in learner.module.tokens.windows(texts, truncate=True)]
    head = nn.Parameter(torch.zeros(learner.module.dimensions + 1, device=device))
    bad, weight, offset = (torch.tensor(each, dtype=torch.float32, device=device) for each in loans[:3])

    def loss_of(step: tuple[int, Indices]) -> Tensor:
        rows = step[1]
        vectors = nn.functional.normalize(learner.embed([windows[at] for at in rows]), dim=1)
        log_odds = offset[rows] + vectors @ head[1:] + head[0]
        return nn.functional.binary_cross_entropy_with_logits(log_odds, bad[rows], weight[rows])

    steps = steps_by_length(np.ones(len(texts)), np.array(list(map(len, windows))), EPOCHS, TOKENS_IN_A_STEP[device], 0)
    parameters = learner.parameters | {"head": head}
    optimise(
        Run(0, file.parent, progress),
        parameters,
        lambda name: HEAD_RATE if name == "head" else LORA_RATE / 3,
        steps,
        loss_of,
    )
    learner.save_adapter(file)
