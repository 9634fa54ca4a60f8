"""The facts of a card's tables, scale and reasons."""

from collections.abc import Sequence

import numpy as np

from aboveboard.reports import svg
from aboveboard.reports.formats import counted, listed
from aboveboard.reports.model.card_facts import (
    FEWEST_SHOWN,
    CardFacts,
    FeatureTable,
    Line,
    PairTable,
    ReasonMap,
    ReasonSentence,
    ScoreBand,
)
from aboveboard.scorecard.card import Bin, Card, Feature, Pair
from aboveboard.scorecard.catalogue import topic_of
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.workflows.train import Training

MOST_LEVELS_NAMED = 40
MOST_SCORE_BANDS = 14
RARE_LEVEL = "[a rare level]"


def card_facts(training: Training) -> CardFacts:
    scorecard, card, gains = training.scorecard, training.scorecard.card, training.fit.gains
    levels = {feature.name: _Levels(training, feature) for feature in card.tables.features}
    bins = scorecard.bins(training.split.fit.table)
    features = [
        _feature_table(
            training, feature, np.bincount(column, minlength=len(feature.bins)).tolist(), levels[feature.name]
        )
        for feature, column in zip(card.tables.features, bins, strict=True)
    ]
    scores, weights = np.array(card.everyone.scores), np.array(card.everyone.score_weights)
    return CardFacts(
        size=training.spec.size,
        outcome=card.outcome,
        scale=card.scale,
        calibration=card.calibration,
        cutoff=card.cutoff,
        cutoff_pd=None if card.cutoff is None else float(card.calibration.pd(card.cutoff)),
        approved_share=None if card.cutoff is None else float(np.average(scores >= card.cutoff, weights=weights)),
        baseline=card.baseline,
        development_auc=card.development.auc,
        thresholds=card.thresholds,
        base_points=card.tables.base_points,
        features=features,
        pairs=sorted(
            (_pair_table(pair, gains[pair.features]) for pair in card.tables.pairs), key=lambda pair: -pair.gain
        ),
        score_bands=_score_bands(card),
        reasons=_reason_map(scorecard, levels),
    )


class _Levels:
    """Which of a category's levels may be named. Those in a spec's `order` are the modeller's words, not the loans'."""

    def __init__(self, training: Training, feature: Feature) -> None:
        self.named: dict[str, str] = {}
        self.rare: dict[str, str] = {}
        if feature.risk == "category":
            levels = training.split.fit.table.levels(str(feature.column))
            counts = np.bincount(levels.codes + 1, minlength=len(levels.keys) + 1)[1:]
            for key, label, rows in zip(levels.keys, levels.labels, counts, strict=True):
                (self.named if rows >= FEWEST_SHOWN else self.rare)[key] = label

    def label(self, bin: Bin) -> str:
        if not (bin.levels and (self.named or self.rare)):
            return bin.label
        named = [self.named[key] for key in bin.levels if key in self.named][:MOST_LEVELS_NAMED]
        if others := len(bin.levels) - len(named):
            return listed([*named, counted(others, "rarer level" if named else "rare level")], len(named) + 1)
        return ", ".join(named)

    def reason(self, bin: Bin) -> str:
        reason = str(bin.reason)
        for key in self.rare.keys() & (bin.levels or ()):
            reason = reason.replace(f'"{self.rare[key]}"', RARE_LEVEL)
        return reason


def _feature_table(training: Training, feature: Feature, rows: Sequence[int], levels: _Levels) -> FeatureTable:
    total, lookup = sum(bin.loans for bin in feature.bins), training.spec.features[feature.name].lookup
    inputs = training.scorecard.tables.inputs if feature.formula else ()
    lines = [
        Line(
            kind=bin.kind,
            label=levels.label(bin),
            lower=bin.lower,
            value=bin.value,
            points=bin.points,
            seen=bin.seen,
            limit=bin.limit,
            rows=held,
            share=bin.loans / total,
            bad_rate=bin.bads / bin.loans if held >= FEWEST_SHOWN else None,
        )
        for bin, held in zip(feature.bins, rows, strict=True)
    ]
    return FeatureTable(
        name=feature.name,
        label=feature.label,
        risk=feature.risk,
        column=feature.column,
        formula=feature.formula,
        floored=[each.name for each in inputs if each.nonnegative and each.name in feature.columns],
        lookup_column=lookup.column if lookup else None,
        group=feature.group,
        spread=int(np.ptp(feature.points)),
        gain=training.fit.gains[feature.name],
        lines=lines,
    )


def _pair_table(pair: Pair, gain: float) -> PairTable:
    rows, columns = (
        [[line for line, slot in enumerate(slots, 1) if slot == place] for place in range(max(slots) + 1)]
        for slots in (pair.rows, pair.columns)
    )
    return PairTable(pair.features, rows, columns, pair.points, gain)


def _score_bands(card: Card) -> list[ScoreBand]:
    scores, weights = np.array(card.everyone.scores), np.array(card.everyone.score_weights)
    starts = [int(tick) for tick in svg.round_ticks(scores.min(), scores.max() + 1, MOST_SCORE_BANDS, whole=True)[:-1]]
    shares = np.bincount(np.searchsorted(starts, scores, side="right") - 1, weights / weights.sum(), len(starts))
    return [
        ScoreBand(start, float(card.calibration.pd(start)), float(share))
        for start, share in zip(starts, shares, strict=True)
    ]


def _reason_map(scorecard: Scorecard, levels: dict[str, _Levels]) -> ReasonMap:
    card, reference = scorecard.card, scorecard.reference()
    shown = {bin.reason: levels[feature.name].reason(bin) for feature in card.tables.features for bin in feature.bins}
    return ReasonMap(
        method=card.reason_method,
        band=card.cutoff_band,
        reference_size=reference.size,
        reference_score=float(np.average(reference.scores, weights=reference.score_weights)),
        sentences=[
            ReasonSentence(each.name, each.code, shown.get(each.text, each.text), topic_of(each.code))
            for each in scorecard.reason_plan.sentences
        ],
    )
