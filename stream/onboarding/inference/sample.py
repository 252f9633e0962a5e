"""A bounded sample of rows with every column, each named by its path."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.values import simplified, to_arrow
from stream.errors import InputError
from stream.events.decimals import from_object
from stream.onboarding.inference.profile import Profile
from stream.sources.files import formats, name_of
from stream.sources.files.columns import ColumnPicker
from stream.sources.files.formats import Progress, Rows, no_progress
from stream.sources.files.json_rows import parse_object

_MAX_ROWS = 200_000
_MAX_CELLS = 5_000_000
_MAX_JSON_ROWS = 50_000
_MAX_DEPTH = 8
_MAX_PATHS = 3000


@dataclass(frozen=True)
class Sample:
    """Some of a source's rows, as columns by path."""

    columns: Mapping[str, pa.Array]
    rows: int
    """Of the whole source, from which these were drawn evenly."""
    index_names: Sequence[str] = ()

    def profiles(self) -> list[Profile]:
        """A profile of each column, weighted for the rows that were not drawn."""
        weight, index = self.rows / max(len(self), 1), self.index_names
        return [Profile(path, values, weight, path in index) for path, values in self.columns.items()]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def sample_rows(source: Rows, progress: Progress = no_progress) -> Sample:
    """Reads the whole source, and keeps a bounded random sample that is the same on every run."""
    picker = ColumnPicker([], name_of(source))
    with formats.explaining(name_of(source)):
        if isinstance(source, Path) and formats.is_json_lines(source):
            lines = (pa.table({"row": batch}) for batch in formats.read_lines(source, progress))
            table, rows = _thinned(lines, _MAX_JSON_ROWS)
            parsed = map(parse_object, table["row"].to_pylist())
            columns = by_path([row for row in parsed if row is not None])
        else:
            batches = formats.read_table(source, picker, progress)
            table, rows = _thinned((_with_simple_types(table) for table, _ in batches), _MAX_ROWS)
            columns = dict(zip(table.column_names, map(to_arrow, table.columns), strict=True))
        if not columns:
            raise InputError("no row is a JSON object with fields. Save one object a row.")
    return Sample(columns, rows, picker.index_names)


def _with_simple_types(table: pa.Table) -> pa.Table:
    """Objects become a column for each field, and a list makes a column of empty lists."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    columns = [to_arrow(column) for column in table.columns]
    simple = [_lists(len(table)) if _is_list(column.type) else simplified(column) for column in columns]
    return pa.table(simple, table.column_names)


def _is_list(kind: pa.DataType) -> bool:
    if isinstance(kind, pa.BaseExtensionType):
        return not pa.types.is_struct(kind.storage_type) and _is_list(kind.storage_type)
    return bool(pa.types.is_nested(kind) and not pa.types.is_run_end_encoded(kind))


def _lists(rows: int) -> pa.Array:
    return pa.repeat(pa.scalar([]), rows)


def _thinned(tables: Iterable[pa.Table], most_rows: int) -> tuple[pa.Table, int]:
    """Rows in their own order. They are drawn at random, as every nth could fall in step with a cycle."""
    random, kept, lots, rows = np.random.default_rng(0), None, np.empty(0), 0
    for table in filter(len, tables):
        rows += len(table)
        kept = table if kept is None else pa.concat_tables([kept, table], promote_options="permissive")
        lots = np.append(lots, random.random(len(table)))
        if len(kept) > (limit := min(most_rows, _MAX_CELLS // table.num_columns)):
            drawn = np.sort(np.argpartition(lots, limit)[:limit])
            kept, lots = kept.take(drawn), lots[drawn]
    if kept is None:
        raise InputError("it has no rows. Give it some.")
    return kept, rows


def by_path(objects: Sequence[Mapping[str, Any]]) -> dict[str, pa.Array]:
    """Every value as text, as the decoder would give it. A list makes a column of empty lists."""
    cells: dict[str, list[str | None]] = {}
    lists = set()
    for at, row in enumerate(objects):
        for path, value in _leaves(row, "", _MAX_DEPTH):
            if path not in cells:
                if len(cells) == _MAX_PATHS:  # keys that are themselves data
                    continue
                cells[path] = [None] * len(objects)
            if isinstance(value, list | dict):
                lists.add(path)
            elif value is not None:
                cells[path][at] = str(value)
    return {
        path: _lists(len(objects)) if path in lists else pa.array(values, pa.string())
        for path, values in cells.items()
    }


def _leaves(value: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and (number := from_object(inner)) is not None:
            yield prefix + key, number
        elif isinstance(inner, dict) and depth:
            yield from _leaves(inner, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, inner
