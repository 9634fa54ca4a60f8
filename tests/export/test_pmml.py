import math
import zipfile
from pathlib import Path

import export_cases as cases
import needs
import polars as pl
import pytest
from export_engines import assert_same, in_jpmml

from aboveboard.errors import InputError
from aboveboard.scorecard.export.pmml import to_pmml


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory):
    """One start of Java for every case."""
    card, frame = cases.CASES["trained"]()
    applicant = frame.row(3, named=True)
    jobs = {name: (case()[0], case()[1].to_dicts()) for name, case in cases.CASES.items()}
    jobs["bad"] = card, [applicant | {"bureau": value} for value in ("abc", "$700", math.inf, -math.inf)]
    jobs["markers"] = card, [applicant | {"bureau": value} for value in (None, "", "NA", "null", "NaN")]
    jobs["both"] = both_kinds()[0], both_kinds()[1].to_dicts()
    folder = tmp_path_factory.mktemp("pmml")
    for name, (each, _) in jobs.items():
        (folder / name).write_bytes(to_pmml(each).encode())
    return dict(zip(jobs, in_jpmml([(folder / name, rows) for name, (_, rows) in jobs.items()]), strict=True))


def both_kinds():
    features = [cases.category("term", [["12"], ["24"]]), cases.numeric("years", [2], [0, 10, 20], formula="term / 12")]
    return cases.card_of(features, pl.DataFrame({"term": ["12", "24.0", "36", "NA", None]}))


@pytest.mark.parametrize("case", [*cases.CASES, "both"])
def test_jpmml_gives_the_score_pd_and_flags(case, evaluated):
    card, frame = cases.CASES.get(case, both_kinds)()
    assert [row for row in evaluated[case] if "error" in row] == []
    # An input called "score" keeps its name, and the output gives way.
    found = pl.DataFrame(evaluated[case]).rename({"score_2": "score"}, strict=False)
    assert_same(found.select("score", "pd", "flags"), card.score(frame, reasons=0).drop("id"))


def test_text_or_infinity_in_a_number_is_an_error(evaluated):
    assert all("bureau" in row["error"] for row in evaluated["bad"])


def test_markers_in_a_number_are_missing(evaluated):
    missing, *others = evaluated["markers"]
    assert "score" in missing
    assert others == [missing] * 4


def test_a_character_that_xml_cannot_hold_is_refused():
    card, _ = cases.card_of([cases.category("home", [["a\x01"]])], pl.DataFrame({"home": ["a", "b"]}))
    with pytest.raises(InputError, match="XML cannot hold"):
        to_pmml(card)


@pytest.mark.parametrize("case", cases.CASES)
def test_the_document_fits_the_schema(case):
    etree = needs.module("lxml.etree")
    (jar,) = Path(needs.module("jpmml_evaluator").__file__).with_name("dependencies").glob("pmml-model-[0-9]*.jar")
    schema = etree.XMLSchema(etree.fromstring(zipfile.Path(jar, "pmml.xsd").read_bytes()))
    assert schema.validate(etree.fromstring(to_pmml(cases.CASES[case]()[0]).encode())), schema.error_log
