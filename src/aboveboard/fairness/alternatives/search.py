"""The search itself. It is never handed the hold-out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.fairness import screening
from aboveboard.fairness.alternatives.approvals import Ratio, approve, ratios
from aboveboard.fairness.alternatives.penalty import Gap, Penalty, gap_of
from aboveboard.fairness.alternatives.record import Method
from aboveboard.fairness.groups import Floats
from aboveboard.fairness.proxies.gate import ProxyGate
from aboveboard.progress import Progress
from aboveboard.scorecard.assembly import population_weights
from aboveboard.scorecard.card import Version
from aboveboard.scorecard.sample import Mask, Sample
from aboveboard.scorecard.scorer import Scorecard

MOST_CANDIDATES = 20
MOST_DROPS = 12
MOST_PENALISED_GROUPS = 8
COARSER = ((8, True), (4, False))
"""The most bins on each input's scale, and whether the card may have pairs."""
COSTS_FOR_WIDEST = (0.002, 0.004, 0.0055, 0.007, 0.008, 0.009, 0.0105, 0.015)
COSTS_FOR_ALL = (0.002, 0.005, 0.007, 0.009)
"""The AUC that successive penalties aim to give up on the fitted rows."""
FIRST_STRENGTH = 0.05
COST_EXPONENT = 1.6
"""Roughly how a penalty's cost in AUC grows with its strength."""
LEAST_GROWTH = 1.06
PARITY = 0.99
LABELS_NOTE = "Group labels were used in fitting; scoring reads none."


Auc = Callable[[NDArray[Any], Mask, Floats], float | None]


@dataclass(frozen=True, eq=False)
class Trial:
    """One card that was tried, measured on the fitted rows. If it could not be made, `fault` says why."""

    method: Method
    description: str
    settings: dict[str, Any] = field(default_factory=dict)
    scorecard: Scorecard | None = None
    auc: float = 0.5
    ratios: tuple[Ratio, ...] = ()
    fault: str | None = None


class Search:
    def __init__(self, gate: ProxyGate, sample: Sample, rate: float, auc: Auc, progress: Progress) -> None:
        self._gate, self._sample, self._rate, self._auc, self._progress = gate, sample, rate, auc, progress
        weight = population_weights(gate.spec, sample)
        self._weight = weight * sample.weight.sum() / weight.sum()
        progress("Fitting the base card")
        self._card = gate.fit().fit.scorecard
        self._bins = self._card.bins(sample.table)
        self._approved = approve(self._card.scores(self._bins), self._weight, rate).share
        self.base = self._measured("base", "The spec as it stands", {}, self._card)
        behind = [each for each in self.base.ratios if not each.too_few and each.air is not None and each.air < PARITY]
        self.behind = sorted(behind, key=lambda each: each.air or 0)[:MOST_PENALISED_GROUPS]

    def run(self) -> list[Trial]:
        """Every trial, in the order in which it was made. Where no group is behind, there is only the base card."""
        if not self.behind:
            return [self.base]
        trials = [self.base, *map(self._without, self._droppable())]
        for most_bins, pairs in COARSER:
            description = f"At most {most_bins} bins for each input" + ("" if pairs else ", and no pairs")
            settings = {"most_bins": most_bins, "pairs": pairs}
            trials.append(self._try("coarser", description, settings, **settings))
        trials += self._penalised(self.behind[:1], COSTS_FOR_WIDEST)
        return trials + (self._penalised(self.behind, COSTS_FOR_ALL) if len(self.behind) > 1 else [])

    def kept(self, trials: list[Trial]) -> dict[Trial, str | None]:
        """For each trial, why it is not a candidate, or None if it is one."""
        causes: dict[Trial, str | None] = {}
        seen = set()
        for trial in trials:
            if trial.scorecard is None:
                causes[trial] = trial.fault
            elif (content := trial.scorecard.tables.model_dump_json()) in seen:
                causes[trial] = "The same tables as an earlier trial."
            else:
                seen.add(content)
                helps = trial is self.base or max(self._gains(trial)) > 0
                causes[trial] = None if helps else "It narrows no gap on the fitted rows."
        drops = [trial for trial in trials if trial.method == "drop" and causes[trial] is None]
        surplus = list(causes.values()).count(None) - MOST_CANDIDATES
        for trial in sorted(drops, key=lambda each: sum(self._gains(each)))[: max(surplus, 0)]:
            causes[trial] = f"Only {MOST_CANDIDATES} are kept, and others narrow the gaps more on the fitted rows."
        return causes

    def _gains(self, trial: Trial) -> list[float]:
        behind = {each.name for each in self.behind}
        return [each.gain or 0 for each in trial.ratios if each.name in behind]

    def _droppable(self) -> list[str]:
        """The inputs that make up most of the gaps in score."""
        spec = self._gate.spec
        pull = sum(self._gaps[each.name].labelled * (1 - (each.air or 0)) for each in self.behind) * self._weight
        parts = dict(zip(spec.features, self._card.shortfalls(self._bins, "all") @ pull, strict=True))
        free = [name for name in spec.features if len(spec.features) > 1 and not screening.dependents(spec, name)]
        return sorted(free, key=lambda name: -parts[name])[:MOST_DROPS]

    def _without(self, name: str) -> Trial:
        return self._try("drop", f"Without {name}", {"without": name}, spec=screening.without(self._gate.spec, [name]))

    @cached_property
    def _gaps(self) -> dict[str, Gap]:
        terms, gaps = list(self._gate.terms(self._card).values()), {}
        for ratio in self.behind:
            attribute = next(each for each in self._gate.attributes if each.name == ratio.attribute)
            own, reference = attribute.membership(ratio.group), attribute.membership(ratio.reference)
            gaps[ratio.name] = gap_of(own, reference, self._weight, terms)
        return gaps

    def _penalised(self, groups: list[Ratio], costs: tuple[float, ...]) -> list[Trial]:
        """Ever stronger penalties. The cost of each tells how strong to make the next."""
        names, importance = [each.name for each in groups], [1 - (each.air or 0) for each in groups]
        gaps = [self._gaps[name] for name in names]
        unit = float(np.sqrt(np.cov(self._sample.bad, aweights=self._sample.weight)))
        trials: list[Trial] = []
        strength = FIRST_STRENGTH
        for aim in costs:
            if trials:
                strength = _next_strength(strength, self.base.auc - trials[-1].auc, aim)
            penalty = Penalty(gaps, importance, self._weight, self._rate, strength * unit)
            description = f"Penalty of {strength:g} on the gap for {', '.join(names)}"
            trials.append(self._try("penalty", description, {"strength": strength, "groups": names}, tilt=penalty))
            if all((each.air or 0) >= PARITY for each in trials[-1].ratios if each.name in names):
                break
        return trials

    def _try(self, method: Method, description: str, settings: dict[str, Any], **options: Any) -> Trial:
        self._progress(f"Trying: {description}")
        try:
            card = self._gate.fit(**options).fit.scorecard.card
        except InputError as error:
            return Trial(method, description, settings, fault=str(error))
        note = f"An alternative at {100 * self._rate:g}% approved. {description}."
        version = Version(parent=self._card.hash, note=f"{note} {LABELS_NOTE}" if method == "penalty" else note)
        return self._measured(method, description, settings, Scorecard(card.replace(version=version)))

    def _measured(self, method: Method, description: str, settings: dict[str, Any], scorecard: Scorecard) -> Trial:
        scores = scorecard.scores(scorecard.bins(self._sample.table))
        approved = approve(scores, self._weight, self._rate).share
        found = ratios(self._gate.attributes, approved, self._approved, self._weight)
        auc = self._auc(scores, self._sample.bad, self._sample.weight)
        return Trial(method, description, settings, scorecard, 0.5 if auc is None else auc, found)


def _next_strength(strength: float, cost: float, aim: float) -> float:
    """Never nearly the same as the last, which would waste a trial."""
    growth = float(np.clip((aim / max(cost, 1e-6)) ** (1 / COST_EXPONENT), 0.5, 2))
    return float(f"{strength * (growth if growth < 1 / LEAST_GROWTH else max(growth, LEAST_GROWTH)):.3g}")
