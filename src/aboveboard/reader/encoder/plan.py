"""What this machine can afford to try. Costs are counted, not timed, so one machine always makes the same choice."""

from typing import Literal, NamedTuple

import numpy as np

from aboveboard.models.encoder.layout import read_settings
from aboveboard.models.hardware import cores, machine
from aboveboard.models.source import locate
from aboveboard.reader.encoder.corpus import Corpus
from aboveboard.reader.training.job import Job
from aboveboard.reader.training.sampling import lift_weights

MOST_WINDOWS = 2
"""Of a long text, tuning reads the first window and one other each time."""
FEWEST_FOR_LARGER = 500
FEWEST_FOR_TUNING = 1000
FEWEST_OF_AN_OPTION = 200
"""On average. With fewer, a frozen encoder does as well."""
FEWEST_EPOCHS = 1
"""A larger encoder learns more in one pass than a small one does in three."""
EMBEDDING_SECONDS, TUNING_SECONDS = 240, 720
LARGER_LAYER_WEIGHTS = 85e6
# Operations a second, as measured on a server's core and rounded down.
CORE_WITH_BFLOAT16, CORE_WITH_VNNI, CORE_IN_INT8, CORE_IN_FLOAT32, GPU = 130e9, 350e9, 95e9, 55e9, 20e12
MOST_CORES = 8


class Tuning(NamedTuple):
    method: Literal["lora", "full"]
    epochs: float


def affords_larger(job: Job, corpus: Corpus) -> bool:
    if len(job.items) < FEWEST_FOR_LARGER:
        return False
    tokens = sum(corpus.encoder.count_tokens(corpus.spellings[0])) + 2 * len(corpus.owners)
    how = corpus.encoder.description
    of_a_core = {"8": CORE_WITH_VNNI, "7": CORE_IN_INT8}.get(how.get("weight_bits", ""), CORE_IN_FLOAT32)
    rate = GPU if how["device"] == "cuda" else of_a_core * min(cores(), MOST_CORES)
    return 2 * LARGER_LAYER_WEIGHTS * tokens / rate <= EMBEDDING_SECONDS


def tuning_for(job: Job, corpus: Corpus) -> Tuning | None:
    """What the user asked for; else LoRA, if there are labels enough and it would take about twelve minutes at most."""
    options = job.options
    is_asked_for = options.method or options.epochs or options.learning_rate
    by_option = (job.labels >= 0).sum() / sum(len(question.options) for question in job.pack.questions)
    is_promising = len(job.items) >= FEWEST_FOR_TUNING and by_option >= FEWEST_OF_AN_OPTION
    if options.method == "frozen" or not (is_asked_for or is_promising):
        return None
    wanted = 3 if len(job.items) >= 4000 else 4
    if is_asked_for:
        return Tuning("full" if options.method == "full" else "lora", options.epochs or wanted)
    affordable = TUNING_SECONDS / _seconds_for_an_epoch(job, corpus)
    return Tuning("lora", round(min(wanted, affordable), 1)) if affordable >= FEWEST_EPOCHS else None


def _seconds_for_an_epoch(job: Job, corpus: Corpus) -> float:
    here, encoder = machine(), corpus.encoder
    config = read_settings(locate(encoder.pin).folder / "config.json")
    layer_weights = 12 * encoder.dimensions**2 * (config.get("num_hidden_layers") or config.get("n_layers") or 12)
    windows = np.bincount(corpus.owners, minlength=len(job.items))
    typical = corpus.mean @ (np.array(encoder.count_tokens(corpus.spellings[0])) + 2.0)
    tokens = (typical * np.minimum(windows, MOST_WINDOWS) * lift_weights(job.labels))[job.fitted].sum()
    of_a_core = CORE_WITH_BFLOAT16 if here.has_bfloat16 else CORE_IN_FLOAT32
    return float(4 * layer_weights * tokens / (GPU if here.device == "cuda" else of_a_core * min(cores(), MOST_CORES)))
