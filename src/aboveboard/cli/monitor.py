import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from aboveboard.cli import options, past
from aboveboard.cli.monitor_ledger import show_ledger
from aboveboard.cli.monitor_readers import show_reader
from aboveboard.cli.output import note, print_json, print_table
from aboveboard.cli.past import number
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.validation.monitoring.results import Change, Outcomes
    from aboveboard.workflows.monitor import Disparity, Monitoring
    from aboveboard.workflows.monitor_ledger import LedgerMonitoring
    from aboveboard.workflows.reading.monitor import ReaderMonitoring


def monitor(
    model: Annotated[Path | None, typer.Argument(metavar="[MODEL]", help="A scorecard.json, or its folder.")] = None,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="New applicants or loans, as a table.")] = None,
    bins: Annotated[int, typer.Option(metavar="N", help="How many bins to cut the baseline's scores into.")] = 10,
    as_of: Annotated[datetime.datetime | None, options.day("The day that the outcomes were read.")] = None,
    weight: Annotated[str | None, typer.Option(metavar="COL", help="Sampling weights, if FILE is a sample.")] = None,
    group: past.Groups = None,
    reference: past.References = None,
    spec: past.Spec = None,
    cutoff: Annotated[int | None, typer.Option(metavar="SCORE", help="Compare groups here, not at the card's.")] = None,
    ledger: Annotated[bool, typer.Option("--ledger", help="Read the ledger: outcomes, overrides and readers.")] = False,
    reader: Annotated[
        str | None, typer.Option(metavar="DIR", help="Only this reader's part of the ledger: its folder, name or hash.")
    ] = None,
    home: options.Home = None,
    key: options.Key = None,
    since: past.Since = None,
    until: past.Until = None,
    product: past.Product = None,
    release: past.Release = None,
    join: past.Join = None,
    join_id: past.JoinId = "id",
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Check new applicants for drift and performance, the ledger for outcomes and overrides, or both.

    Exits with 1 if there is an alert. The thresholds are stored with the model.
    """
    references, ledger = past.references(group, reference), ledger or home is not None or reader is not None
    if (model is None) != (file is None) or not (model or ledger):
        raise InputError("Give MODEL and FILE, or --ledger, or both.")
    if not ledger and any((key, since, until, product, release, join)):
        raise InputError("--key, --since, --until, --product, --release and --join are for the ledger. Add --ledger.")
    if not model and (as_of or weight or cutoff is not None):
        raise InputError("--as-of, --weight and --cutoff are for a file. Give MODEL and FILE, or leave them out.")
    if reader and any((product, release, join, references, spec)):
        raise InputError("--product, --release, --join, --group and --spec are for decisions. Leave out --reader.")
    reading: dict[str, Any] = {"decimal": decimal, "day_first": day_first, "sheet": sheet}
    found = kept = None
    readers: list[ReaderMonitoring] = []
    if model:
        from aboveboard.workflows.monitor import monitor as run

        day = as_of.date() if as_of else None
        found = run(
            model, file, bins=bins, as_of=day, weight=weight, references=references, spec=spec, cutoff=cutoff, **reading
        )
        for remark in found.notes:
            note(remark)
    if ledger:
        from aboveboard.workflows.home import open_ledger, read_key
        from aboveboard.workflows.monitor_ledger import monitor_ledger
        from aboveboard.workflows.reading.monitor import monitor_readers

        scope = past.scope(since, until, product, release)
        with open_ledger(home) as opened:
            if reader is None:
                grouping = past.grouping(opened, references, spec, join, join_id, **reading)
                kept = monitor_ledger(opened, scope, grouping, read_key(key))
            if not (product or release):
                readers = monitor_readers(opened, reader, scope.since, scope.until)
    _report(found, kept, readers, as_json)


def _report(
    found: Monitoring | None, kept: LedgerMonitoring | None, readers: list[ReaderMonitoring], as_json: bool
) -> None:
    alerts = [alert for part in (found, kept, *readers) if part for alert in part.alerts]
    cautions = [caution for part in (found, kept, *readers) if part for caution in part.cautions]
    if as_json:
        signals = {"alerts": alerts, "cautions": cautions}
        parts = {name: part for name, part in (("ledger", kept), ("readers", readers)) if part}
        print_json((vars(found) if found else {}) | parts | signals)
    else:
        if found:
            _show(found)
            print()
        if kept and (kept.applications or not readers):
            show_ledger(kept)
            print()
        for each in readers:
            show_reader(each)
            print()
        for word, raised in (("CAUTION", cautions), ("ALERT", alerts)):
            for alert in raised:
                print(f"{word:9}{alert.text}")
        if not alerts:
            print("No alerts.")
    if alerts:
        raise typer.Exit(1)


def _show(found: Monitoring) -> None:
    mean = found.mean_score
    print(f"{found.rows:,} rows against the {found.baseline} baseline")
    print(f"Score PSI {found.score_psi:.3f}; mean score {mean.baseline:.1f} -> {mean.current:.1f}\n")
    rows = [
        [
            name,
            f"{each.psi:.3f}",
            f"{each.points_moved:+z.1f}",
            *map(_change, (each.missing, each.special, each.unseen)),
        ]
        for name, each in sorted(found.features.items(), key=lambda item: -item[1].psi)
    ]
    print_table(["Feature", "PSI", "Points moved", "Missing", "Special", "Unseen"], rows)
    if found.outcomes:
        _show_outcomes(found.outcomes)
    if found.periods:
        _show_periods(found)
    for disparity in found.disparities:
        _show_disparity(disparity)


def _show_outcomes(outcomes: Outcomes) -> None:
    auc = outcomes.auc
    print(f"\n{outcomes.rows:,} loans have an outcome, and {outcomes.bad_rows:,} of them are bad")
    for cause, count in outcomes.left_out.items():
        print(f"Left out: {cause} ({count:,})")
    if auc.value is not None:
        interval = "" if auc.low is None else f" ({auc.low:.3f} to {auc.high:.3f})"
        print(f"AUC {auc.value:.3f}{interval}; in development {outcomes.development_auc:.3f}")
    if outcomes.calibration:
        print(f"Bad rate {outcomes.calibration.overall.bad_rate:.2%}; mean pd {outcomes.calibration.overall.pd:.2%}")


def _show_periods(found: Monitoring) -> None:
    rows = []
    for each in found.periods:
        drift = [f"{each.rows:,}", f"{each.mean_score:.1f}", f"{each.score_psi:.3f}", f"{each.matured_rows:,}"]
        outcomes = [number(each.bad_rate, ".2%"), number(each.pd, ".2%"), number(each.auc.value, ".3f")]
        rows.append([each.label, *drift, *outcomes])
    print()
    print_table(["Period", "Rows", "Mean score", "PSI", "Matured", "Bad rate", "Mean pd", "AUC"], rows)


def _show_disparity(disparity: Disparity) -> None:
    overall = disparity.overall
    print(f"\n{overall.attribute}: share scoring {disparity.cutoff} or more, against {overall.reference}")
    rows = [
        [each.group, period, each.verdict, f"{each.n:,}", number(each.rate, ".1%"), number(each.air, ".2f")]
        for group in overall.groups[1:]
        for period, comparison in {"all": overall, **disparity.periods}.items()
        for each in [comparison[group.group]]
    ]
    print_table(["Group", "Period", "Verdict", "Rows", "Rate", "Ratio"], rows, text_columns=3)
    if overall.unknown:
        print(f"{overall.unknown:,} rows have no known group.")


def _change(share: Change) -> str:
    return f"{share.baseline:.1%} -> {share.current:.1%}" if share.baseline or share.current else "-"
