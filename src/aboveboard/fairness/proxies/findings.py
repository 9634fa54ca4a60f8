"""The gate's measures, and the cautions of 12 CFR 1002.6(b), in sentences for a reviewer."""

from collections.abc import Iterable, Iterator
from typing import get_args

from aboveboard.fairness.bases import Basis, Caution, basis_of, caution_of, describes_area
from aboveboard.fairness.disparity import SMALLEST_GROUP
from aboveboard.fairness.proxies.record import Finding, Gate, Measured, Separation, Severity
from aboveboard.fairness.screening import columns_read, is_raw_area
from aboveboard.scorecard.card import Feature, Tables
from aboveboard.scorecard.spec import Spec

_GROUPS_NAMED = 6
_CAUTIONS = {
    Caution.INCOME_TYPE: "Income may not be discounted for being part-time, a pension, an annuity or support payments, "
    "and must be judged case by case, not from group statistics (12 CFR 1002.6(b)(5)).",
    Caution.TELEPHONE: "Having a telephone at home may be used; a listing in the applicant's name may not "
    "(12 CFR 1002.6(b)(4)).",
    Caution.CHILDREN: "The number and cost of dependents may be used; statistics about bearing or rearing children "
    "may not (12 CFR 1002.6(b)(3)).",
}


def summary_of(gate: Gate) -> str:
    if not gate.comparisons:
        return "Fairness was not tested: no protected group was given to compare. Name one under [protected]."
    if not gate.tested:
        return f"Fairness was not tested: no group and its reference both have {SMALLEST_GROUP} loans to fit on."
    attributes = ", ".join(dict.fromkeys(each.attribute for each in gate.comparisons if not each.too_few))
    verdicts = [each.verdict for each in (*gate.inputs, *gate.pairs)]
    return (
        f"Every input and pair was tested as a proxy for {attributes} on {gate.rows:,} loans. Left out: "
        f"{verdicts.count('left out')}. Kept by a justification: {verdicts.count('justified')}. "
        f"Kept with a finding: {verdicts.count('finding')}."
    )


def cause_of(measured: Measured) -> str:
    """Why the gate objects, as the rest of a sentence that starts with the input's name."""
    shown = _separates(measured.strongest) if measured.strongest else None
    if measured.raw_area:
        return "is a small area's code" + (f", and {shown}" if shown else "")
    return shown or "could not be measured"


def remarks_on(measured: Iterable[Measured]) -> list[str]:
    return [
        f"Left out {'the pair ' * (len(each.features) > 1)}{each.name!r}: it {cause_of(each)}."
        for each in measured
        if each.verdict == "left out"
    ]


def findings_of(gate: Gate, spec: Spec, scored: Tables) -> tuple[Finding, ...]:
    found = [*_of_coverage(gate), *_of_measures(gate, spec)]
    for feature in scored.features:
        found += [*_of_area(feature, spec), *_of_names(feature, spec)]
    return tuple(sorted(found, key=lambda finding: get_args(Severity).index(finding.severity)))


def _separates(separation: Separation) -> str:
    return f"predicts {separation.attribute} = {separation.group} with a held-out AUC of {separation.auc:.3f}"


def _of_coverage(gate: Gate) -> Iterator[Finding]:
    small = [f"{each.attribute} = {each.group} ({each.size:,.0f})" for each in gate.comparisons if each.too_few]
    if not gate.tested:
        yield Finding("not tested", "high", (), summary_of(gate))
    elif small:
        listed = ", ".join(small[:_GROUPS_NAMED]) + (", and others" if len(small) > _GROUPS_NAMED else "")
        yield Finding("too few", "medium", (), f"Too few loans to tell whether any input stands in for {listed}.")


def _of_measures(gate: Gate, spec: Spec) -> Iterator[Finding]:
    named = {each.name for each in gate.inputs if each.verdict in ("finding", "justified")}
    for each in (*gate.inputs, *gate.pairs):
        is_pair = len(each.features) > 1
        start = f"{'The pair ' * is_pair}{each.name!r} {cause_of(each)}.{_within_groups(each)}"
        if each.verdict == "left out":
            yield Finding("proxy", "medium", each.features, f"{start} It was left out.{_still_read(each, gate, spec)}")
        elif each.verdict == "justified" and not (is_pair and named.intersection(each.features)):
            yield Finding("proxy", "high", each.features, f"{start} The spec keeps it: {each.justification}")
        elif each.verdict == "finding" and not (is_pair and named.intersection(each.features)):
            text = f"{start} That is under {gate.proxy_auc:g}, so it stays. Record why the business needs it."
            yield Finding("proxy", "medium", each.features, text)
        elif each.verdict == "too few to tell" and each.strongest and not is_pair:
            yield Finding("too few", "low", each.features, f"{start} In so small a group that may be chance.")
    if gate.together and gate.together.verdict == "finding" and (strongest := gate.together.strongest):
        severity: Severity = "medium" if (strongest.auc or 0) >= gate.proxy_auc else "low"
        text = f"The set of all scored inputs {_separates(strongest)}. `aboveboard alternatives` looks for other cards."
        yield Finding("together", severity, (), text)


def _within_groups(measured: Measured) -> str:
    attribute = measured.strongest.attribute if measured.strongest else None
    within = [each for each in measured.within if each.attribute == attribute and each.auc is not None]
    if not within:
        return ""
    best = max(each.auc or 0 for each in within)
    if any(each.beyond_chance for each in within):
        return f" Within groups it still predicts the outcome (AUC up to {best:.3f})."
    return f" Within groups it does not clearly predict the outcome (AUC up to {best:.3f})."


def _still_read(measured: Measured, gate: Gate, spec: Spec) -> str:
    if len(measured.features) > 1 or spec.features[measured.name].formula:
        return ""
    column = columns_read(spec, measured.name)
    readers = [
        each.name for each in gate.inputs if each.verdict != "left out" and column <= columns_read(spec, each.name)
    ]
    return f" Its column still feeds {', '.join(map(repr, readers))}, measured separately." if readers else ""


def _of_area(feature: Feature, spec: Spec) -> Iterator[Finding]:
    risk = "Scoring where people live can be redlining: compare approvals between areas, and record the business need."
    if is_raw_area(spec, feature.name):
        text = f"{feature.name!r} scores a small area's code. {risk}"
        yield Finding("redlining", "high", (feature.name,), f"{text} {spec.features[feature.name].justification}")
    elif any(map(describes_area, (feature.name, *feature.columns))):
        yield Finding("redlining", "medium", (feature.name,), f"{feature.name!r} describes an area. {risk}")


def _of_names(feature: Feature, spec: Spec) -> Iterator[Finding]:
    name = feature.name
    levels = [level for bin in feature.bins for level in bin.levels or ()]
    cautions = {caution_of(word): word for word in (*levels, *feature.columns, name)}
    for caution, word in cautions.items():
        if caution:
            sign = "" if word == name else f" ({word!r})"
            yield Finding("caution", "medium", (name,), f"{name!r} may score {caution}{sign}. {_CAUTIONS[caution]}")
    if named := [level for level in levels if basis_of(level) not in (None, Basis.AGE)]:
        text = f"{name!r} has the level {named[0]!r}, which may stand for {basis_of(named[0])}. No score may use that."
        yield Finding("caution", "high", (name,), text)
    if feature.age:
        text = (
            f"{name!r} scores age. The certificate proves the rule for 62 and over; the lender must also show that the "
            "system is empirically derived and statistically sound (12 CFR 1002.6(b)(2)(ii))."
        )
        yield Finding("age", "low", (name,), text)
    elif spec.features[name].age is False and Basis.AGE in map(basis_of, (name, *feature.columns)):
        text = f"{name!r} is named like a person's age, but the spec says that it is not. No age rule was applied."
        yield Finding("age", "medium", (name,), text)
