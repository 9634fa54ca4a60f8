"""A release: a scorecard, a policy and the wording of its notices, approved and hashed as one."""

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import tomli_w

from aboveboard.errors import InputError
from aboveboard.files import write_files
from aboveboard.ledger import RELEASE, Description, Ledger, NotFoundError, content_hash
from aboveboard.narratives.advisory.files import ADVISORY_FILES, advisory_files
from aboveboard.notices import Settings
from aboveboard.notices import templates as checked_templates
from aboveboard.policy import Decider, Policy, load_policy, parse_policy
from aboveboard.scorecard import storage
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.tables.source import folded
from aboveboard.workflows.loading import answering_for, load

POLICY_FILE = "policy.toml"
MODEL_FOLDER = "model"
TEMPLATES = "templates"


class Part(NamedTuple):
    """An item for the inventory, with nothing in it but what its hash covers."""

    description: Description
    files: dict[str, bytes]

    @property
    def hash(self) -> str:
        return self.description.hash_with({name: content_hash(content) for name, content in self.files.items()})


class Source(NamedTuple):
    """Where an assembled release came from, and the three items that register it: scorecard, policy and release."""

    policy_file: Path
    policy_text: str
    model_file: Path
    parts: tuple[Part, Part, Part]


class Deciding(NamedTuple):
    """`advisory` are the files of the advisory score, if the policy uses it."""

    scorecard: Scorecard
    decider: Decider
    advisory: dict[str, bytes]


@dataclass(frozen=True, eq=False)
class Release:
    """`hash` is its hash in the inventory. `source` is None for one that was loaded from the ledger."""

    hash: str
    scorecard: Scorecard
    policy: Policy = field(repr=False)
    notices: Settings = field(repr=False)
    templates: Mapping[str, str] = field(repr=False)
    decider: Decider = field(repr=False)
    source: Source | None = field(default=None, repr=False)

    @property
    def product(self) -> str:
        return self.policy.product

    @property
    def paths(self) -> list[Path]:
        """The files that an output must not overwrite."""
        return [self.source.policy_file, self.source.model_file] if self.source else []


def assemble_release(policy_path: str | Path, model: str | Path | None = None) -> Release:
    """From a policy's file and the files that it names. `model` stands in for the policy's own."""
    path = Path(policy_path)
    policy, text = load_policy(path), path.read_text(encoding="utf-8-sig")
    model = Path(model or policy.model_path(path))
    (scorecard, decider, advisory), settings = decider_of(model, policy, str(path)), _settings(policy, str(path))
    templates = checked_templates(settings, path.parent)
    model_file = storage.file_of(model)
    # From the file, not from the loaded card, so that a field which a later version adds changes no hash.
    plain = json.dumps(json.loads(model_file.read_bytes()), sort_keys=True, indent=1)
    card = Part(Description(kind="scorecard", name=scorecard.card.name), {storage.FILE_NAME: plain.encode()})
    rules = Part(Description(kind="policy", name=policy.name), {POLICY_FILE: _placed(text, None).encode()})
    whole = Part(
        Description(kind=RELEASE, name=policy.name, product=policy.product, dependencies=(card.hash, rules.hash)),
        {f"{TEMPLATES}/{name}": wording.encode() for name, wording in templates.items()} | advisory,
    )
    source = Source(path, text, model_file, (card, rules, whole))
    return Release(whole.hash, scorecard, policy, settings, templates, decider, source)


def decider_of(model: Path, policy: Policy, origin: str) -> Deciding:
    scorecard, folder = load(model), storage.file_of(model).parent
    files = advisory_files(folder) if policy.advisory else {}
    return Deciding(scorecard, _decider(scorecard, policy, origin, files, folder), files)


def _decider(scorecard: Scorecard, policy: Policy, origin: str, files: dict[str, bytes], folder: Path) -> Decider:
    if not policy.advisory:
        return Decider(scorecard, policy, origin)
    from aboveboard.narratives.advisory.adviser import Adviser

    adviser = Adviser(files, folder, scorecard.hash)
    if adviser.score.barred:
        raise InputError(
            f"{origin}: the advisory score may not refer a case. {adviser.score.barred} Remove [advisory]."
        )
    if protected := set(map(folded, adviser.columns)) & set(map(folded, policy.application.protected)):
        raise InputError(f"{origin}: the advisory score reads {min(protected)!r}, which is protected. Train it again.")
    return Decider(scorecard, policy, origin, adviser)


def load_release(ledger: Ledger, release_hash: str) -> Release:
    """From the files that the ledger keeps, each checked against its hash. A retired release loads too."""
    files, origin = _kept(ledger, release_hash), f"The release {release_hash}"
    scorecard = Scorecard(storage.parse_unchecked(files.pop(storage.FILE_NAME), origin)[0], origin, answering_for(None))
    policy = parse_policy(files.pop(POLICY_FILE).decode(), origin)
    advisory = {name: files.pop(name) for name in ADVISORY_FILES if name in files}
    templates = {name.removeprefix(f"{TEMPLATES}/"): wording.decode() for name, wording in files.items()}
    decider = _decider(scorecard, policy, origin, advisory, Path())
    return Release(release_hash, scorecard, policy, _settings(policy, origin), templates, decider)


def export_release(ledger: Ledger, release_hash: str, folder: Path) -> Path:
    """Write a kept release as files that assemble to it again. Returns the policy's."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists already. Name a new or empty folder.")
    files = _kept(ledger, release_hash)
    for name in files.keys() & {storage.FILE_NAME, *ADVISORY_FILES}:
        files[f"{MODEL_FOLDER}/{name}"] = files.pop(name)
    files[POLICY_FILE] = _placed(files[POLICY_FILE].decode(), TEMPLATES).encode()
    write_files({folder / name: content for name, content in files.items()})
    return folder / POLICY_FILE


def _kept(ledger: Ledger, release_hash: str) -> dict[str, bytes]:
    item = ledger.inventory.get(release_hash)
    if item is None or item.kind != RELEASE:
        what = f"The {item.label}" if item else release_hash
        raise NotFoundError(f"{what} is not a release of this ledger. See `aboveboard inventory list`.")
    kept = [ledger.inventory.files(part) for part in (*item.dependencies, item.hash)]
    files = {name: content for part in kept for name, content in part.items()}
    if not {storage.FILE_NAME, POLICY_FILE} <= files.keys():
        raise NotFoundError(f"The {item.label} was registered without a scorecard and a policy, and cannot be loaded.")
    return files


def _placed(policy_text: str, templates: str | None) -> str:
    """The policy without its comments, its layout or the places of its files, none of which change a decision."""
    content = tomllib.loads(policy_text)
    content["model"] = MODEL_FOLDER
    content["notices"].pop(TEMPLATES, None)
    if templates:
        content["notices"][TEMPLATES] = templates
    return tomli_w.dumps(content)


def _settings(policy: Policy, origin: str) -> Settings:
    return Settings.checked(policy.notices, f"{origin}, [notices]")
