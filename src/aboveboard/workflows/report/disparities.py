"""How each protected group fares at the card's cut-off."""

from dataclasses import replace

import numpy as np

from aboveboard.fairness.disparity import GroupRate, compare_groups
from aboveboard.fairness.groups import attribute_columns, attributes_of
from aboveboard.fairness.score_gap import score_gaps
from aboveboard.fairness.screening import names_groups
from aboveboard.reports.model.card_facts import FEWEST_SHOWN
from aboveboard.reports.model.facts import Disparities
from aboveboard.scorecard.assembly import population_weights
from aboveboard.scorecard.sample import read_applicants
from aboveboard.validation.challengers.contest import APPROVAL_RATE
from aboveboard.workflows.train import Training


def disparities(training: Training) -> Disparities | None:
    """Among all applicants if the spec gives them with their groups, else among the loans fitted on."""
    spec, scorecard = training.spec, training.scorecard
    if not names_groups(spec):
        return None
    applicants = read_applicants(spec) if spec.applicants else None
    if applicants is not None and all(map(applicants.has, attribute_columns(spec))):
        table, weight = applicants, np.ones(applicants.height)
    else:
        table, weight = training.split.fit.table, population_weights(spec, training.split.fit)
    bins = scorecard.bins(table)
    scores, cutoff = scorecard.scores(bins), spec.cutoff
    if cutoff is None:
        cutoff = int(np.quantile(scores, 1 - APPROVAL_RATE, weights=weight, method="inverted_cdf"))
    comparisons, gaps = [], {}
    for attribute in attributes_of(spec, table, require_reference=False):
        comparison = compare_groups(attribute, scores >= cutoff, weight, flag_below=spec.monitor.air)
        comparisons.append(replace(comparison, groups=[_discreet(group) for group in comparison.groups]))
        gaps[attribute.name] = {
            group: gap
            for group, gap in score_gaps(scorecard, bins, attribute, weight, cutoff).items()
            if comparison[group].verdict != "too few to tell"
        }
    return Disparities(
        population="applicants" if table is applicants else "development",
        rows=table.height,
        cutoff=cutoff,
        assumed=spec.cutoff is None,
        approval_rate=float(np.average(scores >= cutoff, weights=weight)),
        comparisons=comparisons,
        score_gaps=gaps,
    )


def _discreet(group: GroupRate) -> GroupRate:
    """The rate of a handful of people would tell how each of them scored."""
    return group if group.n >= FEWEST_SHOWN else GroupRate(group.group, group.n, group.verdict)
