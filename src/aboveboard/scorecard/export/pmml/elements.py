"""Shorthand for the elements that PMML expressions are made of."""

from xml.etree.ElementTree import Element

from aboveboard.scorecard.wording import number_text


def tag(kind: str, /, *children: Element, text: str | None = None, **attributes: object) -> Element:
    element = Element(kind, {name: str(value) for name, value in attributes.items() if value is not None})
    element.extend(children)
    element.text = text
    return element


def typed(kind: str) -> dict[str, str]:
    return {"dataType": kind, "optype": "continuous" if kind == "double" else "categorical"}


def call(function: str, *arguments: Element) -> Element:
    return tag("Apply", *arguments, function=function)


def field(name: str) -> Element:
    return tag("FieldRef", field=name)


def constant(value: float | str) -> Element:
    kind = "string" if isinstance(value, str) else "integer" if isinstance(value, int) else "double"
    return tag("Constant", text=value if isinstance(value, str) else number_text(value), dataType=kind)


def replace(text: Element, pattern: str, replacement: str) -> Element:
    return call("replace", text, constant(pattern), constant(replacement))


def if_present(reader: Element, expression: Element, *otherwise: Element) -> Element:
    """The expression, if no field that `reader` uses is missing. A comparison or an `if` may stop at one that is."""
    for name in dict.fromkeys(each.attrib["field"] for each in reader.iter("FieldRef")):
        expression = call("if", call("isNotMissing", field(name)), expression, *otherwise)
    return expression
