"""How well the card ranks and how true its probabilities are, on records that it was not fitted on."""

from collections.abc import Iterator

from aboveboard.reports.charts import Axis, Series, percent_tick, plot
from aboveboard.reports.document import Block, Bullets, Columns, Figure, Paragraph, Section, Strong, Table, Text
from aboveboard.reports.formats import count, counted, number, p_value, percent, signed, span
from aboveboard.reports.model.facts import Facts
from aboveboard.reports.model.terms import TERMS, Terms
from aboveboard.validation.discrimination import Estimate
from aboveboard.validation.results import (
    Ablation,
    Band,
    CalibrationTests,
    Cutoff,
    Performance,
    Period,
    SizeCost,
    Validation,
)


def validation_section(facts: Facts) -> Section:
    return Section("Validation", list(_parts(facts)), "validation")


def interval(estimate: Estimate, digits: int = 3) -> str:
    return span(estimate.low, estimate.high, digits)


def roc_figure(curves: list[Series], terms: Terms, caption: str) -> Figure:
    chart = plot(
        [*curves, Series("", [(0, 0), (1, 1)], "guide")],
        Axis(f"{terms.goods.capitalize()} below the cut-off", percent_tick),
        Axis(f"{terms.bads.capitalize()} below the cut-off", percent_tick),
    )
    return Figure(chart, caption, "ROC curves. The table gives the area under each.")


def _parts(facts: Facts) -> Iterator[Block]:
    study, terms = facts.validation, TERMS[facts.card.outcome.kind]
    yield Paragraph(
        "A lender uses a score to put applicants in order, and its probability to price them. So ranking is measured "
        "by AUC, the chance that a good case outscores a bad one, and the probability is tested band by band."
    )
    yield Section("Ranking", list(_ranking(study, terms)))
    if study.holdout.calibration:
        yield Section("Calibration on the hold-out", _calibration(study.holdout.calibration, terms))
    if study.holdout.cutoffs:
        yield Section("At other cut-offs", _cutoffs(study.holdout.cutoffs, terms))
    if study.periods:
        yield Section("Stability over time", _periods(study.periods, terms))
    if study.ablation:
        yield Section("Without each feature", _ablation(facts, study.ablation))
    if study.size_cost:
        yield Section("What a compact card costs", _size_cost(study.size_cost, facts.data.fit.loans))
    yield Section("Notes", [Bullets(study.notes)])


def _ranking(study: Validation, terms: Terms) -> Iterator[Block]:
    def column(measured: Performance) -> list[str]:
        return [
            count(measured.rows),
            count(measured.bad_rows),
            number(measured.auc.value),
            interval(measured.auc),
            number(measured.gini.value),
            number(measured.ks),
            number(measured.calibration.brier if measured.calibration else None),
            percent(measured.accuracy),
        ]

    names = [
        "Rows",
        terms.bads.capitalize(),
        "AUC",
        "95% interval",
        "Gini",
        "KS",
        "Brier score",
        "Accuracy at even odds",
    ]
    held = "Out of time" if study.out_of_time else "Hold-out"
    beside: list[Block] = [
        Table(
            ["Measure", held, "Fitted"],
            list(zip(names, column(study.holdout), column(study.fitted), strict=True)),
            "wrr",
        )
    ]
    if folds := study.cross_validation:
        beside.append(
            Paragraph(
                f"Repeating the whole fit on {len(folds.aucs)} folds gives a mean AUC of {number(folds.mean)} (from "
                f"{span(min(folds.aucs), max(folds.aucs))}).",
                small=True,
            )
        )
    if study.holdout_score_psi is not None:
        beside.append(
            Paragraph(f"The PSI of held-out against fitted scores is {number(study.holdout_score_psi)}.", small=True)
        )
    curves = [Series(held, study.holdout.roc), Series("Fitted", study.fitted.roc)]
    yield Columns(
        [roc_figure(curves, terms, "The ROC curve. The dashed line is chance. Intervals are DeLong's.")], beside
    )


def _calibration(tests: CalibrationTests, terms: Terms) -> list[Block]:
    def row(name: Text, band: Band) -> list[Text]:
        rates = percent(band.pd), percent(band.bad_rate), f"{percent(band.low)} to {percent(band.high)}"
        return [
            name,
            count(band.rows),
            count(band.bad_rows),
            *rates,
            p_value(band.jeffreys_p),
            p_value(band.binomial_p),
        ]

    bands, shape, overall = tests.bands, tests.hosmer_lemeshow, tests.overall
    highest = max(band.pd for band in bands)
    chart = plot(
        [
            Series("", [(0, 0), (highest, highest)], "guide"),
            Series("", [(band.pd, band.bad_rate) for band in bands], "dots", [(band.low, band.high) for band in bands]),
        ],
        Axis("Predicted (pd)", percent_tick),
        Axis(f"Observed {terms.rate}", percent_tick),
    )
    reading = [
        Paragraph(f"The card predicts {percent(overall.pd)} overall, and {percent(overall.bad_rate)} is observed."),
        Paragraph(
            f"Hosmer-Lemeshow's statistic is {number(shape.statistic, 1)} on "
            f"{counted(shape.degrees_of_freedom, 'degree')} of freedom (p "
            f"{'' if shape.p < 0.001 else '= '}{p_value(shape.p)}). A small p says that the bands miss by more than "
            "chance."
        ),
        Paragraph(
            "The Jeffreys and binomial tests are one-sided: a small p says that pd is too low. They take outcomes as "
            "independent, so they reject too readily when outcomes move together.",
            small=True,
        ),
    ]
    figure = Figure(
        chart,
        "Each dot is a band of scores, with its 95% interval. On the dashed line, pd is right.",
        "Observed against predicted rates. The table gives the values.",
    )
    header = ["Scores", "Rows", terms.bads.capitalize(), "pd", "Observed", "95% interval", "Jeffreys p", "Binomial p"]
    rows = [*(row(f"{band.lowest} to {band.highest}", band) for band in bands), row(Strong("All"), overall)]
    return [Columns([figure], reading), Table(header, rows, "wrrrrrrr")]


def _cutoffs(cutoffs: list[Cutoff], terms: Terms) -> list[Block]:
    def row(each: Cutoff) -> list[Text]:
        name = (
            Strong(f"{each.cutoff}, the card's")
            if each.role == "card"
            else f"{each.cutoff}{', even odds' if each.role else ''}"
        )
        cells = each.bad_declined, each.good_declined, each.bad_approved, each.good_approved
        shares = each.accuracy, each.precision, each.recall
        return [
            name,
            percent(each.approval_rate),
            percent(each.approved_bad_rate),
            *map(count, cells),
            *map(percent, shares),
            number(each.f1, 2),
        ]

    header = [
        "Cut-off", "Approved", f"Their {terms.rate}", "Bad, declined", "Good, declined", "Bad, approved", "Good, "
        "approved",
        "Accuracy", "Precision", "Recall", "F1",
    ]  # fmt: skip
    note = (
        "On the hold-out, approving every score at or above the cut-off. Precision and recall count a bad case "
        "declined as a hit."
    )
    return [Paragraph(note, small=True), Table(header, [row(each) for each in cutoffs], "w" + "r" * 10)]


def _periods(periods: list[Period], terms: Terms) -> list[Block]:
    time = Axis("Period", names=dict(enumerate(period.label for period in periods)))
    aucs = Series(
        "",
        list(enumerate(each.auc.value for each in periods)),
        "dots",
        [(each.auc.low, each.auc.high) for each in periods],
    )
    rates = [
        Series("Predicted", list(enumerate(each.pd for each in periods))),
        Series("Observed", list(enumerate(each.bad_rate for each in periods)), "dots"),
    ]
    rows = [
        [
            each.label,
            count(each.rows),
            count(each.held_out_rows),
            number(each.mean_score, 0),
            number(each.score_psi),
            percent(each.pd),
            percent(each.bad_rate),
            number(each.auc.value),
        ]
        for each in periods
    ]
    return [
        Columns(
            [
                Figure(
                    plot([aucs], time, Axis("AUC")),
                    "With 95% intervals. Periods that were fitted on flatter the card.",
                    "AUC by period. The table gives the values.",
                )
            ],
            [
                Figure(
                    plot(rates, time, Axis(terms.rate.capitalize(), percent_tick, [0])),
                    "",
                    "Predicted and observed rates by period. The table gives the values.",
                )
            ],
        ),
        Table(["Period", "Rows", "Held out", "Mean score", "Score PSI", "pd", "Observed", "AUC"], rows, "wrrrrrrr"),
    ]


def _ablation(facts: Facts, ablation: Ablation) -> list[Block]:
    rows = [
        [
            facts.card.feature(each.feature).label,
            number(each.auc),
            signed(each.auc_loss.value, 4),
            interval(each.auc_loss, 4),
        ]
        for each in ablation.features
    ]
    first = ablation.features[0]
    whole = number((first.auc or 0) + (first.auc_loss.value or 0))
    return [
        Paragraph(f"{ablation.method} With every feature, AUC is {whole}.", small=True),
        Table(["Feature", "AUC without it", "AUC lost", "95% interval"], rows, "wrrr"),
    ]


def _size_cost(cost: SizeCost, rows_fitted: int) -> list[Block]:
    lost, own = cost.auc_cost.value or 0, cost.size if cost.rows_fitted == rows_fitted else None
    rows = [
        [
            f"{name.capitalize()}{' (this card)' if name == own else ''}",
            count(size.bins),
            count(size.pairs),
            number(size.auc),
        ]
        for name, size in (("full", cost.full), ("compact", cost.compact))
    ]
    text = (
        "A compact card has at most 10 lines for each feature, and no pairs. Here it "
        f"{'gives up' if lost >= 0 else 'gains'} {number(abs(lost), 4)} of hold-out AUC (95% interval of the cost: "
        f"{interval(cost.auc_cost, 4)})."
    )
    return [Paragraph(text), Table(["Card", "Lines", "Pairs", "Hold-out AUC"], rows, "wrrr")]
