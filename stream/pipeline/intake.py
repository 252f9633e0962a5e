"""From raw columns to the events, or the labels, that count for one model.

Every row is exactly one of: admitted, refused for a reason, or skipped for a reason.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detectors.arrays import Ints, Mask
from stream.config.model import ModelConfig
from stream.config.parts import Column
from stream.config.values import DAY_MS
from stream.events import times
from stream.events.batch import Events, RawBatch, cast_events, matching
from stream.events.casts import among
from stream.events.sql import flags
from stream.labels.arrived import Labels, labels_in
from stream.plan.labelling import Labelling


class Skipped(NamedTuple):
    """How many events `where` skipped in each second. No window starts within a second."""

    seconds_ms: Ints = np.zeros(0, np.int64)
    counts: Ints = np.zeros(0, np.int64)

    def among(self, keep: Mask) -> Skipped:
        """Only in those seconds."""
        return Skipped(self.seconds_ms[keep], self.counts[keep])


class Admitted(NamedTuple):
    """What became of a batch."""

    events: Events
    dropped: dict[str, Ints]
    """For each reason, the position of the record of every row that it dropped."""
    labels: Labels | None
    cast: Events
    """Every row, admitted or not."""
    unsegmented: Counter[str]
    """By field of `segments`, the events whose value has no model of its own."""
    skipped: Skipped = Skipped()


class Intake:
    """Takes a model's decisions or, with `of_labels`, the labels that come later."""

    def __init__(
        self,
        model: ModelConfig,
        of_labels: bool = False,
        fitted: Labelling | None = None,
        segments: Mapping[Column, Sequence[str]] = {},
    ) -> None:
        """`fitted` says which labels the reference has.

        `segments` holds the values of a field that have a model of their own.
        """
        self._model, self._of_labels, self._fitted = model, of_labels, fitted
        self._own = model.label_columns if of_labels else model.columns
        self._segments, self.columns = segments, [*self._own, *segments]
        self._time = next((column for column in self._own if column.role == "time"), None)
        self._admitted = 0

    def admit(
        self, raw: RawBatch, now_ms: int, record_times_ms: Ints | None = None, is_wanted: Mask | None = None
    ) -> Admitted:
        """With no time column, a row has its record's time or else the present. The arrays are by record."""
        model, dropped = self._model, dict(raw.dropped)
        stand_in_ms = self._stand_in_times(raw, now_ms, record_times_ms)
        cast = events = cast_events(raw, self._own, model.timezone, stand_in_ms)
        if is_wanted is not None:
            events = events[is_wanted[raw.records]]
            dropped = {reason: records[is_wanted[records]] for reason, records in dropped.items()}
        skipped = Skipped()
        if not (is_ours := matching(events, {} if self._of_labels else model.where)).all():
            read, events = events, events[is_ours]
            others = (raw.records if read is cast else raw.records[read.rows])[~is_ours]
            # A decoder may have skipped whole messages by their headers.
            dropped["filter"] = np.concatenate([dropped.get("filter", others[:0]), others])
            skipped = self._skipped(raw, cast, read, events, now_ms)
        faults = {
            "missing_timestamp": events.times_ms == times.MISSING,
            "invalid_timestamp": events.times_ms == times.INVALID,
            "ambiguous_timestamp": events.times_ms == times.AMBIGUOUS,
            "future_timestamp": events.times_ms > now_ms + DAY_MS,
        }
        dropped |= {reason: raw.records[events.rows[rows]] for reason, rows in faults.items() if rows.any()}
        events, labels = events[~np.any(list(faults.values()), axis=0)], None
        if self._of_labels:
            labels, is_label = labels_in(model, events, self._fitted)
            dropped["bad_label"], events = raw.records[events.rows[~is_label]], events[is_label]
        elif model.window_size.unit == "rows":  # such windows are dated one a day from 1970
            numbers, self._admitted = self._admitted + np.arange(len(events)), self._admitted + len(events)
            events = replace(events, times_ms=numbers // model.window_size.count * DAY_MS)
        unsegmented = Counter[str]()
        for column, known in self._segments.items():
            values = cast_events(raw, [column], model.timezone).categories[column.name][events.rows]
            unsegmented[column.name] = int(
                np.sum(flags(values.labels.is_valid()).take(values.indices) & ~among(values, known))
            )
        return Admitted(events, dropped, labels, cast, +unsegmented, skipped)

    def _skipped(self, raw: RawBatch, cast: Events, read: Events, ours: Events, now_ms: int) -> Skipped:
        """All that were read less the model's own, so that a hundred models do not each count the rest."""
        if self._model.window_size.unit == "rows":
            return Skipped()

        def by_second() -> tuple[Ints, Ints, Ints]:
            seconds = np.maximum(cast.times_ms, times.EARLIEST_MS - 1) // 1000
            return np.unique(seconds * 1000, return_inverse=True, return_counts=True)

        seconds_ms, second_of_row, counts = raw.once(("seconds", self._time, self._model.timezone), by_second)
        if read is not cast:
            counts = np.bincount(second_of_row[read.rows], minlength=len(counts))
        counts = counts - np.bincount(second_of_row[ours.rows], minlength=len(counts))
        is_dated = (seconds_ms >= times.EARLIEST_MS) & (seconds_ms <= now_ms + DAY_MS)
        return Skipped(seconds_ms, counts).among(is_dated & (counts > 0))

    def _stand_in_times(self, raw: RawBatch, now_ms: int, record_times_ms: Ints | None) -> Ints | None:
        if self._time:
            return None
        if record_times_ms is None:
            return np.full(len(raw.records), now_ms)
        return np.where(record_times_ms < 0, times.MISSING, record_times_ms)[raw.records]
