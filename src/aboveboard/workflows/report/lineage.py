"""The files and loans behind a card, and the command that makes it again."""

import hashlib
import os
import platform
import shlex
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

import aboveboard
from aboveboard.reports.model.lineage_facts import DataFacts, Funnel, InputFile, Reproduction, SampleFacts
from aboveboard.scorecard import storage
from aboveboard.scorecard.sample import Sample, Source
from aboveboard.workflows.train import Training

FITTING_LIBRARIES = ("numpy", "scipy", "numba", "polars")


def data_facts(training: Training) -> DataFacts:
    split, spec, sources = training.split, training.spec, sources_of(training)
    tables = [
        InputFile(role, _relative(training, source.path) if source.path else None, source.table.digest())
        for role, source in sources.items()
    ]
    others = [InputFile(role, _relative(training, path), _sha256(path)) for role, path in _side_files(training).items()]
    return DataFacts(
        files=[*tables, *others],
        funnels=[_funnel(source) for source in sources.values()],
        holdout_rule=split.holdout_rule,
        holdout_repeats_data=len({table.sha256 for table in tables}) < len(tables),
        weight_column=spec.weight,
        fit=_sample_facts(split.fit),
        holdout=_sample_facts(split.holdout),
    )


def sources_of(training: Training) -> dict[str, Source]:
    split = training.split
    return {"Loans": split.data} | ({"Hold-out loans": split.holdout_file} if split.holdout_file else {})


def input_paths(training: Training) -> list[Path]:
    sources = sources_of(training).values()
    return [*(source.path for source in sources if source.path), *_side_files(training).values()]


def reproduction(training: Training) -> Reproduction:
    software = {"aboveboard": aboveboard.__version__, "Python": platform.python_version()}
    return Reproduction(
        command=_command(training),
        file_sha256=hashlib.sha256(storage.to_json(training.scorecard.card).encode()).hexdigest(),
        software=software | {name: metadata.version(name) for name in FITTING_LIBRARIES},
        spec=to_jsonable_python(_with_relative_paths(training, training.given_spec.model_dump(exclude_defaults=True))),
    )


def _command(training: Training) -> str | None:
    data, holdout = training.split.data, training.split.holdout_file
    given = {"--data": data.path} if data.path is None or data.path != training.spec.data else {}
    given |= {"--holdout": holdout.path} if holdout else {}
    if training.spec_path is None:
        return None
    words = ["aboveboard", "train", _relative(training, training.spec_path)]
    for option, path in given.items():
        if path is None:
            return None
        words += [option, _relative(training, path)]
    reading = training.spec.reading
    words += [f"--{key}={value}" for key, value in (("decimal", reading.decimal), ("sheet", reading.sheet)) if value]
    if reading.day_first is not None:
        words.append("--day-first" if reading.day_first else "--month-first")
    return shlex.join([*words, "--no-report", "-o", "reproduced"])


def _side_files(training: Training) -> dict[str, Path]:
    """Every file that was read besides the loans, by its role."""
    spec, estimate = training.given_spec, training.spec.fairness.estimate
    files = {"Spec": training.spec_path, "Applicants": spec.applicants}
    files |= {f"Lookup for {name}": given.lookup.table for name, given in spec.features.items() if given.lookup}
    if estimate:
        files |= {"Census surnames": estimate.surname_table, "Census areas": estimate.area_table}
    return {role: path for role, path in files.items() if path}


def _relative(training: Training, path: Path) -> str:
    folder = training.spec_path.parent if training.spec_path else Path()
    relative = Path(os.path.relpath(path.parent.resolve(), folder.resolve()), path.name).as_posix()
    return f"./{relative}" if relative.startswith("-") else relative


def _with_relative_paths(training: Training, content: Any) -> Any:
    if isinstance(content, dict):
        return {key: _with_relative_paths(training, value) for key, value in content.items()}
    return _relative(training, content) if isinstance(content, Path) else content


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _funnel(source: Source) -> Funnel:
    table, exclusions = source.table, dict(source.exclusions)
    return Funnel(table.origin, table.height, exclusions, table.height - sum(exclusions.values()), source.notes)


def _sample_facts(sample: Sample) -> SampleFacts:
    dates = sample.dates if len(sample) else None
    return SampleFacts(
        loans=len(sample),
        bads=int(sample.bad.sum()),
        bad_rate=float(np.average(sample.bad, weights=sample.weight)) if len(sample) else None,
        first_date=None if dates is None else str(dates.min()),
        last_date=None if dates is None else str(dates.max()),
    )
