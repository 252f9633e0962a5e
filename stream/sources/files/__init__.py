"""Files and DataFrames, read a batch at a time so that size does not matter."""

import os
from collections.abc import Generator, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stream.config.parts import FLAT, Column, Shape
from stream.config.values import as_url
from stream.errors import InputError
from stream.events.batch import RawBatch
from stream.events.decoding import json_decoder, with_plain_decimals
from stream.events.payloads.pairing import all_paired
from stream.events.rows import asked_for, unrolled
from stream.sources.files import formats
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import Progress, Rows, no_progress
from stream.sources.files.json_rows import JsonPicker
from stream.sources.files.messages import read_messages

__all__ = ["Rows", "as_rows", "name_of", "read_columns", "read_events", "short_name_of"]
_NOT_SHAPED = {"no_list", "not_a_call", "not_an_object", "invalid_json", "invalid_utf8", "empty", "tombstone"}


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
    return as_url(rows) or str(rows) if isinstance(rows, Path) else "the DataFrame"


def short_name_of(rows: Rows) -> str:
    """The source's name without its folder, which could say too much in what is stored or shared."""
    return rows.name if isinstance(rows, Path) else "a DataFrame"


def read_events(
    sources: Sequence[Rows],
    columns: Sequence[Column],
    shape: Shape,
    is_reference: bool = False,
    progress: Progress = no_progress,
) -> Iterator[RawBatch]:
    """Each source may hold a model's messages in that shape, or plain rows. A call may span two of them."""

    def batches() -> Iterator[RawBatch]:
        for done, source in enumerate(sources):
            told = formats.part_of(progress, done, len(sources))
            with formats.explaining(name_of(source)):
                is_shaped = shape != FLAT and (yield from _read_shaped(source, columns, shape, told))
            if not is_shaped:
                yield from read_columns(source, columns, is_reference, told)

    return all_paired(batches(), columns)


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
        else:
            yield from _from_table(
                rows,
                ColumnPicker(columns, "the reference" if is_reference else name_of(rows), is_reference),
                progress,
            )


def _from_table(rows: Rows, picker: ColumnPicker, progress: Progress) -> Iterator[RawBatch]:
    for table, counts in formats.read_table(rows, picker, progress):
        dropped = {reason: np.arange(count) for reason, count in counts.items() if count}
        yield RawBatch(picker.pick(table), np.arange(len(table)), dropped)


def _read_shaped(
    source: Rows, columns: Sequence[Column], shape: Shape, progress: Progress
) -> Generator[RawBatch, None, bool]:
    """Returns False, with nothing read, if the source starts with no message in that shape."""
    if isinstance(source, Path) and formats.is_json_lines(source):
        headers: Sequence[str] = ["value"]
    else:
        next(
            formats.read_table(
                source, picker := ColumnPicker([Column("", "", "raw", "", required=False)], ""), no_progress
            ),
            None,
        )
        headers = picker.headers
    if shape.rows and shape.rows.partition(".")[0] in headers and headers != ["value"]:
        tables = _from_table(source, ColumnPicker(asked_for(columns, shape.rows), name_of(source)), progress)
        batches = (unrolled(raw, columns, shape.rows) for raw in tables)
    elif "value" in headers:
        decoder = cache(lambda topic: json_decoder(columns, topic, shape))
        batches = (decoder(topic).decode(messages) for topic, messages in read_messages(source, progress))
    else:
        return False
    first = probe = next(batches, None)
    if first and "filter" in first.dropped:  # those may be another model's calls, or no calls at all
        topic, messages = next(read_messages(source, no_progress))
        probe = json_decoder(columns, topic, shape._replace(where=())).decode(messages)
    if (
        not first
        or not probe
        or not (len(probe.records) or probe.halves or probe.dropped.keys() - _NOT_SHAPED)
    ):
        return False
    yield from chain([first], batches)
    return True
