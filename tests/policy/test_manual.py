import re
from pathlib import Path

import lenders

from aboveboard.policy import evaluate, parse_policy

MANUAL = (Path(__file__).parents[2] / "docs" / "policy.md").read_text(encoding="utf-8")


def test_the_example_gives_every_outcome_and_counteroffers_what_its_rule_allows():
    policy, frame = parse_policy(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]), lenders.applications(400)
    verdicts = evaluate(lenders.scorecard(), policy, frame).verdicts
    assert len({verdict.outcome for verdict in verdicts}) == 5
    offered = [float(verdict.terms.amount) for verdict in verdicts]
    countered = [verdict.outcome == "counteroffer" for verdict in verdicts]
    again = frame.with_columns(loan=frame["loan"].scatter(range(400), offered)).filter(countered)
    assert not any("payment" in verdict.fired for verdict in evaluate(lenders.scorecard(), policy, again).verdicts)
