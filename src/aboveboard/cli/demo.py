import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from aboveboard.cli import options
from aboveboard.cli.output import print_json, showing_progress
from aboveboard.cli.watch import print_alerts
from aboveboard.progress import Progress

if TYPE_CHECKING:
    from aboveboard.workflows.demo import Demo
    from aboveboard.workflows.demo_text import TextDemo

ALERTS_SHOWN = 3


def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="By default demo, or demo-text.")] = None,
    text: Annotated[bool, typer.Option("--text", help="Add applicants' notes and a morning's news.")] = False,
    as_json: options.Json = False,
) -> None:
    """Run the whole job on a synthetic portfolio.

    It can be run again in the same folder, and stops rather than overwrite a file of yours.
    """
    with showing_progress() as progress:
        result = _run(folder, text, progress)
    if as_json:
        print_json(result)
    else:
        _show(result)
        if text:
            _show_text(cast("TextDemo", result))
    raise typer.Exit(0 if result.verified else 1)


def _run(folder: Path | None, text: bool, progress: Progress) -> Demo:
    if text:
        from aboveboard.workflows.demo_text import run_text_demo

        return run_text_demo(folder or Path("demo-text"), progress)
    from aboveboard.workflows.demo import run_demo

    return run_demo(folder or Path("demo"), progress)


def _show_text(result: TextDemo) -> None:
    print(f"\n{result.set_aside} applications were referred because their notes address the model,")
    print(f"and {result.advised} approvals because of their advisory score. See Text in the report.")
    print(f"\nThe morning's news, {ALERTS_SHOWN} of {len(result.alerts)} items:\n")
    print_alerts(result.alerts[:ALERTS_SHOWN])
    print("Try too:\n  aboveboard watch portfolio.csv news.jsonl")
    print("  aboveboard diagnose model applications.csv --row 1 -o words.html")


def _show(result: Demo) -> None:
    print(f"Built and certified a scorecard from {result.loans:,} synthetic small-business loans. None is real.")
    if result.left_out:
        print(f"The proxy gate left out: {', '.join(result.left_out)}.")
    print("A stand-in reviewer answered its findings, and approved it together with the policy.")
    outcomes = ", ".join(f"{count} {outcome}" for outcome, count in result.outcomes.items())
    print(f"Decided {result.applications} new applications: {outcomes}.")
    print(f"Approvals are automatic. Of the rest, {result.signed} are signed and {result.unsigned} are left for you.")
    verdict = "verifies" if result.verified else "DOES NOT verify"
    print(f"The ledger {verdict}: {result.entries:,} entries, in {result.home}.")
    names = ", ".join(str(path.relative_to(result.folder)) for path in result.files)
    print("\n" + textwrap.fill(f"In {result.folder}: {names}", 110))
    steps = [f"sign {result.waiting}", f"notice {result.waiting}"] if result.waiting else []
    steps += ["decide policy.toml applications.csv -o decisions.csv", "ledger replay", "monitor --ledger"]
    print(f"\nTry next:\n  cd {shlex.quote(str(result.folder))}" + "".join(f"\n  aboveboard {step}" for step in steps))
    declined = result.declined
    print(f"\n{declined.name} ({declined.id}) is declined, with {declined.score} points against {result.cutoff}:")
    for rank, reason in enumerate(declined.reasons, start=1):
        print(f"  {rank}. {reason['text']}" + (f" ({reason['points']:.0f} points short)" if reason["points"] else ""))
    print(f"\nOpen their letter: {declined.notice}")
    if result.report:
        print(f"Open the report:   {result.report}")
