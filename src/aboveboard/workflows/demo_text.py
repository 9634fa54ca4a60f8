"""The second demo: the whole job again, with narratives in the scorecard and a watch on the news."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from aboveboard import demo
from aboveboard.demo.text import text_files, with_notes
from aboveboard.extras import require_text
from aboveboard.progress import Progress, silent
from aboveboard.workflows.demo import Demo, plain_files, run_job, write_inputs
from aboveboard.workflows.demo_decisions import DECISIONS
from aboveboard.workflows.reading.train import train_reader
from aboveboard.workflows.watch.run import watch


@dataclass(frozen=True)
class TextDemo(Demo):
    """`set_aside` and `advised` count the applications that were referred for each cause."""

    set_aside: int
    advised: int
    alerts: list[dict[str, Any]]


def run_text_demo(folder: Path, progress: Progress = silent) -> TextDemo:
    require_text()
    progress("Generating a synthetic portfolio")
    portfolio = with_notes(demo.generate())
    files = write_inputs(folder, text_files(plain_files(portfolio)), also_written=("reader",))
    pack, labelled = folder / "notes-pack.json", folder / "labelled-notes.csv"
    train_reader(pack, labelled, folder / "reader", rights="Synthetic: the demo generates it", progress=progress)
    job = run_job(folder, portfolio, [*files, folder / "reader"], progress)
    referrals = pl.read_csv(folder / DECISIONS, infer_schema=False).filter(outcome="refer")["flags"]
    alerts = watch(folder / "portfolio.csv", folder / "news.jsonl", home=job.home, progress=progress).alerts
    set_aside, advised = (int(referrals.str.contains(flag).sum()) for flag in ("set_aside", "advisory"))
    return TextDemo(**vars(job), set_aside=set_aside, advised=advised, alerts=alerts)
