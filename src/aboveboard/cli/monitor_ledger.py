"""What `monitor` found in the ledger, as text."""

from typing import TYPE_CHECKING

from aboveboard.cli.output import print_table
from aboveboard.cli.past import number

if TYPE_CHECKING:
    from aboveboard.workflows.monitor_ledger import GroupOverrides, LedgerMonitoring, Overrides

OVERRIDES = ["Decisions", "Overrides", "Rate", "Up", "Down", "Booked", "Defaulted"]


def show_ledger(found: LedgerMonitoring) -> None:
    print(f"{found.applications:,} applications in the ledger; {found.waiting:,} wait for a signature")
    if not found.applications:
        return
    mixes = {"By the policy": found.proposed, "As they stand": found.outcomes, **found.months}
    rows = [
        [label, *(f"{count:,} ({count / sum(mix.values()):.0%})" for count in mix.values())]
        for label, mix in mixes.items()
    ]
    _table(["Outcomes", *(outcome.capitalize() for outcome in found.outcomes)], rows)
    rows = [
        [name, *_cells(each.overrides), f"{each.referrals:,}", f"{each.referrals_offered:,}"]
        for name, each in found.by_reviewer.items()
    ]
    _table(["Reviewer", *OVERRIDES, "Referrals", "Offered"], rows)
    _table(["Reason", *OVERRIDES], [[code, *_cells(each)] for code, each in found.by_reason.items()])
    total, others = found.overrides, found.not_overridden
    print(f"\nOverridden: {total.overrides:,} of {total.decisions:,} decisions ({number(total.rate, '.1%')})")
    if total.later.booked or others.booked:
        print(
            f"Defaulted so far: {total.later.defaulted:,} of {total.later.booked:,} loans booked after an override, "
            f"and {others.defaulted:,} of {others.booked:,} booked as the policy said"
        )
    for groups in found.by_group:
        _show_groups(groups)


def _show_groups(found: GroupOverrides) -> None:
    _table([found.attribute, *OVERRIDES], [[group, *_cells(each)] for group, each in found.overrides.items()])
    rows = [
        [among, each.group, each.verdict, f"{each.n:,}", number(each.rate, ".1%"), number(each.air, ".2f")]
        for among, comparison in found.offers.items()
        for each in comparison.groups
    ]
    _table(["Offers among", found.attribute, "Verdict", "Rows", "Rate", "Ratio"], rows, text_columns=3)
    if unknown := max((comparison.unknown for comparison in found.offers.values()), default=0):
        print(f"{unknown:,} decisions have no known group.")


def _cells(found: Overrides) -> list[str]:
    counts = found.decisions, found.overrides, found.up, found.down, found.later.booked, found.later.defaulted
    cells = [f"{count:,}" for count in counts]
    return [*cells[:2], number(found.rate, ".1%"), *cells[2:]]


def _table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> None:
    if rows:
        print()
        print_table(header, rows, text_columns)
