import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from aboveboard.cli import options
from aboveboard.cli.output import note, print_json, print_table
from aboveboard.errors import InputError

if TYPE_CHECKING:
    from aboveboard.validation.monitoring.results import Change, Outcomes
    from aboveboard.workflows.monitor import Disparity, Monitoring


def monitor(
    model: options.Model,
    file: options.TableFile,
    bins: Annotated[int, typer.Option(metavar="N", help="How many bins to cut the baseline's scores into.")] = 10,
    as_of: Annotated[
        datetime.datetime | None,
        typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help="The day that the outcomes were read."),
    ] = None,
    weight: Annotated[str | None, typer.Option(metavar="COL", help="Sampling weights, if FILE is a sample.")] = None,
    group: Annotated[list[str] | None, typer.Option(metavar="COL", help="A protected attribute. Repeatable.")] = None,
    reference: Annotated[
        list[str] | None, typer.Option(metavar="VALUE", help="The reference group of each --group.")
    ] = None,
    spec: Annotated[
        Path | None, typer.Option("--spec", metavar="SPEC", help="Compare the groups that this spec names.")
    ] = None,
    cutoff: Annotated[int | None, typer.Option(metavar="SCORE", help="Compare groups here, not at the card's.")] = None,
    decimal: options.Decimal = None,
    day_first: options.DayFirst = None,
    sheet: options.Sheet = None,
    as_json: options.Json = False,
) -> None:
    """Check new applicants for drift and, where outcomes are present, performance.

    Exits with 1 if there is an alert. The thresholds are stored with the model.
    """
    from aboveboard.workflows.monitor import monitor as run

    group, reference = group or [], reference or []
    if not len(set(group)) == len(group) == len(reference):
        raise InputError("Give each --group once, with one --reference, such as --group race --reference White.")
    found = run(
        model,
        file,
        bins=bins,
        as_of=as_of.date() if as_of else None,
        weight=weight,
        references=dict(zip(group, reference, strict=True)),
        spec=spec,
        cutoff=cutoff,
        decimal=decimal,
        day_first=day_first,
        sheet=sheet,
    )
    for remark in found.notes:
        note(remark)
    if as_json:
        print_json(found)
    else:
        _show(found)
    if found.alerts:
        raise typer.Exit(1)


def _show(found: "Monitoring") -> None:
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
    print()
    for word, alerts in (("CAUTION", found.cautions), ("ALERT", found.alerts)):
        for alert in alerts:
            print(f"{word:9}{alert.text}")
    if not found.alerts:
        print("No alerts.")


def _show_outcomes(outcomes: "Outcomes") -> None:
    auc = outcomes.auc
    print(f"\n{outcomes.rows:,} loans have an outcome, and {outcomes.bad_rows:,} of them are bad")
    for cause, count in outcomes.left_out.items():
        print(f"Left out: {cause} ({count:,})")
    if auc.value is not None:
        interval = "" if auc.low is None else f" ({auc.low:.3f} to {auc.high:.3f})"
        print(f"AUC {auc.value:.3f}{interval}; in development {outcomes.development_auc:.3f}")
    if outcomes.calibration:
        print(f"Bad rate {outcomes.calibration.overall.bad_rate:.2%}; mean pd {outcomes.calibration.overall.pd:.2%}")


def _show_periods(found: "Monitoring") -> None:
    rows = []
    for each in found.periods:
        drift = [f"{each.rows:,}", f"{each.mean_score:.1f}", f"{each.score_psi:.3f}", f"{each.matured_rows:,}"]
        outcomes = [_number(each.bad_rate, ".2%"), _number(each.pd, ".2%"), _number(each.auc.value, ".3f")]
        rows.append([each.label, *drift, *outcomes])
    print()
    print_table(["Period", "Rows", "Mean score", "PSI", "Matured", "Bad rate", "Mean pd", "AUC"], rows)


def _show_disparity(disparity: "Disparity") -> None:
    overall = disparity.overall
    print(f"\n{overall.attribute}: share scoring {disparity.cutoff} or more, against {overall.reference}")
    rows = [
        [each.group, period, each.verdict, f"{each.n:,}", _number(each.rate, ".1%"), _number(each.air, ".2f")]
        for group in overall.groups[1:]
        for period, comparison in {"all": overall, **disparity.periods}.items()
        for each in [comparison[group.group]]
    ]
    print_table(["Group", "Period", "Verdict", "Rows", "Rate", "Ratio"], rows, text_columns=3)
    if overall.unknown:
        print(f"{overall.unknown:,} rows have no known group.")


def _change(share: "Change") -> str:
    return f"{share.baseline:.1%} -> {share.current:.1%}" if share.baseline or share.current else "-"


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)
