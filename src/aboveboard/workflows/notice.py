"""Issuing notices: composed under the decision's own release, and kept in the ledger before anyone sees them."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

from aboveboard.errors import InputError
from aboveboard.ledger import Actor, CaseFile, Ledger, Notice, Step
from aboveboard.ledger.entry import today
from aboveboard.notices.composer import Composer
from aboveboard.notices.letter import Letter
from aboveboard.notices.settings import Language
from aboveboard.records import Record
from aboveboard.workflows.decide.record import standing_of
from aboveboard.workflows.notice_facts import facts_of
from aboveboard.workflows.release import Release, load_release


class Kept(Record):
    """The content of a `notice` entry: the letters that go out together for one case."""

    letters: tuple[Letter, ...]


class Choices(NamedTuple):
    """Any of these makes new letters, dated today. Otherwise letters already issued are reprinted as they were."""

    language: Language | None = None
    reissue: bool = False
    with_reasons: bool = False
    """Answers a business that has asked for the reasons."""


AS_USUAL = Choices()


class Issue(NamedTuple):
    file: CaseFile
    letters: tuple[Letter, ...]
    new: bool
    """False for a reprint."""

    @property
    def draft(self) -> bool:
        return not self.file.case.final


def since_signature(file: CaseFile, kind: str) -> list[Step]:
    """What came before the last signature was about another decision."""
    signed = max((step.entry.number for step in file.steps if step.entry.kind == "signed"), default=-1)
    return [step for step in file.steps if step.entry.kind == kind and step.entry.number > signed]


def kept_letters(file: CaseFile) -> tuple[Letter, ...]:
    """Those last issued for the decision that stands. An offer that expired unexplained needs a decline instead."""
    issued = since_signature(file, "notice")
    letters = Kept.model_validate_json(issued[-1].content).letters if issued else ()
    stale = letters and letters[0].kind == "counteroffer" and file.case.stage == "expired" and file.case.due
    return () if stale else letters


class Issuer:
    """`prepare` writes nothing. Call `keep` before showing, printing or sending what it gave."""

    def __init__(self, ledger: Ledger, actor: Actor) -> None:
        self.ledger, self._actor = ledger, actor
        self._release = functools.cache(self._load)

    def prepare(self, file: CaseFile, choices: Choices = AS_USUAL) -> Issue:
        """`file` must have its history."""
        if file.case.final and choices == AS_USUAL and (letters := kept_letters(file)):
            return Issue(file, letters, new=False)
        try:
            release, composer = self._release(file.case.release)
            everyone = facts_of(file.case, standing_of(file), release, composer, today(), choices.language)
            if choices.with_reasons:
                everyone = [dataclasses.replace(facts, reasons_on_request=False) for facts in everyone]
            return Issue(file, tuple(map(composer.compose, everyone)), new=True)
        except InputError as error:
            raise InputError(f"Case {file.case.entry}: {error}") from None

    def keep(self, issues: Sequence[Issue]) -> None:
        """Keeps new final letters, and logs that drafts and reprints were read."""
        keeping = [issue for issue in issues if issue.new and not issue.draft]
        if shown := [issue.file.case.entry for issue in issues if issue.draft or not issue.new]:
            self.ledger.privacy.log_reading(self._actor, "notice", shown)
        if not keeping:
            return
        for issue, now in zip(keeping, self.ledger.cases.get_many(i.file.case.entry for i in keeping), strict=True):
            if now != issue.file.case:
                raise InputError(f"Case {now.entry} changed while its notice was being written. Run this again.")
        self.ledger.cases.keep_notices(self._actor, [_notice(issue) for issue in keeping])

    def issue(self, case: int, choices: Choices = AS_USUAL) -> Issue:
        """`prepare` and `keep` for one case."""
        issue = self.prepare(self.ledger.cases.open(case), choices)
        self.keep([issue])
        return issue

    def _load(self, release_hash: str) -> tuple[Release, Composer]:
        release = load_release(self.ledger, release_hash)
        return release, Composer(release.notices, release.templates)


def _notice(issue: Issue) -> Notice:
    # The language stays encrypted, since it hints at national origin.
    facts = {"kind": issue.letters[0].kind, "letters": len(issue.letters)}
    return Notice(issue.file.case.entry, Kept(letters=issue.letters).model_dump_json().encode(), facts)
