from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options, past
from aboveboard.cli.output import note, print_json, print_table, showing_progress
from aboveboard.cli.past import number

if TYPE_CHECKING:
    from aboveboard.workflows.what_if import GroupSwaps, WhatIf

MOST_REASONS = 10


def what_if(
    policy: Annotated[str, typer.Argument(metavar="POLICY", help="A policy's file, or a release of the inventory.")],
    model: Annotated[
        Path | None, typer.Option("--model", metavar="MODEL", help="A scorecard in place of the policy's.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write a row for each application. Logged.")
    ] = None,
    lgd: Annotated[float, typer.Option(metavar="SHARE", help="The share of a defaulted loan that is lost.")] = 0.45,
    group: past.Groups = None,
    reference: past.References = None,
    spec: past.Spec = None,
    join: past.Join = None,
    join_id: past.JoinId = "id",
    since: past.Since = None,
    until: past.Until = None,
    product: past.Product = None,
    release: past.Release = None,
    decimal: options.Decimal = None,
    sheet: options.Sheet = None,
    home: options.Home = None,
    key: options.Key = None,
    as_json: options.Json = False,
) -> None:
    """Replay past applications under another policy or model, and show who swaps in and out. Nothing is decided."""
    from aboveboard.workflows import what_if as workflow
    from aboveboard.workflows.home import open_ledger, read_key

    secret, scope = read_key(key), past.scope(since, until, product, release)
    with open_ledger(home) as ledger, showing_progress() as progress:
        decider, inputs = workflow.candidate(ledger, policy, model)
        if output:
            past.check_output(output, ledger, [*inputs, join, spec, key])
            ledger.privacy.log_reading(ledger.people.authenticate(secret), "what-if")
        references = past.references(group, reference)
        grouping = past.grouping(ledger, references, spec, join, join_id, decimal=decimal, sheet=sheet)
        found, rows = workflow.what_if(ledger, decider, scope, grouping, lgd=lgd, key=secret, progress=progress)
        if output:
            past.write_private(rows, output)
    for remark in found.notes:
        note(remark)
    return print_json(found) if as_json else _show(found)


def _show(found: WhatIf) -> None:
    print(f"Compared: {found.compared:,}. Erased: {found.erased:,}. Set aside: {found.set_aside:,}.")
    print(f"Another outcome: {found.changed:,}. An offer at another amount or rate: {found.repriced:,}.\n")
    moves = [[old, *(f"{count:,}" for count in row.values())] for old, row in found.moves.items()]
    print_table(["Old \\ new", *found.moves], moves)
    sets = {"Old": found.old, "Swapped in": found.swapped_in, "Swapped out": found.swapped_out, "New": found.new}
    rows = [[label, *(number(value, ",.0f") for value in vars(offers).values())] for label, offers in sets.items()]
    print()
    print_table(["Offers", "Count", "Amount", "Loss, old card", "Loss, new card", "Booked", "Defaulted"], rows)
    print(f"Expected loss takes {found.lgd:.0%} of a defaulted loan as lost.")
    for title, reasons in (("Swapped in, from", found.reasons_in), ("Swapped out, for", found.reasons_out)):
        if reasons:
            print()
            print_table([title, "Count"], [[text, f"{count:,}"] for text, count in reasons.items()][:MOST_REASONS])
    for swaps in found.groups:
        _show_groups(swaps)


def _show_groups(swaps: GroupSwaps) -> None:
    rows = [
        [
            *(new.group, new.verdict, f"{new.n:,}"),
            *(f"{swapped[new.group]:,.0f}" for swapped in (swaps.swapped_in, swaps.swapped_out)),
            f"{number(old.rate, '.1%')} -> {number(new.rate, '.1%')}",
            f"{number(old.air, '.2f')} -> {number(new.air, '.2f')}",
        ]
        for old, new in zip(swaps.old.groups, swaps.new.groups, strict=True)
    ]
    print()
    print_table([swaps.attribute, "New verdict", "Rows", "In", "Out", "Offered", "Ratio"], rows, text_columns=2)
    if swaps.new.unknown:
        print(f"{swaps.new.unknown:,} have no known group.")
