"""The first page, for a reader who will read no other, and the findings in full."""

from collections.abc import Iterator

from aboveboard.reports.document import (
    Block,
    KeyFigure,
    KeyFigures,
    Link,
    Paragraph,
    Section,
    Strong,
    Table,
    Tag,
    Text,
)
from aboveboard.reports.formats import count, counted, listed, number, percent, signed, span
from aboveboard.reports.model.facts import Facts
from aboveboard.reports.model.findings import Finding
from aboveboard.reports.model.terms import TERMS

MOST_ON_FIRST_PAGE = 8

_SECTION_OF_AREA = {"calibration": "scale", "documentation": "purpose"}


def first_page(facts: Facts) -> list[Block]:
    findings: list[Block] = [_findings(facts.findings[:MOST_ON_FIRST_PAGE])]
    if others := facts.findings[MOST_ON_FIRST_PAGE:]:
        more = Link(counted(len(others), "further finding"), "further-findings")
        findings.append(Paragraph(["These are the most severe. See also ", more, "."]))
    meaning = (
        "Settle a high finding before the card is used, and record an answer to a medium one. This report is generated "
        "from the data: it is evidence for a validator and an approver, and replaces neither."
    )
    return [
        Paragraph(_in_brief(facts)),
        KeyFigures(list(_key_figures(facts))),
        Section("What needs attention", [*findings, Paragraph(meaning, small=True)], "findings"),
    ]


def further_findings(facts: Facts) -> list[Section]:
    others = facts.findings[MOST_ON_FIRST_PAGE:]
    return [Section("Further findings", [_findings(others)], "further-findings")] if others else []


def _findings(findings: list[Finding]) -> Table:
    rows: list[list[Text]] = [
        [
            Tag(each.severity.capitalize(), each.severity),
            [Strong(each.title), "\n", each.detail, " ", _evidence(each)],
        ]
        for each in findings
    ]
    return Table(["Severity", "Finding"], rows, "lw")


def _in_brief(facts: Facts) -> str:
    card, data, terms = facts.card, facts.data, TERMS[facts.card.outcome.kind]
    pairs = f" and {counted(len(card.pairs), 'pair')} of them" if card.pairs else ""
    text = (
        f"This scorecard ranks applicants by the risk of {terms.event}, adding up whole points for "
        f"{counted(len(card.features), 'feature')}{pairs}. It was fitted on {counted(data.fit.loans, terms.record)} "
        f"and tested on {count(data.holdout.loans)}{' newer ones' if facts.validation.out_of_time else ''}."
    )
    if strongest := [each.label for each in sorted(card.features, key=lambda each: -each.gain)[:3] if each.gain > 0]:
        text += f" It draws most on {listed(strongest)}."
    at_cutoff = next((each for each in facts.validation.holdout.cutoffs if each.role == "card"), None)
    if at_cutoff and at_cutoff.recall is not None:
        text += (
            f" The cut-off of {at_cutoff.cutoff} passes {percent(at_cutoff.approval_rate, 0)} of the hold-out and "
            f"stops {percent(at_cutoff.recall, 0)} of its {terms.bads}."
        )
    return text


def _key_figures(facts: Facts) -> Iterator[KeyFigure]:
    auc, challenge = facts.validation.holdout.auc, facts.challenge
    note = (
        "Too few outcomes to tell"
        if auc.low is None
        else f"95% interval {span(auc.low, auc.high)}. Chance is 0.5, and perfect is 1."
    )
    yield KeyFigure("Hold-out AUC", number(auc.value), note)
    if best := next((each for each in challenge.challengers if each.name == challenge.best), None):
        gain = best.auc_gain
        is_clear = gain.low is not None and gain.high is not None and gain.low * gain.high > 0
        verdict = "A clear difference." if is_clear else "Within the margin of error."
        yield KeyFigure(
            "Against the challengers",
            signed(gain.value and -gain.value, 3),
            f"AUC less that of the best one. {verdict}",
        )
    yield (
        KeyFigure(
            "Certificate", "Holds", f"{counted(len(facts.certificate), 'claim')} proved for every possible applicant."
        )
        if facts.certificate
        else KeyFigure("Certificate", "No claims", "The spec declares no direction to prove.")
    )
    yield _fairness_figure(facts)


def _fairness_figure(facts: Facts) -> KeyFigure:
    if not facts.fairness_tested:
        return KeyFigure("Fairness", "Not tested", "Nothing here says how any protected group fares.")
    ratios = [
        (group.air, f"{comparison.attribute}: {group.group}")
        for comparison in (facts.disparities.comparisons if facts.disparities else ())
        for group in comparison.groups
        if group.air is not None and group.verdict not in ("reference", "too few to tell")
    ]
    if not ratios:
        return KeyFigure("Fairness", "Too few to tell", "No group is large enough to compare.")
    ratio, group = min(ratios)
    return KeyFigure("Lowest approval ratio", number(ratio, 2), f"For {group}, against its reference group.")


def _evidence(finding: Finding) -> Link:
    section = _SECTION_OF_AREA.get(finding.area, finding.area)
    return Link(f"See\N{NO-BREAK SPACE}{section.capitalize()}.", section)
