"""Messages that hold many rows. Each column is asked for in the row and in the message, and then spread."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from detectors.values import to_text
from stream.config.parts import Column, is_of_record
from stream.events.batch import MAX_MESSAGE_ROWS, RawBatch, merged
from stream.events.nested import EACH, is_list, lengths, owners, places, starts, taken
from stream.events.scalars import first_given
from stream.events.sql import flags


def in_row(column: Column, rows: str) -> Column:
    """The column, in each item of the list at that path."""
    return replace(column, path=".".join(filter(None, (rows.strip("."), EACH, column.path))), required=False)


def asked_for(columns: Sequence[Column], rows: str) -> list[Column]:
    """What must be read from each message."""
    in_message = [
        replace(column, required=False) for column in columns if rows != "." or is_of_record(column.path)
    ]
    return [*(in_row(column, rows) for column in _in_bodies(columns)), *in_message]


def unrolled(raw: RawBatch, columns: Sequence[Column], rows: str) -> RawBatch:
    """From a batch of what `asked_for` named."""
    lists = {column: raw.columns[in_row(column, rows)] for column in _in_bodies(columns)}
    lists = {column: own for column, own in lists.items() if is_list(own)}
    first = next(iter(lists.values()), pa.nulls(len(raw.records), pa.list_(pa.null())))
    counts, is_absent = lengths(first), flags(first.is_null())
    faults = {
        "no_list": is_absent,
        "no_rows": (counts == 0) & ~is_absent,
        "too_many_rows": counts > MAX_MESSAGE_ROWS,
    }
    counts[faults["too_many_rows"]] = 0
    own = {
        column: (lists.get(column), raw.columns.get(replace(column, required=False))) for column in columns
    }
    dropped = merged(raw.dropped, {reason: raw.records[found] for reason, found in faults.items()})
    return RawBatch(spread(own, counts), np.repeat(raw.records, counts), dropped)


def spread(
    columns: Mapping[Column, tuple[pa.Array | None, pa.Array | None]], counts: Ints
) -> dict[Column, pa.Array]:
    """A value for each row, from each message's list of them or else its one value. Row n's id is `ID:n`."""
    message, found = owners(counts), {}
    for column, (lists, shared) in columns.items():
        ways = []
        if lists is not None and lists.null_count < len(lists):
            items, sizes = lists.flatten(), lengths(lists)
            if not np.array_equal(sizes, counts):
                items = taken(items, starts(sizes)[message] + places(counts), (sizes == counts)[message])
            ways.append(items)
        if shared is not None and shared.null_count < len(shared) and all(way.null_count for way in ways):
            ways.append(_numbered(shared, counts) if column.type == "id" else shared.take(message))
        found[column] = first_given(ways, column, len(message))
    return found


def _numbered(ids: pa.Array, counts: Ints) -> pa.Array:
    if np.all(counts == 1):
        return ids
    suffixes = pa.array(["", *(f":{number}" for number in range(counts.max()))])
    own = suffixes.take((places(counts) + 1) * np.repeat(counts > 1, counts))
    return pc.binary_join_element_wise(to_text(ids).take(owners(counts)), own, "")


def _in_bodies(columns: Sequence[Column]) -> list[Column]:
    """Some column must be, since the lists' lengths are taken from it."""
    return [column for column in columns if not is_of_record(column.path)] or [
        Column("id", "id", "id", "rows")
    ]
