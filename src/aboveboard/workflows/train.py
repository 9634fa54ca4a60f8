"""From a spec to a certified scorecard, by way of the proxy gate."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aboveboard.errors import InputError
from aboveboard.fairness.proxies.findings import remarks_on
from aboveboard.fairness.proxies.gate import Gated, ProxyGate
from aboveboard.fairness.proxies.record import Gate, Measured
from aboveboard.fairness.screening import screen, without
from aboveboard.progress import Progress, silent
from aboveboard.scorecard.sample import Split, split_sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import ReasonSettings, Spec, load_spec
from aboveboard.scorecard.training import Fit, fit
from aboveboard.workflows.loading import LazyAnswerer, able_to_read
from aboveboard.workflows.text_features import development_answering, with_text_read

if TYPE_CHECKING:
    from aboveboard.workflows.narratives.advice import Advice


@dataclass(frozen=True)
class Training:
    """`spec` is what was fitted: `given_spec`, read from `spec_path`, with ages marked and proxies left out."""

    spec: Spec
    given_spec: Spec
    spec_path: Path | None
    split: Split
    fit: Fit
    proxy_gate: ProxyGate = field(repr=False)
    _pairs: tuple[Measured, ...] = field(repr=False)
    answering: LazyAnswerer = field(repr=False)
    advice: Advice | None = field(default=None, repr=False)

    @cached_property
    def scorecard(self) -> Scorecard:
        return able_to_read(self.fit.scorecard)

    @cached_property
    def gate(self) -> Gate:
        return self.proxy_gate.record(Gated(self.fit, self._pairs))

    @cached_property
    def costed_gate(self) -> Gate:
        """`gate`, with the hold-out AUC that each thing left out would have added. Each takes one more fit."""
        inputs, pairs = (
            tuple(replace(each, cost=self._cost(each)) if each.verdict == "left out" else each for each in measured)
            for measured in (self.gate.inputs, self.gate.pairs)
        )
        return replace(self.gate, inputs=inputs, pairs=pairs)

    @property
    def remarks(self) -> list[str]:
        """A line for each input or pair that the gate left out."""
        return remarks_on((*self.proxy_gate.inputs, *self._pairs, *(self.advice.gated if self.advice else ())))

    def save(self, folder: str | Path, *, report: bool = True, progress: Progress = silent) -> list[Path]:
        """Write the scorecard and its report, all or none."""
        from aboveboard.workflows.model_folder import write_model

        return write_model(self, Path(folder), report, progress).files

    def _cost(self, left_out: Measured) -> float | None:
        from aboveboard.validation.discrimination import auc

        others = [each for each in self.gate.left_out if each is not left_out]
        spec = without(self.proxy_gate.given, [each.name for each in others if len(each.features) == 1])
        spec = spec.replace(cutoff=None, applicants=None, reasons=ReasonSettings())
        held, barred = self.split.holdout, [each.features for each in others if len(each.features) > 1]
        if not len(held):
            return None
        try:
            restored = fit(spec, self.split.fit, barred_pairs=barred).scorecard
            kept, lost = (
                auc(card.scores(card.bins(held.table)), held.bad, held.weight) for card in (self.scorecard, restored)
            )
        except InputError:  # it could never have been scored, as when it has too many levels
            return None
        return None if kept is None or lost is None else round(lost - kept, 4)


def train(spec: str | Path | Spec, data: Any = None, holdout: Any = None, *, progress: Progress = silent) -> Training:
    """`data` replaces the spec's loans. With `holdout`, all of them are fitted on. Both are paths or data frames."""
    given, spec_path = (spec, None) if isinstance(spec, Spec) else (load_spec(spec), Path(spec))
    answering = development_answering(progress)
    split, gate = pass_gate(given, data, holdout, progress, answering)
    fitted, pairs = gate.fit(progress=progress)
    fitted.scorecard.bins(split.holdout.table)  # a faulty held-out row is refused too, before anything is written
    training = Training(gate.spec, given, spec_path, split, fitted, gate, pairs, answering)
    if given.advisory is None:
        return training
    from aboveboard.workflows.narratives.advice import fit_advice

    return replace(training, advice=fit_advice(given.advisory, gate, split, fitted, progress))


def pass_gate(
    spec: Spec, data: Any, holdout: Any, progress: Progress, answering: LazyAnswerer
) -> tuple[Split, ProxyGate]:
    spec = screen(spec)
    progress("Reading the loans")
    spec, split = with_text_read(spec, split_sample(spec, data, holdout), answering)
    progress("Checking the inputs")
    return split, ProxyGate(spec, split.fit)
