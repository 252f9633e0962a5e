"""Rows as JSON events, to be sent to Kafka."""

import logging
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from detectors.values import simplified, to_arrow
from stream.errors import InputError
from stream.events.casts import to_numbers
from stream.events.sql import compute
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import Progress, explaining, is_json_lines, read_lines, read_table
from stream.sources.files.parts import parts_of

log = logging.getLogger(__name__)

# Only text that a number would spell the same way: 01 and 1.10 stay text.
_NUMBERS = {r"^(0|-?[1-9]\d{0,17})$": pa.int64(), r"^-?(0|[1-9]\d{0,14})(\.0|\.\d*[1-9])?$": pa.float64()}


def read_as_json(path: Path, progress: Progress) -> Iterator[list[bytes]]:
    """A file's rows as batches of JSON messages. A CSV's plain numbers become JSON numbers."""
    with explaining(str(path)):
        if is_json_lines(path):
            for lines in read_lines(path, progress):
                yield [line.rstrip() for line in lines.to_pylist()]
            return
        for table, dropped in read_table(path, ColumnPicker([], str(path)), progress):
            if margins := dropped.get("margin_row"):
                log.warning("%s: left out %d row of units or totals", path, margins)
            if malformed := dropped.get("malformed_row"):
                raise InputError(f"{malformed:,} rows have more or fewer cells than the header. Mend them.")
            if parts_of(path)[0].path.suffix.lower() not in (".parquet", ".pq"):
                table = pa.table({name: _as_numbers(table[name]) for name in table.column_names})
            yield to_json(table)


def to_json(table: pa.Table) -> list[bytes]:
    """One JSON object for each row, with NaN as null and times in ISO 8601."""
    columns = [_for_json(to_arrow(column)) for column in table.columns]
    rows = pa.StructArray.from_arrays(columns, table.column_names)
    return list(compute("to_json(v)::VARCHAR", rows).cast(pa.binary()).to_pylist())


def _as_numbers(text: pa.ChunkedArray) -> pa.ChunkedArray:
    for pattern, number_type in _NUMBERS.items():
        if pc.all(pc.match_substring_regex(text, pattern)).as_py():
            return text.cast(number_type)
    return text


def _for_json(values: pa.Array) -> pa.Array:
    if pa.types.is_struct(values.type) and values.type.num_fields:
        inner = [_for_json(child) for child in values.flatten()]
        return pa.StructArray.from_arrays(inner, [field.name for field in values.type], mask=values.is_null())
    if pa.types.is_nested(values.type) or pa.types.is_decimal128(values.type):
        return values
    values = simplified(values)
    if pa.types.is_floating(values.type) or pa.types.is_duration(values.type):  # JSON has no NaN
        return pa.array(to_numbers(values), from_pandas=True)
    return iso_times(values) if pa.types.is_timestamp(values.type) else values


def iso_times(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Timestamps as ISO 8601 text, in UTC if they have a zone."""
    encoded = to_arrow(values).dictionary_encode()
    times = encoded.dictionary.cast(pa.timestamp(values.type.unit, values.type.tz and "UTC"))
    return pc.replace_substring(times.cast(pa.string()), " ", "T").take(encoded.indices)
