"""What a score means, why an applicant is told it is low, and what is proved about it."""

from collections.abc import Sequence

from aboveboard.reports.charts import Axis, Series, percent_tick, plain_tick, plot
from aboveboard.reports.document import (
    Block,
    Callout,
    Code,
    Columns,
    Command,
    Fields,
    Figure,
    Paragraph,
    Section,
    Table,
    Tag,
    Text,
)
from aboveboard.reports.formats import count, counted, number, percent
from aboveboard.reports.model.card_facts import FEWEST_SHOWN, CardFacts
from aboveboard.reports.model.terms import TERMS
from aboveboard.scorecard.certificate import Check
from aboveboard.scorecard.wording import number_text


def baseline_name(card: CardFacts) -> str:
    return "all applicants" if card.baseline == "applicants" else f"the {TERMS[card.outcome.kind].record}s fitted on"


def scale_section(card: CardFacts) -> Section:
    terms, scale, calibration, bands = TERMS[card.outcome.kind], card.scale, card.calibration, card.score_bands
    basis = (
        Paragraph(
            f"It is calibrated to the population's {terms.rate} of {percent(calibration.bad_rate)}, as the spec gives "
            "it."
        )
        if calibration.basis == "population"
        else Callout(
            f"The probability is the sample's only. It averages the sample's {terms.rate} of "
            f"{percent(calibration.bad_rate)}, and the spec does not say that the population's is the same. Scores "
            "rank rightly either way, but the probability is not fit for pricing or provisions.",
            "medium",
        )
    )
    cutoff = (
        "None in the spec"
        if card.cutoff is None
        else f"{card.cutoff}, where pd is {percent(card.cutoff_pd)}. Of {baseline_name(card)}, "
        f"{percent(card.approved_share)} score that or more."
    )
    formula = (
        f"pd = 1 / (1 + exp((score - {number_text(calibration.even_odds_score)}) / "
        f"{number_text(calibration.points_per_logit)}))"
    )
    step = bands[1].lowest - bands[0].lowest if len(bands) > 1 else 1
    distribution = plot(
        [Series("", [(band.lowest + step / 2, band.share) for band in bands], "bars")],
        Axis("Score", include=[bands[0].lowest, bands[-1].lowest + step]),
        Axis("Share", percent_tick, include=[0]),
        cutoff_mark(card),
    )
    rows = [[str(band.lowest), percent(band.pd, 2), percent(band.share)] for band in bands]
    blocks: list[Block] = [
        Paragraph(
            [
                "Each score comes with ",
                Code("pd"),
                f", the probability of {terms.event}, which depends on the score alone.",
            ]
        ),
        basis,
        Fields(
            [
                (
                    "Scale",
                    f"{plain_tick(scale.score)} points stand for odds of {plain_tick(scale.odds)} to 1 against "
                    f"{terms.event}. Every {plain_tick(scale.points_to_double)} points more double those odds.",
                ),
                ("Probability", Code(formula)),
                ("Cut-off", cutoff),
            ]
        ),
        Columns(
            [
                Figure(
                    distribution,
                    f"Scores of {baseline_name(card)}.",
                    "A histogram of scores. The table gives its values.",
                )
            ],
            [Table(["Score", "pd", "Share, up to the next"], rows, "lrr")],
        ),
    ]
    return Section("Scale and calibration", blocks, "scale")


def cutoff_mark(card: CardFacts) -> dict[str, float]:
    return {} if card.cutoff is None else {"Cut-off": card.cutoff}


def reasons_section(card: CardFacts) -> Section:
    reasons = card.reasons
    group = baseline_name(card)
    if reasons.method == "cutoff" and card.cutoff is not None:
        group = f"those of {group} who score from {card.cutoff} to {card.cutoff + (reasons.band or 0)}"
    method = (
        "Shortfall from those at or just above the cut-off" if reasons.method == "cutoff" else "Shortfall from everyone"
    )
    rows: list[list[Text]] = [
        [[each.text, f" (Form C-1 topic: {each.topic})" if each.topic else ""], Code(each.code)]
        for each in reasons.sentences
    ]
    blocks: list[Block] = [
        Paragraph(
            "Reasons are read off the tables. A feature's shortfall is the reference group's average points for it, "
            "less the applicant's, and a pair's points are split between its two features. The largest shortfalls are "
            "the reasons. A sentence is used only if it is true for that applicant: another value, in the direction "
            "that it names, would raise the score."
        ),
        Fields(
            [
                ("Method", f"{method}, one of the two that Regulation B's commentary describes (comment 9(b)(2)-5)"),
                (
                    "Reference group",
                    f"{group[0].upper()}{group[1:]}: {count(reasons.reference_size)} in all, with an average score of "
                    f"{number(reasons.reference_score, 1)}",
                ),
            ]
        ),
        Table(["Sentence", "Code"], rows, "ww", f"All {counted(len(rows), 'sentence')} that this card can give"),
        Paragraph(
            f"Codes stay the same when the card is trained again. A level held by fewer than {FEWEST_SHOWN} in the "
            "sample is masked here, and named in the applicant's own notice.",
            small=True,
        ),
    ]
    return Section("Reason map", blocks, "reasons")


def certificate_section(checks: Sequence[Check]) -> Section:
    rows: list[list[Text]] = [[check.claim, count(check.margin), Tag("Proved", "good")] for check in checks]
    blocks: list[Block] = [
        Paragraph(
            "Each claim is proved from the final whole points, for every possible applicant and not only for a sample. "
            "For every step from one line of a table to the next, the feature's own step plus the worst step in each "
            "of its pairs must not point the wrong way. The proof is repeated whenever the card is loaded, and a card "
            "that fails it does not score."
        ),
        Table(["Claim", "Least margin, points", "Result"], rows, "wrl")
        if checks
        else Callout("The spec declares no direction or limit, so there is nothing to prove.", "medium"),
        Paragraph("To check it yourself, in the model's folder:"),
        Command("aboveboard certify scorecard.json"),
    ]
    return Section("Certificate", blocks, "certificate")
