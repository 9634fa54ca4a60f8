"""From a spec to a certified scorecard."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aboveboard.progress import Progress, silent
from aboveboard.scorecard.sample import Split, split_sample
from aboveboard.scorecard.scorer import Scorecard
from aboveboard.scorecard.spec import Spec, load_spec
from aboveboard.scorecard.training import Fit, fit


@dataclass(frozen=True)
class Training:
    """`spec` is what was fitted. `spec_path` is the file that it came from, if any."""

    spec: Spec
    spec_path: Path | None
    split: Split
    fit: Fit

    @property
    def scorecard(self) -> Scorecard:
        return self.fit.scorecard

    def save(self, folder: str | Path, *, report: bool = True, progress: Progress = silent) -> list[Path]:
        """Write the scorecard and its report, all or none."""
        from aboveboard.workflows.model_folder import write_model

        return write_model(self, Path(folder), report, progress)


def train(spec: str | Path | Spec, data: Any = None, holdout: Any = None, *, progress: Progress = silent) -> Training:
    """`data` replaces the spec's loans. With `holdout`, all of them are fitted on. Both are paths or data frames."""
    spec, spec_path = (spec, None) if isinstance(spec, Spec) else (load_spec(spec), Path(spec))
    progress("Reading the loans")
    split = split_sample(spec, data, holdout)
    return Training(spec, spec_path, split, fit(spec, split.fit, progress=progress))
