"""Which inputs stand in for a protected group, and how each group fares at the cut-off."""

from collections.abc import Iterator

from aboveboard.fairness.disparity import GroupRate
from aboveboard.fairness.proxies.record import Gate, Measured
from aboveboard.fairness.score_gap import ScoreGap
from aboveboard.reports.document import (
    Bar,
    Block,
    Callout,
    Code,
    Fields,
    Paragraph,
    Section,
    Strong,
    Table,
    Tag,
    Text,
    Tone,
)
from aboveboard.reports.formats import UNDEFINED, count, counted, listed, number, p_value, percent, signed, span
from aboveboard.reports.model.facts import Disparities, Facts
from aboveboard.reports.model.terms import TERMS

MOST_GAP_PARTS = 5

# No verdict is shown as good: finding nothing is not proof that there is nothing.
TONES: dict[str, Tone] = {
    "left out": "high",
    "flagged": "high",
    "finding": "medium",
    "justified": "medium",
    "smaller gap": "medium",
}


def fairness_section(facts: Facts) -> Section:
    gate, blocks = facts.proxy_gate, list[Block]()
    if facts.fairness_tested:
        blocks += [
            Paragraph(
                "Protected attributes are read for these tests only, and never reach a score. The tests can show a "
                "problem. They cannot show that there is none, and they are no legal opinion."
            ),
            Section("The proxy gate", list(_gate(facts, gate))),
        ]
    else:
        blocks += [
            Callout(
                [
                    Strong("Fairness was not tested. "),
                    "No input was checked as a proxy, and no group's approval rate was compared.",
                ],
                "high",
            ),
            Paragraph(
                [
                    "To test it, name the groups under ",
                    Code("[protected]"),
                    " in the spec or, where race was not collected, estimate it under ",
                    Code("[fairness.estimate]"),
                    ".",
                ]
            ),
        ]
    if any(each.estimated for each in gate.comparisons):
        blocks.insert(
            1,
            Callout(
                "Race was estimated, not reported: from each surname and area by BISG, with the Census tables listed "
                "under Data and lineage. Each row counts toward a group by its probability, so a group's rows are an "
                "expected number. Uncertain estimates tend to make proxies and gaps look weaker than they are.",
                "medium",
            ),
        )
    if facts.disparities:
        blocks.append(Section("Approval rates by group", list(_disparities(facts, facts.disparities))))
        if any(facts.disparities.score_gaps.values()):
            blocks.append(Section("What makes up each gap in score", list(_gaps(facts, facts.disparities.score_gaps))))
    return Section("Fairness", blocks, "fairness")


def _gate(facts: Facts, gate: Gate) -> Iterator[Block]:
    def row(name: Text, measured: Measured) -> list[Text]:
        strongest = measured.strongest
        group = f"{strongest.attribute}: {strongest.group}" if strongest else UNDEFINED
        return [name, group, number(strongest.auc if strongest else None), _verdict(measured.verdict)]

    def name_of(measured: Measured) -> str:
        return " with ".join(facts.labels.get(name, name) for name in measured.features)

    def by_strength(found: tuple[Measured, ...]) -> list[Measured]:
        return sorted(found, key=lambda each: -((each.strongest and each.strongest.auc) or 0))

    yield Paragraph(gate.summary)
    yield Paragraph(
        "Each input is used to tell each group from its reference, on rows that the test was not fitted on. From an "
        f"AUC of {gate.proxy_auc:g} it is a proxy, and is left out unless the spec justifies it. From "
        f"{gate.finding_auc:g} it stays, and is a finding. An input that predicts the outcome overall, but not within "
        "groups, may be working only as a proxy.",
        small=True,
    )
    inputs: list[list[Text]] = [
        [*row(name_of(each), each), number(each.outcome_auc), _within(each)] for each in by_strength(gate.inputs)
    ]
    if gate.together:
        inputs.append([*row(Strong("All scored inputs together"), gate.together), "", ""])
    yield Table(
        ["Input", "Group it tells best", "AUC for the group", "Result", "AUC for the outcome", "Within groups"],
        inputs,
        "wwrlrr",
    )
    answers: list[tuple[Text, Text]] = [
        (name_of(each), f"Left out. Keeping it would change hold-out AUC by {signed(each.cost, 4)}.")
        for each in gate.left_out
        if each.cost is not None
    ]
    answers += [
        (name_of(each), f"The lender's justification: {each.justification}")
        for each in gate.inputs
        if each.justification
    ]
    if answers:
        yield Fields(answers)
    if gate.pairs:
        yield Table(
            ["Pair", "Group it tells best", "AUC for the group", "Result"],
            [row(name_of(each), each) for each in by_strength(gate.pairs)],
            "wwrl",
        )
    if few := [f"{each.attribute}: {each.group}" for each in gate.comparisons if each.too_few]:
        yield Callout(f"Too few to tell, and so not tested: {listed(few, 20)}.", "medium")


def _within(measured: Measured) -> str:
    aucs = [each.auc for each in measured.within if each.auc is not None]
    return span(min(aucs, default=None), max(aucs, default=None), 2)


def _disparities(facts: Facts, found: Disparities) -> Iterator[Block]:
    record = TERMS[facts.card.outcome.kind].record
    who = (
        counted(found.rows, "applicant")
        if found.population == "applicants"
        else f"the {counted(found.rows, record)} fitted on"
    )
    cutoff = (
        f"The spec has no cut-off, so {found.cutoff} is assumed" if found.assumed else f"The cut-off is {found.cutoff}"
    )
    yield Paragraph(
        f"{cutoff}. It approves {percent(found.approval_rate)} of {who}. The ratio is a group's approval rate over its "
        "reference's."
    )
    header = ["Group", "Rows", "Approved", "Gap, % points", "Ratio", "95% interval", "p", "Result"]
    for comparison in found.comparisons:
        caption = comparison.attribute + (", weighted by probability" if comparison.estimated else "")
        yield Table(header, [_group_row(group) for group in comparison.groups], "wrrrrrrl", caption)
        if unmixed := [
            f"{number(each.unmixed_air, 2)} for {each.group}"
            for each in comparison.groups
            if each.unmixed_air is not None
        ]:
            yield Paragraph(
                "Weighting by probability mixes the groups, and so can shrink a gap. With the mixing undone, the "
                f"ratio is {listed(unmixed, len(unmixed))}. The interval spans both estimates, and either can flag.",
                small=True,
            )
        if comparison.unknown:
            yield Paragraph(f"Left out, as their group is unknown: {counted(comparison.unknown, 'row')}.", small=True)
    yield Paragraph(
        f"A group is flagged when its ratio is under {found.comparisons[0].flag_below:g} and the gap is beyond chance. "
        "That line is a convention, not law, and smaller gaps can matter. These are raw rates, with no control for "
        "credit factors.",
        small=True,
    )


def _group_row(group: GroupRate) -> list[Text]:
    gap = signed(group.gap and 100 * group.gap, 1)
    low, high = group.air_interval or (None, None)
    return [
        group.group,
        count(group.n),
        percent(group.rate),
        gap,
        number(group.air, 2),
        span(low, high, 2),
        p_value(group.p),
        _verdict(group.verdict),
    ]


def _gaps(facts: Facts, gaps: dict[str, dict[str, ScoreGap]]) -> Iterator[Block]:
    yield Paragraph(
        "A group's mean score less its reference's. The parts are read off the tables, and add up to the gap. The last "
        "column is the approval ratio if the group had the reference's values of that input alone.",
        small=True,
    )
    for attribute, groups in gaps.items():
        for group, gap in groups.items():
            ranked = sorted(gap.inputs, key=lambda each: -abs(each.points))
            most = abs(ranked[0].points) or 1
            rows: list[list[Text | Bar]] = [
                [
                    facts.labels[each.input],
                    Bar(signed(each.points, 1), abs(each.points) / most),
                    number(each.air_if_matched, 2),
                ]
                for each in ranked[:MOST_GAP_PARTS]
            ]
            if others := ranked[MOST_GAP_PARTS:]:
                rest = sum(each.points for each in others)
                rows.append(["All others", Bar(signed(rest, 1), min(abs(rest) / most, 1)), ""])
            caption = f"{attribute}: {group}, {signed(gap.points, 1)} points"
            yield Table(["Input", "Points of the gap", "Ratio if matched"], rows, "wrr", caption)


def _verdict(verdict: str) -> Tag:
    return Tag("No finding" if verdict == "passed" else verdict.capitalize(), TONES.get(verdict, "neutral"))
