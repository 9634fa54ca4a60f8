from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, showing_progress

if TYPE_CHECKING:
    from aboveboard.workflows.report.summary import Summary

MOST_FINDINGS_SHOWN = 5


def train(
    spec: options.SpecFile,
    output: options.OutputFolder,
    data: options.Data = None,
    holdout: options.Holdout = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write the scorecard alone.")] = False,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Fit and certify a scorecard, and write its report."""
    with showing_progress() as progress:
        from aboveboard.scorecard.spec import Reading
        from aboveboard.workflows.report.summary import train_to_folder

        reading = Reading(decimal=decimal, day_first=day_first, sheet=sheet)
        summary = train_to_folder(spec, output, data, holdout, reading=reading, report=not no_report, progress=progress)
    for line in summary.notes:
        note(line)
    if as_json:
        print_json(summary)
    else:
        _show(summary)


def _show(summary: Summary) -> None:
    from aboveboard.reports.formats import count, counted, exclusions, number

    auc = "undefined" if summary.holdout_auc is None else number(summary.holdout_auc, 4)
    print(f"{summary.name}: {counted(summary.features, 'feature')} and {counted(summary.pairs, 'pair')}")
    print(f"Fitted on {counted(summary.rows_fitted, 'row')}. Hold-out AUC {auc}, on {count(summary.rows_held_out)}.")
    print(f"Certified: {counted(summary.claims_proved, 'claim')} proved for every possible applicant.")
    for remark in (*exclusions(summary.rows_left_out), *summary.remarks):
        print(remark)
    if findings := summary.findings:
        print("\nFindings:")
        for finding in findings[:MOST_FINDINGS_SHOWN]:
            print(f"  {finding.severity:<6}  {finding.title}")
        if others := findings[MOST_FINDINGS_SHOWN:]:
            print(f"  and {len(others)} more in the report")
    print()
    for path in summary.removed:
        print(f"Removed {path}, which was about another card")
    for path in summary.files:
        print(f"Wrote {path}")
