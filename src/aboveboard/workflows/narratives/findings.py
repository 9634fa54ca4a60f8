"""What someone should attend to in a model's use of text."""

from collections.abc import Iterator

from aboveboard.fairness.proxies.findings import cause_of
from aboveboard.reports.formats import count, counted
from aboveboard.reports.model.findings import Finding, Severity
from aboveboard.reports.model.text import lift_words
from aboveboard.reports.model.text_facts import TextFacts

_GATE_TITLES = {"left out": "was left out as a proxy", "justified": "is a proxy", "finding": "is tied to a group"}


def text_findings(text: TextFacts) -> Iterator[Finding]:
    for measured in text.advisory.gated if text.advisory else ():
        if title := _GATE_TITLES.get(measured.verdict):
            detail = f"After masking, it {cause_of(measured)}. {measured.justification or ''}".strip()
            severity: Severity = "high" if measured.verdict == "justified" else "medium"
            yield Finding(
                f"fairness.text:{measured.name}", severity, "fairness", f"The {measured.name} {title}", detail
            )
    if (swaps := text.swaps).outcomes:
        detail = (
            f"With names and gendered words swapped, {count(swaps.outcomes)} of {counted(swaps.loans, 'loan')} "
            f"cross the cut-off of {swaps.cutoff}."
        )
        yield Finding("fairness.text_swaps", "high", "fairness", "Some outcomes depend on who is named", detail)
    for name, lift in {"questions": text.lifts.questions, "advisory score": text.lifts.advisory}.items():
        if lift and not (lift.low or 0) > 0:
            title, detail = f"No lift is shown for the {name}", f"The gain in hold-out AUC is {lift_words(lift)}."
            yield Finding(f"validation.no_text_lift:{name}", "medium", "validation", title, detail)
