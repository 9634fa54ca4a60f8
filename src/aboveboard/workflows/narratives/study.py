"""What text adds to a model, and what it gives away."""

import functools
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

from aboveboard.errors import InputError
from aboveboard.fairness.screening import without
from aboveboard.models.source import Pin
from aboveboard.narratives.advisory.texts import Narratives
from aboveboard.narratives.advisory.topics import topics_behind
from aboveboard.narratives.preparation import swapped
from aboveboard.narratives.probes import layer_embeddings, probe
from aboveboard.narratives.questions import questions_of
from aboveboard.narratives.states import SET_ASIDE, prepared_cells
from aboveboard.progress import Progress
from aboveboard.reports.model.card_facts import FEWEST_SHOWN
from aboveboard.reports.model.text_facts import (
    AdvisoryFacts,
    LayerProbe,
    Lifts,
    Swaps,
    TextFacts,
    TextFeature,
)
from aboveboard.scorecard.answers import answered, texts_in
from aboveboard.scorecard.asked import text_columns
from aboveboard.validation.challengers.contest import APPROVAL_RATE
from aboveboard.validation.discrimination import Estimate, Floats, paired_auc_difference
from aboveboard.validation.refits import scores_under
from aboveboard.validation.samples import capped, scores_of
from aboveboard.workflows.narratives.advice import Advice, narratives_in
from aboveboard.workflows.train import Training

PROBED_LOANS = 1500
SWAPPED_LOANS = 2000
REFERRED_SHARES = (0.02, 0.05, 0.1, 0.2)


def study_text(training: Training, progress: Progress) -> TextFacts:
    progress("Measuring what the text adds")
    given, advice, split = training.proxy_gate.given, training.advice, training.split
    advised = advice.adviser.columns if advice else ()
    columns = tuple(dict.fromkeys((*text_columns(questions_of(given)), *advised)))
    only_asked = texts_in(split.fit.table, [name for name in columns if name not in advised])
    fitted = prepared_cells(only_asked) | (advice.cells if advice else {})
    held = prepared_cells(texts_in(split.holdout.table, columns))
    rows = list(zip(*(fitted[name] + held[name] for name in columns), strict=True))
    features = [
        TextFeature(
            name, asked.columns, asked.question, asked.reader.name, asked.reader.hash, name in training.spec.features
        )
        for name, feature in given.features.items()
        if (asked := feature.asked)
    ]
    held_texts = Narratives.of({name: held[name] for name in advised})
    parts = advice.adviser.parts(held_texts) if advice else {}
    points = np.rint(sum(parts.values(), np.zeros(len(split.holdout))))
    progress("Probing the text for protected attributes")
    encoder = _probed_encoder(training)
    probed, layers = _layer_probes(training, encoder, columns) if encoder else (0, [])
    return TextFacts(
        loans=len(rows),
        with_text=sum(any(cell.text for cell in row) for row in rows),
        masked=dict(
            Counter(kind for row in rows for kind in {kind for cell in row for kind in cell.masked}).most_common()
        ),
        set_aside=sum(any(cell.fault == SET_ASIDE for cell in row) for row in rows),
        features=features,
        lifts=_lifts(training, held_texts, points, {str(name): each for name, each in parts.items()}),
        advisory=_advisory_facts(training, advice, points) if advice else None,
        probed_encoder=encoder.name if encoder else None,
        probed_loans=probed,
        layers=layers,
        swaps=_swaps(training, columns),
    )


def _lifts(training: Training, held_texts: Narratives, points: Floats, parts: dict[str, Floats]) -> Lifts:
    held, advice = training.split.holdout, training.advice
    scores = scores_of(training.fit.scorecard, held).astype(np.float64)

    def gain(better: Floats, base: Floats) -> Estimate:
        return paired_auc_difference(better, base, held.bad, held.weight)

    asking = [name for name, feature in training.spec.features.items() if feature.text]
    try:
        plain = scores_under(without(training.spec, asking), training.split, training.fit) if asking else None
    except InputError, ValueError:  # nothing but text is scored, or no card can be fitted without it
        plain = None
    offered = advice.on_offer.points(held_texts) if advice and advice.on_offer else None
    return Lifts(
        questions=None if plain is None else gain(scores, plain),
        advisory=gain(scores + points, scores) if advice else None,
        together=gain(scores + points, plain) if advice and plain is not None else None,
        parts={name: gain(scores + each, scores) for name, each in parts.items()},
        without_gate=None if offered is None else gain(scores + offered, scores),
    )


def _advisory_facts(training: Training, advice: Advice, points: Floats) -> AdvisoryFacts:
    score, held = advice.adviser.score, training.split.holdout
    limits = {int(np.quantile(advice.points, share)) for share in REFERRED_SHARES if score.parts and len(held)}
    referred = [
        (limit, float(np.average(below, weights=held.weight)), _bad_rate(held.bad[below], held.weight[below]))
        for limit, below in ((limit, points < limit) for limit in sorted(limits) if limit < 0)
    ]
    topics = topics_behind(advice.texts.whole, advice.points, advice.loans) if score.parts else []
    return AdvisoryFacts(
        hash=score.hash,
        columns=score.columns,
        encoder=score.encoder.name,
        is_tuned=bool(score.adapter),
        barred=score.barred,
        gated=advice.gated,
        candidates=topics,
        referred=referred,
        bad_rate=_bad_rate(held.bad, held.weight),
    )


def _bad_rate(bad: np.ndarray, weight: Floats) -> float | None:
    return float(np.average(bad, weights=weight)) if len(bad) >= FEWEST_SHOWN else None


def _probed_encoder(training: Training) -> Pin | None:
    """The advisory score's, or else the base of the first encoder that answers a question."""
    if not training.proxy_gate.attributes:
        return None
    if training.advice:
        return training.advice.adviser.pin
    readers = training.answering.answerer.readers
    cards = (readers.find(asked.reader).card for asked in questions_of(training.proxy_gate.given).values())
    return next((card.base for card in cards if card.kind == "encoder" and card.method != "full"), None)


def _layer_probes(training: Training, encoder: Pin, columns: tuple[str, ...]) -> tuple[int, list[LayerProbe]]:
    table = training.split.fit.table
    written = np.flatnonzero(pl.DataFrame(map(table.text, columns)).select(pl.any_horizontal(pl.all().is_not_null())))
    rows = np.sort(np.random.default_rng(0).permutation(written)[:PROBED_LOANS])
    if not len(rows):
        return 0, []
    forms = (
        layer_embeddings(encoder, narratives_in(table.take(rows), columns, mask=mask).whole) for mask in (False, True)
    )
    raw, masked = (
        [training.proxy_gate.judge_probe("layer", functools.partial(probe, layer), rows) for layer in layers]
        for layers in forms
    )
    return len(rows), list(map(LayerProbe, range(len(raw)), raw, masked, strict=True))


def _swaps(training: Training, columns: tuple[str, ...]) -> Swaps:
    card, advice, held = training.fit.scorecard, training.advice, capped(training.split.holdout, SWAPPED_LOANS)
    cutoff = card.card.cutoff or int(np.quantile(scores_of(card, training.split.fit), 1 - APPROVAL_RATE))
    others = [
        pl.Series(name, [text and swapped(text) for text in held.table.text(name)], pl.String) for name in columns
    ]
    is_changed = np.any([each.ne_missing(held.table.text(each.name)).to_numpy() for each in others], axis=0)
    if not is_changed.any():
        return Swaps(0, cutoff, 0, 0, None, None)
    before, table = held.take(is_changed), held.table.with_columns(others).take(is_changed)
    after = replace(
        before, table=answered(table, card.tables.questions, training.answering) if card.tables.questions else table
    )
    first, second = scores_of(card, before), scores_of(card, after)
    changes = int((first != second).sum()), int(((first >= cutoff) != (second >= cutoff)).sum())
    if not advice:
        return Swaps(len(before), cutoff, *changes, None, None)
    points = [advice.adviser.points(narratives_in(each.table, advice.adviser.columns)) for each in (before, after)]
    moved = np.abs(points[0] - points[1])
    return Swaps(len(before), cutoff, *changes, int((moved > 0).sum()), int(moved.max()))
