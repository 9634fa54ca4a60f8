import math

import pytest
from commands import run


@pytest.fixture
def read_on(read, monkeypatch):
    def reading(day, quiet, grave):
        monkeypatch.setattr("aboveboard.ledger.entry.now", lambda: f"{day}T12:00:00.000000Z")
        read({f"{day}-{at}": f"hit={p}" for at, p in enumerate([0.02] * quiet + [0.9] * grave)})

    return reading


def test_bands_and_overrides_are_counted_by_question(reader, read):
    read()
    for name, label in (("quiet", "hit=yes"), ("grave", "hit=no"), ("other", "same=no")):
        assert run("reader", "review", "--item", name, "--label", label, "--reason", "Checked").code == 0
    ran = run("monitor", "--reader", "trained", "--json")
    (found,) = ran.json["readers"]
    assert (ran.code, found["hash"], found["waiting"], found["reviewed"]) == (0, reader.hash, 2, 3)
    assert (found["routes"]["close"], found["overrides"]) == (0.4, {"close": 1, "escalate": 1})
    hit, same, kind = (found["questions"][name] for name in ("hit", "same", "kind"))
    assert (hit["bands"], kind["bands"]) == ({"high": 0.5, "between": 0.25, "low": 0.25}, {})
    assert [hit[name] for name in ("labelled", "corrected", "missed", "false_alarms", "overrides")] == [2, 2, 1, 1, 1]
    assert (same["labelled"], same["corrected"]) == (1, 0)
    assert "reader_misses" in [caution["kind"] for caution in ran.json["cautions"]]
    assert run("monitor", "--ledger").out == run("monitor", "--reader", reader.hash[:8]).out
    assert run("monitor", "--reader", "nobody").code == 2


def test_drift_is_of_the_newest_month_or_of_the_days_asked_for(read_on):
    read_on("2030-01-10", 90, 10)
    read_on("2030-02-10", 90, 10)
    assert run("monitor", "--ledger").code == 0
    read_on("2030-03-10", 50, 50)
    ran = run("monitor", "--ledger", "--json")
    (found,) = ran.json["readers"]
    assert (ran.code, found["period"], found["baseline"], found["recent"]) == (1, "2030-03", 200, 100)
    assert found["questions"]["hit"]["drift"]["psi"] == pytest.approx(0.4 * math.log(0.9 / 0.5 * 0.5 / 0.1))
    assert found["questions"]["same"]["drift"] == {"psi": 0, "p": 1}
    ran = run("monitor", "--ledger", "--since", "2030-02-01", "--until", "2030-02-28", "--json")
    assert (ran.code, ran.json["readers"][0]["readings"], ran.json["readers"][0]["baseline"]) == (0, 100, 100)


def test_drift_in_a_few_readings_is_only_a_caution(read_on):
    read_on("2030-01-10", 9, 1)
    read_on("2030-01-11", 2, 2)
    ran = run("monitor", "--ledger")
    assert ran.code == 0 and "could be chance" in ran.out and "(2030-01-11)" in ran.out
