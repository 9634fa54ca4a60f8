"""Steps 3 to 6 of `scorecard/reasons.py`: from each feature's sentence and shortfall to the ranked reasons.

As in the kernel, a shortfall and a sentence's tag are packed into one integer, so that ranking is plain comparison.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aboveboard.scorecard.card import Tables
from aboveboard.scorecard.export.sql.claims import tag_of, true_sentences
from aboveboard.scorecard.export.sql.points import Points
from aboveboard.scorecard.export.sql.query import Query, case, chain, entry
from aboveboard.scorecard.reasons import NO_CLAIM, ReasonPlan
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.shortfalls import UNIT, Shortfalls


class Candidate(NamedTuple):
    """Two columns, and the sentences that the first can stand for. It is a reason if both are positive."""

    tag: str
    shortfall: str
    sentences: frozenset[int]


def reason_columns(
    query: Query, scorecard: Scorecard, shortfalls: Shortfalls, points: Points, score: str, count: int
) -> dict[str, str]:
    """The expression for each `reason_N` column. A row without a score has no reasons."""
    if not count:
        return {}
    plan, dialect = scorecard.reason_plan, query.dialect
    ranking = _Ranking(query, plan)
    features = _features(query, scorecard.tables, plan, shortfalls, points)
    ranked = ranking.ranked(ranking.merged(ranking.units_and_clusters(features)), count)
    columns = {}
    for rank in range(1, count + 1):
        packed = ranked[rank - 1] if rank <= len(ranked) else "0"
        reason = query.let("chosen", case([(f"{score} IS NULL", 0)], packed))
        tag = query.let("said", f"{reason} % {ranking.base}")
        for part, ending in enumerate(("", "_code", "_text")):
            texts = [(tag_of(plan, at), dialect.string(each[part])) for at, each in enumerate(plan.sentences)]
            columns[f"reason_{rank}{ending}"] = case(
                texts if rank <= len(ranked) else [], f"CAST(NULL AS {dialect.text})", tag
            )
        columns[f"reason_{rank}_points"] = (
            f"{dialect.as_double(f'NULLIF({reason} - {tag}, 0)')} / {ranking.base * UNIT}"
        )
    return columns


def _features(
    query: Query, tables: Tables, plan: ReasonPlan, shortfalls: Shortfalls, points: Points
) -> list[Candidate]:
    shares = []
    for pair, sides, slots, earned in zip(tables.pairs, shortfalls.shares, points.slots, points.pairs, strict=True):
        remark = f"What its pair with {pair.features[1]} charges {pair.features[0]}, in thousandths of a point"
        first = query.let("share", entry(sides[0].tolist(), *slots), remark)
        average = sides[:, 0, 0].sum() + UNIT * pair.points[0][0]
        shares.append((first, query.let("share", f"{average} - {UNIT} * {earned} - {first}")))
    found = []
    for index, tag in enumerate(true_sentences(query, tables, plan, points, shares)):
        feature = tables.features[index]
        links, average = tables.links(feature), shortfalls.own[index][0] + UNIT * feature.points[0]
        terms = [f"{average} - {UNIT} * {points.own[index]}", *(shares[link.pair][link.side] for link in links)]
        sentences = {
            *plan.claims[index].sentences.ravel().tolist(),
            *(plan.pair_sentences[each.pair] for each in links),
        }
        shortfall = query.let("shortfall", chain("+", terms), feature.label)
        found.append(Candidate(tag, shortfall, frozenset(sentences - {NO_CLAIM})))
    return found


class _Ranking:
    def __init__(self, query: Query, plan: ReasonPlan) -> None:
        self._query, self._plan = query, plan
        self.base: int = 10 ** len(str(len(plan.sentences)))

    def units_and_clusters(self, features: Sequence[Candidate]) -> list[Candidate]:
        units = {members[0]: self._unit([features[member] for member in members]) for members in self._plan.units}
        found = list(units.values())
        for sentence, members in self._plan.clusters.items():
            shortfall = self._total([features[member] for member in members])
            silent = [f"{units[member].tag} = 0" for member in members if member in units]
            tag = case([(chain("AND", [f"{shortfall} > 0", *silent]), tag_of(self._plan, sentence))], 0)
            found.append(Candidate(self._query.let("cluster", tag), shortfall, frozenset([sentence])))
        return [candidate for candidate in found if candidate.sentences]

    def merged(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Of the candidates that give one text, that with the first sentence takes all of their shortfalls."""
        by_text: dict[str, list[tuple[int, int]]] = {}
        for place, candidate in enumerate(candidates):
            for sentence in candidate.sentences:
                by_text.setdefault(self._plan.sentences[sentence].text, []).append((sentence, place))
        repeats: list[list[tuple[str, str]]] = [[] for _ in candidates]
        for text, uses in sorted(by_text.items()):
            if len({place for _, place in uses}) < 2:
                continue
            tests = [(f"{candidates[at].tag} = {tag_of(self._plan, sentence)}", at) for sentence, at in sorted(uses)]
            first = self._query.let("first", case(tests, -1), text)
            parts = [case([(test, candidates[place].shortfall)], 0) for test, place in tests]
            total = self._query.let("merged", chain("+", parts))
            for test, place in tests:
                repeats[place].append((test, case([(f"{first} = {place}", total)], 0)))
        return [
            each._replace(shortfall=self._query.let("shortfall", case(branches, each.shortfall))) if branches else each
            for each, branches in zip(candidates, repeats, strict=True)
        ]

    def ranked(self, candidates: Sequence[Candidate], count: int) -> list[str]:
        """The `count` largest, in order. A sorting network needs no GREATEST, which engines do not share."""
        if len(candidates) > 2 * count:
            # Dropping the losers of each half keeps later steps narrow, and planners are slow on wide ones.
            half = len(candidates) // 2
            ranked = self.ranked(candidates[:half], count) + self.ranked(candidates[half:], count)
        else:
            ranked = [self._packed(candidate) for candidate in candidates]
        for high, low in sorting_network(len(ranked)):
            a, b = ranked[high], ranked[low]
            ranked[high] = self._query.let("rank", case([(f"{a} > {b}", a)], b))
            ranked[low] = self._query.let("rank", case([(f"{a} > {b}", b)], a))
        return ranked[:count]

    def _unit(self, members: Sequence[Candidate]) -> Candidate:
        tag, shortfall = members[0].tag, members[0].shortfall
        if len(members) > 1:
            tag, shortfall = f"{self.ranked(members, 1)[0]} % {self.base}", self._total(members)
        sentences = frozenset(sentence for member in members for sentence in member.sentences)
        return Candidate(self._query.let("unit", case([(f"{shortfall} > 0", tag)], 0)), shortfall, sentences)

    def _total(self, members: Sequence[Candidate]) -> str:
        return self._query.let("shortfall", chain("+", [member.shortfall for member in members]))

    def _packed(self, candidate: Candidate) -> str:
        tag, shortfall, _ = candidate
        packed = f"{shortfall} * {self.base} + {tag}"
        return self._query.let("rank", case([(f"{tag} > 0 AND {shortfall} > 0", packed)], 0))


def sorting_network(size: int) -> Iterator[tuple[int, int]]:
    """The places to compare, in order, in Batcher's odd-even merge sort."""
    for doubling in range(max(size - 1, 0).bit_length()):
        run = 1 << doubling
        for gap in (run >> halving for halving in range(doubling + 1)):
            for start in range(gap % run, size, 2 * gap):
                for low in range(start, min(start + gap, size - gap)):
                    if low // (2 * run) == (low + gap) // (2 * run):
                        yield low, low + gap
