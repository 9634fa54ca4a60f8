from pathlib import Path

import numpy as np
import pytest
import routed_readers
from commands import run
from routed_readers import LEARNED, write_lines
from scipy import special, stats

from aboveboard.errors import InputError
from aboveboard.policy.routing import choosing
from aboveboard.policy.routing.document import Routing, load_routing
from aboveboard.policy.routing.judging import Probabilities, route
from aboveboard.policy.routing.rules import Asked, rules_for

QUESTIONS = [
    Asked(name, "yes_no", ("yes", "no"), ("yes",), None, role, True)
    for name, role in (("same", "condition"), ("fraud", "finding"), ("default", "finding"))
]


def drawn(random, count, means=(2.5, 1.5, -1.0)):
    """Answers that move together, from a reader that is not even well calibrated."""
    logits = np.add(means, random.normal(size=(count, 3)) * 1.5 + random.normal(size=(count, 1)))
    pairs = zip(QUESTIONS, special.expit(logits).T, strict=True)
    return Probabilities({question.id: np.column_stack([p, 1 - p]) for question, p in pairs})


def share(routing, items, wanted):
    return np.mean(route(rules_for(QUESTIONS, routing), items).routes == wanted)


@pytest.mark.parametrize("hits", [0, 1, 148, 149, 235, 236, 1000, 20_000])
def test_the_misses_allowed_are_those_of_the_clopper_pearson_bound(hits):
    bounds = stats.beta.ppf(0.95, np.arange(hits) + 1, hits - np.arange(hits))
    assert choosing.misses_allowed(hits, 0.02, 0.95) == np.count_nonzero(bounds <= 0.02) - 1


@pytest.mark.parametrize(
    ("hits", "miss_rate", "confidence", "trials"),
    [(60, 0.1, 0.8, 200), pytest.param(400, 0.02, 0.95, 2000, marks=pytest.mark.slow)],
)
def test_the_promise_fails_as_rarely_as_it_says_and_no_more_rarely(hits, miss_rate, confidence, trials):
    random = np.random.default_rng(0)
    same, fraud, default = (table[:, 0] for table in drawn(random, 1_000_000).of.values())
    closing_points = np.sort(np.minimum(same, np.maximum(fraud, default)))
    chosen = [
        choosing.for_promise(QUESTIONS, drawn(random, hits), miss_rate, confidence, Routing()).close_below
        for _ in range(trials)
    ]
    broken = int((np.searchsorted(closing_points, chosen) / len(closing_points) > miss_rate).sum())
    exact = stats.binom.cdf(choosing.misses_allowed(hits, miss_rate, confidence), hits, miss_rate)
    assert exact <= 1 - confidence and broken <= (1 - confidence) * trials
    assert stats.binomtest(broken, trials, exact).pvalue > 0.01


@pytest.mark.parametrize("capacity", [0, 0.05, 0.2, 0.6])
def test_capacity_is_filled_and_not_exceeded(capacity):
    items = drawn(np.random.default_rng(1), 4000, (2, -2, -3))
    assert capacity - 0.01 < share(choosing.for_capacity(QUESTIONS, items, capacity, Routing()), items, "review")
    assert share(choosing.for_capacity(QUESTIONS, items, capacity, Routing()), items, "review") <= capacity


def test_capacity_moves_the_margin_of_a_plain_choice():
    topic = [Asked("topic", "choice", ("a", "b", "c"), (), None, "finding", True)]
    items = Probabilities({"topic": np.random.default_rng(2).dirichlet([0.3] * 3, 2000)})
    routes = route(rules_for(topic, choosing.for_capacity(topic, items, 0.1, Routing())), items).routes
    assert 0.095 < np.mean(routes == "review") <= 0.1


def test_aims_that_no_threshold_meets_are_refused():
    items = drawn(np.random.default_rng(3), 200)
    with pytest.raises(InputError, match="own thresholds"):
        choosing.for_promise(QUESTIONS, items, 0.02, 0.95, Routing(questions={"same": {"close_below": 0.7}}))
    items.of["same"][:50] = np.nan
    with pytest.raises(InputError, match=r"25\.0% of these items"):
        choosing.for_capacity(QUESTIONS, Probabilities(items.of), 0.1, Routing())


def labelled(hits, others=50, **extra):
    """The first hit is the one that the reader doubts most, at 0.1."""
    states = [(f"hit={0.1 + at / 400:.4f}", "yes") for at in range(hits)] + [("hit=0.01", "no")] * others
    return [{"state": state, "labels": {"hit": label}} | extra for state, label in states]


def bands(lines, *options, reader="trained"):
    write_lines(Path("labels.jsonl"), lines)
    return run("reader", "bands", "pack.json", "labels.jsonl", "--reader", reader, "-o", "routing.toml", *options)


def test_a_promise_is_written_used_and_tied_to_its_reader_and_pack(reader, read):
    found = bands(labelled(149), "--miss-rate", 0.02, "--json").json
    routing = load_routing(Path("routing.toml"))
    assert (routing.close_below, routing.reader, found["hits"], found["hits_closed"]) == (0.1, reader.hash, 149, 0)
    lines = read({"a": "hit=0.09", "b": "hit=0.2"}, "--routing", "routing.toml")
    assert [line["route"] for line in lines.values()] == ["close", "review"]
    routed_readers.save(Path("another"))
    for options, what in ((["another"], "reader"), (["trained", "--question", "hit"], "pack")):
        ran = run(
            "read", "pack.json", "items.jsonl", "-o", "no.jsonl", "--routing", "routing.toml", "--reader", *options
        )
        assert ran.code == 2 and f"made for the {what}" in ran.err and not Path("no.jsonl").exists()


def test_capacity_needs_no_labels(reader):
    ran = bands([{"state": f"hit={(at + 0.5) / 100}"} for at in range(100)], "--capacity", 0.5)
    assert "30.0% to close, 50.0% to review, 20.0% to escalate" in ran.out


def test_items_that_were_learned_can_be_left_out(reader):
    ran = bands([*labelled(149), {"state": LEARNED, "labels": {"hit": "yes"}}], "--miss-rate", 0.02, "--leave-out-seen")
    assert "Left out 1 item" in ran.err and "from 149 labelled hits" in ran.out
    assert bands([{"state": LEARNED}], "--capacity", 0.5, "--leave-out-seen").code == 2


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        (labelled(100), ["--miss-rate", 0.02], "Label 49 more"),
        (labelled(200, model_labelled=True), ["--miss-rate", 0.02], "there are 0"),
        (labelled(200, group="one firm"), ["--miss-rate", 0.02], "there are 1"),
        (labelled(100) * 2, ["--miss-rate", 0.02], "there are 100"),
        (labelled(200, labels={"hit": "yes", "same": "no"}), ["--miss-rate", 0.02], "there are 0"),
        ([*labelled(200), {"state": "a", "labels": {"hit": "yess"}}], ["--miss-rate", 0.02], "line 251: the label"),
        ([*labelled(200), {"state": LEARNED.upper()}], ["--capacity", 0.2], "would flatter it: line 251."),
        (labelled(200), [], "either --capacity or --miss-rate"),
        (labelled(200), ["--miss-rate", 2], "miss_rate"),
    ],
)
def test_a_promise_that_would_not_hold_is_refused(reader, lines, options, message):
    ran = bands(lines, *options)
    assert ran.code == 2 and message in ran.err and not Path("routing.toml").exists()


def test_an_uncalibrated_reader_closes_nothing_and_gets_no_bands(read):
    routed_readers.save(Path("raw"), calibrated=False)
    lines = read(by="raw")
    assert (lines["quiet"]["route"], lines["quiet"]["cause"]) == ("review", "hit: not calibrated")
    assert {line["route"] for line in lines.values()} == {"review", "escalate"}
    assert "reader calibrate" in bands(labelled(200), "--capacity", 0.5, reader="raw").err
