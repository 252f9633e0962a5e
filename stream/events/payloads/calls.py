"""Calls as tables with a line for each, and the rows that whole calls give.

A column's values are under two names: `row:` has a list for each call, and `call:` one value for all rows.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from detectors.values import to_arrow
from stream.config.parts import Column
from stream.events.batch import RawBatch
from stream.events.rows import spread

CALL_ID, ROWS, RECORD = "id", "rows", "record"


def name_of(column: Column, level: str) -> str:
    """By path and type, so that a call that waits outlives an edit of the config."""
    return f"{level}:{column.type}:{column.path}"


def numbers(calls: pa.Table, name: str) -> Ints:
    """One of the table's own columns."""
    return np.asarray(calls[name].to_numpy())


def stacked(tables: Sequence[pa.Table]) -> pa.Table:
    """One after another. A column that some lack is null there."""
    filled = [table for table in tables if len(table)]
    if len(filled) == 1:
        return filled[0]
    empty = pa.table(
        {CALL_ID: pa.array([], pa.uint64()), ROWS: pa.array([], pa.int64()), RECORD: pa.array([], pa.int64())}
    )
    return pa.concat_tables([*filled, empty], promote_options="default")


def together(requests: pa.Table, responses: pa.Table) -> pa.Table:
    """Line by line. Where both have a value, the request's stands."""
    columns = dict(zip(responses.column_names, responses.columns, strict=True))
    for name, values in zip(requests.column_names, requests.columns, strict=True):
        columns[name] = (
            pc.coalesce(values, columns[name]) if name in columns and values.null_count else values
        )
    return pa.table(columns | {RECORD: np.maximum(numbers(requests, RECORD), numbers(responses, RECORD))})


def rows_of(calls: pa.Table, columns: Sequence[Column], dropped: Mapping[str, Ints]) -> RawBatch:
    """In the order of their records."""
    if np.any(np.diff(numbers(calls, RECORD)) < 0):
        calls = calls.take(np.argsort(numbers(calls, RECORD), kind="stable"))
    held, counts = (
        dict(zip(calls.column_names, map(to_arrow, calls.columns), strict=True)),
        numbers(calls, ROWS),
    )
    values = {
        column: (held.get(name_of(column, "row")), held.get(name_of(column, "call"))) for column in columns
    }
    return RawBatch(spread(values, counts), np.repeat(numbers(calls, RECORD), counts), dropped)
