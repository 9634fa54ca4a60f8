"""How well a protected attribute can be recovered from what a model makes of text.

A probe is linear, as the scores that read these numbers are. One that finds nothing proves nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.models.source import Pin
from aboveboard.narratives.ridge import Floats, Matrix, held_out

PENALTIES = (0.1, 1.0, 10.0)
TEXTS_AT_ONCE = 8


def probe(matrix: Matrix, rows: NDArray[Any], first: Floats, second: Floats, folds: NDArray[Any]) -> Floats:
    """[row, penalty]: for `rows` of the matrix, held-out predictions of being in the first of two groups.

    Each row has a weight in either group, and in both if its group was estimated.
    """
    weight = first + second
    return held_out(matrix[rows], first / weight, weight / weight.mean(), folds, PENALTIES)


def layer_embeddings(model: Pin, texts: Sequence[str]) -> NDArray[np.float32]:
    """[layer, text, dimension]: the mean of the tokens of each text's first window. Layer 0 is before any attention."""
    import torch

    from aboveboard.models.encoder.module import PooledEncoder
    from aboveboard.models.hardware import machine

    here = machine()
    encoder = PooledEncoder.load(model).to(here.device)
    distinct = sorted(set(texts), key=lambda text: (len(text), text))
    windows, pooled = [text[0] for text in encoder.tokens.windows(distinct, truncate=True)], []
    with torch.inference_mode(), torch.autocast(here.device, torch.bfloat16, enabled=here.has_bfloat16):
        for start in range(0, len(windows), TEXTS_AT_ONCE):
            ids, mask = encoder.pad(windows[start : start + TEXTS_AT_ONCE])
            output = encoder.transformer(input_ids=ids, attention_mask=mask.long(), output_hidden_states=True)
            shares = (mask / mask.sum(dim=1, keepdim=True))[..., None]
            pooled.append(torch.stack([(states.float() * shares).sum(dim=1) for states in output.hidden_states]).cpu())
    place = {text: at for at, text in enumerate(distinct)}
    return torch.cat(pooled, dim=1).numpy()[:, [place[text] for text in texts]]
