"""Every study's findings as one ranked list, each with an id that is the same whenever the matter is."""

import typing
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from aboveboard.fairness.disparity import Comparison, GroupRate, is_below
from aboveboard.fairness.proxies import record as gate
from aboveboard.reports.formats import count, counted, listed, number, percent, span
from aboveboard.reports.model.background import LENDERS_ENTRIES
from aboveboard.reports.model.facts import Disparities, Facts
from aboveboard.reports.model.findings import Area, Finding, Severity
from aboveboard.reports.model.terms import TERMS
from aboveboard.validation import results
from aboveboard.workflows.narratives.findings import text_findings

MANY_EXCLUDED = 0.2
NOTABLE_RATIO = 0.9

_STUDY_TITLES = {
    "auc_drop": "Ranking is worse on the hold-out",
    "booked_loans_only": "Declined applicants are not in the data",
    "constraints_cost": "A challenger ranks better",
    "learns_decisions": "Learned from past decisions",
    "miscalibrated": "Probabilities miss in some bands",
    "no_discrimination": "No better than chance",
    "no_out_of_time_test": "Not tested on newer loans",
    "not_measured": "A study was not measured",
    "not_validated": "The card could not be validated",
    "pd_too_low": "Probabilities are too low",
    "possible_leak": "An input may give away the outcome",
    "reasons_differ": "A challenger explains declines differently",
    "score_shift": "Scores have shifted",
    "small_holdout": "The hold-out is small",
}
_GATE_TITLES = {
    "not tested": "Fairness was not tested",
    "too few": "Too few loans to test {}",
    "proxy": "{} is tied to a protected group",
    "together": "The inputs together reveal a protected group",
    "redlining": "{} carries a risk of redlining",
    "caution": "{} may be restricted by law",
    "age": "{} falls under the rules on age",
}


def findings_of(facts: Facts) -> list[Finding]:
    """Most severe first, and within a severity, in the order of the areas."""
    found = [
        *(_of_gate(facts, each) for each in facts.proxy_gate.findings),
        *(_of_disparities(facts.disparities) if facts.disparities else ()),
        *(_of_study("validation", each) for each in facts.validation.findings),
        *(_of_study("challengers", each) for each in facts.challenge.findings),
        *(text_findings(facts.text) if facts.text else ()),
        *_of_data(facts),
        *_of_spec(facts),
    ]
    severities, areas = typing.get_args(Severity), typing.get_args(Area)
    return sorted(_told_apart(found), key=lambda each: (severities.index(each.severity), areas.index(each.area)))


def _told_apart(findings: list[Finding]) -> Iterator[Finding]:
    uses: Counter[str] = Counter()
    for finding in findings:
        uses[finding.id] += 1
        yield replace(finding, id=f"{finding.id}#{uses[finding.id]}") if uses[finding.id] > 1 else finding


def _of_study(area: Area, finding: results.Finding) -> Finding:
    title = _STUDY_TITLES.get(finding.code) or finding.code.replace("_", " ").capitalize()
    return Finding(f"{area}.{finding.code}", finding.severity, area, title, finding.text)


def _of_gate(facts: Facts, finding: gate.Finding) -> Finding:
    is_left_out = finding.kind == "proxy" and any(
        each.features == finding.features for each in facts.proxy_gate.left_out
    )
    kind = "proxy_left_out" if is_left_out else finding.kind.replace(" ", "_")
    title = "{} was left out as a proxy" if is_left_out else _GATE_TITLES.get(finding.kind, finding.kind.capitalize())
    subject = " with ".join(facts.labels[name] for name in finding.features) or "some groups"
    id = ":".join([f"fairness.{kind}", *sorted(finding.features)])
    detail = finding.text.removeprefix(f"{title}: ")
    return Finding(id, finding.severity, "fairness", title.format(subject), detail[0].upper() + detail[1:])


def _of_disparities(found: Disparities) -> Iterator[Finding]:
    at = f"At {'an assumed' if found.assumed else 'the'} cut-off of {found.cutoff}"
    for comparison in found.comparisons:
        name, groups = comparison.attribute, comparison.groups
        yield from (_of_gap(at, comparison, each) for each in groups if each.verdict in ("flagged", "smaller gap"))
        if undecided := [each.group for each in groups if each.verdict in ("too few to tell", "inconclusive")]:
            title = f"Too few to tell for some groups of {name}"
            detail = f"{at}, the rows cannot rule out a ratio under {comparison.flag_below:g} for {listed(undecided)}."
            yield Finding(f"fairness.undecided:{name}", "low", "fairness", title, detail)


def _of_gap(at: str, comparison: Comparison, group: GroupRate) -> Finding:
    name, reference, is_flagged = comparison.attribute, comparison.groups[0], group.verdict == "flagged"
    low, high = group.air_interval or (None, None)
    unmixed = "" if group.unmixed_air is None else f", or {number(group.unmixed_air, 2)} with estimated groups unmixed"
    return Finding(
        f"fairness.{'disparity' if is_flagged else 'smaller_gap'}:{name}:{group.group}",
        "high" if is_flagged else "medium" if is_below(group, NOTABLE_RATIO) else "low",
        "fairness",
        f"Fewer are approved where {name} is {group.group}",
        f"{at}, {percent(group.rate)} are approved, against {percent(reference.rate)} where it is {reference.group}: a "
        f"ratio of {number(group.air, 2)}{unmixed} (95% interval {span(low, high, 2)}).",
    )


def _of_data(facts: Facts) -> Iterator[Finding]:
    data = facts.data
    if data.holdout_repeats_data:
        detail = (
            "The hold-out has the same content as the data that was fitted on, so every hold-out result flatters the "
            "card."
        )
        yield Finding("data.holdout_is_data", "high", "data", "The hold-out is no test", detail)
    funnel = data.funnels[0]
    if (excluded := funnel.rows_read - funnel.rows_kept) >= MANY_EXCLUDED * funnel.rows_read:
        cause = max(funnel.exclusions, key=lambda each: funnel.exclusions[each])
        detail = (
            f"{count(excluded)} of {counted(funnel.rows_read, 'row')} were not used. The main cause: "
            f"{cause[0].lower()}{cause[1:]}."
        )
        yield Finding("data.many_excluded", "low", "data", "Many rows were left out", detail)


def _of_spec(facts: Facts) -> Iterator[Finding]:
    card = facts.card
    if card.calibration.basis == "sample":
        rate = TERMS[card.outcome.kind].rate
        detail = (
            f"They average the sample's {rate} of {percent(card.calibration.bad_rate)}, which may not be the "
            "population's. Give the population's rate in the spec, or declare the sample representative."
        )
        yield Finding(
            "calibration.sample_only", "medium", "calibration", "Probabilities hold for the sample only", detail
        )
    if not facts.certificate:
        detail = "The spec declares none, so nothing stops the score from falling when an applicant improves."
        yield Finding("validation.no_directions", "medium", "validation", "No direction is certified", detail)
    written = facts.documentation.model_dump()
    if missing := [name.lower() for key, (name, _) in LENDERS_ENTRIES.items() if not (written[key] or "").strip()]:
        severity: Severity = "medium" if "purpose" in missing else "low"
        detail = f"Only the lender can write what is missing: {listed(missing, len(missing))}."
        yield Finding("documentation.missing", severity, "documentation", "The documentation is incomplete", detail)
