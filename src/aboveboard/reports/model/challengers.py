"""What the card's constraints cost, against models that have none."""

from collections.abc import Iterator

from aboveboard.reports.charts import Series
from aboveboard.reports.document import Bar, Block, Bullets, Columns, Paragraph, Section, Strong, Table, Text
from aboveboard.reports.formats import count, counted, number, percent, signed
from aboveboard.reports.model.facts import Facts
from aboveboard.reports.model.terms import TERMS
from aboveboard.reports.model.validation import interval, roc_figure
from aboveboard.validation.challengers.results import Agreement, Challenger, Directions


def challengers_section(facts: Facts) -> Section:
    challenge = facts.challenge
    blocks: list[Block] = [
        Paragraph(
            "The challengers are fitted on the same features with no constraints. They measure the card, and never "
            "decide."
        )
    ]
    if best := next((each for each in challenge.challengers if each.name == challenge.best), None):
        blocks += _contest(facts, best)
        if challenge.directions:
            blocks.append(Section("What the directions cost", _directions(facts, challenge.directions)))
        blocks += [
            Section("What each model relies on", _importance(facts)),
            Section("Reasons beside SHAP", list(_explanations(facts, best))),
        ]
    return Section(
        "Challengers",
        [*blocks, Section("Notes", [Bullets([*challenge.notes, *map(_settings, challenge.challengers)])])],
        "challengers",
    )


def _contest(facts: Facts, best: Challenger) -> list[Block]:
    challenge, held, terms = facts.challenge, facts.validation.holdout, TERMS[facts.card.outcome.kind]
    assert challenge.operating_point is not None
    brier, bads = held.calibration.brier if held.calibration else None, count(best.loans.scorecard_bads)
    own: list[Text] = [Strong("This scorecard"), number(challenge.scorecard_auc.value), "", ""]
    own += [number(held.ks), number(brier), percent(held.accuracy), bads]
    rows: list[list[Text]] = [
        [
            each.label,
            number(each.auc.value),
            signed(each.auc_gain.value, 3),
            interval(each.auc_gain),
            number(each.ks),
            number(each.brier),
            percent(each.accuracy),
            number(each.loans.challenger_bads, 0),
        ]
        for each in challenge.challengers
    ]
    header = [
        "Model",
        "AUC",
        "Lead over the card",
        "95% interval, paired",
        "KS",
        "Brier",
        "Accuracy",
        f"{terms.bads.capitalize()} approved",
    ]
    loans, approved = best.loans, percent(challenge.operating_point.approval_rate, 0)
    reading = [
        Paragraph(
            f"The best challenger is {best.label}. With each approving {approved} of the hold-out "
            f"({counted(loans.approved, terms.record)}), the card lets in {bads} {terms.bads} and the challenger "
            f"{count(loans.challenger_bads)}."
        ),
        Paragraph(
            f"For every 1,000 approved, that is {number(abs(loans.extra_bads_per_1000_approved or 0), 1)} "
            f"{'more' if loans.extra_bads >= 0 else 'fewer'} with the card. The challenger would turn down "
            f"{count(loans.swapped)} of those that the card approves, and take as many others."
        ),
    ]
    curves = [Series("This scorecard", held.roc), Series(best.label, best.roc)]
    return [
        Table(header, [own, *rows], "wrrrrrrr"),
        Columns([roc_figure(curves, terms, "ROC curves on the hold-out.")], reading),
    ]


def _directions(facts: Facts, directions: Directions) -> list[Block]:
    rows = [
        [
            facts.card.feature(each.feature).label,
            f"Risk {each.risk}",
            signed(each.auc_cost.value, 4),
            interval(each.auc_cost, 4),
        ]
        for each in directions.features
    ]
    lifted = directions.all_lifted
    return [
        Paragraph(
            f"Fitting the card again with no directions changes hold-out AUC by {signed(lifted.value, 4)} (95% "
            f"interval {interval(lifted, 4)})."
        ),
        Paragraph(directions.method, small=True),
        Table(["Feature", "As it rises", "Cost in AUC", "95% interval"], rows, "wlrr"),
    ]


def _importance(facts: Facts) -> list[Block]:
    challenge = facts.challenge
    shares = [{each.feature: each.share for each in model.importance} for model in challenge.challengers]
    most = challenge.importance[0].share or 1
    rows: list[list[Text | Bar]] = [
        [
            facts.card.feature(each.feature).label,
            Bar(percent(each.share), each.share / most),
            *(percent(model[each.feature]) for model in shares),
        ]
        for each in challenge.importance
    ]
    header = ["Feature", "This scorecard", *(model.label for model in challenge.challengers)]
    note = (
        "Each feature's share of all absolute contributions: shortfalls in points for the card, and SHAP values for "
        "the others."
    )
    return [Paragraph(note, small=True), Table(header, rows, "w" + "r" * (len(header) - 1))]


def _explanations(facts: Facts, best: Challenger) -> Iterator[Block]:
    def row(name: str, found: Agreement) -> list[str]:
        return [
            name,
            count(found.rows),
            *(percent(share, 0) for share in (found.same_first, found.first_in_top_four, found.overlap)),
        ]

    challenge, labels = facts.challenge, {feature.name: feature.label for feature in facts.card.features}
    rows = [row(f"SHAP of {each.label}", each.agreement) for each in challenge.challengers if each.agreement]
    if challenge.methods_agreement:
        rows.append(row("The card's other method", challenge.methods_agreement))
    if not rows:
        yield Paragraph("No held-out decline has a reason, so there is nothing to compare.")
        return
    yield Table(
        ["The card's reasons against", "Declines", "Same first", "First is in its four", "Four in common"],
        rows,
        "wrrrr",
    )
    examples = [
        [
            str(place),
            "\n".join(labels.get(name, name) for name in decline.reasons),
            "\n".join(f"{labels[part.feature]} ({signed(part.value, 2)})" for part in decline.shap),
        ]
        for place, decline in enumerate(facts.explained_declines, 1)
    ]
    header = ["#", "The card's reasons", f"Largest SHAP values of {best.label}, in {best.shap_unit}"]
    yield Table(
        header,
        examples,
        "lww",
        "Single declines, from the lowest score to the highest, with nothing that identifies them",
    )


def _settings(challenger: Challenger) -> str:
    return f"{challenger.label}: " + ", ".join(f"{name} {value:g}" for name, value in challenger.settings.items()) + "."
