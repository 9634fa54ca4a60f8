"""The proxy gate: inputs are judged before the fit, and pairs after it, on the fitted rows alone."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aboveboard.errors import InputError
from aboveboard.fairness import screening
from aboveboard.fairness.disparity import SMALLEST_GROUP
from aboveboard.fairness.groups import Attribute, Floats, attributes_of
from aboveboard.fairness.proxies.auc import Contrast, Probe, shuffled_ranks
from aboveboard.fairness.proxies.cells import Cells, Codes, input_cells, number_cells, pair_cells
from aboveboard.fairness.proxies.findings import cause_of, findings_of, summary_of
from aboveboard.fairness.proxies.record import Comparison, Gate, Measured, Separation, Verdict, WithinGroup
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.fitting.descent import Tilt
from aboveboard.scorecard.sample import Sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import FeatureSpec, Spec
from aboveboard.scorecard.training import Fit, fit

FITS_WITH_PAIRS = 3
"""If each of this many fits finds another pair that is a proxy, the card gets no pairs."""


class Gated(NamedTuple):
    """A fit that has no proxy among its pairs. `pairs` has the verdict on its own, and on those that were removed."""

    fit: Fit
    pairs: tuple[Measured, ...]


class ProxyGate:
    """Made from a spec that has passed `screening.screen`. `self.spec` is that spec without its proxies."""

    def __init__(self, spec: Spec, sample: Sample) -> None:
        self.given, self._sample = spec, sample
        self.attributes = attributes_of(spec, sample.table)
        self._cells = input_cells(spec, sample.table) if self.attributes else {}
        screening.require_ages_in_years(spec, sample.table)
        self.inputs = tuple(self._judge((name,), cells) for name, cells in self._cells.items())
        self.spec = _without_proxies(spec, [each for each in self.inputs if each.verdict == "left out"])

    def fit(
        self,
        spec: Spec | None = None,
        *,
        pairs: bool = True,
        most_bins: int | None = None,
        tilt: Tilt | None = None,
        progress: Progress = silent,
    ) -> Gated:
        """Fit the spec, or one with fewer inputs, and fit it again without any pair that turns out to be a proxy."""
        removed: list[Measured] = []
        fits = 0
        while True:
            fitted = fit(
                spec or self.spec,
                self._sample,
                pairs=pairs and fits < FITS_WITH_PAIRS,
                barred_pairs=[each.features for each in removed],
                most_bins=most_bins,
                tilt=tilt,
                progress=progress,
            )
            judged = self._judge_pairs(fitted.scorecard)
            if not (proxies := [each for each in judged if each.verdict == "left out"]):
                return Gated(fitted, (*removed, *judged))
            removed += proxies
            fits += 1

    def refuse_proxies(self, scorecard: Scorecard) -> None:
        """For a card whose points were given, where nothing can be left out and fitted again."""
        for each in (*self.inputs, *self._judge_pairs(scorecard)):
            if each.verdict == "left out":
                raise InputError(
                    f"{each.name!r} {cause_of(each)}. Take it out of the points table, or give "
                    f"features.{each.features[0]} a written `justification`."
                )

    def record(self, gated: Gated) -> Gate:
        spec, limits = self.given, self.given.fairness
        comparisons = tuple(comparison for comparison, _ in self._contrasts)
        gate = Gate(
            tested=any(not each.too_few for each in comparisons),
            summary="",
            proxy_auc=limits.proxy_auc,
            finding_auc=limits.finding_auc,
            rows=len(self._sample),
            comparisons=comparisons,
            inputs=self._with_outcomes() if self.attributes else (),
            pairs=gated.pairs,
            together=self._together(gated.fit) if self.attributes else None,
        )
        return replace(gate, summary=summary_of(gate), findings=findings_of(gate, spec, gated.fit.scorecard.tables))

    def judge_probe(self, name: str, probe: Probe, among: Codes) -> Measured:
        """For numbers made of text, which the rows `among` have. The probe is given places in `among`."""
        return self._judge_among(name, among, lambda contrast: contrast.probed_auc(probe))

    def judge_score(self, name: str, scores: Floats, among: Codes) -> Measured:
        """For a score that is no input of the card, with a value for each of the rows `among`."""
        cells = number_cells(scores, FeatureSpec(risk="free"))
        return self._judge_among(name, among, lambda contrast: contrast.auc(cells))

    def terms(self, scorecard: Scorecard) -> dict[tuple[str, ...], Codes]:
        """Each row's cell in every input and pair of a card."""
        terms: dict[tuple[str, ...], Codes] = {(name,): self._cells[name].coarse() for name in self.spec.features}
        for pair, cells in pair_cells(scorecard, self._sample.table).items():
            terms[pair] = cells.codes
        return terms

    @cached_property
    def _ranks(self) -> Codes:
        columns = [cells.codes for cells in self._cells.values()] + [each.codes for each in self.attributes]
        return shuffled_ranks([*columns, self._sample.bad, self._sample.weight])

    @cached_property
    def _contrasts(self) -> list[tuple[Comparison, Contrast]]:
        return [self._contrast(attribute, group) for attribute in self.attributes for group in attribute.others]

    def _contrast(self, attribute: Attribute, group: str) -> tuple[Comparison, Contrast]:
        own, reference = attribute.membership(group), attribute.membership(attribute.reference)
        contrast = Contrast(own * self._sample.weight, reference * self._sample.weight, self._ranks)
        sizes = round(float(own.sum()), 1), round(float(reference.sum()), 1)
        too_few = min(*sizes, *contrast.sizes) < SMALLEST_GROUP - 1e-6
        names = attribute.name, group, attribute.reference
        return Comparison(*names, *sizes, attribute.unknown, attribute.estimated, too_few), contrast

    def _judge_among(self, name: str, among: Codes, auc_of: Callable[[Contrast], float | None]) -> Measured:
        weight, separations = self._sample.weight[among], []
        for attribute in (each.take(among) for each in self.attributes):
            for group in attribute.others:
                own, reference = attribute.membership(group), attribute.membership(attribute.reference)
                contrast = Contrast(own * weight, reference * weight, self._ranks[among])
                separations.append(Separation(attribute.name, group, auc_of(contrast), round(contrast.chance, 4)))
        return Measured(name, (), *self._verdict(separations), tuple(separations))

    def _judge_pairs(self, scorecard: Scorecard) -> list[Measured]:
        found = pair_cells(scorecard, self._sample.table) if self.attributes else {}
        return [self._judge(pair, cells) for pair, cells in found.items()]

    def _judge(self, features: tuple[str, ...], cells: Cells) -> Measured:
        spec = self.given
        separations = [
            Separation(each.attribute, each.group, contrast.auc(cells), round(contrast.chance, 4))
            for each, contrast in self._contrasts
            if not any(screening.is_scored_age(spec, name, each.attribute) for name in features)
        ]
        justification = next(filter(None, (spec.features[name].justification for name in features)), None)
        raw_area = len(features) == 1 and screening.is_raw_area(spec, features[0])
        verdict, strongest = self._verdict(separations)
        if raw_area or verdict == "left out":
            verdict = "justified" if justification else "left out"
        name = " & ".join(features)
        return Measured(
            name, features, verdict, strongest, tuple(separations), raw_area=raw_area, justification=justification
        )

    def _verdict(self, separations: list[Separation]) -> tuple[Verdict, Separation | None]:
        """Only an AUC that luck cannot explain counts against an input."""
        limits = self.given.fairness
        ranked = sorted((each for each in separations if each.auc is not None), key=lambda each: -(each.auc or 0))
        real = next((each for each in ranked if (each.auc or 0) >= each.chance), None)
        if real and real.auc and real.auc >= min(limits.finding_auc, limits.proxy_auc):
            return "left out" if real.auc >= limits.proxy_auc else "finding", real
        large = {(each.attribute, each.group) for each, _ in self._contrasts if not each.too_few}
        strongest = next((each for each in ranked if (each.attribute, each.group) in large), None)
        if separations and (strongest is None or (strongest.auc or 0) >= limits.finding_auc):
            return "too few to tell", strongest
        return "passed", strongest

    def _with_outcomes(self) -> tuple[Measured, ...]:
        """An input that predicts the outcome overall, but within no group, predicts it only through the group."""
        overall = self._outcome_contrast(np.ones(len(self._sample)))
        within: dict[str, list[WithinGroup]] = {name: [] for name in self._cells}
        for attribute in self.attributes:
            for group in attribute.groups:
                contrast = self._outcome_contrast(attribute.membership(group))
                for name, cells in self._cells.items():
                    auc = contrast.auc(cells) if min(contrast.sizes) >= SMALLEST_GROUP else None
                    within[name].append(WithinGroup(attribute.name, group, auc, (auc or 0) >= contrast.chance))
        return tuple(
            replace(each, outcome_auc=overall.auc(self._cells[each.name]), within=tuple(within[each.name]))
            for each in self.inputs
        )

    def _outcome_contrast(self, membership: Floats) -> Contrast:
        weight, bad = membership * self._sample.weight, self._sample.bad
        return Contrast(weight * bad, weight * ~bad, self._ranks)

    def _together(self, fitted: Fit) -> Measured:
        names, terms, separations = tuple(self.spec.features), self.terms(fitted.scorecard), []
        for each, contrast in self._contrasts:
            ages = {name for name in names if screening.is_scored_age(self.given, name, each.attribute)}
            auc = contrast.joint_auc([codes for features, codes in terms.items() if ages.isdisjoint(features)])
            # Together the inputs show at least what the best one does, though the joint estimate is noisier.
            alone = (
                found.auc
                for part in self.inputs
                for found in part.separations
                if part.name in names and (found.attribute, found.group) == (each.attribute, each.group)
            )
            auc = max(filter(None, (auc, *alone)), default=None)
            separations.append(Separation(each.attribute, each.group, auc, round(contrast.chance, 4)))
        verdict, strongest = self._verdict(separations)
        # No one input is to blame for what all of them show, so none is removed.
        verdict = "finding" if verdict == "left out" else verdict
        return Measured("All inputs together", names, verdict, strongest, tuple(separations))


def _without_proxies(spec: Spec, proxies: list[Measured]) -> Spec:
    names = {each.name for each in proxies}
    if names == set(spec.features):
        causes = "; ".join(f"{each.name!r} {cause_of(each)}" for each in proxies)
        raise InputError(f"The proxy gate leaves no input: {causes}. Add others, or give a written `justification`.")
    for each in proxies:
        if readers := [name for name in screening.dependents(spec, each.name) if name not in names]:
            raise InputError(
                f"features.{each.name} {cause_of(each)}, so it is left out, but the formula of {readers[0]!r} needs "
                "its special codes or its rule for age. Remove both, or give it a written `justification`."
            )
    return screening.without(spec, names)
