"""The whole job on a synthetic portfolio, in a folder of its own."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from aboveboard import demo, tables
from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.spec import load_spec
from aboveboard.workflows.demo_decisions import DECISIONS, KEY_FILE, NOTICE, Decisions, decide_and_sign
from aboveboard.workflows.home import DEFAULT_HOME
from aboveboard.workflows.train import train

RECEIPT = ".demo.sha256"
"""Marks a folder as a demo's, and lists the hash of each file as the demo wrote it."""

RESULTS = ("model", "scores.csv", DECISIONS, KEY_FILE, NOTICE, DEFAULT_HOME.name)


@dataclass(frozen=True)
class Demo(Decisions):
    """`left_out` are the features of the spec that the card does not score."""

    folder: Path
    loans: int
    applications: int
    cutoff: int
    below_cutoff: int
    left_out: list[str]
    files: list[Path]
    report: Path | None


def run_demo(folder: Path, progress: Progress = silent) -> Demo:
    progress("Generating a synthetic portfolio")
    portfolio = demo.generate()
    return run_job(folder, portfolio, write_inputs(folder, plain_files(portfolio)), progress)


def run_job(folder: Path, portfolio: demo.Portfolio, files: list[Path], progress: Progress) -> Demo:
    training = train(folder / "spec.toml", progress=progress)
    files += training.save(folder / "model", progress=progress)
    progress("Scoring new applications")
    scorecard, cutoff = training.scorecard, training.spec.cutoff
    assert cutoff is not None
    scores = scorecard.score(folder / "applications.csv")
    tables.write(scores, folder / "scores.csv")
    scored = {feature.name for feature in scorecard.tables.features}
    return Demo(
        **vars(decide_and_sign(folder, progress)),
        folder=folder,
        loans=portfolio.loans.height,
        applications=scores.height,
        cutoff=cutoff,
        below_cutoff=int((scores["score"] < cutoff).sum()),
        left_out=[name for name in load_spec(folder / "spec.toml").features if name not in scored],
        files=[*files, *(folder / name for name in ("scores.csv", DECISIONS, KEY_FILE, NOTICE))],
        report=next((path for path in files if path.name == "report.html"), None),
    )


def plain_files(portfolio: demo.Portfolio) -> dict[str, str]:
    return {
        "spec.toml": demo.spec_text(),
        "policy.toml": demo.policy_text(),
        "loans.csv": portfolio.loans.write_csv(),
        "applications.csv": portfolio.applications.write_csv(),
        "groups.csv": portfolio.groups.write_csv(),
        "areas.csv": portfolio.areas.write_csv(),
    }


def write_inputs(folder: Path, texts: Mapping[str, str], also_written: Sequence[str] = ()) -> list[Path]:
    _refuse_users_files(folder, texts, also_written)
    receipt = b"".join(_receipt_line(name, text.encode()) for name, text in texts.items())
    write_files({folder / name: text for name, text in texts.items()} | {folder / RECEIPT: receipt})
    return [folder / name for name in texts]


def _refuse_users_files(folder: Path, inputs: Mapping[str, str], also_written: Sequence[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder for the demo.")
    receipt = (folder / RECEIPT).read_bytes() if (folder / RECEIPT).is_file() else None
    for name in (*inputs, *RESULTS, *also_written):
        if not (path := folder / name).exists():
            continue
        if receipt is None:
            raise InputError(f"{path} is not the demo's, and would be lost. Name a new folder for the demo.")
        if name in inputs and not (path.is_file() and _receipt_line(name, path.read_bytes()) in receipt):
            raise InputError(
                f"{path} has changed since the demo wrote it, and would be lost. Move it, or name a new folder."
            )


def _receipt_line(name: str, content: bytes) -> bytes:
    return f"{hashlib.sha256(content).hexdigest()}  {name}\n".encode()
