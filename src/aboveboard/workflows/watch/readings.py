"""A reading for each clipping: from the ledger where it has one, and else from the reader."""

import datetime as dt
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from aboveboard.ledger import Actor, Case, Ledger
from aboveboard.ledger.database import batches
from aboveboard.narratives.preparation import prepare
from aboveboard.news.clippings import Clipping
from aboveboard.news.names import is_a_companys
from aboveboard.news.portfolio import Company
from aboveboard.news.retelling import SAME_STORY, Telling
from aboveboard.progress import Progress
from aboveboard.reader.cases import A_COMPANY, news_state
from aboveboard.reader.items import Item
from aboveboard.reader.pack import Pack
from aboveboard.reader.reader import Reader, Reading
from aboveboard.workflows.reading.read import answer
from aboveboard.workflows.reading.record import KeptReading, kept_readings, record_readings, subject_of
from aboveboard.workflows.reading.record_inventory import load_setup, routings
from aboveboard.workflows.reading.routing import route

UNDATED = "undated"
ADDRESSES_THE_MODEL = "it addresses the model, so it was set aside"


class Source(NamedTuple):
    """A clipping as the reader meets it. `set_aside` is an item for a person alone, if any words address the model."""

    clipping: Clipping
    telling: Telling
    item: Item
    set_aside: Item | None


class Found(NamedTuple):
    """`source` shares its reading with another if it `is_copy`. `decided` is the reading that a person ruled on."""

    source: Source
    kept: KeptReading
    set_aside: KeptReading | None
    decided: Case | None
    is_copy: bool
    is_new: bool


def sources_of(clippings: Sequence[Clipping]) -> Iterator[Source]:
    for clipping, prepared in zip(clippings, prepare([each.passage for each in clippings], mask=False), strict=True):
        article, name = clipping.article, clipping.company.name
        about = _about(clipping.company)
        item_id = f"{article.date or UNDATED}/{article.id}/{name}"
        item = Item(
            item_id, news_state(name, about, clipping.spellings, "") | {"text": prepared.text}, group=article.id
        )
        held = {"subject": name, "text": "\n".join(prepared.set_aside)}
        set_aside = Item(f"{item_id}/set-aside", held, fault=ADDRESSES_THE_MODEL) if prepared.set_aside else None
        item = item if prepared.text else replace(item, fault="there is no text to read")
        yield Source(clipping, Telling.of(prepared.text, article.date), item, set_aside)


def _about(company: Company) -> str:
    return company.about or (A_COMPANY if is_a_companys(company.name) else "")


@dataclass
class Desk:
    ledger: Ledger
    actor: Actor
    reader: Reader
    pack: Pack
    routing: Path | None
    progress: Progress
    read: int = 0
    """Passages that were put to the reader."""

    def __post_init__(self) -> None:
        setups = (load_setup(self.ledger, item.hash) for item in routings(self.ledger) if item.name == self.pack.name)
        self._readers = {one.routing.hash: one.reader_hash for one in setups if one.pack.digest == self.pack.digest}

    def readings(self, sources: Sequence[Source]) -> list[Found]:
        """One for each source, but for those whose reading was erased."""
        sources = sorted(sources, key=lambda each: each.telling.date or dt.date.max)
        originals = self._originals(sources)
        asides = [source.set_aside for source in sources if source.set_aside]
        subjects = subject_of(self.ledger, self.pack, [*originals, *asides])
        items = dict(zip(subjects, [*originals, *asides], strict=True))
        earlier = self._cases(list(items))
        items = {key: item for key, item in items.items() if not any(case.erased for case in earlier[key])}
        kept = self._record(items, earlier)
        decided = {case.subject: case for case in self.ledger.readings.standing(items) if case.state == "disposed"}
        found, aside_subjects = [], iter(subjects[len(sources) :])
        for source, original, key in zip(sources, originals, subjects, strict=False):
            aside = next(aside_subjects) if source.set_aside else ""
            if key in kept:
                is_new = not earlier[key] or (aside in kept and not earlier[aside])
                ruled = decided.get(key) if aside not in kept else decided.get(aside)
                found.append(Found(source, kept[key], kept.get(aside), ruled, original is not source.item, is_new))
        return found

    def _originals(self, sources: Sequence[Source]) -> list[Item]:
        """For each source the item that is read for it: its own, or one that it copies, perhaps of an earlier run."""
        subjects = subject_of(self.ledger, self.pack, [source.item for source in sources])
        earlier = self._cases(subjects)
        told: dict[Company, list[tuple[Telling, Item]]] = defaultdict(list)
        for source, subject in zip(sources, subjects, strict=True):
            told[source.clipping.company] += [(source.telling, source.item)] * bool(earlier[subject])
        if unseen := [source for source, subject in zip(sources, subjects, strict=True) if not earlier[subject]]:
            for company, telling, item in self._recent(unseen):
                told[company].append((telling, item))
        originals = []
        for source, subject in zip(sources, subjects, strict=True):
            tellings = told[source.clipping.company]
            # An article that was changed is read again, even if all that it did was to drop a sentence.
            copied = (item for other, item in tellings if source.telling.copies(other) and item.id != source.item.id)
            originals.append(source.item if earlier[subject] else next(copied, source.item))
            if originals[-1] is source.item and not earlier[subject]:
                tellings.append((source.telling, source.item))
        return originals

    def _recent(self, sources: Sequence[Source]) -> Iterator[tuple[Company, Telling, Item]]:
        today = dt.date.today()
        since = max(min(source.telling.date or today for source in sources), dt.date.min + SAME_STORY)
        cases = self.ledger.readings.select(release=list(self._readers), since=min(since, today) - SAME_STORY)
        companies = {(one.name, _about(one)): one for one in (source.clipping.company for source in sources)}
        for kept in kept_readings(self.ledger, cases, history=False):
            state, day = kept.state, kept.file.id.partition("/")[0]
            if kept.fault or not isinstance(state, dict) or not all(isinstance(each, str) for each in state.values()):
                continue  # `read` can put any item to the same pack
            if company := companies.get((state.get("subject", ""), state.get("about", ""))):
                try:
                    date = None if day == UNDATED else dt.date.fromisoformat(day)
                except ValueError:
                    continue
                yield company, Telling.of(state.get("text", ""), date), Item(kept.file.id, state, group=kept.group)

    def _cases(self, subjects: Sequence[str]) -> dict[str, list[Case]]:
        cases = defaultdict(list)
        for batch in batches(subjects):
            for case in self.ledger.readings.select(subject=batch):
                cases[case.subject].append(case)
        return cases

    def _record(self, items: dict[str, Item], earlier: dict[str, list[Case]]) -> dict[str, KeptReading]:
        """Answers that this reader has given before are only routed again, since the thresholds may be others."""
        ledger, reader, pack = self.ledger, self.reader, self.pack
        before = itertools.chain.from_iterable(earlier[key] for key in items)
        own = kept_readings(ledger, (c for c in before if self._readers.get(c.release) == reader.hash), history=False)
        known = {one.file.case.subject: one for one in own if not one.fault}
        again = [items[key] for key in known]
        readings = [Reading(one.file.id, one.answers, windows=one.windows) for one in known.values()]
        routed = route(reader, pack, readings, self.routing)
        entries = record_readings(ledger, self.actor, reader, pack, again, readings, routed)
        new = [item for key, item in items.items() if key not in known]
        answered = answer(ledger, self.actor, reader, pack, new, self.routing, progress=self.progress)
        entries += [each.entry for each in answered]
        self.read += sum(not item.fault for item in new)
        cases = ledger.readings.get_many(entries)
        return {one.file.case.subject: one for one in kept_readings(ledger, cases, history=False)}
