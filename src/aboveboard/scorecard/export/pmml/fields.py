"""The fields of a PMML document, from the inputs to each feature's bin."""

import itertools
import re
import sys
from collections.abc import Mapping
from xml.etree.ElementTree import Element

from aboveboard.scorecard.card import Feature
from aboveboard.scorecard.export import levels
from aboveboard.scorecard.export.arithmetic import Primitive
from aboveboard.scorecard.export.pmml.elements import call, constant, field, if_present, replace, tag, typed
from aboveboard.scorecard.scorer import Scorecard

_FUNCTIONS = {
    "log": "ln",
    "<": "lessThan",
    "<=": "lessOrEqual",
    ">": "greaterThan",
    ">=": "greaterOrEqual",
    "==": "equal",
    "!=": "notEqual",
    "is_missing": "isMissing",
}
_WHOLE = "-?(0|[1-9][0-9]*)"


class Fields:
    """The derived fields that lead from the inputs to the bins. It is also the notation for formulas."""

    def __init__(self, scorecard: Scorecard) -> None:
        self.derived: list[Element] = []
        self._names = set(scorecard.tables.columns)
        self._texts = {feature.column for feature in scorecard.tables.features if feature.reads_text}

    def free_name(self, wanted: str) -> str:
        numbered = (f"{wanted}_{count}" for count in itertools.count(2))
        self._names.add(name := next(each for each in itertools.chain([wanted], numbered) if each not in self._names))
        return name

    def declared(self, column: str) -> Element:
        if column in self._texts:
            return tag("DataField", name=column, **typed("string"))
        finite = tag("Interval", closure="closedClosed", leftMargin=-sys.float_info.max, rightMargin=sys.float_info.max)
        spellings = sorted({"NaN", *levels.MARKERS, *map(str.upper, levels.MARKERS)})
        markers = (tag("Value", value=spelling, property="missing") for spelling in spellings)
        return tag("DataField", finite, *markers, name=column, **typed("double"))

    def number(self, value: float) -> Element:
        return constant(float(value))

    def missing(self) -> Element:
        return tag("Constant", dataType="double", missing="true")

    def input(self, column: str) -> Element:
        if column not in self._texts:
            return field(column)
        is_marker = _is_marker(call("lowercase", call("trimBlanks", _text(column))))
        text = call("if", call("not", is_marker), field(column))
        return field(self._derive(f"{column} as a number", text, "double"))

    def apply(self, primitive: Primitive, *arguments: Element) -> Element:
        applied = call(_FUNCTIONS.get(primitive, primitive), *arguments)
        return if_present(applied, applied) if primitive == "abs" else applied

    def choose(self, test: Element, then: Element, otherwise: Element) -> Element:
        chosen = call("if", test, then, otherwise)
        return chosen if test.get("function") == "isMissing" else if_present(test, chosen)

    def keep(self, term: Element, label: str) -> Element:
        return field(self._derive(label, term, "double"))

    def bin(self, feature: Feature, results: Mapping[str, Element]) -> str:
        if feature.reads_text:
            placed = self._bin_of_level(feature)
        else:
            placed = _bin_of_number(feature, self.input(feature.column) if feature.column else results[feature.name])
        return self._derive(f"bin of {feature.name}", placed, "integer")

    def _bin_of_level(self, feature: Feature) -> Element:
        """By way of `tables.level_key`, then `Lookup.key`."""
        known = levels.bins_by_key(feature)
        known = {_as_java_prints(key): place for key, place in known.items()} | known
        padding = f"[{levels.PADDING}]+"
        text = call("lowercase", replace(_text(str(feature.column)), f"^{padding}|{padding}$", ""))
        for parts, letter in levels.respellings(known).items():
            text = field(self._derive(f"text of {feature.name}", replace(text, parts, letter), "string"))
        text = replace(replace(text, rf"^({_WHOLE})\.0+$", "$1"), rf"^({_WHOLE}\.[0-9]*[1-9])0+$", "$1")
        text = field(self._derive(f"text of {feature.name}", text, "string"))
        key = text
        if feature.lookup and (width := feature.lookup.width):
            padded = replace(call("concat", constant("0" * width), text), f"^0*([0-9]{{{width}}})$", "$1")
            is_short = call("matches", text, constant(f"^[0-9]{{1,{width}}}$"))
            key = call("if", is_short, padded, replace(text, rf"^([\s\S]{{{width}}})[\s\S]+$", "$1"))
        level = self._derive(f"level of {feature.name}", call("if", call("not", _is_marker(text)), key), "string")
        rows = (tag("row", tag("level", text=key), tag("bin", text=str(place))) for key, place in known.items())
        return tag(
            "MapValues",
            tag("FieldColumnPair", field=level, column="level"),
            tag("InlineTable", *rows),
            outputColumn="bin",
            dataType="integer",
            mapMissingTo=feature.missing_bin,
            defaultValue=len(feature.bins) - 1,
        )

    def _derive(self, label: str, expression: Element, kind: str) -> str:
        self.derived.append(tag("DerivedField", expression, name=(name := self.free_name(label)), **typed(kind)))
        return name


def _bin_of_number(feature: Feature, value: Element) -> Element:
    ends = itertools.pairwise([-sys.float_info.max, *feature.thresholds, None])
    ranges = enumerate(tag("Interval", closure="closedOpen", leftMargin=low, rightMargin=high) for low, high in ends)
    scale = (tag("DiscretizeBin", interval, binValue=place) for place, interval in ranges)
    placed = tag("Discretize", *scale, field=value.attrib["field"], dataType="integer")
    for place, bin in enumerate(feature.bins):
        if bin.value is not None:
            placed = call("if", call("equal", value, constant(bin.value)), constant(place), placed)
    return call("if", call("isMissing", value), constant(feature.missing_bin), placed)


def _as_java_prints(key: str) -> str:
    """A code of ten million or more, given as a double, reaches the document as text with an exponent."""
    if not re.fullmatch("[1-9][0-9]{7,14}", key):
        return key
    return f"{key[0]}.{key[1:].rstrip('0') or '0'}e{len(key) - 1}"


def _text(column: str) -> Element:
    return tag("FieldRef", field=column, mapMissingTo="NA")


def _is_marker(text: Element) -> Element:
    return call("matches", text, constant(f"^({'|'.join(levels.MARKERS)})$"))
