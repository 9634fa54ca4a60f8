"""A reader's evaluation as a document."""

from collections.abc import Iterator
from itertools import starmap

from aboveboard.reports.charts import Axis, Series, percent_tick, plot
from aboveboard.reports.document import (
    Block,
    Bullets,
    Code,
    Columns,
    Document,
    Fields,
    Figure,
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
from aboveboard.reports.formats import UNDEFINED, count, counted, listed, number, percent
from aboveboard.reports.reader.facts import Comparison, Evaluation, QuestionResult, Routes, Tested
from aboveboard.reports.reader.words import MEASURES, TITLES, Style, interval, points, thousandths
from aboveboard.validation.answers.accuracy import BINS
from aboveboard.validation.answers.resampling import RESAMPLES
from aboveboard.validation.discrimination import Estimate

MOST_FAULTS_SHOWN = 20


def evaluation_report(facts: Evaluation) -> Document:
    questions = [_question(name, each, at) for at, (name, each) in enumerate(facts.questions.items())]
    return Document(
        genre="Reader evaluation",
        title=facts.reader.name,
        subtitle=["Reader ", Code(facts.reader.hash)],
        front=list(_first_page(facts)),
        sections=[
            Section("Each question", questions, "questions"),
            Section("Routes", _routes(facts.routes, facts.items), "routes"),
            Section("Comparisons", list(_comparisons(facts)), "comparisons"),
            Section("Reader and items", list(_lineage(facts)), "lineage"),
            Section("How it was measured", [_method(facts)], "method"),
        ],
        footer=f"Aboveboard {facts.version}, reader {facts.reader.hash}",
    )


def _first_page(facts: Evaluation) -> Iterator[Block]:
    yield Paragraph(
        f"This reader was asked {counted(len(facts.questions), 'question')} of the pack {facts.pack} about "
        f"{counted(facts.items, 'item')} of {facts.file}, and its answers were compared with their labels."
    )
    yield KeyFigures(list(_key_figures(facts)))
    if facts.findings:
        rows: list[list[Text]] = [
            [Tag(each.severity.capitalize(), each.severity), each.text] for each in facts.findings
        ]
        yield Section("What needs attention", [Table(["Severity", "Finding"], rows, "lw")], "findings")
    if len(facts.questions) > 1:
        shown = {name: each for name, each in MEASURES.items() if name != "log_loss"}
        rows = [
            [
                Link(name, f"question-{at}"),
                count(each.labels),
                *(style(getattr(each.measures, measure).value) for measure, (_, style) in shown.items()),
            ]
            for at, (name, each) in enumerate(facts.questions.items())
        ]
        header = ["Question", "Labels", *(title for title, _ in shown.values())]
        yield Table(header, rows, "w" + "r" * (len(header) - 1), "Each question's own section gives the intervals.")


def _key_figures(facts: Evaluation) -> Iterator[KeyFigure]:
    def figure(label: str, estimate: Estimate, style: Style, note: str = "") -> KeyFigure:
        ends = interval(estimate, style)
        return KeyFigure(label, style(estimate.value), f"{note} {f'95% interval {ends}.' if ends else ''}".strip())

    costly = {name: each for name, each in facts.questions.items() if each.costly_labels}
    for measure in ("recall", "precision", "calibration_error") if costly else ("accuracy", "calibration_error"):
        title, style = MEASURES[measure]
        results = costly if measure in ("recall", "precision") else facts.questions
        estimates = {name: getattr(each.measures, measure) for name, each in results.items()}
        worst, word = (max, "Highest") if measure == "calibration_error" else (min, "Lowest")
        name = worst(estimates, key=lambda each: estimates[each].value or 0)
        label, note = (title, "") if len(facts.questions) == 1 else (f"{word} {title.lower()}", f"For {name}.")
        yield figure(label, estimates[name], style, note)
    yield figure("Sent to review", facts.routes.review, percent)


def _question(name: str, result: QuestionResult, place: int) -> Section:
    estimates = [(title, getattr(result.measures, measure), style) for measure, (title, style) in MEASURES.items()]
    estimates += [("Left to review", result.review, percent)] if result.review else []
    rows = [[title, style(each.value), interval(each, style)] for title, each, style in estimates]
    basis = (
        f"Precision, recall and F1 are of the costly {listed([f'“{key}”' for key in result.costly])}, which "
        f"{count(result.costly_labels)} of the labels give."
        if result.costly
        else "No option is costly, so precision, recall and F1 are means over the options."
    )
    about: list[Text] = [
        f"{counted(result.labels, 'label')}. Always giving the commonest would be right {percent(result.commonest)} "
        f"of the time. {basis}"
    ]
    if result.model_labelled:
        about += [" ", Tag(f"{count(result.model_labelled)} model-labelled", "high")]
    blocks: list[Block] = [
        Paragraph(result.text),
        Paragraph(about, small=True),
        Columns([_calibration_plot(result)], [Table(["Measure", "Value", "95% interval"], rows, "wrr")]),
    ]
    if result.mistakes:
        mistakes = [[each.label, each.answer, count(each.items)] for each in result.mistakes]
        blocks.append(Table(["Labelled", "Answered", "Items"], mistakes, "wwr", "The commonest mistakes"))
    return Section(name, blocks, f"question-{place}")


def _calibration_plot(result: QuestionResult) -> Figure:
    of_costly, bins = result.options == 2 and result.costly, result.bins
    dots = [(each.predicted, each.observed.value) for each in bins]
    chart = plot(
        [
            Series("", [(0, 0), (1, 1)], "guide"),
            Series("", dots, "dots", [(each.observed.low, each.observed.high) for each in bins]),
        ],
        Axis(f"Probability of the {'costly option' if of_costly else 'answer'}", percent_tick),
        Axis("Labelled so", percent_tick),
    )
    values = "; ".join(f"{percent(said, 0)} against {percent(found, 0)}" for said, found in dots)
    caption = "Each dot is a bin of items, with its 95% interval. On the dashed line, the probability is right."
    return Figure(chart, caption, f"Predicted against observed: {values}.")


def _routes(routes: Routes, items: int) -> list[Block]:
    shares = {"Closed": routes.close, "Sent to review": routes.review, "Escalated": routes.escalate}
    rows = [[name, count(items), percent(each.value), interval(each, percent)] for name, each in shares.items()]
    if routes.hits:
        missed = routes.hits_closed
        rows.append(["True hits closed", count(routes.hits), percent(missed.value), interval(missed, percent)])
    bands = f"the bands of {routes.routing}" if routes.routing else "the default bands"
    text = (
        f"What would happen to these items under {bands}. One that cannot be read goes to review. A true hit has a "
        "costly label for a finding, and no label that fails a condition. The shares hold for items in this mix only."
    )
    return [Paragraph(text), Table(["Route", "Out of", "Share", "95% interval"], rows, "wrrr")]


def _comparisons(facts: Evaluation) -> Iterator[Block]:
    if facts.comparisons:
        yield Paragraph(
            "A lead is this reader's measure less the other's, on the same items. Its 95% interval is paired, and a "
            "lead whose interval leaves out zero is in bold. A lower Brier score is better."
        )
    yield from (_comparison(each, facts) for each in facts.comparisons)
    if facts.not_measured:
        yield Section("Not measured", [Bullets(facts.not_measured)])


def _comparison(comparison: Comparison, facts: Evaluation) -> Section:
    rows: list[list[Text]] = []
    for name, each in comparison.questions.items():
        leads = [(each.lead.accuracy, points), (each.lead.f1, thousandths), (each.lead.brier, thousandths)]
        accuracies = [percent(side.accuracy.value) for side in (each.own, each.other)]
        changes = [percent(each.answers_changed.value), number(each.largest_change)]
        ends = [*starmap(interval, leads), interval(each.answers_changed, percent)]
        rows += [[name, *accuracies, *starmap(_lead, leads), *changes], ["95% interval", "", "", *ends, ""]]
    header = ["Question", "Accuracy", "The other's", "Lead, points", "Lead in F1", "Lead in Brier", "Answers differ"]
    is_sample = not comparison.reader and comparison.items < facts.items
    sample = f", drawn with seed {facts.seed} from those that have labels" if is_sample else ""
    return Section(
        TITLES[comparison.against],
        [
            Paragraph(f"{comparison.description} On {counted(comparison.items, 'item')}{sample}.", small=True),
            Table([*header, "Largest gap in p"], rows, "wrrrrrrr"),
        ],
    )


def _lead(estimate: Estimate, style: Style) -> Text:
    """One too small to print is not stressed."""
    shown, is_clear = style(estimate.value), (estimate.low or 0) * (estimate.high or 0) > 0
    return Strong(shown) if is_clear and shown != style(0) else shown


def _lineage(facts: Evaluation) -> Iterator[Block]:
    digest: Text = ["\n", Code(f"sha256:{facts.sha256}")] if facts.sha256 else ""
    yield Fields(
        [
            *_about(facts.reader),
            ("Pack", [facts.pack, "\n", Code(f"sha256:{facts.pack_hash}")]),
            ("Items", [f"{count(facts.items)} of {facts.file}, in {counted(facts.groups, 'group')}", digest]),
            ("Left out as trained on", listed(facts.seen_in_training) or "None"),
        ]
    )
    if faults := [str(each) for each in facts.faults[:MOST_FAULTS_SHOWN]]:
        rest = len(facts.faults) - len(faults)
        yield Section("Faults", [Bullets(faults + [f"evaluation.json lists {count(rest)} more."] * bool(rest))])


def _about(reader: Tested) -> list[tuple[Text, Text]]:
    steps: list[tuple[Text, Text]] = [
        (
            "Trained on" if step.action == "train" else "Calibrated on",
            f"{counted(step.items, 'item')} of {step.data}, {count(step.model_labelled)} of them model-labelled",
        )
        for step in reader.lineage
    ]
    return [
        ("Kind", f"{reader.kind}, {reader.method}"),
        ("Base", reader.base or UNDEFINED),
        *steps,
        ("Run with", ", ".join(f"{name} {value}" for name, value in reader.run.items())),
    ]


def _method(facts: Evaluation) -> Block:
    return Bullets(
        [
            "The answer is the likeliest option. Labels are taken as true, so wrong ones count against the reader.",
            f"Intervals come from {count(RESAMPLES)} resamples of whole groups (seed {facts.seed}). A group is the "
            "items that share a group in the file, with their near copies. The interval of a share is never narrower "
            "than Jeffreys'. Each holds for one measure at a time.",
            f"Calibration error is the mean gap between probability and outcome in {BINS} bins of equal width, "
            "weighted by their items. It tests the costly option of two, and otherwise the answer. Noise alone adds to "
            "it, so its interval reaches down by as much as noise could add.",
            "The Brier score is the squared error of one option's probability where there are two, and the sum over "
            "the options where there are more. Log loss is in nats.",
            "An answer is left to review when it is in the review band, too close to call, “cannot tell”, or would "
            "close the item without being calibrated.",
        ]
    )
