"""A bounded sample of rows with every column, each named by its path."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.values import simplified, to_arrow
from stream.config.parts import Shape
from stream.errors import InputError
from stream.events.nested import is_list
from stream.onboarding.inference.layouts import SURVEYED, Layout, layout_of, rows_in, surveyed
from stream.onboarding.inference.paths import by_path, opened
from stream.onboarding.inference.profile import Profile
from stream.sources.files import formats, name_of, read_events
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import Progress, Rows, no_progress
from stream.sources.files.json_rows import parse_json
from stream.sources.files.messages import read_messages

_MAX_ROWS = 200_000
_MAX_CELLS = 5_000_000
_MAX_JSON_ROWS = 50_000
_MAX_BYTES = 128 * 2**20
_LOOKED_AT = 500


@dataclass(frozen=True)
class Sample:
    """Some of a source's rows, as columns by path."""

    columns: Mapping[str, pa.Array]
    rows: int
    """Of the whole source, from which these were drawn evenly."""
    index_names: Sequence[str] = ()
    dotted: Collection[str] = ()
    """The names that have a dot in them, which parts nothing."""
    layout: Layout = field(default_factory=Layout)

    def profiles(self) -> list[Profile]:
        """A profile of each column, weighted for the rows that were not drawn."""
        weight, index = self.rows / max(len(self), 1), self.index_names
        return [
            Profile(path, values, weight, path in index, self.dotted) for path, values in self.columns.items()
        ]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def sample_rows(source: Rows, progress: Progress = no_progress, may_hold_messages: bool = False) -> Sample:
    """Reads the whole source, and keeps a bounded random sample that is the same on every run."""
    picker, layout = ColumnPicker([], name_of(source)), Layout()
    with formats.explaining(name_of(source)):
        if isinstance(source, Path) and formats.is_json_lines(source):
            lines = (pa.table({"row": batch}) for batch in formats.read_lines(source, progress))
            table, rows = _thinned(lines, _MAX_JSON_ROWS)
            objects = list(map(parse_json, table["row"].to_pylist()))
            layout = layout_of(objects) if may_hold_messages else layout
        else:
            table, rows = _thinned(
                (_with_simple_types(table) for table, _ in formats.read_table(source, picker, progress)),
                _MAX_ROWS,
            )
            objects = []
            if may_hold_messages:
                layout, objects = _layout_of_table(source, table)
        if layout.payload:
            batches = (raw.columns for raw in read_events([source], SURVEYED, Shape(payload=layout.payload)))
            table, rows = _thinned(
                (pa.table({own.name: raw[own].cast(pa.string()) for own in SURVEYED}) for raw in batches),
                _MAX_JSON_ROWS,
            )
            layout, objects = surveyed(layout, table)
        elif layout.rows:
            objects = [row for message in objects for row in rows_in(message, layout.rows)]
            rows = round(rows * len(objects) / len(table))
        if objects:
            columns, dotted = by_path([row for row in objects if isinstance(row, dict)])
        else:
            dotted = {name for name in picker.headers if "." in name}
            columns = opened(dict(zip(table.column_names, map(to_arrow, table.columns), strict=True)), dotted)
        if not columns:
            raise InputError("no row is a JSON object with fields. Save one object a row.")
    return Sample(columns, rows, picker.index_names, dotted, layout)


def _layout_of_table(source: Rows, table: pa.Table) -> tuple[Layout, list[Any]]:
    """With its messages, if it has any: it may be a copy of a topic, or have a list of rows in each row."""
    if {"key", "value"} <= set(table.column_names):
        topic, messages = next(read_messages(source, no_progress))
        objects = [*map(parse_json, messages.values[:_LOOKED_AT].to_pylist())]
        return replace(layout_of(objects, messages, topic), rows=None), []
    kinds = (own.type.value_type for own in map(to_arrow, table[:1].columns) if is_list(own))
    if any(map(pa.types.is_struct, kinds)) and (layout := layout_of(table[:_LOOKED_AT].to_pylist())).rows:
        return layout, table.to_pylist()
    return Layout(), []


def _with_simple_types(table: pa.Table) -> pa.Table:
    """Objects become a column for each field."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    columns = (
        own.storage if is_list(getattr(own, "storage", own)) and not is_list(own) else own
        for own in map(to_arrow, table.columns)
    )
    return pa.table([own if _is_nested(own.type) else simplified(own) for own in columns], table.column_names)


def _is_nested(kind: pa.DataType) -> bool:
    return bool(pa.types.is_nested(kind) and not pa.types.is_run_end_encoded(kind))


def _thinned(tables: Iterable[pa.Table], most_rows: int) -> tuple[pa.Table, int]:
    """Rows in their own order. They are drawn at random, as every nth could fall in step with a cycle."""
    random, kept, lots, rows = np.random.default_rng(0), None, np.empty(0), 0
    for table in filter(len, tables):
        rows += len(table)
        kept = table if kept is None else pa.concat_tables([kept, table], promote_options="permissive")
        lots = np.append(lots, random.random(len(table)))
        fitting = _MAX_BYTES * len(table) // max(table.nbytes, 1) + 1
        if len(kept) > (limit := min(most_rows, _MAX_CELLS // table.num_columns, fitting)):
            drawn = np.sort(np.argpartition(lots, limit)[:limit])
            kept, lots = kept.take(drawn), lots[drawn]
    if kept is None:
        raise InputError("it has no rows. Give it some.")
    return kept, rows
