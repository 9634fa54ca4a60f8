"""Fitting an advisory score on top of a card, by way of the proxy gate."""

import functools
import hashlib
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from aboveboard.fairness.proxies.findings import cause_of
from aboveboard.fairness.proxies.gate import ProxyGate
from aboveboard.fairness.proxies.record import Measured
from aboveboard.models.encoder.defaults import encoder_for
from aboveboard.models.encoder.encoder import Encoder
from aboveboard.models.source import locate
from aboveboard.narratives.advisory.adviser import Adviser
from aboveboard.narratives.advisory.files import ADAPTER_FILE, SCORE_FILE
from aboveboard.narratives.advisory.fitting import Fitted, Loans, fit_parts
from aboveboard.narratives.advisory.model import AdvisoryScore, Part
from aboveboard.narratives.advisory.texts import Narratives
from aboveboard.narratives.advisory.words import common_terms
from aboveboard.narratives.preparation import VERSION
from aboveboard.narratives.probes import probe
from aboveboard.narratives.ridge import Floats
from aboveboard.narratives.states import Cells, prepared_cells
from aboveboard.progress import Progress
from aboveboard.scorecard.answers import texts_in
from aboveboard.scorecard.sample import Split
from aboveboard.scorecard.spec import Advisory, AdvisoryPart
from aboveboard.scorecard.training import Fit
from aboveboard.tables import Table
from aboveboard.validation.refits import FOLDS, out_of_fold_log_odds
from aboveboard.validation.samples import folds_of

WHOLE_SCORE = "advisory score"
NOTHING_FOUND = "No part of the text that it may use adds anything to the card."


@dataclass(frozen=True)
class Advice:
    """`texts`, `loans` and `points` are of the rows that it was fitted on, each as predicted without its fold.

    `cells` are the masked text of all the card's fitted rows, kept since masking is slow.
    `on_offer` also has the parts that the gate left out. It only measures what that cost, and is never written.
    """

    files: dict[str, bytes]
    adviser: Adviser
    on_offer: Adviser | None
    gated: tuple[Measured, ...]
    cells: Cells
    texts: Narratives
    loans: Loans
    points: Floats


def narratives_in(table: Table, columns: tuple[str, ...], *, mask: bool = True) -> Narratives:
    return Narratives.of(prepared_cells(texts_in(table, columns), mask=mask))


def fit_advice(asked: Advisory, gate: ProxyGate, split: Split, fitted: Fit, progress: Progress) -> Advice:
    progress("Masking the text")
    sample, card = split.fit, fitted.scorecard
    cells = prepared_cells(texts_in(sample.table, asked.text))
    texts, folds = Narratives.of(cells), folds_of(sample.bad, 2 * FOLDS)
    log_odds = out_of_fold_log_odds(gate.spec, sample, fitted, folds % FOLDS)
    loans = Loans(sample.bad, sample.weight / sample.weight.mean(), log_odds, folds % FOLDS)
    base, rows, adapter = asked.encoder or encoder_for(texts.whole), np.arange(len(sample)), {}
    if asked.method == "lora" and "embedding" in asked.parts:
        # The encoder has seen the outcomes of one half, so only the other can say what its embeddings are worth.
        rows, seen = np.flatnonzero(folds < FOLDS), np.flatnonzero(folds >= FOLDS)
        encoder, adapter[ADAPTER_FILE] = _tuned(base, texts.take(seen), loans.take(seen), progress)
        texts, loans = texts.take(rows), loans.take(rows)
    else:
        encoder = Encoder.load(base)
    progress("Fitting the advisory score")
    terms = common_terms(texts.whole) if "words" in asked.parts else ()
    matrices = {part: texts.matrix(part, lambda: encoder, terms) for part in asked.parts}
    written = np.flatnonzero([bool(text) for text in texts.whole])

    def judged(measured: Measured) -> Measured:
        is_justified = measured.verdict == "left out" and asked.justification
        return replace(measured, verdict="justified", justification=asked.justification) if is_justified else measured

    gated = {
        part: judged(gate.judge_probe(f"advisory {part}", functools.partial(probe, matrix[written]), rows[written]))
        for part, matrix in (matrices if gate.attributes else {}).items()
    }
    allowed = {part: each for part, each in matrices.items() if part not in gated or gated[part].verdict != "left out"}
    found, scale = fit_parts(allowed, loans), -card.card.calibration.points_per_logit
    whole = [judged(gate.judge_score(WHOLE_SCORE, found.out_of_fold, rows))] if gated and found.weights else []
    causes = [f"It {cause_of(each)}." for each in whole if each.verdict == "left out"]

    def opened(parts: Fitted[AdvisoryPart]) -> tuple[dict[str, bytes], Adviser]:
        score = AdvisoryScore(
            card=card.hash,
            columns=asked.text,
            preparation=VERSION,
            encoder=encoder.pin,
            adapter=hashlib.sha256(adapter[ADAPTER_FILE]).hexdigest() if adapter else None,
            barred=next(iter(causes), None if parts.weights else NOTHING_FOUND),
            parts=_in_points(parts, scale, terms),
        )
        files = {SCORE_FILE: score.to_json().encode()} | adapter
        return files, Adviser(files, Path(), card.hash, encoder)

    on_offer = opened(fit_parts(matrices, loans))[1] if len(allowed) < len(matrices) else None
    return Advice(*opened(found), on_offer, (*gated.values(), *whole), cells, texts, loans, scale * found.out_of_fold)


def _in_points(found: Fitted[AdvisoryPart], scale: float, terms: tuple[str, ...]) -> Mapping[AdvisoryPart, Part]:
    return {
        name: Part(
            base=round(scale * found.intercepts[name], 5),
            weights=tuple((scale * weights).round(5).tolist()),
            terms=terms if name == "words" else (),
        )
        for name, weights in found.weights.items()
    }


def _tuned(base: str | Path, texts: Narratives, loans: Loans, progress: Progress) -> tuple[Encoder, bytes]:
    from aboveboard.narratives.advisory.tuning import tune_adapter

    with tempfile.TemporaryDirectory() as scratch:
        file, pin = Path(scratch, ADAPTER_FILE), locate(base).pin
        tune_adapter(pin, texts.whole, loans, file, progress)
        return Encoder.load(pin, adapter=file), file.read_bytes()
