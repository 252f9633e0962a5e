"""Files and DataFrames, read a batch at a time so that size does not matter."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stream.config.parts import Column
from stream.errors import InputError
from stream.events.batch import RawBatch
from stream.events.decoding import with_plain_decimals
from stream.sources.files import formats
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import Progress, Rows, no_progress
from stream.sources.files.json_rows import JsonPicker

__all__ = ["Rows", "as_rows", "name_of", "read_columns", "short_name_of"]


def as_rows(table: Any) -> Rows:
    """What a caller handed over: a path, a pandas frame, or any table that Arrow can take, as Polars' are."""
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return table
    if hasattr(table, "get_columns"):  # Arrow lacks Polars' 128-bit integers, so they go as text
        table = table.cast({name: str for name, kind in table.schema.items() if str(kind).endswith("Int128")})
    try:
        return pa.table(table)
    except (TypeError, ValueError, pa.ArrowException) as error:
        cause = str(error).splitlines()[0] if isinstance(error, pa.ArrowException) else "it is not a table"
        raise InputError(
            f"this {type(table).__name__} cannot be read: {cause}. Give a table of pandas, Arrow or Polars."
        ) from None


def name_of(rows: Rows) -> str:
    """What an error message calls the source."""
    return str(rows) if isinstance(rows, Path) else "the DataFrame"


def short_name_of(rows: Rows) -> str:
    """The source's name without its folder, which could say too much in what is stored or shared."""
    return rows.name if isinstance(rows, Path) else "a DataFrame"


def read_columns(
    rows: Rows, columns: Sequence[Column], is_reference: bool = False, progress: Progress = no_progress
) -> Iterator[RawBatch]:
    """The columns, found by their paths or their own names; a reference is asked for the name first."""
    with formats.explaining(name_of(rows)):
        if isinstance(rows, Path) and formats.is_json_lines(rows):
            keys = None
            for lines in formats.read_lines(rows, progress):
                keys = keys or JsonPicker(columns, lines)
                raw = keys.pick(lines)
                yield raw if is_reference else with_plain_decimals(raw)
            return
        picker = ColumnPicker(columns, "the reference" if is_reference else name_of(rows), is_reference)
        for table, counts in formats.read_table(rows, picker, progress):
            dropped = {reason: np.arange(count) for reason, count in counts.items() if count}
            yield RawBatch(picker.pick(table), np.arange(len(table)), dropped)
