"""A batch of typed events, and an account of the records that did not become one.

Every record is exactly one of: an event, refused for a reason, or skipped for a reason.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.arrays import Floats, Ints, Mask
from stream.config.parts import Column
from stream.events import times
from stream.events.casts import Categories, among, to_categories, to_numbers
from stream.events.identity import Hashes, to_ids

MAX_MESSAGE_BYTES = 16 * 2**20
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
SKIPS = {"tombstone": "the message has a null value", "filter": "the event does not match the model's where"}
_CASTS: dict[str, Callable[[pa.Array], Any]] = {
    "numeric": to_numbers,
    "categorical": to_categories,
    "id": to_ids,
}


@dataclass(frozen=True)
class RawBatch:
    """Columns that have been found but not yet cast."""

    columns: Mapping[Column, pa.Array]
    records: Ints
    """For each row, the position of the record that it came in. A record may hold many rows."""
    dropped: Mapping[str, Ints] = field(default_factory=dict)
    """For each reason, the positions of the records that gave no row."""
    casts: dict[object, Any] = field(default_factory=dict)
    """Kept so that the models of one topic cast each column once."""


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

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, keep: Mask) -> "Events":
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
        )

    @classmethod
    def join(cls, parts: Sequence["Events"]) -> "Events":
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
        )


def _joined(parts: Sequence[Any]) -> Any:
    if parts[0] is None:
        return None
    return Categories.join(parts) if isinstance(parts[0], Categories) else np.concatenate(parts)


def cast_events(raw: RawBatch, columns: Sequence[Column], zone: str, times_ms: Ints | None = None) -> Events:
    """Every row as an event, whether or not its time can be read. `times_ms` overrides the time field."""

    def cast(column: Column) -> Any:
        key = (replace(column, name="", key="", role="feature"), zone)
        if key not in raw.casts:
            values = raw.columns[column]
            if column.type == "time":
                raw.casts[key] = times.to_times(values, zone, column.format)
            else:
                raw.casts[key] = _CASTS[column.type](values)
        return raw.casts[key]

    label = next((column for column in columns if column.role == "label"), None)
    others = [column for column in columns if column is not label]
    by_type = {kind: [column for column in others if column.type == kind] for kind in (*_CASTS, "time")}
    if times_ms is None:
        times_ms = cast(by_type["time"][0]) if by_type["time"] else np.full(len(raw.records), times.MISSING)
    return Events(
        times_ms,
        {column.name: cast(column) for column in by_type["numeric"]},
        {column.name: cast(column) for column in by_type["categorical"]},
        np.arange(len(raw.records)),
        next(map(cast, by_type["id"]), None),
        cast(label) if label else None,
    )


def matching(events: Events, where: Mapping[str, tuple[str, ...]]) -> Mask:
    """Which events have one of the listed values in every field of `where`."""
    tests = [among(events.categories[name], values) for name, values in where.items()]
    return np.asarray(np.all([np.ones(len(events), bool), *tests], axis=0))
