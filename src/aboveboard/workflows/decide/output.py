"""The table that `decide` hands back: the columns of `score`, then what was decided."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from aboveboard.ledger.lifecycle import OFFERS
from aboveboard.policy import Terms
from aboveboard.workflows.decide.desk import Decided
from aboveboard.workflows.decide.record import ADVERSE

_REASON_COLUMNS = {"": pl.String, "_code": pl.String, "_text": pl.String, "_points": pl.Float64}
_OFFER_COLUMNS = {
    "offered_amount": pl.Float64,
    "offered_term_months": pl.Int64,
    "rate": pl.Float64,
    "payment": pl.Float64,
    "tier": pl.String,
}
_NO_REASON = (None,) * len(_REASON_COLUMNS)


def frame_of(decided: Mapping[int, Decided], reasons: int) -> pl.DataFrame:
    """With the number of each `row`, and more than `reasons` reasons if some decline has more."""
    cases, verdicts = [one.case for one in decided.values()], [one.verdict for one in decided.values()]
    said = [verdict.reasons if verdict.outcome in ADVERSE else verdict.score_reasons for verdict in verdicts]
    columns = [
        pl.Series("row", list(decided), pl.Int64),
        pl.Series("score", [verdict.score for verdict in verdicts], pl.Int64),
        pl.Series("pd", [verdict.pd for verdict in verdicts], pl.Float64),
    ]
    for rank in range(max(reasons, *map(len, said), 0)):
        ranked = [row[rank] if rank < len(row) else _NO_REASON for row in said]
        for at, (ending, dtype) in enumerate(_REASON_COLUMNS.items()):
            columns.append(pl.Series(f"reason_{rank + 1}{ending}", [reason[at] for reason in ranked], dtype))
    columns += [
        pl.Series("flags", [";".join(verdict.flags) for verdict in verdicts], pl.String),
        pl.Series("outcome", [verdict.outcome for verdict in verdicts], pl.String),
        pl.Series("entry", [case.entry for case in cases], pl.Int64),
        pl.Series("stage", [verdict.stage for verdict in verdicts], pl.String),
        *(
            pl.Series(name, [";".join(getattr(verdict, name)) for verdict in verdicts], pl.String)
            for name in ("fired", "unsettled", "missing")
        ),
    ]
    nothing = Terms()
    offers = [verdict.terms if verdict.outcome in OFFERS else nothing for verdict in verdicts]
    for at, (name, dtype) in enumerate(_OFFER_COLUMNS.items()):
        values: list[Any] = [offer[at] for offer in offers]
        columns.append(
            pl.Series(name, [one and float(one) for one in values] if dtype == pl.Float64 else values, dtype)
        )
    columns.append(pl.Series("final_outcome", [case.outcome if case.final else None for case in cases], pl.String))
    return pl.DataFrame(columns)


def in_input_order(
    parts: list[pl.DataFrame], ids: pl.Series, twins: Mapping[int, int], problems: Mapping[int, str]
) -> pl.DataFrame:
    """A row that was set aside has its id and its `problem`, and nothing else."""
    decided = pl.concat(sorted(parts, key=lambda part: -part.width), how="diagonal")
    rows = [None if row in problems else twins.get(row, row) for row in range(len(ids))]
    places = pl.DataFrame([ids.alias("id"), pl.Series("row", rows, pl.Int64)])
    causes = pl.Series("problem", list(map(problems.get, range(len(ids)))), pl.String)
    return places.join(decided, on="row", how="left", maintain_order="left").drop("row").with_columns(causes)
