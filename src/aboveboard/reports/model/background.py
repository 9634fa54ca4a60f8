"""What the card is for, what it was made from, what it cannot do, and how to make it again."""

from aboveboard.reports.document import Block, Bullets, Code, Command, Fields, Paragraph, Section, Strong, Table, Text
from aboveboard.reports.formats import UNDEFINED, count, listed, percent
from aboveboard.reports.model.facts import Facts
from aboveboard.reports.model.lineage_facts import Funnel, SampleFacts
from aboveboard.reports.model.terms import MISSING, TERMS

LENDERS_ENTRIES = {
    "purpose": ("Purpose", "the decision that the score serves, and the business need for it"),
    "product": ("Product", "the credit and the applicants that it is meant for"),
    "owner": ("Owner", "who answers for the model"),
    "data_source": ("Source of the data", "which systems the records came from, and how they were chosen"),
    "restrictions": ("Restrictions", "where the model must not be used"),
    "oversight": ("Human oversight", "who can question, override or stop it"),
    "review": ("Independent review", "who validates it, and how often"),
}


def purpose_section(facts: Facts) -> Section:
    written = facts.documentation.model_dump()
    entries: list[tuple[Text, Text]] = [
        (name, (written[key] or "").strip() or [MISSING, f" Say {meaning}, as ", Code(key), "."])
        for key, (name, meaning) in LENDERS_ENTRIES.items()
    ]
    method = Paragraph(
        "Each feature is cut into bins, and the points for all of them are fitted together by penalized logistic "
        "likelihood, within the directions that the spec declares. A pair of features gets a table only if it adds to "
        "the fit on records left out of it. The points are then rounded to whole numbers and certified. No pre-trained "
        "model is part of the card, and it does not learn in use."
    )
    introduction = Paragraph(
        ["Only the lender can write these. They come from ", Code("[documentation]"), " in the spec."]
    )
    return Section(
        "Purpose and design", [introduction, Fields(entries), Section("How the card was made", [method])], "purpose"
    )


def data_section(facts: Facts) -> Section:
    data, terms = facts.data, TERMS[facts.card.outcome.kind]
    files: list[tuple[Text, Text]] = [
        (file.role, [file.path or "A data frame, hashed by its names and cells", "\n", Code(f"sha256:{file.sha256}")])
        for file in data.files
    ]
    samples = Table(
        ["Sample", "Rows", terms.bads.capitalize(), terms.rate.capitalize(), "Dated"],
        [_sample_row("Fitted on", data.fit), _sample_row("Held out", data.holdout)],
        "wrrrr",
    )
    weights: Text = [" Rates are weighted by ", Code(data.weight_column), "."] if data.weight_column else ""
    blocks: list[Block] = [
        Fields(files),
        Section("The outcome", [Paragraph(_outcome(facts))]),
        Section("Exclusions", [block for funnel in data.funnels for block in _funnel(funnel)]),
        Section(
            "The hold-out",
            [
                Paragraph(
                    [
                        f"The hold-out is {data.holdout_rule}. It is only reported on: its outcomes change no table.",
                        weights,
                    ]
                ),
                samples,
            ],
        ),
    ]
    return Section("Data and lineage", blocks, "data")


def limits_section(facts: Facts) -> Section:
    terms, limits = TERMS[facts.card.outcome.kind], facts.card.thresholds
    statements = [
        f"The card knows only {terms.record}s like those it was fitted on. Other products, markets or times need their "
        "own test.",
        "Points show association, not cause. A reason says what lowered the score, not what would make a loan safe.",
        "The certificate proves directions. It says nothing of accuracy, of fairness, or of features with no "
        "direction.",
        "A value beyond a table's last edge gets that line's points, however far beyond it lies.",
        "A kind of value that fitting never saw gets neutral points and a flag, so that a person can look at the case.",
        "Inputs are taken as given. Whether they are true, lawfully obtained and known at the time of decision was not "
        "checked.",
        "The score is not a decision. Cut-offs, policy rules and overrides lie outside the card, and outside these "
        "tests.",
    ]
    thresholds: list[tuple[Text, Text]] = [
        ("Score PSI", f"{limits.score_psi:g}"),
        ("PSI of a feature", f"{limits.feature_psi:g}"),
        ("Rise in missing or unseen", f"{100 * limits.share_jump:g} percentage points"),
        ("Fall in AUC", f"{limits.auc_drop:g}"),
        ("Significance level", f"{limits.significance:g}"),
        ("Approval ratio", f"{limits.air:g}"),
    ]
    monitoring = Paragraph(
        [
            "These are stored in the card, and ",
            Code("aboveboard monitor"),
            " raises an alert when new applicants pass one.",
        ]
    )
    return Section(
        "Limits and monitoring",
        [Bullets(statements), Section("Thresholds", [monitoring, Fields(thresholds)])],
        "limits",
    )


def reproduction_section(facts: Facts) -> Section:
    made = facts.reproduction
    how: list[Block] = (
        [
            Paragraph(
                "Run this in the folder that holds the spec. With the same files and software, it writes the same "
                "card, byte for byte, on any number of threads."
            ),
            Command(made.command),
        ]
        if made.command
        else [
            Paragraph(
                [
                    "The spec or the loans were passed from Python, so no command can name them. The same call to ",
                    Code("aboveboard.train"),
                    " gives the same bytes. The spec is in report.json, as ",
                    Code("reproduction.spec"),
                    ".",
                ]
            )
        ]
    )
    expected: list[tuple[Text, Text]] = [
        ("SHA-256 of scorecard.json", Code(made.file_sha256)),
        ("Content hash, in that file", Code(facts.card_hash)),
        ("Software", ", ".join(f"{name} {version}" for name, version in made.software.items())),
    ]
    return Section("Reproducing the card", [*how, Fields(expected)], "reproduction")


def _outcome(facts: Facts) -> Text:
    outcome = facts.card.outcome
    bad, good = (listed([f"“{value}”" for value in values], 20) for values in (outcome.bad, outcome.good or ()))
    text = f" marks {TERMS[outcome.kind].event} by {bad}, and the opposite by {good or 'any other value'}."
    if outcome.window_months:
        text += f" The performance window is {outcome.window_months} months"
        text += (
            ", and what went bad after it counts as good."
            if outcome.bad_date
            else "; what went bad later still counts as bad."
        )
    meaning = {
        "default": "",
        "outcome": " The spec does not say what kind of outcome this is, so the report calls it a bad outcome.",
        "decision": " This is a past decision. The card predicts what was decided, not who repays.",
    }
    return ["Column ", Code(outcome.column), text, meaning[outcome.kind]]


def _funnel(funnel: Funnel) -> list[Block]:
    rows: list[list[Text]] = [[f"Read from {funnel.origin}", count(funnel.rows_read)]]
    rows += [[cause, count(-excluded)] for cause, excluded in funnel.exclusions.items()]
    rows.append([Strong("Usable"), Strong(count(funnel.rows_kept))])
    return [Table(["Step", "Rows"], rows, "wr"), *(Paragraph(note, small=True) for note in funnel.notes)]


def _sample_row(name: str, sample: SampleFacts) -> list[str]:
    dated = f"{sample.first_date} to {sample.last_date}" if sample.first_date else UNDEFINED
    return [name, count(sample.loans), count(sample.bads), percent(sample.bad_rate), dated]
