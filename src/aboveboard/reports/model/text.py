"""What text adds to a model, and what it gives away."""

from collections.abc import Iterator

from aboveboard.fairness.proxies.record import Measured
from aboveboard.reports.document import Block, Callout, Code, Command, Paragraph, Section, Table, Tag, Text
from aboveboard.reports.formats import UNDEFINED, count, counted, listed, number, percent, signed
from aboveboard.reports.model.fairness import TONES
from aboveboard.reports.model.text_facts import AdvisoryFacts, Lifts, Swaps, TextFacts
from aboveboard.validation.discrimination import Estimate


def text_section(text: TextFacts) -> Section:
    blocks: list[Block] = [Paragraph(f"{count(text.with_text)} of {counted(text.loans, 'loan')} have text.")]
    blocks += _lifts(text.lifts)
    if text.features:
        rows: list[list[Text]] = [
            [
                each.name,
                each.question,
                [f"{each.reader} ", Code(each.reader_hash[:12])],
                "yes" if each.is_scored else "left out",
            ]
            for each in text.features
        ]
        about = Paragraph("Each answer is an input like any other, and is among those that the proxy gate tested.")
        blocks.append(Section("Questions", [about, Table(["Feature", "Question", "Reader", "Scored"], rows, "lwll")]))
    if text.advisory:
        blocks.append(Section("The advisory score", list(_advisory(text.advisory))))
    blocks.append(Section("What the text gives away", [*_masking(text), *_probes(text), _swaps(text.swaps)]))
    return Section("Text", blocks, "text")


def lift_words(lift: Estimate) -> str:
    return f"{_points(lift.value)} points (95% interval {_points(lift.low)} to {_points(lift.high)})"


def _points(gain: float | None) -> str:
    return signed(None if gain is None else 100 * gain, 2)


def _lifts(lifts: Lifts) -> Iterator[Block]:
    named = {
        "The questions, over a card with no text": lifts.questions,
        "The advisory score, over the card": lifts.advisory,
        **{f"Its {part} alone": lift for part, lift in lifts.parts.items() if len(lifts.parts) > 1},
        "The advisory score, had the gate left nothing out": lifts.without_gate,
        "Questions and advisory score, over a card with no text": lifts.together,
    }
    rows = [
        [
            name,
            _points(lift.value),
            f"{_points(lift.low)} to {_points(lift.high)}",
            "yes" if (lift.low or 0) > 0 else "no",
        ]
        for name, lift in named.items()
        if lift
    ]
    if not rows:
        yield Paragraph("The lift was not measured, as there is no card without text to compare with.")
        return
    caption = "Gain in hold-out AUC, in points of a hundredth, with paired intervals"
    yield Table(["What is added", "Gain", "95% interval", "Beyond luck"], rows, "wrrl", caption)
    whole = lifts.together or lifts.advisory or lifts.questions
    if whole and not (whole.low or 0) > 0:
        yield Callout("The text shows no lift: on these loans, its gain cannot be told from none.", "medium")
    elif lifts.together and lifts.questions and lifts.together.value and lifts.questions.value is not None:
        kept = max(lifts.questions.value / lifts.together.value, 0)
        yield Paragraph(f"The named questions keep {percent(kept, 0)} of what the text offers.")


def _advisory(advisory: AdvisoryFacts) -> Iterator[Block]:
    encoder = advisory.encoder + ", tuned by LoRA" * advisory.is_tuned
    yield Paragraph(
        f"It reads the text in {listed(advisory.columns)} as a whole, with {encoder}, "
        "and is fitted to what cards that had not seen each loan got wrong. It has no specific reason to give. So its "
        "points are never added to a score, and all that a policy may do with them is to refer an approval."
    )
    if advisory.barred:
        yield Callout(f"It may not refer a case. {advisory.barred}", "medium")
    elif advisory.referred:
        rows = [[signed(limit), percent(share), percent(rate)] for limit, share, rate in advisory.referred]
        caption = f"What a limit would do on the hold-out, whose own bad rate is {percent(advisory.bad_rate)}"
        yield Table([Code("refer_below"), "Loans below it", "Their bad rate"], rows, "lrr", caption)
    if advisory.candidates:
        rows = [
            [each.question, percent(each.share), signed(each.points, 1), number(abs(each.evidence), 1)]
            for each in advisory.candidates
        ]
        caption = "Topics behind it, found by their words in the fitted loans. Each could be a feature, with a reason"
        yield Table(["Candidate question", "Loans", "Points", "Standard errors"], rows, "wrrr", caption)
        first, columns = advisory.candidates[0], ", ".join(f'"{each}"' for each in advisory.columns)
        risk = "rises" if first.points < 0 else "falls"
        yield Command(f"[features.{first.name}]\ntext = [{columns}]\nquestion = '{first.question}'\nrisk = \"{risk}\"")


def _masking(text: TextFacts) -> Iterator[Block]:
    kinds = [f"{kind.replace('_', ' ')} in {count(loans)}" for kind, loans in text.masked.items()]
    yield Paragraph(
        (f"Before any model read it, the text was masked. By loans: {listed(kinds, len(kinds))}. " if kinds else "")
        + f"Passages that address the model were set aside in {counted(text.set_aside, 'loan')}; a new application "
        "with one is referred."
    )


def _probes(text: TextFacts) -> Iterator[Block]:
    if text.layers:
        rows: list[list[Text]] = [[str(each.layer), _auc(each.raw), *_strongest(each.masked)] for each in text.layers]
        caption = (
            f"Held-out AUC of a linear probe for a protected group, at each layer of {text.probed_encoder}, on "
            f"{counted(text.probed_loans, 'loan')}. One half is chance"
        )
        yield Table(["Layer", "As written", "Masked", "Group"], rows, "lrrw", caption)
    if text.advisory and text.advisory.gated:
        rows = [
            [each.name.capitalize(), *_strongest(each), Tag(each.verdict, TONES.get(each.verdict, "neutral"))]
            for each in text.advisory.gated
        ]
        yield Table(["Probed", "AUC", "Group", "Gate"], rows, "lrwl", "The advisory score at the proxy gate")


def _auc(measured: Measured) -> str:
    return number(measured.strongest.auc if measured.strongest else None)


def _strongest(measured: Measured) -> list[Text]:
    found = measured.strongest
    return [_auc(measured), f"{found.attribute}: {found.group}" if found else UNDEFINED]


def _swaps(swaps: Swaps) -> Block:
    if not swaps.loans:
        return Paragraph("No held-out text has a known name or a gendered word to swap.")
    said = (
        f"Names and gendered words were swapped in the text of {counted(swaps.loans, 'held-out loan')}. That changed "
        f"{counted(swaps.scores, 'score')}, and {counted(swaps.outcomes, 'outcome')} at a cut-off of {swaps.cutoff}."
    )
    if swaps.advisory_points:
        said += f" Advisory points moved for {count(swaps.advisory_points)}, by {swaps.most_advisory_points} at most."
    return Paragraph(said)
