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
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import (
    Progress,
    Rows,
    explaining,
    is_json_lines,
    no_progress,
    read_lines,
    read_table,
)
from stream.sources.files.json_rows import JsonPicker

__all__ = ["Rows", "as_rows", "name_of", "read_columns", "short_name_of"]


def as_rows(table: Any) -> Rows:
    """What a caller handed over: a path, a pandas frame, or any table that Arrow can take, as Polars' are."""
    if isinstance(table, str | os.PathLike):
        return Path(table)
    if hasattr(table, "iloc") and hasattr(table, "columns"):
        return table
    if hasattr(
        table, "get_columns"
    ):  # Arrow lacks Polars' integers of 128 bits, and reads their text as well
        table = table.cast({name: str for name, kind in table.schema.items() if str(kind).endswith("Int128")})
    try:
        return pa.table(table)
    except (TypeError, ValueError, pa.ArrowException) as error:
        cause = str(error).splitlines()[0] if isinstance(error, pa.ArrowException) else "it is not a table"
        raise InputError(
            f"this {type(table).__name__} cannot be read: {cause}. Give a table of pandas, Arrow or Polars."
        ) from None


def name_of(rows: Rows) -> str:
    return str(rows) if isinstance(rows, Path) else "the DataFrame"


def short_name_of(rows: Rows) -> str:
    """For what is stored or shared, where a folder's name could say too much."""
    return rows.name if isinstance(rows, Path) else "a DataFrame"


def read_columns(
    rows: Rows, columns: Sequence[Column], is_reference: bool = False, progress: Progress = no_progress
) -> Iterator[RawBatch]:
    """The columns, found by their paths or their own names; a reference is asked for the name first."""
    with explaining(name_of(rows)):
        if isinstance(rows, Path) and is_json_lines(rows):
            keys = None
            for lines in read_lines(rows, progress):
                keys = keys or JsonPicker(columns, lines)
                raw = keys.pick(lines)
                yield raw if is_reference else with_plain_decimals(raw)
            return
        picker = ColumnPicker(columns, "the reference" if is_reference else name_of(rows), is_reference)
        for table, counts in read_table(rows, picker, progress):
            dropped = {reason: np.arange(count) for reason, count in counts.items() if count}
            yield RawBatch(picker.pick(table), np.arange(len(table)), dropped)
