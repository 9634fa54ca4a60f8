"""Which notices are late. The clocks stop at mailing, not at writing: comment 9-3 to Regulation B."""

import datetime as dt
from typing import NamedTuple

from aboveboard.ledger import Ledger
from aboveboard.ledger.entry import today


class Owed(NamedTuple):
    entry: int
    outcome: str
    due: dt.date
    days_late: int
    """0 on the last day, and below 0 before it."""
    waits_for: str
    """`signature` or `mailing`."""


def notices_owed(ledger: Ledger, within: int | None = None) -> list[Owed]:
    """Those that are late, latest first, and then those that fall due in the next `within` days."""
    day, owed = today(), []
    for case in ledger.cases.notices_due(day + dt.timedelta(days=-1 if within is None else within)):
        due = dt.date.fromisoformat(str(case.due))
        owed.append(Owed(case.entry, case.outcome, due, (day - due).days, "mailing" if case.final else "signature"))
    return owed
