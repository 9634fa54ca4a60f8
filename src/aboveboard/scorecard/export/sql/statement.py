"""The whole query: bins, points, score, reasons and flags."""

from aboveboard.errors import InputError
from aboveboard.scorecard.card import MAX_FEATURES, Method
from aboveboard.scorecard.export.sql.bins import Bins
from aboveboard.scorecard.export.sql.dialects import DIALECTS, DialectName, number
from aboveboard.scorecard.export.sql.points import look_up_points
from aboveboard.scorecard.export.sql.query import SOURCE, Query, case, chain, comment
from aboveboard.scorecard.export.sql.reasons import reason_columns
from aboveboard.scorecard.scorer import DEFAULT_REASONS, Scorecard


def to_sql(
    scorecard: Scorecard,
    *,
    dialect: DialectName = "portable",
    table: str = "applicants",
    id_column: str | None = None,
    reasons: int = DEFAULT_REASONS,
    method: Method | None = None,
) -> str:
    """One SELECT over `table` with the columns of `Scorecard.score`. `id_column` replaces the card's own."""
    if not 0 <= reasons <= MAX_FEATURES:
        raise InputError(f"A query cannot give {reasons} reasons. Ask for 0 to {MAX_FEATURES}.")
    if not all(table.split(".")):
        raise InputError(f"{table!r} is not the name of a table. Give NAME or SCHEMA.NAME, without quotes.")
    card, sql = scorecard.card, DIALECTS[dialect]
    query, shortfalls = Query(sql), scorecard.shortfall_tables(method)
    id_column = id_column or card.id_column
    identity = query.read("id", f"{SOURCE}.{sql.name(id_column)}" if id_column else sql.row_number)
    bins = Bins(query, card.tables)
    points = look_up_points(query, card.tables, bins.columns)

    faults = [(test, sql.string(f"unreadable:{column}")) for column, test in bins.unreadable.items()]
    fault = query.let("fault", case(faults, f"CAST(NULL AS {sql.text})"), "Text or infinity in place of a number")
    total = chain("+", [str(card.tables.base_points), *points.own, *points.pairs])
    score = query.let("score", case([(f"{fault} IS NULL", total)], "NULL"))
    even_odds, per_logit = number(card.calibration.even_odds_score), number(card.calibration.points_per_logit)
    logit = query.let("logit", f"({sql.as_double(score)} - {even_odds}) / {per_logit}")
    bounded = case([(f"{logit} > 700", 700), (f"{logit} < -700", -700)], logit)
    outputs = {"id": identity, "score": score, "pd": query.let("pd", f"1 / (1 + EXP({bounded}))")}
    outputs |= reason_columns(query, scorecard, shortfalls, points, score, reasons)
    raised = [case([(test, sql.string(f";{flag}"))], "''") for flag, test in bins.flags.items()]
    outputs["flags"] = query.let("flags", f"COALESCE({fault}, SUBSTR({chain('||', raised or [sql.string('')])}, 2))")

    heading = [f"Scorecard {card.name}, for {sql.engines}. Written by Aboveboard.", scorecard.hash]
    if reasons:
        group = "all applicants" if (method or card.reason_method) == "all" else "those just above the cut-off"
        heading.append(f"Reasons are measured from {group}.")
    selected = query.select(
        {sql.name(name): expression for name, expression in outputs.items()}, ".".join(map(sql.name, table.split(".")))
    )
    return "".join(map(comment, heading)) + selected
