"""Whatever gives a card also gives a report."""

import json

import grouped_loans as grouped
import numpy as np
import polars as pl
import pytest
import studies

CASES = {
    "six rows": (6, studies.FEATURES),
    "one category": (30, {"channel": {"risk": "category"}}),
    "many edges": (200, {"bureau": {"risk": "falls", "edges": list(range(600, 750, 10))}}),
    "many codes": (200, {"bureau": {"risk": "falls", "special": list(range(-12, 0))}}),
}


def report_of(training, folder):
    training.save(folder)
    return json.loads((folder / "report.json").read_text()), (folder / "report.html").read_text()


@pytest.mark.parametrize(("rows", "features"), CASES.values(), ids=CASES)
def test_no_side_study_stops_the_report(tmp_path, rows, features):
    frame = studies.loans(rows).with_columns(status=pl.Series(["bad", "good", "good"] * rows).head(rows))
    facts, page = report_of(studies.train(frame, features=features), tmp_path)
    is_whole = facts["validation"]["size_cost"] and facts["validation"]["cross_validation"]
    assert ("was not measured, because" in page) == (not is_whole)


def test_estimated_groups_drive_the_gate_and_the_disparities(tmp_path):
    names, areas = tmp_path / "names.csv", tmp_path / "areas.csv"
    names.write_text(
        "name,count,pctwhite,pctblack,pctapi,pctaian,pct2prace,pcthispanic\n"
        "OAKES,7000,93,2,1,1,1,2\nPENA,3000,3,1,1,1,1,93\nALL OTHER NAMES,100,60,10,10,2,3,15\n"
    )
    random = np.random.default_rng(0)
    people = random.integers(1, 30, (40, 6))
    people[::2, 0] = people[1::2, 5] = 200
    census = pl.DataFrame(people, schema=["white", "black", "api", "aian", "multiracial", "hispanic"])
    census.with_columns(area=np.arange(10_000, 10_040)).write_csv(areas)
    frame = grouped.loans(1500)
    member = (frame["group"] == "B").to_numpy()
    zips = 10_000 + 2 * random.integers(0, 20, 1500) + member
    frame = frame.with_columns(last=np.where(member, "Pena", "Oakes"), zip=zips)
    estimate = {"surname": "last", "area": "zip", "surname_table": names, "area_table": areas}
    training = grouped.train(frame, {"mild": "rises", "strong": "rises"}, protected={}, fairness={"estimate": estimate})
    facts, page = report_of(training, tmp_path / "model")
    assert facts["fairness_tested"]
    assert "fairness.proxy_left_out:strong" in [each["id"] for each in facts["findings"]]
    groups = {each["group"]: each for each in facts["disparities"]["comparisons"][0]["groups"]}
    assert groups["hispanic"]["air"] < 1
    assert groups["hispanic"]["air_interval"] is not None
    assert "With the mixing undone" in page
    assert groups["aian"]["verdict"] == "inconclusive"  # about 50 people, none of them known for sure
    assert "BISG" in page
    assert "oakes" not in page.lower()
