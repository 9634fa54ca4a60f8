"""An audit as tables for a terminal."""

from collections.abc import Callable, Sequence

from aboveboard.cli.output import print_table
from aboveboard.fairness.amounts import GroupAmount
from aboveboard.fairness.proportions import Interval
from aboveboard.workflows.audit.result import Audit, AuditedAttribute, AuditedGroup, Check

_INPUTS_SHOWN = 5
_UNDEFINED = "-"
_TOO_FEW = "too few to tell"


def print_audit(audit: Audit) -> None:
    print(f"Audited {audit.audited:,} of {audit.rows:,} rows in {audit.file}. Favorable: {audit.outcome}.")
    for each in audit.left_out:
        print(f"  Left out: {each.rows:,}, {each.cause}")
    if audit.controls:
        print("Controls: " + "; ".join(f"{name} ({kind})" for name, kind in audit.controls.items()))
    for attribute in audit.attributes:
        _print_attribute(attribute, [each for each in audit.groups if each.attribute == attribute.name], audit)
    print(f"\nRatios are to the reference group. Flagged: under {audit.flag_below:g}, with p under 0.05.")
    print("A ratio is evidence to look into, not a legal finding, whichever side of the line it is on.")
    if audit.check:
        _print_check(audit.check)


def _print_attribute(attribute: AuditedAttribute, groups: list[AuditedGroup], audit: Audit) -> None:
    def table(title: str, header: Sequence[str], cells: Callable[[AuditedGroup], Sequence[str]]) -> None:
        if rows := [[each.group, *found] for each in groups if (found := cells(each))]:
            print()
            print_table([title, *header], rows)

    table(attribute.name, ["n", "rate", "ratio", "95% interval", "p", "verdict"], _rate_cells)
    if attribute.unknown:
        print(f"Group unknown, and not compared: {attribute.unknown:,}")
    if attribute.estimated:
        unmixed = ", ".join(f"{each.group} {_number(each.unmixed_air)}" for each in groups[1:])
        print(f"Weighting by probability can understate a gap. Intervals also span the unmixed ratios: {unmixed}")
    if audit.controls:
        table("After controls", ["odds ratio", "95% interval", "p", "ratio", "note"], _adjusted_cells)
    header = ["n", "mean", "gap", "95% interval", "SMD", "p", *(["after controls", "p"] if audit.controls else [])]
    table("Score", header, lambda each: _amount_cells(each.score)[: len(header)])
    table("Price", header, lambda each: _amount_cells(each.price)[: len(header)])
    table("Favorable, by result", ["good loans", "rate", "bad loans", "rate", "among good loans"], _error_cells)
    differences = {
        "demographic parity": attribute.demographic_parity_difference,
        "equal opportunity": attribute.equal_opportunity_difference,
        "equalised odds": attribute.equalized_odds_difference,
    }
    table("Accuracy", ["AUC", "expected bad", "observed", "p", "calibration"], _accuracy_cells)
    if attribute.equal_opportunity_difference is not None:
        print("\nWidest differences: " + ", ".join(f"{name} {_number(gap)}" for name, gap in differences.items()))
    for each in groups:
        _print_score_gap(each)
    if test := attribute.counterfactual:
        result = f"{test.changed:,} changed, by up to {test.largest_change} points" if test.changed else "none changed"
        print(f"\nScores with each group's {' and '.join(test.columns)} in turn: {result}.")


def _print_score_gap(group: AuditedGroup) -> None:
    if not (gap := group.score_gap) or group.verdict == _TOO_FEW:
        return
    inputs = sorted(gap.inputs, key=lambda each: -abs(each.points))
    rows = [
        [each.input, f"{each.points:+.2f}", f"{each.points_if_matched:+.2f}", _number(each.air_if_matched)]
        for each in inputs[:_INPUTS_SHOWN]
    ]
    if rest := inputs[_INPUTS_SHOWN:]:
        rows.append([f"{len(rest)} more", f"{sum(each.points for each in rest):+.2f}", "", ""])
    rows.append(["All inputs", f"{gap.points:+.2f}", "", ""])
    print()
    print_table([f"Score gap: {group.group}", "points", "change if as the reference", "ratio then"], rows)


def _print_check(check: Check) -> None:
    if check.below:
        print(f"Check failed. Under {check.fail_below:g}: {'; '.join(check.below)}.")
    elif check.failed:
        print("Check failed. No group is large enough to judge.")
    else:
        print(f"No group that could be judged is under {check.fail_below:g}.")
    if check.not_judged:
        print(f"Groups that could not be judged: {len(check.not_judged)}.")


def _rate_cells(each: AuditedGroup) -> list[str]:
    ratio = [_number(each.air), _interval(each.air_interval), _p(each.p)]
    return [f"{each.n:,}", _number(each.rate, ".1%"), *ratio, each.verdict]


def _adjusted_cells(each: AuditedGroup) -> list[str]:
    if each.verdict == "reference":
        return []
    remark = {None: "cannot be estimated", "firth": "separation: Firth's fit"}.get(each.adjusted_method, "")
    odds = [_number(each.adjusted_odds_ratio), _interval(each.adjusted_odds_ratio_interval), _p(each.adjusted_p)]
    return [*odds, _number(each.adjusted_air), _TOO_FEW if each.verdict == _TOO_FEW else remark]


def _amount_cells(amount: GroupAmount | None) -> list[str]:
    if not amount:
        return []
    gap = [_number(amount.gap), _interval(amount.gap_interval), _number(amount.smd, ".2f"), _p(amount.p)]
    adjusted = [_number(amount.adjusted.gap), _p(amount.adjusted.p)] if amount.adjusted else [_UNDEFINED] * 2
    return [f"{amount.n:,}", _number(amount.mean), *gap, *adjusted]


def _error_cells(each: AuditedGroup) -> list[str]:
    if not (good := each.among_good) or not (bad := each.among_bad):
        return []
    return [f"{good.n:,}", _number(good.rate, ".1%"), f"{bad.n:,}", _number(bad.rate, ".1%"), good.verdict]


def _accuracy_cells(each: AuditedGroup) -> list[str]:
    if not each.auc:
        return []
    if not (fit := each.calibration):
        return [_number(each.auc.value), *[_UNDEFINED] * 4]
    return [_number(each.auc.value), _number(fit.expected, ".1%"), _number(fit.observed, ".1%"), _p(fit.p), fit.verdict]


def _number(value: float | None, form: str = ",.3f") -> str:
    return _UNDEFINED if value is None else format(value, form)


def _interval(ends: Interval | None) -> str:
    return " to ".join(map(_number, ends)) if ends else _UNDEFINED


def _p(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else _number(value)
