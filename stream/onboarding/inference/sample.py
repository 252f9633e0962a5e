"""A bounded sample of rows with every column, each named by its path."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.values import simplified
from stream.errors import InputError
from stream.events.sql import whole
from stream.onboarding.inference.profile import Profile
from stream.sources.files import name_of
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

_MOST_ROWS, _MOST_CELLS, _MOST_JSON_ROWS = 200_000, 5_000_000, 50_000
_DEEPEST = 8
_MOST_PATHS = 3000


@dataclass(frozen=True)
class Sample:
    columns: Mapping[str, pa.Array]
    rows: int
    """Of the whole source, from which these were drawn evenly."""
    index_names: Sequence[str] = ()

    def profiles(self) -> list[Profile]:
        weight = self.rows / max(len(self), 1)
        return [
            Profile(path, values, weight, path in self.index_names) for path, values in self.columns.items()
        ]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))


def sample_rows(source: Rows, progress: Progress = no_progress) -> Sample:
    picker = ColumnPicker([], name_of(source))
    with explaining(name_of(source)):
        if isinstance(source, Path) and is_json_lines(source):
            lines = (pa.table({"row": each}) for each in read_lines(source, progress))
            table, rows = _thinned(lines, _MOST_JSON_ROWS)
            columns = by_path([each for each in map(parse, table["row"].to_pylist()) if each is not None])
        else:
            batches = read_table(source, picker, progress)
            table, rows = _thinned((_with_simple_types(table) for table, _ in batches), _MOST_ROWS)
            columns = {
                name: whole(each) for name, each in zip(table.column_names, table.columns, strict=True)
            }
        if not columns:
            raise InputError("no row is a JSON object with fields. Save one object a row.")
    return Sample(columns, rows, picker.index_names)


def _with_simple_types(table: pa.Table) -> pa.Table:
    """Objects become a column for each field, and a list makes a column of empty lists."""
    while any(pa.types.is_struct(each) for each in table.schema.types):
        table = table.flatten()
    columns = [whole(each) for each in table.columns]
    simple = [_lists(len(table)) if _is_list(each.type) else simplified(each) for each in columns]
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
        if len(kept) > (limit := min(most_rows, _MOST_CELLS // table.num_columns)):
            drawn = np.sort(np.argpartition(lots, limit)[:limit])
            kept, lots = kept.take(drawn), lots[drawn]
    if kept is None:
        raise InputError("it has no rows. Give it some.")
    return kept, rows


def parse(message: bytes | None) -> dict[str, Any] | None:
    try:
        value = json.loads(message or b"")
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def by_path(objects: Sequence[Mapping[str, Any]]) -> dict[str, pa.Array]:
    """Every value as text, as the decoder would give it. A list makes a column of empty lists."""
    cells: dict[str, list[str | None]] = {}
    lists = set()
    for at, each in enumerate(objects):
        for path, value in _leaves(each, "", _DEEPEST):
            if path not in cells:
                if len(cells) == _MOST_PATHS:  # keys that are themselves data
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
        if isinstance(inner, dict) and depth:
            yield from _leaves(inner, f"{prefix}{key}.", depth - 1)
        else:
            yield prefix + key, inner
