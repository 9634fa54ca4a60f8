"""What scoring hands back: one applicant's result, or a frame of the kind that came in."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from aboveboard.scorecard.reasons import Sentence

if TYPE_CHECKING:
    import pandas as pd

_SENTENCE_COLUMNS = ("", "_code", "_text")


class Reason(NamedTuple):
    """`name` is the feature, the group, or features joined by " & "; `points` is the shortfall."""

    name: str
    code: str
    text: str
    points: float


class Score(NamedTuple):
    score: int
    pd: float
    reasons: list[Reason]
    flags: list[str]


class Scored(NamedTuple):
    """The kernel's results for a table. `said[rank, row]` is a sentence's number plus one, or 0."""

    ids: pl.Series
    scores: NDArray[np.int64]
    pds: NDArray[np.float64]
    said: NDArray[np.uint32]
    shortfalls: NDArray[np.float64]
    flags: pl.Series


class FrameBuilder:
    """Reason columns are dictionary-encoded: a million rows share a few dozen sentences."""

    def __init__(self, sentences: list[Sentence]) -> None:
        self._parts = []
        for part in range(len(_SENTENCE_COLUMNS)):
            texts = [sentence[part] for sentence in sentences]
            self._parts.append(pl.Series([None, *texts], dtype=pl.Enum(list(dict.fromkeys(texts)))))

    def polars(self, scored: Scored) -> pl.DataFrame:
        said = pl.DataFrame({str(rank): numbers for rank, numbers in enumerate(scored.said)} | {"id": scored.ids})
        columns = [pl.col("id"), pl.lit(pl.Series("score", scored.scores)), pl.lit(pl.Series("pd", scored.pds))]
        for rank, shortfalls in enumerate(scored.shortfalls):
            for ending, part in zip(_SENTENCE_COLUMNS, self._parts, strict=True):
                columns.append(pl.lit(part).gather(pl.col(str(rank))).alias(f"reason_{rank + 1}{ending}"))
            columns.append(pl.lit(pl.Series(f"reason_{rank + 1}_points", shortfalls, nan_to_null=True)))
        return said.select(*columns, pl.lit(scored.flags.alias("flags")))

    def pandas(self, scored: Scored, index: Any, ids: Any) -> pd.DataFrame:
        import pandas as pd

        def categorical(labels: pl.Series, rows: Any) -> Any:
            codes = labels.to_physical().cast(pl.Int32).fill_null(-1).shrink_dtype().to_numpy()
            assert isinstance(labels.dtype, pl.Enum)
            return pd.Categorical.from_codes(codes.take(rows), labels.dtype.categories.to_list(), validate=False)

        columns = {"id": scored.ids.to_numpy() if ids is None else ids, "score": scored.scores, "pd": scored.pds}
        for rank, (said, shortfalls) in enumerate(zip(scored.said, scored.shortfalls, strict=True), start=1):
            rows = said.astype(np.intp)
            for ending, part in zip(_SENTENCE_COLUMNS, self._parts, strict=True):
                columns[f"reason_{rank}{ending}"] = categorical(part, rows)
            columns[f"reason_{rank}_points"] = shortfalls
        columns["flags"] = categorical(scored.flags, np.arange(len(scored.flags)))
        return pd.DataFrame(columns, index=index, copy=False)


def flag_column(height: int, rows: NDArray[np.intp], raised: dict[str, NDArray[np.bool_]]) -> pl.Series:
    """Each row's flags, joined by semicolons. `raised` holds a mask over `rows`, the only rows with any."""
    joined = pl.Series(dtype=pl.String)
    if len(rows):
        each = [pl.when(pl.Series(mask)).then(pl.lit(flag)) for flag, mask in raised.items()]
        joined = pl.select(pl.concat_str(each, separator=";", ignore_nulls=True)).to_series()
    kinds = pl.Enum(["", *joined.unique().sort()])
    codes = np.zeros(height, np.uint32)
    codes[rows] = joined.cast(kinds).to_physical().to_numpy()
    return pl.Series(kinds.categories, dtype=kinds).gather(codes)
