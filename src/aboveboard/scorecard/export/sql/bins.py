"""From the columns of a table, whatever their types, to each feature's bin."""

import string
from collections.abc import Mapping

from aboveboard.scorecard.card import Feature, Tables
from aboveboard.scorecard.export import levels
from aboveboard.scorecard.export.arithmetic import Arithmetic, Primitive
from aboveboard.scorecard.export.sql.dialects import number
from aboveboard.scorecard.export.sql.query import SOURCE, Query, case

_UNREADABLE = "1e308"
_REPLACEMENTS_AT_ONCE = 12  # SQLite's parser takes little nesting
_PRIMITIVES = {
    "abs": "ABS({})",
    "sqrt": "SQRT({})",
    "log": "LN({})",
    "is_missing": "({} IS NULL)",
    "==": "({} = {})",
    "!=": "({} <> {})",
}


class SqlNotation:
    def __init__(self, query: Query, numbers: Mapping[str, str]) -> None:
        self._query, self._numbers = query, numbers

    def number(self, value: float) -> str:
        return self._query.dialect.as_double(number(value))

    def missing(self) -> str:
        return "NULL"

    def input(self, column: str) -> str:
        return self._numbers[column]

    def apply(self, primitive: Primitive, *arguments: str) -> str:
        return _PRIMITIVES.get(primitive, f"({{}} {primitive} {{}})").format(*arguments)

    def choose(self, test: str, then: str, otherwise: str) -> str:
        return case([(test, then), (f"NOT {test}", otherwise)], "NULL")

    def keep(self, term: str, label: str) -> str:
        return self._query.let("value", term, label)


class Bins:
    """`columns` names each feature's bin. `flags` and `unreadable` hold tests, by flag and by column."""

    def __init__(self, query: Query, tables: Tables) -> None:
        self._query, self._dialect = query, query.dialect
        numbers = {each.name: self._number(each.name) for each in tables.inputs}
        arithmetic = Arithmetic(tables, SqlNotation(query, numbers))
        self.columns, self.flags = [], {}
        for feature in tables.features:
            if feature.reads_text:
                placed = self._bin_of_level(feature)
            else:
                value = arithmetic.results[feature.name] if feature.column is None else numbers[feature.column]
                placed = _bin_of_number(feature, value)
            self.columns.append(bin := query.let("bin", placed, feature.label))
            if unseen := [str(place) for place, each in enumerate(feature.bins) if not each.seen]:
                self.flags[f"unseen:{feature.name}"] = f"{bin} IN ({', '.join(unseen)})"
        self.flags |= arithmetic.flags
        self.unreadable = {column: f"ABS({value}) >= {_UNREADABLE}" for column, value in numbers.items()}

    def _number(self, column: str) -> str:
        """A double. The markers of a missing value include the text of NaN, which engines sort above every number."""
        dialect = self._dialect
        cell = self._query.read("cell", f"{SOURCE}.{dialect.name(column)}")
        value, text = dialect.as_double(cell), f"LOWER(TRIM(CAST({cell} AS {dialect.text})))"
        branches = [(f"{text} IN {dialect.strings([*levels.MARKERS, '-nan'])}", "NULL")]
        if dialect.casts_any_text:
            # Text equals its cast only if all of it is a number. A very long integer never does.
            branches.append((f"{value} <> {cell} AND ABS({value}) < {2**53}", _UNREADABLE))
        return self._query.let("number", case(branches, value), column)

    def _bin_of_level(self, feature: Feature) -> str:
        dialect, known = self._dialect, levels.bins_by_key(feature)
        key = self._key(str(feature.column), list(known))
        missing = f"{key} IS NULL OR {key} IN {dialect.strings(levels.MARKERS)}"
        if feature.lookup and (width := feature.lookup.width):
            is_short = f"LENGTH({key}) < {width} AND {dialect.trim(key, string.digits, 'L')} = ''"
            padded = f"SUBSTR('{'0' * width}' || {key}, LENGTH({key}) + 1)"
            key = self._query.let("code", case([(is_short, padded)], f"SUBSTR({key}, 1, {width})"))
        by_bin: dict[int, list[str]] = {}
        for level, place in known.items():
            by_bin.setdefault(place, []).append(level)
        listed = [(f"{key} IN {dialect.strings(keys)}", place) for place, keys in sorted(by_bin.items())]
        return case([(missing, feature.missing_bin), *listed], len(feature.bins) - 1)

    def _key(self, column: str, keys: list[str]) -> str:
        """`tables.level_key`: trimmed, in lower case, and without a decimal's trailing zeros."""
        query, dialect = self._query, self._dialect
        spelling = dialect.spelling.format(f"{SOURCE}.{dialect.name(column)}")
        text = query.read("text", dialect.trim(spelling, levels.PADDING), column)
        lowered = self._replaced(f"LOWER({self._replaced(text, levels.capitals(keys))})", levels.respellings(keys))
        text = query.let("text", lowered)
        unsigned = query.let("text", case([(f"{text} LIKE '-%'", f"SUBSTR({text}, 2)")], text))
        is_decimal = (
            f"{text} LIKE '%0' AND {dialect.trim(unsigned, string.digits)} = '.' AND {unsigned} NOT LIKE '.%' "
            f"AND ({unsigned} NOT LIKE '0%' OR {unsigned} LIKE '0.%')"
        )
        return query.let("level", case([(is_decimal, dialect.trim(dialect.trim(text, "0", "R"), ".", "R"))], text))

    def _replaced(self, text: str, replacements: Mapping[str, str]) -> str:
        for count, (old, new) in enumerate(replacements.items(), start=1):
            text = f"REPLACE({text}, {self._dialect.string(old)}, {self._dialect.string(new)})"
            if count % _REPLACEMENTS_AT_ONCE == 0 or count == len(replacements):
                text = self._query.let("text", text)
        return text


def _bin_of_number(feature: Feature, value: str) -> str:
    codes = [(f"{value} = {number(bin.value)}", at) for at, bin in enumerate(feature.bins) if bin.value is not None]
    ranges = [(f"{value} < {number(threshold)}", at) for at, threshold in enumerate(feature.thresholds)]
    return case([(f"{value} IS NULL", feature.missing_bin), *codes, *ranges], len(ranges))
