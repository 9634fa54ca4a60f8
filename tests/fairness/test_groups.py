import numpy as np
import pandas as pd
import polars as pl
import portfolios
import pytest

from aboveboard import InputError, tables
from aboveboard.fairness.groups import attributes_of


def attribute(frame, name="g", **protected):
    table = tables.read(pl.DataFrame(frame) if isinstance(frame, dict) else frame)
    (found,) = attributes_of(portfolios.spec(protected={name: protected}), table)
    return found


def labels(found):
    return [found.groups[code] if code >= 0 else None for code in found.codes]


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"g": ["F", "F", "M", "M", None]}),
        pl.DataFrame({"g": ["F", " f", "M", "M", "nan"]}),
        pd.DataFrame({"g": ["F", "F", "M", "M", None]}),
        pd.DataFrame({"g": np.array(["F", "F", "M", "M", np.nan], dtype=object)}),
        pd.DataFrame({"g": pd.Series(["F", "F", "M", "M", pd.NA], dtype="category")}),
    ],
)
def test_a_missing_label_is_counted_and_is_no_group_whatever_holds_it(frame):
    found = attribute(frame, reference="m")
    assert [label and label.upper() for label in labels(found)] == ["F", "F", "M", "M", None]
    assert (len(found.groups), found.reference, found.unknown) == (2, "M", 1)
    assert found.membership("M").tolist() == [0, 0, 1, 1, 0]
    assert found.take(np.array([0, 1])).unknown == 0


@pytest.mark.parametrize("reference", ["under 50", 0, 49.9])
def test_cuts_divide_a_number_after_setting_its_unknown_codes_aside(reference):
    found = attribute(
        {"g": ["49.9", "50", "80", "999", "Exempt"]}, reference=reference, cuts=[50, 80], unknown=[999, "exempt"]
    )
    assert labels(found) == ["under 50", "50 to under 80", "80 and over", None, None]
    assert found.reference == "under 50"


@pytest.mark.parametrize("name", ["age", "Applicant Age", "applicantAge", "AGE_YEARS"])
@pytest.mark.parametrize("ages", [list(range(18, 90)), [30, 61, 62]])
def test_age_is_cut_at_62(name, ages):
    found = attribute({name: ages}, name, reference="under 62")
    assert labels(found) == ["under 62" if age < 62 else "62 and over" for age in ages]


def test_an_indicator_of_age_stays_as_it_is():
    assert attribute({"age_over_62": [0, 1]}, "age_over_62", reference=0).groups == ("0", "1")


def test_columns_are_crossed():
    frame = {"race": ["White", "White", "Black", None], "origin": ["Other", "Hispanic", "Other", "Other"]}
    found = attribute(frame, columns=["race", "origin"], reference=["white", "other"])
    assert labels(found) == ["White & Other", "White & Hispanic", "Black & Other", None]
    assert (len(found.groups), found.reference) == (3, "White & Other")


@pytest.mark.parametrize(
    ("frame", "protected", "message"),
    [
        ({"g": ["White", "Black"]}, {"reference": "Whte"}, "Did you mean 'White'"),
        ({"mortgage": range(50)}, {"reference": 0, "column": "mortgage"}, "Give cuts"),
        ({"g": [f"name {n}" for n in range(300)]}, {"reference": "name 0"}, "limit is 200"),
        ({"g": [1, 2]}, {"reference": "low", "cuts": [2]}, "'under 2', '2 and over'"),
        ({"g": [1, 2]}, {"reference": 0, "cuts": [3, 2]}, "low to high"),
        ({"a": [1], "b": [1]}, {"reference": 1, "columns": ["a", "b"]}, "one `reference` value for each"),
    ],
)
def test_refusals(frame, protected, message):
    with pytest.raises(InputError, match=message):
        attribute(frame, **protected)


def test_a_small_batch_may_lack_the_reference():
    spec = portfolios.spec(protected={"g": {"reference": "M"}})
    (found,) = attributes_of(spec, tables.read(pl.DataFrame({"g": ["F"]})), require_reference=False)
    assert found.groups == ("F", "M")
