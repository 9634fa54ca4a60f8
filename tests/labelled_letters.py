"""Invented letters whose labels follow from their words, for training small readers."""

import json
import random

PACK = {
    "name": "letters",
    "questions": [
        {"id": "late", "type": "yes_no", "text": "Is the writer behind on a payment?"},
        {"id": "product", "type": "choice", "text": "Which product?", "options": {"card": "", "loan": "", "bank": ""}},
    ],
}
_STANDING = {"yes": ("is late", "was missed", "is overdue"), "no": ("is paid", "was settled", "is up to date")}
_FILLERS = "river green seven window garden paper music winter orange table cloud letter pencil market horse".split()  # noqa: SIM905


def letters(count, seed=0):
    draw, lines = random.Random(seed), []
    for number in range(count):
        late, product = draw.choice(["yes", "no"]), draw.choice(["card", "loan", "bank"])
        text = f"{' '.join(draw.sample(_FILLERS, 4))}: the {product} {draw.choice(_STANDING[late])}"
        lines.append({"id": f"{seed}-{number}", "state": text, "labels": {"late": late, "product": product}})
    return lines


def write(folder, count=120):
    (folder / "pack.json").write_text(json.dumps(PACK))
    for name, lines in (("train", letters(count)), ("test", letters(30, seed=1))):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
