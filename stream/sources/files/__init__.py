"""Files and DataFrames, read a batch at a time so that size does not matter."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from stream.config.parts import Column
from stream.events.batch import RawBatch
from stream.events.decoding import with_plain_decimals
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import (
    Progress,
    explaining,
    is_json_lines,
    no_progress,
    read_lines,
    read_table,
)
from stream.sources.files.json_rows import JsonPicker

if TYPE_CHECKING:
    import pandas as pd

Rows: TypeAlias = "Path | pd.DataFrame"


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
        for table, malformed in read_table(rows, picker, progress):
            dropped = {"malformed_row": np.arange(malformed)} if malformed else {}
            yield RawBatch(picker.pick(table), np.arange(len(table)), dropped)
