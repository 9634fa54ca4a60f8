"""A card as a PMML 4.4 Scorecard, whose outputs are the score, `pd` and the flags."""

import itertools
import re
import sys
from collections.abc import Mapping
from xml.etree.ElementTree import Element, indent, tostring

import aboveboard
from aboveboard.errors import InputError
from aboveboard.scorecard.card import Feature, Pair
from aboveboard.scorecard.export import levels
from aboveboard.scorecard.export.arithmetic import Arithmetic, Primitive
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.wording import number_text

NAMESPACE = "http://www.dmg.org/PMML-4_4"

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
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(scorecard: Scorecard) -> str:
    card, tables = scorecard.card, scorecard.tables
    fields = _Fields(scorecard)
    arithmetic = Arithmetic(tables, fields)
    bins = {feature.name: fields.bin(feature, arithmetic.results) for feature in tables.features}
    characteristics = [
        *(_own_points(feature, bins[feature.name]) for feature in tables.features),
        *(_pair_points(pair, bins) for pair in tables.pairs),
    ]
    unseen = {
        f"unseen:{feature.name}": _apply("isIn", _field(bins[feature.name]), *map(_constant, places))
        for feature in tables.features
        if (places := [place for place, bin in enumerate(feature.bins) if not bin.seen])
    }
    target = fields.free_name("total points")
    model = _tag(
        "Scorecard",
        _tag(
            "MiningSchema",
            *(_tag("MiningField", name=column, invalidValueTreatment="returnInvalid") for column in tables.columns),
            _tag("MiningField", name=target, usageType="target"),
        ),
        _outputs(scorecard, fields, unseen | arithmetic.flags),
        _tag("LocalTransformations", *fields.derived),
        _tag("Characteristics", *characteristics),
        modelName=card.name,
        functionName="regression",
        initialScore=tables.base_points,
        useReasonCodes="false",
    )
    declared = [*map(fields.declared, tables.columns), _tag("DataField", name=target, **_typed("double"))]
    application = _tag("Application", name="Aboveboard", version=aboveboard.__version__)
    document = _tag(
        "PMML",
        _tag("Header", application, description=card.name, modelVersion=scorecard.hash),
        _tag("DataDictionary", *declared, numberOfFields=len(declared)),
        model,
        xmlns=NAMESPACE,
        version="4.4",
    )
    indent(document)
    # A parser would read a bare carriage return as a line feed.
    text = tostring(document, "unicode").replace("\r", "&#13;")
    if found := _NOT_XML.search(text):
        raise InputError(f"XML cannot hold the character {found[0]!r} in the card's text. Remove it, and train again.")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


class _Fields:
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
            return _tag("DataField", name=column, **_typed("string"))
        finite = _tag(
            "Interval", closure="closedClosed", leftMargin=-sys.float_info.max, rightMargin=sys.float_info.max
        )
        spellings = sorted({"NaN", *levels.MARKERS, *map(str.upper, levels.MARKERS)})
        markers = (_tag("Value", value=spelling, property="missing") for spelling in spellings)
        return _tag("DataField", finite, *markers, name=column, **_typed("double"))

    def number(self, value: float) -> Element:
        return _constant(float(value))

    def missing(self) -> Element:
        return _tag("Constant", dataType="double", missing="true")

    def input(self, column: str) -> Element:
        if column not in self._texts:
            return _field(column)
        is_marker = _is_marker(_apply("lowercase", _apply("trimBlanks", _field(column))))
        text = _apply("if", _apply("not", is_marker), _field(column))
        return _field(self._derive(f"{column} as a number", text, "double"))

    def apply(self, primitive: Primitive, *arguments: Element) -> Element:
        return _apply(_FUNCTIONS.get(primitive, primitive), *arguments)

    def choose(self, test: Element, then: Element, otherwise: Element) -> Element:
        return _apply("if", test, then, otherwise)

    def keep(self, term: Element, label: str) -> Element:
        return _field(self._derive(label, term, "double"))

    def bin(self, feature: Feature, results: Mapping[str, Element]) -> str:
        if feature.reads_text:
            placed = self._bin_of_level(feature)
        else:
            placed = _bin_of_number(feature, self.input(feature.column) if feature.column else results[feature.name])
        return self._derive(f"bin of {feature.name}", placed, "integer")

    def _bin_of_level(self, feature: Feature) -> Element:
        """By way of `tables.level_key`, then `Lookup.key`."""
        known = levels.bins_by_key(feature)
        padding = f"[{levels.PADDING}]+"
        text = _apply("lowercase", _replace(_field(str(feature.column)), f"^{padding}|{padding}$", ""))
        for parts, letter in levels.compositions(known).items():
            text = _field(self._derive(f"text of {feature.name}", _replace(text, parts, letter), "string"))
        text = _replace(_replace(text, rf"^({_WHOLE})\.0+$", "$1"), rf"^({_WHOLE}\.[0-9]*[1-9])0+$", "$1")
        text = _field(self._derive(f"text of {feature.name}", text, "string"))
        key = text
        if feature.lookup and (width := feature.lookup.width):
            padded = _replace(_apply("concat", _constant("0" * width), text), f"^0*([0-9]{{{width}}})$", "$1")
            is_short = _apply("matches", text, _constant(f"^[0-9]{{1,{width}}}$"))
            key = _apply("if", is_short, padded, _replace(text, rf"^([\s\S]{{{width}}})[\s\S]+$", "$1"))
        level = self._derive(f"level of {feature.name}", _apply("if", _apply("not", _is_marker(text)), key), "string")
        rows = (_tag("row", _tag("level", text=key), _tag("bin", text=str(place))) for key, place in known.items())
        return _tag(
            "MapValues",
            _tag("FieldColumnPair", field=level, column="level"),
            _tag("InlineTable", *rows),
            outputColumn="bin",
            dataType="integer",
            mapMissingTo=feature.missing_bin,
            defaultValue=len(feature.bins) - 1,
        )

    def _derive(self, label: str, expression: Element, kind: str) -> str:
        self.derived.append(_tag("DerivedField", expression, name=(name := self.free_name(label)), **_typed(kind)))
        return name


def _bin_of_number(feature: Feature, value: Element) -> Element:
    ends = itertools.pairwise([-sys.float_info.max, *feature.thresholds, None])
    ranges = enumerate(_tag("Interval", closure="closedOpen", leftMargin=low, rightMargin=high) for low, high in ends)
    scale = (_tag("DiscretizeBin", interval, binValue=place) for place, interval in ranges)
    placed = _tag("Discretize", *scale, field=value.attrib["field"], dataType="integer")
    for place, bin in enumerate(feature.bins):
        if bin.value is not None:
            placed = _apply("if", _apply("equal", value, _constant(bin.value)), _constant(place), placed)
    return _apply("if", _apply("isMissing", value), _constant(feature.missing_bin), placed)


def _own_points(feature: Feature, bin: str) -> Element:
    attributes = (
        _tag(
            "Attribute",
            _tag("Extension", name="label", value=each.label),
            _tag("SimplePredicate", field=bin, operator="equal", value=place),
            partialScore=each.points,
        )
        for place, each in enumerate(feature.bins)
    )
    return _tag("Characteristic", *attributes, name=feature.name)


def _pair_points(pair: Pair, bins: Mapping[str, str]) -> Element:
    def among(side: int, slot: int) -> Element:
        places = [str(place) for place, each in enumerate((pair.rows, pair.columns)[side]) if each == slot]
        members = _tag("Array", text=" ".join(places), type="int", n=len(places))
        return _tag("SimpleSetPredicate", members, field=bins[pair.features[side]], booleanOperator="isIn")

    attributes = (
        _tag(
            "Attribute",
            _tag("CompoundPredicate", among(0, row), among(1, column), booleanOperator="and"),
            partialScore=points,
        )
        for row, line in enumerate(pair.points)
        for column, points in enumerate(line)
    )
    return _tag("Characteristic", *attributes, name=" & ".join(pair.features))


def _outputs(scorecard: Scorecard, fields: _Fields, flags: Mapping[str, Element]) -> Element:
    calibration, score = scorecard.card.calibration, fields.free_name("score")
    distance = _apply("-", _field(score), _constant(calibration.even_odds_score))
    logit = _apply("min", _apply("/", distance, _constant(calibration.points_per_logit)), _constant(700.0))
    pd = _apply("/", _constant(1.0), _apply("+", _constant(1.0), _apply("exp", logit)))
    raised = [
        _apply("if", test, _constant(f";{flag}"), _constant(";"), mapMissingTo=";") for flag, test in flags.items()
    ]
    joined = _replace(_replace(_apply("concat", _constant(";"), _constant(";"), *raised), ";+", ";"), "^;|;$", "")
    return _tag(
        "Output",
        _tag("OutputField", name=score, feature="predictedValue", dataType="integer", optype="continuous"),
        _tag("OutputField", pd, name=fields.free_name("pd"), feature="transformedValue", **_typed("double")),
        _tag("OutputField", joined, name=fields.free_name("flags"), feature="transformedValue", **_typed("string")),
    )


def _tag(tag: str, /, *children: Element, text: str | None = None, **attributes: object) -> Element:
    element = Element(tag, {name: str(value) for name, value in attributes.items() if value is not None})
    element.extend(children)
    element.text = text
    return element


def _typed(kind: str) -> dict[str, str]:
    return {"dataType": kind, "optype": "continuous" if kind == "double" else "categorical"}


def _apply(function: str, *arguments: Element, **attributes: str) -> Element:
    return _tag("Apply", *arguments, function=function, **attributes)


def _field(name: str) -> Element:
    return _tag("FieldRef", field=name)


def _constant(value: float | str) -> Element:
    kind = "string" if isinstance(value, str) else "integer" if isinstance(value, int) else "double"
    return _tag("Constant", text=value if isinstance(value, str) else number_text(value), dataType=kind)


def _replace(text: Element, pattern: str, replacement: str) -> Element:
    return _apply("replace", text, _constant(pattern), _constant(replacement))


def _is_marker(text: Element) -> Element:
    return _apply("matches", text, _constant(f"^({'|'.join(levels.MARKERS)})$"))
