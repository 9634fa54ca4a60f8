from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table, showing_progress

if TYPE_CHECKING:
    from aboveboard.fairness.alternatives.record import SearchRecord

MOST_GROUPS_SHOWN = 4


def alternatives(
    spec: options.SpecFile,
    approval_rate: Annotated[
        float, typer.Option("--approval-rate", metavar="R", help="The share that every card approves, such as 0.8.")
    ],
    output: options.OutputFolder,
    data: options.Data = None,
    holdout: options.Holdout = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Search for less discriminatory scorecards, and show what each costs."""
    with showing_progress() as progress:
        from aboveboard.scorecard.spec import Reading, load_spec
        from aboveboard.workflows.alternatives import PAGE, earlier_cards, find_alternatives

        earlier_cards(output)  # a folder that cannot be used is refused before the long search
        given = load_spec(spec).read_as(Reading(decimal=decimal, day_first=day_first, sheet=sheet))
        found = find_alternatives(given, approval_rate, data, holdout, progress=progress)
        found.save(output)
    for remark in found.record.remarks:
        note(remark)
    if as_json:
        print_json(found.record)
    else:
        _print_candidates(found.record)
        print(f"\nWrote each card to its folder under {output}. See the trade-off in {output / PAGE}")


def _print_candidates(record: SearchRecord) -> None:
    from aboveboard.reports.formats import exclusions, number

    groups = record.groups[:MOST_GROUPS_SHOWN]
    rows = [
        [
            f"{each.name}{' *' * each.used_group_labels}",
            each.settings.get("without", ""),
            number(each.holdout.auc, 4),
            *("too few" if group.too_few else number(each.holdout.of(group).air) for group in groups),
        ]
        for each in record.candidates
        if each.holdout
    ]
    for line in exclusions(record.rows_left_out):
        print(line)
    print(f"Hold-out AUC and adverse impact ratios, with {100 * record.approval_rate:g}% approved\n")
    print_table(["Candidate", "Without", "AUC", *(group.name for group in groups)], rows, text_columns=2)
    if any(each.used_group_labels for each in record.candidates):
        print("\n* Fitted with group labels. No card reads them when it scores.")
    if not record.behind:
        print("\nOn the fitted loans no group of a size to judge is behind its reference, so no other card was tried.")
