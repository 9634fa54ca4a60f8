"""A reader's model card, for people. It says nothing that `reader.json` does not."""

import re

from aboveboard.reader.card import ReaderCard, Step

MODEL_CARD_FILE = "MODEL_CARD.md"


def model_card(card: ReaderCard) -> str:
    base = card.base
    facts = {
        "Hash": card.hash,
        "Back end": f"{card.kind}, {card.method}",
        "Pack": card.pack.name if card.pack else "none",
        "Base": f"{base.name}, SHA-256 {base.sha256}" if base else "none",
        "Base's licence": (base.licence or "not stated") if base else "none",
        "Text is processed": "on the serving engine" if card.kind == "engines" else "on the machine that reads",
    }
    lines = [f"# Reader {_plain(card.name)}", "", *(f"- **{name}:** {_plain(fact)}" for name, fact in facts.items())]
    lines += [
        "",
        "## Lineage and data rights",
        "",
        *(f"{at}. {_told(step)}" for at, step in enumerate(card.lineage, 1)),
    ]
    lines += ["", "## Results", "", "On the labels that calibration used. Test on others with `reader evaluate`.", ""]
    lines += ["| Question | Labels | Accuracy | Brier | Log loss | Temperature | May close items |", "|---" * 7 + "|"]
    for name, result in card.results.items():
        fitted = card.calibration[name]
        cells = [_plain(name), f"{result.labels:,}", f"{result.accuracy:.1%}", f"{result.brier:.3f}"]
        cells += [f"{result.log_loss:.3f}", f"{fitted.temperature:.2f}", "yes" if fitted.on_own_labels else "no"]
        lines.append(f"| {' | '.join(cells)} |")
    if card.pack and (others := [name for name in card.pack.by_id if name not in card.results]):
        lines += ["", f"Without labels, and so not calibrated: {_plain(', '.join(others))}."]
    lines += ["", "Weights can retain traces of the text that they were trained on. Guard them as you guard that text."]
    return "\n".join(lines) + "\n"


def _told(step: Step) -> str:
    told = f"{'Trained' if step.action == 'train' else 'Calibrated'} on {step.items:,} items of {step.data}"
    told += f" (SHA-256 {step.sha256})" if step.sha256 else ""
    told += f", {step.model_labelled:,} of them model-labelled" if step.model_labelled else ""
    told += f", starting from the reader {step.parent[:12]}" if step.parent else ""
    told += "".join(f", {name} {value}" for name, value in step.options.items())
    return _plain(f"{told}, with Aboveboard {step.version}. Rights: {step.rights.rstrip('.')}.")


def _plain(text: str) -> str:
    """A user's words, with nothing that Markdown would act on."""
    return re.sub(r"([\\`*\[\]<>|])", r"\\\1", " ".join(text.split()))
