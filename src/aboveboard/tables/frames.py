"""Sources whose cells already have types: data frames, Parquet and JSON Lines."""

import collections
import io
import json
from typing import Any

import numpy as np
import polars as pl

from aboveboard.errors import InputError
from aboveboard.tables.cells import Column, column_of
from aboveboard.tables.source import Source, column_names

FRAME = "the data frame"


def from_polars(frame: pl.DataFrame) -> Source:
    names = column_names(frame.columns, FRAME)
    return Source(FRAME, names, frame.height, lambda position: _polars_column(frame.to_series(position)))


def _polars_column(cells: pl.Series) -> Column:
    return column_of(cells.to_list()) if cells.dtype == pl.Object else Column(cells)


def from_pandas(frame: Any) -> Source:
    names = column_names(frame.columns, FRAME)
    return Source(FRAME, names, len(frame), lambda position: _pandas_column(frame.iloc[:, position]))


def _pandas_column(series: Any) -> Column:
    dtype = series.dtype
    if dtype.name == "category":
        categories = _pandas_column(series.cat.categories.to_series())
        if categories.cells.dtype == pl.String and categories.typed is None:
            categories = Column(categories.cells.cast(pl.Enum(categories.cells)))
        return categories.take(pl.Series(series.cat.codes.to_numpy()).cast(pl.Int32).replace(-1, None))
    if getattr(dtype, "storage", None) == "pyarrow":
        return Column(pl.Series(series.array.__arrow_array__()))
    if dtype.kind == "M":
        return Column(pl.Series(series.dt.tz_localize(None).to_numpy().astype("datetime64[us]")))
    if isinstance(dtype, np.dtype) and dtype.kind in "biuf":
        return Column(pl.Series(series.to_numpy()))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        cells = pl.Series(series.to_numpy(dtype=dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0)))
        return Column(cells.set(pl.Series(series.isna().to_numpy()), None) if series.hasnans else cells)
    return column_of(series.astype(object).to_numpy(na_value=None).tolist())


def from_parquet(data: bytes, origin: str) -> Source:
    def collect(query: pl.LazyFrame) -> pl.DataFrame:
        try:
            return query.collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"{origin} cannot be read as Parquet ({reason}). Export it again.") from None

    scan = pl.scan_parquet(io.BytesIO(data))
    names = column_names(collect(scan.head(0)).columns, origin)
    height = collect(scan.select(pl.len())).item()
    return Source(origin, names, height, lambda position: Column(collect(scan.select(pl.nth(position))).to_series()))


def from_json_lines(data: bytes, origin: str) -> Source:
    # Polars' reader would give each key one type, judged by the batch, and round long ids to fit it.
    decoder = json.JSONDecoder(object_pairs_hook=_distinct_keys)
    records, lines = [], []
    for number, line in enumerate(data.decode().split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = decoder.decode(line)
            if not isinstance(record, dict):
                raise ValueError("it is not an object")
            if "\\ud" in line.lower():
                json.dumps(record, ensure_ascii=False).encode()  # Half of a surrogate pair is JSON, but is not text.
        except (ValueError, RecursionError) as error:
            reason = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{origin}, line {number} cannot be read: {reason}. Write one JSON object on each line."
            ) from None
        records.append(record)
        lines.append(number)
    keys = list({key: None for record in records for key in record})
    return Source(
        origin,
        column_names(keys, origin),
        len(records),
        lambda position: column_of([record.get(keys[position]) for record in records]),
        unit="line",
        row_numbers=np.array(lines),
    )


def _distinct_keys(pairs: list[tuple[str, object]]) -> dict[str, object]:
    record = dict(pairs)
    if len(record) < len(pairs):
        key = collections.Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ValueError(f"the key {key!r} is there twice")
    return record
