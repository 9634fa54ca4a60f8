"""A reader whose probabilities are written in its texts, as in "hit=0.9 same=0.2", so that tests can choose them."""

import json
import re

import numpy as np
from safetensors.numpy import save_file

from aboveboard.models.source import Pin, file_digest
from aboveboard.reader import overlap
from aboveboard.reader.calibration import Calibration
from aboveboard.reader.card import CARD_FILE, SEEN_FILE, ReaderCard, Result, Step
from aboveboard.reader.items import Item
from aboveboard.reader.pack import load_pack
from aboveboard.reader.reader import Reader

PACK = load_pack(
    {
        "name": "alerts",
        "questions": [
            {"id": "same", "type": "yes_no", "text": "Is it the same firm?", "role": "condition"},
            {"id": "hit", "type": "yes_no", "text": "Is it accused of a crime?"},
            {"id": "kind", "type": "choice", "text": "Which?", "options": {"fraud": "", "other": ""}, "role": "detail"},
        ],
    }
)
LEARNED = "A sentence that the reader was trained on, word for word."


class Backend:
    window = count_tokens = None
    description = {"device": "cpu", "precision": "float64"}  # noqa: RUF012

    def scores(self, passages, questions):
        stated = [dict(re.findall(r"(\w+)=([\d.e-]+)", passage.text)) for passage in passages]
        firsts = np.array([[float(one.get(question.id, 0.99)) for one in stated] for question in questions])
        return list(np.log(np.stack([firsts, 1 - firsts], axis=-1)))


def save(folder, calibrated=True, pack=PACK):
    folder.mkdir()
    save_file(overlap.fingerprints([Item("1", LEARNED)]), folder / SEEN_FILE)
    step = Step(action="train", data="a.jsonl", sha256=None, items=90, model_labelled=0, rights="Our own", version="0")
    card = ReaderCard(
        name=folder.name,
        kind="decoder",
        base=Pin(name="maker/base", sha256="ab" * 32, licence="apache-2.0"),
        pack=pack,
        calibration=dict.fromkeys(pack.by_id, Calibration(pooling="mean", on_own_labels=calibrated)),
        results={"hit": Result(labels=30, accuracy=0.9, brier=0.07, log_loss=0.2)},
        lineage=(step,),
        files={SEEN_FILE: file_digest(folder / SEEN_FILE)},
    )
    (folder / CARD_FILE).write_text(card.to_json())
    return Reader(card, Backend(), folder)


def write_lines(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def read_lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
