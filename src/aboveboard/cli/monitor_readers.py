"""What `monitor` found of each reader, as text."""

from typing import TYPE_CHECKING

from aboveboard.cli.output import print_table
from aboveboard.cli.past import number

if TYPE_CHECKING:
    from aboveboard.workflows.reading.monitor import QuestionMonitoring, ReaderMonitoring

HEADER = ["Question", "Role", "Low", "In doubt", "High", "PSI", "Labelled", "Corrected", "Missed", "False", "Overrides"]


def show_reader(found: ReaderMonitoring) -> None:
    routes = ", ".join(f"{share:.1%} to {route}" for route, share in found.routes.items())
    print(f"{found.reader} ({found.hash[:12]}) read {found.readings:,} items with the pack {found.pack}: {routes}")
    print(
        f"{found.waiting:,} wait for a person, and {found.reviewed:,} were reviewed. "
        f"Escalations closed: {found.overrides['close']:,}. Closed items escalated: {found.overrides['escalate']:,}"
    )
    if found.route_drift:
        print(
            f"Drift is of {found.recent:,} readings ({found.period}) against the {found.baseline:,} before. "
            f"PSI of the routes {found.route_drift.psi:.3f}"
        )
    print()
    print_table(HEADER, [[name, *_cells(each)] for name, each in found.questions.items()], text_columns=2)


def _cells(found: QuestionMonitoring) -> list[str]:
    low, high = found.bands.get("low", 0), found.bands.get("high", 0)
    shares = (number(share if found.bands else None, "z.1%") for share in (low, 1 - low - high, high))
    counts = found.labelled, found.corrected, found.missed, found.false_alarms, found.overrides
    return [found.role, *shares, number(found.drift.psi if found.drift else None, ".3f"), *(f"{n:,}" for n in counts)]
