"""What a spec may not score, judged before any loan is fitted on (12 CFR 1002.6(b))."""

from collections.abc import Collection

import numpy as np

from aboveboard.errors import InputError
from aboveboard.fairness.bases import Basis, basis_of, is_geography
from aboveboard.fairness.groups import source_columns
from aboveboard.scorecard.asked import Asked
from aboveboard.scorecard.outline import feature_columns
from aboveboard.scorecard.spec import Spec
from aboveboard.tables import Table
from aboveboard.tables.source import folded

USUAL_AGES = (16, 100)

AREA_REMEDY = (
    "Replace it by facts about the area with `lookup` (median income, say), or keep it with a written `justification`."
)


def screen(spec: Spec) -> Spec:
    """The spec with `age = true` on each applicant's age. One that scores what it may not is refused."""
    ages = _age_columns(spec)
    features = {}
    for name, feature in spec.features.items():
        _refuse_bases(spec, name)
        _refuse_protected(spec, name, ages)
        _refuse_uncertified_age(spec, name, ages)
        if is_raw_area(spec, name) and not feature.justification and not names_groups(spec):
            raise InputError(
                f"features.{name} scores a small area's code, which can stand in for race (redlining). {AREA_REMEDY}"
            )
        is_age = not (feature.formula or feature.text) and folded(feature_columns(spec, name)[0]) in ages
        features[name] = feature.replace(age=True) if is_age else feature
    return spec.replace(features=features)


def refuse_question(name: str, asked: Asked) -> None:
    """Age is refused too: the rule for 62 and over cannot be proved of an answer."""
    for words in (name, asked.question, *(part for option in asked.options for part in option)):
        if basis := basis_of(words):
            raise InputError(
                f"features.{name}: {words!r} asks about a prohibited basis ({basis}), which no score may use. "
                "Remove the feature or, if the words mislead, put them another way."
            )


def refuse_advisory_columns(spec: Spec) -> None:
    barred = {folded(spec.target.column)}.union(*(_attribute_columns(spec, each) for each in spec.protected))
    for column in spec.advisory.text if spec.advisory else ():
        if folded(column) in barred or basis_of(column):
            raise InputError(f"advisory.text: {column!r} is protected, or is the outcome. No score may read it.")


def require_ages_in_years(spec: Spec, table: Table) -> None:
    """The proof about age 62 would be empty on a year of birth, or on a standardised age."""
    for name, feature in spec.features.items():
        if feature.age and not (feature.is_text or feature.formula or feature.lookup):
            (column,) = feature_columns(spec, name)
            values = table.numbers(column) if table.kind(column) != "date" else np.zeros(1)
            ages = values[~np.isnan(values) & ~np.isin(values, [code.value for code in feature.special])]
            if ages.size and not USUAL_AGES[0] <= np.median(ages) <= USUAL_AGES[1]:
                raise InputError(
                    f"{table.origin}, column {column!r} is taken for an applicant's age, but does not hold years, so "
                    f"the rule for 62 and over cannot be proved. Give the age in years or, if it is no person's age, "
                    f"set `age = false` under features.{name}."
                )


def names_groups(spec: Spec) -> bool:
    return bool(spec.protected or spec.fairness.estimate)


def is_raw_area(spec: Spec, name: str) -> bool:
    feature = spec.features[name]
    names = [*feature_columns(spec, name), *([] if feature.formula else [name])]
    return feature.lookup is None and any(map(is_geography, names))


def is_scored_age(spec: Spec, name: str, attribute: str) -> bool:
    """Whether a feature reads the age that the attribute is made from. Age is no proxy for itself."""
    ages = columns_read(spec, name) & _age_columns(spec)
    if not ages or attribute not in spec.protected:
        return False
    sources = _attribute_columns(spec, attribute)
    return bool(ages & sources) or Basis.AGE in map(basis_of, (attribute, *sources))


def dependents(spec: Spec, name: str) -> list[str]:
    """The formulas that cannot do without this feature, as it declares their column's special codes or age rule."""
    feature = spec.features[name]
    if feature.formula or not (feature.special or feature.age):
        return []
    column = columns_read(spec, name)
    return [other for other, given in spec.features.items() if given.formula and column <= columns_read(spec, other)]


def without(spec: Spec, names: Collection[str]) -> Spec:
    return spec.replace(features={name: given for name, given in spec.features.items() if name not in names})


def columns_read(spec: Spec, name: str) -> set[str]:
    return set(map(folded, feature_columns(spec, name)))


def _attribute_columns(spec: Spec, attribute: str) -> set[str]:
    return set(map(folded, source_columns(attribute, spec.protected[attribute])))


def _age_columns(spec: Spec) -> set[str]:
    """The columns that are scored as an applicant's age."""
    listed = [_attribute_columns(spec, each) for each in spec.protected if basis_of(each) is Basis.AGE]
    found = set()
    for name, feature in spec.features.items():
        if feature.formula is None and not feature.text and feature.age is not False:
            (column,) = feature_columns(spec, name)
            if feature.age or {folded(column)} in listed or Basis.AGE in map(basis_of, (name, column)):
                found.add(folded(column))
    return found


def _refuse_bases(spec: Spec, name: str) -> None:
    lookup = spec.features[name].lookup
    for word in (*feature_columns(spec, name), *([lookup.column] if lookup else []), name):
        if (basis := basis_of(word)) not in (None, Basis.AGE):
            raise InputError(
                f"features.{name}: {word!r} names a prohibited basis ({basis}), which no score may use. Remove the "
                "feature; under [protected] the column is read for testing only. If the name misleads, rename it."
            )


def _refuse_protected(spec: Spec, name: str, ages: set[str]) -> None:
    roles = {column: f"protected.{each}" for each in spec.protected for column in _attribute_columns(spec, each) - ages}
    if estimate := spec.fairness.estimate:
        # An area may key a lookup, whose result the gate then measures.
        sources = [estimate.surname] if spec.features[name].lookup else [estimate.surname, estimate.area]
        roles |= dict.fromkeys(map(folded, sources), "fairness.estimate")
    for column in feature_columns(spec, name):
        if role := roles.get(folded(column)):
            raise InputError(
                f"features.{name} reads {column!r}, which {role} reads for testing only. Remove the feature: "
                "a protected attribute may never change a score."
            )


def _refuse_uncertified_age(spec: Spec, name: str, ages: set[str]) -> None:
    """The certificate follows an age through a formula only from a feature that scores the age itself."""
    feature = spec.features[name]
    if feature.formula is None or feature.age is False:
        return
    cleared = {
        column
        for other, given in spec.features.items()
        if given.age is False and given.formula is None
        for column in columns_read(spec, other)
    }
    columns = [column for column in feature_columns(spec, name) if folded(column) not in ages | cleared]
    for word in (*columns, *([] if columns_read(spec, name) & ages else [name])):
        if basis_of(word) is Basis.AGE:
            raise InputError(
                f"features.{name}: {word!r} is an applicant's age, and the rule for 62 and over cannot be proved "
                'through a formula alone. Score the column of years too, with risk = "falls", or remove the formula. '
                "If it is no person's age, set `age = false`."
            )
