"""A batch of typed events, and an account of the records that did not become one.

Every record is exactly one of: an event, refused for a reason, or skipped for a reason.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from stream.config.parts import Column
from stream.events import times
from stream.events.casts import Categories, among, to_categories, to_numbers
from stream.events.identity import Hashes, to_ids
from stream.events.nested import grouped
from stream.events.scalars import of_one_type
from stream.events.vectors import to_vectors, to_words

MAX_MESSAGE_BYTES = 16 * 2**20
MAX_MESSAGE_ROWS = 100_000
REFUSALS = {
    "empty": "the message has no bytes",
    "too_large": f"the message is over {MAX_MESSAGE_BYTES // 2**20} MiB",
    "invalid_utf8": "the message is not UTF-8",
    "not_an_object": "the message is not a JSON object",
    "invalid_json": "the message is not one well-formed JSON value",
    "no_schema_id": "the message has no Schema Registry id, in its first bytes or a header; check format",
    "unknown_schema": "the registry does not know the message's schema id; check schema_registry.url",
    "wrong_format": "the message's schema is of another format; check format",
    "unreadable_schema": "the message's schema cannot be read; the log says why",
    "invalid_body": "the message's bytes do not fit its schema",
    "no_list": "the message has no list where rows points; check rows",
    "too_many_rows": f"the message has over {MAX_MESSAGE_ROWS:,} rows",
    "not_a_call": "the message is neither a request nor a response; check payload",
    "malformed_tensor": "a tensor's data does not fit its shape, or rows differ in length or number",
    "wrong_width": "the request has more or fewer inputs than are named; list them all, in order, in columns",
    "no_call_id": "the request or response has no id by which to find its partner",
    "unpaired": "the request's response, or the response's request, never came; check that topic lists both",
    "malformed_row": "the row has more or fewer cells than the header",
    "margin_row": "the row holds units, totals or a repeated header, not an event",
    "bad_label": "the label has no id, or no value that the task allows; check labels.fields and positive",
    "missing_timestamp": "the event has no time; check fields.timestamp",
    "invalid_timestamp": "the time is neither ISO 8601 nor an epoch; set fields.timestamp.format",
    "ambiguous_timestamp": 'the date is ambiguous; set fields.timestamp.format, as in "%d-%m-%Y"',
    "deleted_window": "its window is past the retention",
    "too_many_windows": "too many windows are open; check the events' times, or lengthen the window",
    "future_timestamp": "the time is over a day in the future; check the producer's clock",
}
SKIPS = {
    "tombstone": "the message has a null value",
    "filter": "the event is outside the model's where, or in another segment",
    "no_rows": "the message's list of rows is empty",
    "not_needed": "the model reads nothing from this side of a call",
}
_CASTS: dict[str, Callable[[pa.Array], Any]] = {
    "numeric": to_numbers,
    "categorical": to_categories,
    "id": to_ids,
    "vector": to_vectors,
    "text": to_words,
}


@dataclass(frozen=True)
class RawBatch:
    """Columns that have been found but not yet cast."""

    columns: Mapping[Column, pa.Array]
    records: Ints
    """For each row, the position of the record that it came in. A record may hold many rows."""
    dropped: Mapping[str, Ints] = field(default_factory=dict)
    """For each reason, the positions of the records that gave no row."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False, compare=False)
    halves: tuple[pa.Table, pa.Table] | None = None
    """Requests and responses that came apart. They give rows once they are paired."""

    def once[T](self, key: Hashable, work_out: Callable[[], T]) -> T:
        """For what all the models of a topic need alike, such as a column's cast."""
        if key not in self._shared:
            self._shared[key] = work_out()
        found: T = self._shared[key]
        return found


@dataclass(frozen=True)
class Events:
    """Typed columns, by their names in the config."""

    times_ms: Ints
    numbers: Mapping[str, Floats]
    categories: Mapping[str, Categories]
    rows: Ints
    """Each event's position among the rows of its batch."""
    ids: Hashes | None = None
    labels: Floats | Categories | None = None
    """The label field's values, where the model has one."""
    vectors: Mapping[str, pa.Array] = field(default_factory=dict)
    """Of vectors and texts."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, keep: Mask) -> Events:
        if keep.all():
            return self
        rows = np.flatnonzero(keep)  # a mask would be searched anew for each column
        return Events(
            self.times_ms[rows],
            {name: values[rows] for name, values in self.numbers.items()},
            {name: values[rows] for name, values in self.categories.items()},
            self.rows[rows],
            None if self.ids is None else self.ids[rows],
            None if self.labels is None else self.labels[rows],
            {name: values.take(rows) for name, values in self.vectors.items()},
        )

    @classmethod
    def join(cls, parts: Sequence[Events]) -> Events:
        """The parts end to end, with their rows numbered afresh."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.concatenate([part.times_ms for part in parts]),
            {name: _joined([part.numbers[name] for part in parts]) for name in parts[0].numbers},
            {name: _joined([part.categories[name] for part in parts]) for name in parts[0].categories},
            np.arange(sum(map(len, parts))),
            _joined([part.ids for part in parts]),
            _joined([part.labels for part in parts]),
            {name: pa.concat_arrays([part.vectors[name] for part in parts]) for name in parts[0].vectors},
        )


def _joined(parts: Sequence[Any]) -> Any:
    if parts[0] is None:
        return None
    return Categories.join(parts) if isinstance(parts[0], Categories) else np.concatenate(parts)


def cast_events(raw: RawBatch, columns: Sequence[Column], zone: str, times_ms: Ints | None = None) -> Events:
    """Every row as an event, whether or not its time can be read. `times_ms` overrides the time field."""

    def cast(column: Column) -> Any:
        values = raw.columns[column]
        if column.type == "time":
            return raw.once((_as_read(column), zone), lambda: times.to_times(values, zone, column.format))
        return raw.once(_as_read(column), lambda: _CASTS[column.type](values))

    label = next((column for column in columns if column.role == "label"), None)
    others = [column for column in columns if column is not label and not column.vector]
    components = groupby((column for column in columns if column.vector), attrgetter("vector"))
    by_type = {kind: [column for column in others if column.type == kind] for kind in (*_CASTS, "time")}
    if times_ms is None:
        times_ms = cast(by_type["time"][0]) if by_type["time"] else np.full(len(raw.records), times.MISSING)
    return Events(
        times_ms,
        {column.name: cast(column) for column in by_type["numeric"]},
        {column.name: cast(column) for column in by_type["categorical"]},
        raw.once("rows", lambda: np.arange(len(raw.records))),
        next(map(cast, by_type["id"]), None),
        cast(label) if label else None,
        {column.name: cast(column) for column in (*by_type["vector"], *by_type["text"])}
        | {name: _stacked([*map(cast, parts)]) for name, parts in components},
    )


@cache
def _as_read(column: Column) -> Column:
    return replace(column, name="", key="", role="feature")


def _stacked(components: Sequence[Floats]) -> pa.Array:
    with np.errstate(over="ignore"):
        matrix = np.array(components, np.float32).T
    sizes = np.where(np.isnan(matrix).all(axis=1), 0, len(components))
    return grouped(pa.array(matrix[sizes > 0].ravel()), sizes)


def matching(events: Events, where: Mapping[str, tuple[str, ...]]) -> Mask:
    """Which events have one of the listed values in every field of `where`."""
    tests = (among(events.categories[name], values) for name, values in where.items())
    return reduce(np.logical_and, tests, np.ones(len(events), bool))


def merged(*dropped: Mapping[str, Ints]) -> dict[str, Ints]:
    """Several accounts of dropped records as one."""
    reasons = dict.fromkeys(reason for own in dropped for reason, records in own.items() if len(records))
    return {
        reason: np.sort(np.concatenate([own[reason] for own in dropped if reason in own]))
        for reason in reasons
    }


def end_to_end(parts: Sequence[RawBatch], columns: Iterable[Column]) -> RawBatch:
    """Parts of one batch as a whole, in the order of their records."""
    dropped, filled = merged(*(part.dropped for part in parts)), [part for part in parts if len(part.records)]
    if not filled:
        return RawBatch(dict.fromkeys(columns, pa.array([], pa.string())), np.arange(0), dropped)
    pieces = {column: of_one_type([part.columns[column] for part in filled], column) for column in columns}
    if len(filled) == 1:
        return RawBatch({column: only for column, (only,) in pieces.items()}, filled[0].records, dropped)
    records = np.concatenate([part.records for part in filled])
    joined = {column: pa.concat_arrays(own) for column, own in pieces.items()}
    if np.all(records[:-1] <= records[1:]):
        return RawBatch(joined, records, dropped)
    order = np.argsort(records, kind="stable")
    return RawBatch({column: own.take(order) for column, own in joined.items()}, records[order], dropped)
