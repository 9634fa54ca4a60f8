"""The 18 adverse-media questions on a 125-word passage, beside copying the cache and batching the branches.

That peer is written here in plain transformers, and is given the same model, precision and prompts. Like Aboveboard,
it works out logits only where they are read. The trained readers learn from made-up labels, which cost the same.
"""

import copy
import random
import statistics
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
from harness import timed, verdict
from text_sets import adverse_articles, arguments
from transformers import AutoModelForCausalLM

from aboveboard import open_reader, train_reader
from aboveboard.models.encoder.defaults import DEFAULT_ENCODER
from aboveboard.models.source import locate
from aboveboard.reader.calibration import log_softmax
from aboveboard.reader.items import Item
from aboveboard.reader.options import ReaderOptions
from aboveboard.reader.pack import load_pack
from aboveboard.reader.prompts import Prompter

PACK = load_pack("adverse_media")
WORDS = 125
ASKED = {"untrained": 1.4, "slots": 4, "encoder": 50}
MOST_DIFFERENCE = 1e-4


class Plain:
    def __init__(self, model, precision):
        folder = locate(model).folder
        self.model = AutoModelForCausalLM.from_pretrained(folder, dtype=getattr(torch, precision))
        self.prompter = Prompter(folder)
        self.askings = [self.prompter.ask(question) for question in PACK.questions]
        self.forks = [fork for asking in self.askings for fork in asking.forks]

    @torch.inference_mode()
    def copied_cache(self, text, size=100):
        """In batches of `size`, each of branches of like length."""
        cache = self.model.model(torch.tensor(self.prompter.trunks([text])), use_cache=True).cache
        found, waiting = {}, sorted(self.forks, key=lambda fork: len(fork.tokens))
        for batch in (waiting[start : start + size] for start in range(0, len(waiting), size)):
            own = copy.deepcopy(cache)
            own.reorder_cache(torch.zeros(len(batch), dtype=torch.long))
            rows = torch.nn.utils.rnn.pad_sequence([torch.tensor(fork.tokens) for fork in batch], batch_first=True)
            states = self.model.model(rows, cache=own).last_hidden_state
            for fork, row in zip(batch, states, strict=True):
                found[fork] = self.model.lm_head.weight[list(fork.candidates)] @ row[len(fork.tokens) - 1]
        return self.probabilities(found[fork] for fork in self.forks)

    @torch.inference_mode()
    def one_by_one(self, text):
        (trunk,) = self.prompter.trunks([text])
        whole = (self.model(torch.tensor([trunk + fork.tokens]), logits_to_keep=1).logits[0, 0] for fork in self.forks)
        return self.probabilities(row[list(fork.candidates)] for row, fork in zip(whole, self.forks, strict=True))

    def probabilities(self, logits):
        rows = (each.float().numpy()[None] for each in logits)
        scores = (asking.scores([next(rows) for _ in asking.forks]) for asking in self.askings)
        return np.exp(np.hstack(list(map(log_softmax, scores)))[0])


def by_reader(reader):
    def read(text):
        (reading,) = reader.read(PACK, [Item("1", text)])
        return np.array([p for answer in reading.answers.values() for p in answer.values()])

    return read


def trained(folder, texts, **options):
    draw = random.Random(0)
    labelled = [
        {"state": text[:80], "labels": {question.id: draw.choice(question.keys) for question in PACK.questions}}
        for text in texts
    ]
    return train_reader(PACK, labelled, folder, **options).folder


def main():
    parser = arguments(__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--precisions", nargs="+", default=["float32", "bfloat16"])
    parser.add_argument("--passages", type=int, default=7)
    options = parser.parse_args()
    articles = [line["state"]["text"].split() for line in adverse_articles(options.text).train]
    texts = [" ".join(words[:WORDS]) for words in articles if len(words) >= WORDS]
    with tempfile.TemporaryDirectory() as scratch:
        slots = trained(Path(scratch, "slots"), texts[-20:], base=options.model, slots=True, method="lora", epochs=1)
        encoder = trained(Path(scratch, "encoder"), texts[-200:], base=DEFAULT_ENCODER)
        for precision in options.precisions:
            plain, same = Plain(options.model, precision), ReaderOptions(precision=precision)
            readers = {"untrained": open_reader(options.model, same), "slots": open_reader(slots, same)}
            readers["encoder"] = open_reader(encoder, same if precision == "float32" else None)
            ways = [plain.copied_cache, partial(plain.copied_cache, size=8), *map(by_reader, readers.values())]
            rounds = [[timed(partial(way, text)) for way in ways] for text in texts[: options.passages + 1]]
            medians = (statistics.median(seconds for seconds, _ in side) for side in zip(*rounds[1:], strict=True))
            peer, sorted_peer, *own = medians
            print(f"{precision}: one batch {1000 * peer:,.0f} ms; sorted into batches of 8, {1000 * sorted_peer:,.0f}")
            for (name, asked), seconds in zip(ASKED.items(), own, strict=True):
                times = f"{peer / seconds:.2f} and {sorted_peer / seconds:.2f} times"
                precision_used = readers[name].backend.description["precision"]
                print(
                    f"  {name:10}{1000 * seconds:8,.1f} ms, {precision_used}, {times},",
                    verdict(peer / seconds >= asked),
                )
            if precision == "float32":
                seconds, exact = timed(partial(plain.one_by_one, texts[0]))
                of_peer, of_own = (np.abs(found - exact).max() for _, found in rounds[0][1:3])
                print(f"  one by one {1000 * seconds:,.0f} ms; the peer is within {of_peer:.1e} of it, and the tree")
                print(f"  within {of_own:.1e}: {verdict(of_own <= MOST_DIFFERENCE)}", flush=True)


if __name__ == "__main__":
    main()
