"""The document: its declared fields, its tables of points, and its outputs."""

import re
from collections.abc import Mapping
from xml.etree.ElementTree import Element, indent, tostring

import aboveboard
from aboveboard.errors import InputError
from aboveboard.scorecard.card import Feature, Pair
from aboveboard.scorecard.export.arithmetic import Arithmetic
from aboveboard.scorecard.export.pmml.elements import call, constant, field, if_present, replace, tag, typed
from aboveboard.scorecard.export.pmml.fields import Fields
from aboveboard.scorecard.scorer import Scorecard

NAMESPACE = "http://www.dmg.org/PMML-4_4"

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_pmml(scorecard: Scorecard) -> str:
    card, tables = scorecard.card, scorecard.tables
    fields = Fields(scorecard)
    arithmetic = Arithmetic(tables, fields)
    bins = {feature.name: fields.bin(feature, arithmetic.results) for feature in tables.features}
    characteristics = [
        *(_own_points(feature, bins[feature.name]) for feature in tables.features),
        *(_pair_points(pair, bins) for pair in tables.pairs),
    ]
    unseen = {
        f"unseen:{feature.name}": call("isIn", field(bins[feature.name]), *map(constant, places))
        for feature in tables.features
        if (places := [place for place, bin in enumerate(feature.bins) if not bin.seen])
    }
    target = fields.free_name("total points")
    model = tag(
        "Scorecard",
        tag(
            "MiningSchema",
            *(tag("MiningField", name=column, invalidValueTreatment="returnInvalid") for column in tables.columns),
            tag("MiningField", name=target, usageType="target"),
        ),
        _outputs(scorecard, fields, unseen | arithmetic.flags),
        tag("LocalTransformations", *fields.derived),
        tag("Characteristics", *characteristics),
        modelName=card.name,
        functionName="regression",
        initialScore=tables.base_points,
        useReasonCodes="false",
    )
    declared = [*map(fields.declared, tables.columns), tag("DataField", name=target, **typed("double"))]
    application = tag("Application", name="Aboveboard", version=aboveboard.__version__)
    document = tag(
        "PMML",
        tag("Header", application, description=card.name, modelVersion=scorecard.hash),
        tag("DataDictionary", *declared, numberOfFields=len(declared)),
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


def _own_points(feature: Feature, bin: str) -> Element:
    attributes = (
        tag(
            "Attribute",
            tag("Extension", name="label", value=each.label),
            tag("SimplePredicate", field=bin, operator="equal", value=place),
            partialScore=each.points,
        )
        for place, each in enumerate(feature.bins)
    )
    return tag("Characteristic", *attributes, name=feature.name)


def _pair_points(pair: Pair, bins: Mapping[str, str]) -> Element:
    def among(side: int, slot: int) -> Element:
        places = [str(place) for place, each in enumerate((pair.rows, pair.columns)[side]) if each == slot]
        members = tag("Array", text=" ".join(places), type="int", n=len(places))
        return tag("SimpleSetPredicate", members, field=bins[pair.features[side]], booleanOperator="isIn")

    attributes = (
        tag(
            "Attribute",
            tag("CompoundPredicate", among(0, row), among(1, column), booleanOperator="and"),
            partialScore=points,
        )
        for row, line in enumerate(pair.points)
        for column, points in enumerate(line)
    )
    return tag("Characteristic", *attributes, name=" & ".join(pair.features))


def _outputs(scorecard: Scorecard, fields: Fields, flags: Mapping[str, Element]) -> Element:
    calibration, score = scorecard.card.calibration, fields.free_name("score")
    distance = call("-", field(score), constant(calibration.even_odds_score))
    logit = call("min", call("/", distance, constant(calibration.points_per_logit)), constant(700.0))
    pd = call("/", constant(1.0), call("+", constant(1.0), call("exp", logit)))
    nothing = constant(";")
    raised = [
        if_present(test, call("if", test, constant(f";{flag}"), nothing), nothing) for flag, test in flags.items()
    ]
    joined = replace(replace(call("concat", nothing, nothing, *raised), ";+", ";"), "^;|;$", "")
    return tag(
        "Output",
        tag("OutputField", name=score, feature="predictedValue", dataType="integer", optype="continuous"),
        tag("OutputField", pd, name=fields.free_name("pd"), feature="transformedValue", **typed("double")),
        tag("OutputField", joined, name=fields.free_name("flags"), feature="transformedValue", **typed("string")),
    )
