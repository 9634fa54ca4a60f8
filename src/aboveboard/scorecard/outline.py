"""A spec's features as a card's, before any is binned: their sources, wording and off-scale bins."""

import re
from collections.abc import Sequence

import numpy as np

from aboveboard import formulas, tables
from aboveboard.errors import InputError
from aboveboard.scorecard import wording
from aboveboard.scorecard.asked import TEXT_FLAGS, answer_column
from aboveboard.scorecard.card import MAX_BINS, Bin, Feature, Lookup, NumberInput, Outcome, Tables
from aboveboard.scorecard.certificate import certify
from aboveboard.scorecard.directions import floors_needed
from aboveboard.scorecard.inputs import without_special_codes
from aboveboard.scorecard.spec import FeatureSpec, LookupSpec, Spec, Value
from aboveboard.tables import Table, level_key

_DECISION_WORDS = re.compile(r"reject|den(y|ie)|declin|refus|approv|decision|action.taken")


def columns_of(spec: Spec) -> list[str]:
    """Every column of the loans that the spec's features read."""
    return list(dict.fromkeys(column for name in spec.features for column in feature_columns(spec, name)))


def feature_columns(spec: Spec, name: str) -> tuple[str, ...]:
    feature = spec.features[name]
    if feature.formula is None:
        return feature.text or (feature.lookup.key if feature.lookup else feature.column or name,)
    try:
        return formulas.parse(feature.formula).columns
    except InputError as error:
        raise InputError(f"features.{name}.formula: {error}") from None


def outcome_of(spec: Spec) -> Outcome:
    target = spec.target
    bad, good = level_keys(target.bad, "target.bad"), level_keys(target.good or (), "target.good")
    if both := set(bad) & set(good):
        raise InputError(f"target: {sorted(both)} cannot be both good and bad. List each value once.")
    is_decision = _DECISION_WORDS.search(" ".join([target.column.lower(), *bad]))
    return Outcome(
        column=target.column,
        bad=bad,
        good=good if target.good is not None else None,
        kind=target.kind or ("decision" if is_decision else "outcome"),
        window_months=target.window_months,
        bad_date=target.bad_date,
    )


def level_keys(values: Sequence[Value], place: str) -> tuple[str, ...]:
    keys = [level_key(value) for value in values]
    if None in keys:
        raise InputError(f"{place}: {values[keys.index(None)]!r} means a missing value. Remove it from the list.")
    return tuple(dict.fromkeys(map(str, keys)))


def outline(spec: Spec, table: Table) -> Tables:
    """Tables of zero points, each with one bin on its scale. A spec whose directions cannot be proved is refused."""
    _check_columns(spec, table)
    labels = wording.labels_of(spec)
    reads = {
        name: (answer_column(name),) if given.text else feature_columns(spec, name)
        for name, given in spec.features.items()
    }
    features = tuple(_feature(spec, name, labels, reads) for name in spec.features)
    inputs = []
    for column in dict.fromkeys(column for each in features if not each.reads_text for column in each.columns):
        direct = [spec.features[each.name] for each in features if each.column == column]
        codes = sorted({code.value for feature in direct for code in feature.special})
        inputs.append(NumberInput(name=column, style=table.number_style(column), special=tuple(codes)))
    outlined = Tables(base_points=0, inputs=tuple(inputs), features=features)
    operands = {column for feature in features if feature.formula for column in feature.columns}
    never_negative = [
        number.name
        for number in inputs
        if number.name in operands
        and not (without_special_codes(table.numbers(number.name, number.style), number) < 0).any()
    ]
    floors = floors_needed(outlined, never_negative)
    outlined = outlined.replace(inputs=tuple(number.replace(nonnegative=number.name in floors) for number in inputs))
    certify(outlined).require("The spec")
    return outlined


def _check_columns(spec: Spec, table: Table) -> None:
    spellings: dict[str, str] = {}
    for column in columns_of(spec):
        if (other := spellings.setdefault(table.resolve(column), column)) != column:
            raise InputError(f"The spec calls one column both {other!r} and {column!r}. Use one spelling.")
    for role, reserved in {
        "the outcome": spec.target.column,
        "the date of the bad outcome": spec.target.bad_date,
    }.items():
        if reserved and table.has(reserved) and table.resolve(reserved) in spellings:
            raise InputError(f"Column {reserved!r} is {role}, so no feature may read it. Remove it from [features].")
    answers = [answer_column(name) for name, given in spec.features.items() if given.text]
    for column in [*answers, TEXT_FLAGS] if answers else ():
        if table.resolve(column) in spellings:
            raise InputError(f"{column!r} is filled in from text, so no other feature may read it. Rename one.")


def _feature(spec: Spec, name: str, labels: dict[str, str], reads: dict[str, tuple[str, ...]]) -> Feature:
    given, label, columns = spec.features[name], labels[name], reads[name]
    if given.age and given.risk == "rises":
        raise InputError(
            f'features.{name}: age cannot have risk "rises", as 62 and over may not lose points. Use "free".'
        )
    if len(given.special) > MAX_BINS // 2:
        raise InputError(f"features.{name}: over {MAX_BINS // 2} special codes. Make it a category instead.")
    moves_too = [labels[other] for other in spec.features if other != name and columns[0] in reads[other]]
    is_vouched_for = given.risk != "free" or given.formula or given.lookup
    return Feature(
        name=name,
        label=label,
        risk=given.risk,
        column=None if given.formula is not None else columns[0],
        formula=given.formula,
        lookup=_lookup(given.lookup) if given.lookup else None,
        asked=given.asked,
        code=given.code,
        group=given.group,
        age=bool(given.age),
        changeable=not (given.age or given.is_text or given.lookup or given.text)
        if given.changeable is None
        else given.changeable,
        wording=None
        if given.risk == "category"
        else wording.scale_wording(given, label, [] if is_vouched_for else moves_too),
        bins=(_whole_scale(given, label), *_off_scale_bins(spec, given, label)),
    )


def _whole_scale(given: FeatureSpec, label: str) -> Bin:
    if given.is_text:
        return Bin(
            kind="levels",
            levels=("",),
            label="no level seen",
            points=0,
            seen=False,
            reason=wording.unseen_reason(label),
        )
    return Bin(kind="range", label=wording.range_label(None, None), points=0)


def _off_scale_bins(spec: Spec, given: FeatureSpec, label: str) -> list[Bin]:
    bins = [
        Bin(
            kind="special",
            value=code.value,
            label=f"code {wording.number_text(code.value)}",
            points=0,
            limit=code.limit,
            reason=wording.special_reason(spec, code, label),
        )
        for code in given.special
    ]
    bins.append(
        Bin(
            kind="missing",
            label="missing",
            points=0,
            limit=given.missing_limit,
            reason=wording.missing_reason(given, label),
        )
    )
    if given.is_text or given.lookup:
        bins.append(
            Bin(kind="unseen", label="any other value", points=0, seen=False, reason=wording.unseen_reason(label))
        )
    return bins


def _lookup(given: LookupSpec) -> Lookup:
    key_column = given.table_key or given.key
    table = tables.read(given.table, columns=[key_column, given.column])
    levels, numbers = table.levels(key_column), table.numbers(given.column)
    # Codes of one length, such as ZIP codes, lose their zeros in spreadsheets and gain suffixes on forms.
    lookup = Lookup(values={}, width=max(map(len, levels.keys)) if _are_fixed_codes(levels.keys, key_column) else None)
    values: dict[str, float | None] = {}
    for row in np.flatnonzero(levels.codes >= 0):
        value = None if np.isnan(numbers[row]) else float(numbers[row])
        if values.setdefault(lookup.key(levels.keys[levels.codes[row]]), value) != value:
            raise InputError(
                f"{table.place(int(row), key_column)}: this key already has another value. Keep one row for it."
            )
    return lookup.replace(values=dict(sorted(values.items())))


def _are_fixed_codes(keys: list[str], column: str) -> bool:
    return bool(keys) and all(key.isdigit() for key in keys) and bool(re.search("zip|post", column.lower()))
