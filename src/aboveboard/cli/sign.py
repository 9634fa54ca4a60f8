"""`aboveboard queue`, `sign` and `appeal`."""

from collections import Counter
from typing import Annotated, Any, Literal

import typer

from aboveboard.cli import options
from aboveboard.cli.output import page_text, print_json, print_table, printable
from aboveboard.errors import InputError

Entries = Annotated[list[int] | None, typer.Argument(metavar="[ENTRY]...", help="Cases, by the `entry` of `decide`.")]
Applications = Annotated[
    list[str] | None, typer.Option("--application", metavar="ID", help="A case by its application's id.")
]
Only = Annotated[list[str] | None, typer.Option("--only", metavar="OUTCOME", help="Only cases with this outcome.")]
_LEFT = {
    "referred": "referred",
    "appealed": "under appeal",
    "above_limit": "above your signing limit",
    "retired_release": "from a retired release",
}


def queue(
    entries: Entries = None,
    application: Applications = None,
    only: Only = None,
    most: Annotated[int, typer.Option(metavar="N", min=1, max=100_000, help="How many to list.")] = 50,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """List the cases that wait for a signature, the most urgent first, or show some cases in full."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.sign import case_pages, find_cases, waiting_cases

    with acting(home, key) as (ledger, actor):
        if in_full := bool(entries or application):
            cases = [ledger.cases.open(entry).case for entry in find_cases(ledger, entries or [], application or [])]
            count, pages = sum(not case.final for case in cases), list(case_pages(ledger, actor, cases))
        else:
            count, pages = waiting_cases(ledger, actor, only or [], most)
    if as_json:
        print_json({"waiting": count, "cases": pages})
    elif in_full:
        print("\n\n".join(map(page_text, pages)))
    else:
        header = "id", "state", "outcome", "why", "due", "entry", "score", "amount"
        rows = [[printable((page | {"why": _why(page)})[name]) for name in header] for page in pages]
        if rows:
            print_table(header, rows, text_columns=5)
        print(f"{count:,} waiting" + (f", of which {len(rows):,} are shown." if len(rows) < count else "."))


def sign(
    entries: Entries = None,
    application: Applications = None,
    every: Annotated[bool, typer.Option("--all", help="Sign every draft that needs no judgement.")] = False,
    only: Only = None,
    outcome: Annotated[
        Literal["approve", "counteroffer", "decline", "incomplete"] | None,
        typer.Option(help="Settle a referral, or override the policy."),
    ] = None,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Your reason for any change, for the file.")] = "",
    code: Annotated[str, typer.Option(metavar="WORD", help="The kind of reason, for monitoring.")] = "other",
    tell: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="A reason for the applicant, or a referring rule's name. May be repeated."),
    ] = None,
    ask: Annotated[list[str] | None, typer.Option(metavar="TEXT", help="A missing item. May be repeated.")] = None,
    amount: Annotated[str | None, typer.Option(metavar="NUMBER", help="The amount of a counteroffer.")] = None,
    term_months: Annotated[int | None, typer.Option(metavar="N", help="The term of a counteroffer.")] = None,
    rate: Annotated[str | None, typer.Option(metavar="FRACTION", help="The yearly rate: 0.125 is 12.5%.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Sign decisions, settle a referral or an appeal, or override the policy.

    You sign as your account, or as the holder of a personal key. The policy's own outcome is always kept.
    """
    from aboveboard.workflows import sign as signing
    from aboveboard.workflows.home import acting

    said = {"outcome": outcome, "reason": reason, "code": code, "tell": tell or (), "ask": ask or ()}
    ruling = signing.Ruling.checked(said | {"amount": amount, "term_months": term_months, "rate": rate}, "sign")
    if every and (entries or application or ruling != signing.Ruling()):
        raise InputError("--all signs drafts as they stand, and takes only --only. To change a case, name its entry.")
    if only and not every:
        raise InputError("--only narrows --all. Add --all, or leave it out.")
    with acting(home, key) as (ledger, actor):
        if every:
            cases, left = signing.sign_all(ledger, actor, only or [])
        else:
            chosen = signing.find_cases(ledger, entries or [], application or [])
            cases, left = signing.sign(ledger, actor, chosen, ruling), {}
    outcomes, overrides = Counter(case.outcome for case in cases), sum(bool(case.override) for case in cases)
    if as_json:
        counts = {"signed": len(cases), "by": actor.name, "outcomes": outcomes, "overrides": overrides, "left": left}
        print_json(counts | {"entries": [case.entry for case in cases]})
        return
    listed = "".join(f"; {count:,} {name}" for name, count in (outcomes + Counter(overriding=overrides)).items())
    print(f"{actor.name} signed {len(cases):,}{listed}.")
    if passed := [f"{count:,} {_LEFT[cause]}" for cause, count in left.items() if count]:
        print(f"Left in the queue: {', '.join(passed)}.")


def appeal(
    grounds: Annotated[str, typer.Option(metavar="TEXT", help="What the applicant says.")],
    entry: Annotated[int | None, typer.Argument(metavar="[ENTRY]", help="The case.")] = None,
    application: Annotated[str | None, typer.Option(metavar="ID", help="The case by its application's id.")] = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Record an applicant's appeal. The case goes back in the queue, for someone else to sign."""
    from aboveboard.workflows.home import acting
    from aboveboard.workflows.sign import find_cases

    if entry is not None and application:
        raise InputError("An appeal is of one case. Give its entry or --application, not both.")
    with acting(home, key) as (ledger, actor):
        (number,) = find_cases(ledger, [] if entry is None else [entry], [application] if application else [])
        case = ledger.cases.appeal(actor, number, grounds)
    if as_json:
        print_json(case._asdict())
    else:
        print(f"Case {case.entry} is under appeal. Someone other than {case.person} must review and sign it.")


def _why(page: dict[str, Any]) -> str:
    causes = {"flag": page["flags"], "rule": page["fired"], "missing": page["missing"] or page["unsettled"]}
    return f"{page['stage']}: {', '.join(causes.get(page['stage'], [page['band']]))}"
