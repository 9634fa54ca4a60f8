import numpy as np
import polars as pl
import portfolios
import pytest
import statsmodels.api as sm
from commands import run
from group_samples import coverage

from aboveboard import InputError, tables
from aboveboard.fairness.disparity import compare_groups
from aboveboard.fairness.groups import Attribute, attributes_of
from aboveboard.fairness.means import unmixed_means

SURNAMES = """name,rank,count,prop100k,cum_prop100k,pctwhite,pctblack,pctapi,pctaian,pct2prace,pcthispanic
OAKES,1,4000,40,40,70,20,2,1,2,5
PENA,2,3000,30,70,5,1,1,1,1,91
OLEARY,3,500,5,75,90,(S),1,(S),1,4
NULL,4,200,2,77,80,10,4,1,1,4
ALL OTHER NAMES,0,2300,23,100,60,10,10,2,3,15
"""
PEOPLE = np.array(
    [
        [2800, 800, 80, 40, 80, 200],
        [150, 30, 30, 30, 30, 2730],
        [450, 10, 5, 10, 5, 20],
        [160, 20, 8, 2, 2, 8],
        [1380, 230, 230, 46, 69, 345],
    ]
)
AREAS = {"01001": [800, 50, 40, 10, 20, 80], "94533": [100, 500, 90, 10, 50, 250], "99999": [0] * 6}
PLAIN = "area,white,black,api,aian,multiracial,hispanic\n" + "".join(
    f"{area},{','.join(map(str, counts))}\n" for area, counts in AREAS.items()
)


def published(name, lines, last):
    """A download from the Bureau: a row of codes, a row of labels, and a comma at the end of each line."""
    rows = [["GEO_ID", "NAME", *(name.format(line) for line in range(1, last + 1))]]
    rows.append(["Geography", "Geographic Area Name", *(f" !!Total:!!Line {line}" for line in range(1, last + 1))])
    for area, (white, black, api, aian, several, hispanic) in AREAS.items():
        counts = dict(zip(lines, [white, black, aian, api - api // 10, api // 10, several, hispanic], strict=True))
        rows.append([f"860Z200US{area}", f"ZCTA5 {area}", *(counts.get(line, 7) for line in range(1, last + 1))])
    return "\ufeff" + "".join("".join(f'"{cell}",' for cell in row) + "\n" for row in rows)


@pytest.fixture
def estimate(tmp_path):
    def estimated(names, areas, area_table=PLAIN, surname_table=SURNAMES):
        files = {"surname_table": tmp_path / "names.csv", "area_table": tmp_path / "areas.csv"}
        for path, text in zip(files.values(), (surname_table, area_table), strict=True):
            path.write_text(text, encoding="utf-8")
        spec = portfolios.spec(fairness={"estimate": {"surname": "last", "area": "zip"} | files})
        return attributes_of(spec, tables.read(pl.DataFrame({"last": names, "zip": areas})))[0]

    return estimated


def shares(counts):
    return np.array(counts) / np.sum(counts)


def bayes(name_row, area):
    return shares(PEOPLE[name_row] / PEOPLE.sum(axis=0) * AREAS[area])


@pytest.mark.parametrize(
    "area_table",
    [
        PLAIN,
        published("P9_{:03}N", [5, 6, 7, 8, 9, 11, 2], 73),
        published("P011{:03}", [5, 6, 7, 8, 9, 11, 2], 73),
        published("P5_{:03}N", [3, 4, 5, 6, 7, 9, 10], 17),
        published("B03002_{:03}E", [3, 4, 5, 6, 7, 9, 12], 21),
    ],
    ids=["plain", "P9", "P11 of 2010", "P5", "survey"],
)
def test_each_layout_gives_bayes_rule(estimate, area_table):
    found = estimate(["Oakes", "O'Leary Jr.", "Unlisted"], ["01001", "94533", "94533"], area_table)
    assert found.probabilities == pytest.approx(np.array([bayes(0, "01001"), bayes(2, "94533"), bayes(4, "94533")]))


def test_names_and_areas_as_people_write_them(estimate):
    found = estimate([" peña ", "de la Pena", "Unlisted-Pena", "Null"], ["1001", "01001-1234", "010011234", "01001"])
    assert found.probabilities == pytest.approx(np.array([bayes(1, "01001")] * 3 + [bayes(3, "01001")]))


def test_one_clue_is_used_alone_and_none_is_unknown(estimate):
    found = estimate(["Pena", "Pena", "N/A", None], ["12345", "99999", "94533", None])
    assert found.probabilities == pytest.approx(np.array([*[shares(PEOPLE[1])] * 2, shares(AREAS["94533"]), [0] * 6]))
    assert found.unknown == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"areas": ["06001423700"]}, "one kind of area"),
        ({"area_table": published("P5_{:03}N", [3, 4, 5, 6, 7, 9, 10], 10)}, "not a table of race by area"),
        ({"area_table": PLAIN.replace("99999", "94533")}, "line 4.*same value"),
        ({"area_table": PLAIN.replace("800", "-666666666")}, "line 2.*negative"),
        ({"surname_table": SURNAMES.replace("ALL OTHER NAMES", "ASH")}, "ALL OTHER NAMES"),
    ],
)
def test_refusals(estimate, change, message):
    with pytest.raises(InputError, match=message):
        estimate(**{"names": ["Pena"], "areas": ["94533"]} | change)


def test_the_command_weights_by_probability(estimate, tmp_path):
    random = np.random.default_rng(0)
    names, areas = random.choice(["Oakes", "Pena", "OLeary", "Ash"], 900), random.choice(["01001", "94533"], 900)
    approved, black = (
        random.random(900) < np.where(areas == "94533", 0.3, 0.9),
        estimate(names, areas).membership("black"),
    )
    pl.DataFrame({"last": names, "zip": areas, "ok": approved, "sex": ["F", "M"] * 450}).write_csv(tmp_path / "d.csv")
    ran = run(
        *("audit", tmp_path / "d.csv", "--outcome", "ok", "--favorable", "true", "--surname", "last", "--area", "zip"),
        *("--surname-table", tmp_path / "names.csv", "--area-table", tmp_path / "areas.csv", "--json"),
        *("--group", "sex", "--reference", "M", "--intersect"),
    )
    groups = {each["group"]: each for each in ran.json["groups"]}
    assert (groups["black"]["n"], groups["black"]["verdict"]) == (round(black.sum()), "flagged")
    assert groups["black"]["rate"] == pytest.approx(np.average(approved, weights=black))
    assert groups["F & black"]["rate"] == pytest.approx(np.average(approved[::2], weights=black[::2]))


def drawn(random, follows):
    """Approval follows either the group itself, or the surname and area that the chance came from."""
    chance = random.beta(0.4, 0.8, 3000)
    driver = random.random(3000) < chance if follows == "group" else chance
    attribute = Attribute(
        "race", ("A", "B"), "A", (chance > 0.5).astype(np.int32), np.column_stack([1 - chance, chance])
    )
    return attribute, random.random(3000) < 0.8 - 0.3 * driver


def test_unmixing_agrees_with_statsmodels():
    attribute, favorable = drawn(np.random.default_rng(0), "group")
    fit, found = (
        sm.OLS(favorable * 1.0, attribute.probabilities).fit(cov_type="HC0"),
        unmixed_means(attribute, favorable),
    )
    assert found.gap_interval(1) == pytest.approx(fit.t_test([-1, 1]).conf_int()[0].tolist())


# Among members the mean chance is 1.4 / 2.2, and among the others 0.4 / 2.2.
@pytest.mark.parametrize(
    ("follows", "truth"), [("group", 0.5 / 0.8), ("area", (0.8 - 0.3 * 1.4 / 2.2) / (0.8 - 0.3 * 0.4 / 2.2))]
)
def test_the_interval_covers_whichever_way_the_gap_arises(follows, truth):
    random = np.random.default_rng(1)
    assert coverage([compare_groups(*drawn(random, follows))["B"].air_interval for _ in range(400)], truth) >= 0.95


def test_a_gap_that_weighting_hides_is_flagged():
    found = compare_groups(*drawn(np.random.default_rng(2), "group"), flag_below=0.75)["B"]
    assert found.unmixed_air < 0.75 < found.air
    assert found.verdict == "flagged"
