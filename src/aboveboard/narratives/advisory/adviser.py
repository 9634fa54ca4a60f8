"""Running an advisory score. Nothing heavy is imported until a text is read, so that a replay needs no model."""

import functools
import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from aboveboard.errors import InputError
from aboveboard.models.encoder.encoder import Encoder
from aboveboard.models.source import Pin
from aboveboard.narratives.advisory.files import ADAPTER_FILE, SCORE_FILE
from aboveboard.narratives.advisory.model import parse_advisory
from aboveboard.narratives.preparation import VERSION
from aboveboard.narratives.states import flags_of, prepared_cells
from aboveboard.scorecard.answers import joined_flags
from aboveboard.scorecard.asked import ADVISORY_POINTS, TEXT_FLAGS, Answers, Texts
from aboveboard.scorecard.spec import AdvisoryPart

if TYPE_CHECKING:
    from aboveboard.narratives.advisory.texts import Narratives


class Adviser:
    """`folder` is the model's. An `encoder` that is given is used in place of opening the score's own."""

    def __init__(
        self, files: Mapping[str, bytes], folder: Path, card_hash: str, encoder: Encoder | None = None
    ) -> None:
        self._origin, self._folder = folder / SCORE_FILE, folder
        self.score = parse_advisory(files[SCORE_FILE], str(self._origin))
        self.columns, self._adapter = self.score.columns, files.get(ADAPTER_FILE, b"")
        if self.score.card != card_hash:
            raise InputError(
                f"{self._origin} was fitted on top of another scorecard than the one beside it. Train again."
            )
        if self.score.adapter not in (None, hashlib.sha256(self._adapter).hexdigest()):
            raise InputError(f"{folder / ADAPTER_FILE} is missing or changed. Restore it from a copy.")
        self._encoder = functools.cache(lambda: encoder or Encoder.load(self.pin, adapter=self.adapter))

    @property
    def pin(self) -> Pin:
        """A folder is also looked for in the model's own, and beside it, so that they can be moved together."""
        if (pin := self.score.encoder).revision:
            return pin
        places = (Path(pin.name), *(near / Path(pin.name).name for near in (self._folder, self._folder / "..")))
        return pin.replace(name=str(next(filter(Path.is_dir, places), places[0])))

    @functools.cached_property
    def adapter(self) -> Path | None:
        """A release may come from the ledger, which has the adapter's bytes and no file."""
        if not self.score.adapter:
            return None
        self._scratch = tempfile.TemporaryDirectory()
        (path := Path(self._scratch.name, ADAPTER_FILE)).write_bytes(self._adapter)
        return path

    def __call__(self, texts: Texts) -> Answers:
        from aboveboard.narratives.advisory.texts import Narratives

        if self.score.preparation != VERSION:
            raise InputError(f"{self._origin} was fitted on text that another release masked. Train it again.")
        cells = prepared_cells({name: texts[name] for name in self.columns})
        points = self.points(Narratives.of(cells)).astype(float).tolist()
        return {ADVISORY_POINTS: points, TEXT_FLAGS: list(map(joined_flags, flags_of(cells)))}

    def points(self, texts: Narratives) -> NDArray[np.int64]:
        return np.rint(sum(self.parts(texts).values(), np.zeros(len(texts.whole)))).astype(np.int64)

    def parts(self, texts: Narratives) -> dict[AdvisoryPart, NDArray[np.float64]]:
        """Each part's points, before they are added up and rounded."""
        found = {}
        for name, part in self.score.parts.items():
            matrix = texts.matrix(name, self._encoder, part.terms)
            if matrix.shape[1] != len(part.weights):
                raise InputError(f"{self._origin} has the wrong weights for its {name}. Train it again.")
            found[name] = part.base + matrix @ np.array(part.weights)
        return found
