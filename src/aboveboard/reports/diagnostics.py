"""A page of what models made of one text."""

import itertools
from dataclasses import dataclass

from aboveboard.reports.document import Block, Callout, Code, Document, Paragraph, Section, Shaded, Table
from aboveboard.reports.formats import signed

TOKENS_IN_A_LINE = 10
NOT_REASONS = (
    "These are diagnostics for a validator, and never reasons. They show what a model responded to, which need not be "
    "why it is right. An applicant's reasons come from the scorecard alone."
)


@dataclass(frozen=True)
class View:
    """`gradients` should add up to `change`. A model with no attention has none."""

    title: str
    output: str
    tokens: list[str]
    gradients: list[float]
    change: float
    attention: list[float]


@dataclass(frozen=True)
class Diagnosis:
    model: str
    id: str
    views: list[View]
    note: str = NOT_REASONS


def diagnostics_page(found: Diagnosis) -> Document:
    about = "The text is shown as it was read: masked, and no further than its first window."
    return Document(
        genre="Text diagnostics",
        title=f"Applicant {found.id}",
        subtitle=["Scorecard ", Code(found.model)],
        front=[Callout(found.note, "medium"), Paragraph(about if found.views else "No model had any text to read.")],
        sections=[Section(view.title, _blocks(view), f"view-{at}") for at, view in enumerate(found.views)],
        footer=f"Diagnostics, not reasons. Scorecard {found.model}",
    )


def _blocks(view: View) -> list[Block]:
    summed = (
        f"Integrated gradients for {view.output}: blue raises it, and orange lowers it. They add up to "
        f"{signed(sum(view.gradients), 2)}, against a true change of {signed(view.change, 2)} from a blank text"
    )
    blocks: list[Block] = [_shaded(view.tokens, view.gradients, summed)]
    if view.attention:
        blocks.append(_shaded(view.tokens, view.attention, "Attention in the last layer, averaged over its heads"))
    return blocks


def _shaded(tokens: list[str], values: list[float], caption: str) -> Table:
    most = max(map(abs, values)) or 1
    cells = [Shaded(token, value / most) for token, value in zip(tokens, values, strict=True)]
    lines: list[list[Shaded | str]] = [
        [*line, *[""] * (TOKENS_IN_A_LINE - len(line))]
        for line in itertools.batched(cells, TOKENS_IN_A_LINE, strict=False)
    ]
    return Table([""] * TOKENS_IN_A_LINE, lines, "l" * TOKENS_IN_A_LINE, caption)
