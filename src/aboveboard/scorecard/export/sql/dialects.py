"""All that differs from one SQL engine to another."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from sqlglot import exp

from aboveboard.errors import InputError

DialectName = Literal["portable", "sqlite", "postgres", "duckdb", "snowflake", "spark"]


@dataclass(frozen=True)
class Dialect:
    engines: str
    quoting: str
    double: str = "DOUBLE PRECISION"
    text: str = "TEXT"
    row_number: str = "ROW_NUMBER() OVER ()"
    fence: str = ""  # ends a step, so that the planner does not paste its expressions into each place that uses them
    casts_any_text: bool = False  # 'abc' becomes 0, with no error
    spelling: str = "CAST({0} AS TEXT)"
    trimming: str = "{side}TRIM({text}, {characters})"

    def name(self, name: str) -> str:
        if self.quoting == "spark" and "${" in name:
            raise InputError(f"Spark would read part of the name {name!r} as a variable. Use a name without '${{'.")
        return exp.Identifier(this=_without_nul(name), quoted=True).sql(self.quoting)

    def string(self, text: str) -> str:
        literal = exp.Literal.string(_without_nul(text)).sql(self.quoting)
        # Spark fills in ${variables} even between quotes.
        return literal.replace("${", r"\u0024{") if self.quoting == "spark" else literal

    def strings(self, texts: Iterable[str]) -> str:
        literals = [self.string(text) for text in texts]
        return "(" + ",\n        ".join(", ".join(literals[at : at + 10]) for at in range(0, len(literals), 10)) + ")"

    def trim(self, text: str, characters: str, side: Literal["", "L", "R"] = "") -> str:
        word = {"": "BOTH", "L": "LEADING", "R": "TRAILING"}[side]
        return self.trimming.format(text=text, characters=self.string(characters), side=side, word=word)

    def as_double(self, expression: str) -> str:
        return f"CAST({expression} AS {self.double})"


DIALECTS: dict[DialectName, Dialect] = {
    "portable": Dialect(
        "SQLite, DuckDB and PostgreSQL", "sqlite", fence="LIMIT 1000000000000000 OFFSET 0", casts_any_text=True
    ),
    "sqlite": Dialect("SQLite", "sqlite", fence="LIMIT -1 OFFSET 0", casts_any_text=True),
    "postgres": Dialect("PostgreSQL", "postgres", fence="OFFSET 0"),
    "duckdb": Dialect("DuckDB", "duckdb"),
    "snowflake": Dialect("Snowflake", "snowflake", row_number="ROW_NUMBER() OVER (ORDER BY SEQ8())"),
    "spark": Dialect(
        "Spark",
        "spark",
        double="DOUBLE",
        text="STRING",
        row_number="ROW_NUMBER() OVER (ORDER BY MONOTONICALLY_INCREASING_ID())",
        # Spark writes a double of ten million or more with an exponent.
        spelling="COALESCE(CASE WHEN TYPEOF({0}) = 'double' AND CAST({0} AS STRING) LIKE '%E%' "
        "THEN CAST(TRY_CAST(CAST({0} AS STRING) AS DECIMAL(38, 18)) AS STRING) END, CAST({0} AS STRING))",
        trimming="TRIM({word} {characters} FROM {text})",
    ),
}


def number(value: float) -> str:
    """A literal that each engine reads as this very double. Without an exponent, some would read a decimal."""
    if float(value).is_integer() and abs(value) < 2**53:
        return str(int(value))
    text = repr(value)
    # SQLite rounds twice, and so misreads digits that fall almost half-way between two doubles.
    if abs(Fraction(text) - Fraction(value)) > 0.45 * (abs(value) - math.nextafter(abs(value), 0)):
        text = f"{value:.17e}"
    return text if "e" in text else f"{text}e0"


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise InputError(f"SQL cannot hold the NUL character in {text!r}. Remove it, and train again.")
    return text
