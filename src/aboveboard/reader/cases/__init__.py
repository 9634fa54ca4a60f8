"""Invented, model-labelled news for the pack `adverse_media`: credit events, and what is easily taken for one.

Each KIND.tsv has a row for each case. In its text `{S}` is the subject, `{O}` another company, `{P}` a person and
`{N}` the end of a headline. `tags` names the questions whose answer is yes, and gives any other answer
as QUESTION=OPTION. A namesake's `told_by` is `trade` if it is another company.
"""

import csv
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from aboveboard.reader.encoder.subjects import OTHER_NAMES
from aboveboard.reader.items import Item
from aboveboard.reader.pack import Pack, load_pack

PACK = "adverse_media"
NAMESAKE = "namesake"
FILES = sorted(Path(__file__).parent.glob("*.tsv"))
DEFAULT_READER = Path(__file__).with_name("default-adverse-media")
"""What `reader train-watch` wrote from these cases alone."""
A_COMPANY = "a company"
SHARE_DESCRIBED = 0.6
"""Many portfolios describe no borrower, so the reader must learn to do without."""

_NOT_COMPANIES = ("a person", "a government")
_STARTS = (
    "Ash",
    "Bel",
    "Cor",
    "Dun",
    "El",
    "Fen",
    "Gar",
    "Hal",
    "Kes",
    "Lor",
    "Mar",
    "Nor",
    "Pen",
    "Ros",
    "Tal",
    "Wex",
)
_ENDS = ("by", "cott", "den", "ford", "ham", "ley", "mont", "ova", "ris", "ton", "vale", "wick")
_SECOND_WORDS = ("", "", "", " Group", " Industries", " Holdings", " Partners", " International")
_FORMS = ("", " Ltd", " Inc", " LLC", " plc")
_GIVEN_NAMES = ("Amara", "Ben", "Carla", "David", "Elena", "Farid", "Grace", "Hugo", "Mei", "Omar", "Priya", "Tom")


def news_state(subject: str, about: str, spellings: Sequence[str], passage: str) -> dict[str, str]:
    """What the reader is shown, alike in training and on watch. `spellings` are the passage's own."""
    others = "; ".join(spelling for spelling in spellings if spelling != subject)
    state = {"subject": subject, "about": about, OTHER_NAMES: others, "text": passage}
    return {name: text for name, text in state.items() if text}


def hard_cases() -> list[Item]:
    """Always the same, with ids such as `victim-12`."""
    pack = load_pack(PACK)
    return [item for path in FILES for item in _cases_in(path, pack)]


def kind_of(case: Item) -> str:
    return case.id.rpartition("-")[0]


def _cases_in(path: Path, pack: Pack) -> Iterator[Item]:
    usual = {question.id: "yes" if question.role == "condition" else "no" for question in pack.questions}
    lines = path.read_text("utf-8").splitlines()
    for line, row in enumerate(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""), 2):
        rng = random.Random(row["text"])
        subject, other = (_surname(rng) + rng.choice(_SECOND_WORDS) for _ in range(2))
        names = {"S": subject, "O": other, "P": f"{rng.choice(_GIVEN_NAMES)} {_surname(rng)}", "N": "\n"}
        about = _description(row, path.stem, rng)
        state = news_state(subject + rng.choice(_FORMS), about, [subject], row["text"].format_map(names))
        tags = {name: option or "yes" for name, _, option in (tag.partition("=") for tag in row["tags"].split())}
        labels = usual | {"direction": row["direction"], "severity": row["severity"]} | tags
        yield Item(f"{path.stem}-{line}", state, labels, model_labelled=True, place=f"{path.name}, line {line}")


def _description(row: dict[str, str], kind: str, rng: random.Random) -> str:
    """A company of the same name can be told only by its trade. A person or a place can be told from any company."""
    if row["about"] in _NOT_COMPANIES:
        return row["about"] if rng.random() < SHARE_DESCRIBED / 2 else ""
    if rng.random() < SHARE_DESCRIBED or row.get("told_by") == "trade":
        return row["about"]
    return A_COMPANY if kind == NAMESAKE or rng.random() < SHARE_DESCRIBED else ""


def _surname(rng: random.Random) -> str:
    return rng.choice(_STARTS) + rng.choice(("", "a", "er", "in")) + rng.choice(_ENDS)
