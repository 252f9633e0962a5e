"""A period of the stream as a reference, held meanwhile as a bounded sample.

The sample is the events with the smallest hashes, so it does not depend on the order in which they came.
"""

from dataclasses import replace

import numpy as np

from detectors.arrays import Ints
from stream.config.model import ModelConfig
from stream.config.parts import Reference
from stream.config.values import DAY_MS, WindowSize, moment_ms
from stream.errors import ConfigError
from stream.events.batch import Events
from stream.events.casts import Categories, by_value
from stream.events.identity import Hashes, hash_text, mix
from stream.events.nested import item, lengths
from stream.moments import END_OF_TIME_MS, moment
from stream.plan.tumbling import Tumbling, Window

MOST_SAMPLE_ROWS = 500_000
_MOST_SAMPLE_CELLS = 10_000_000
_CELLS = {"vector": 400, "text": 20}  # that one value is taken to be worth
_FEWEST_ROWS = 30
_FEWEST_AT_THE_START = 5  # within half a period; an event with fewer after it is a stray
_NEAR_THE_EPOCH_MS = 2 * DAY_MS  # where a time that was never set lies


def content_hashes(events: Events) -> Hashes:
    """Of all that an event holds. They stand in for ids where there are none."""
    state = events.times_ms.view(np.uint64) ^ (np.uint64(0) if events.ids is None else events.ids)
    for column in (*events.numbers.values(), *events.categories.values(), events.labels):
        if column is None:
            continue
        if isinstance(column, Categories):
            word = hash_text(by_value(column.labels)).take(column.indices)
        else:
            word = np.nan_to_num(column).view(np.uint64)
        state = state * np.uint64(0x100000001B3) + (word ^ (word >> np.uint64(32)))
    for values in events.vectors.values():
        word = np.nan_to_num(item(values, 0).to_numpy(zero_copy_only=False).astype(float)) + lengths(values)
        state = mix(state, word.view(np.uint64))
    return mix(state, state >> np.uint64(1))


def sample_limit(model: ModelConfig) -> int:
    """The most rows that are kept of a period."""
    return min(MOST_SAMPLE_ROWS, _MOST_SAMPLE_CELLS // sum(_CELLS.get(own.type, 1) for own in model.columns))


class Period:
    """Gathers the events of a reference that is given as dates, or as the first part of the stream."""

    def __init__(self, model: ModelConfig, reference: Reference) -> None:
        self._tumbling = Tumbling(model.window_size, model.timezone)
        self._first = WindowSize.parse(reference.first) if reference.first else None
        self._limit = sample_limit(model)
        self._parts: list[Events] = []
        self._rows_seen = 0
        self._oldest_ms: Ints = np.zeros(0, np.int64)
        self._is_by_rows = model.window_size.unit == "rows"
        self.span: Window | None = None
        """With `first`, it starts with the window of the oldest event so far that is no stray."""
        if reference.start and reference.end:
            self.span = Window(*(moment_ms(end, model.timezone) for end in (reference.start, reference.end)))

    def add(self, events: Events) -> int:
        """Returns how many of the events fall in the period."""
        if self._first and self._first.unit == "rows":
            events = events[np.arange(len(events)) < self._first.count - self._rows_seen]
            self._rows_seen += len(events)
        if self._first and len(events):
            self._widen(self._first, events)
        # What lies before the start may yet turn out to be a part of the period.
        self._parts.append(events[events.times_ms < self._end_ms] if self._first else self._inside(events))
        if sum(map(len, self._parts)) > 2 * self._limit or len(self._parts) > 100:
            self._parts = [self._sample()]
        return len(self._inside(events))

    def gathered(self) -> Events | None:
        """All that it holds. Added to a new period, they carry this one on."""
        self._parts = [self._sample()] if self._parts else []
        return next(iter(self._parts), None)

    def events(self) -> Events:
        """The sample so far. Raises ConfigError if it is too small to be a reference."""
        sample = self._inside(self._sample()) if self._parts else None
        if sample is None or len(sample) < _FEWEST_ROWS:
            raise ConfigError(
                f"reference: {self} holds {len(sample or ())} events, and {_FEWEST_ROWS} are needed. "
                "Choose a period that the data still covers, or give a file."
            )
        return sample

    def __str__(self) -> str:
        start, end = (f"{moment(time_ms):%Y-%m-%d %H:%M} UTC" for time_ms in self.span or (0, 0))
        if self._first and (self._first.unit == "rows" or not self.span):
            return "the first part of the stream"
        return f"the stream from {start} to {end}"

    def _widen(self, first: WindowSize, events: Events) -> None:
        times_ms = events.times_ms
        if not (self._is_by_rows or first.unit == "rows"):
            times_ms = times_ms[(np.abs(times_ms) > _NEAR_THE_EPOCH_MS) & (times_ms < self._end_ms)]
            times_ms = np.sort(np.append(self._oldest_ms, times_ms))
            self._oldest_ms, others = times_ms[: MOST_SAMPLE_ROWS // 100], _FEWEST_AT_THE_START - 1
            times_ms = times_ms[:-others][times_ms[others:] - times_ms[:-others] < first.mean_ms / 2]
            if not len(times_ms):
                return
        start_ms = self._tumbling.at(int(times_ms.min())).start_ms
        start_ms = min(start_ms, self.span.start_ms) if self.span else start_ms
        if first.unit == "rows":
            end_ms = max(int(events.times_ms.max()) + 1, self.span.end_ms if self.span else start_ms)
        else:  # as many of the model's own windows as come nearest, whatever their lengths
            ideal_ms = start_ms + first.mean_ms
            ends_ms = [end_ms for end_ms in self._tumbling.at(ideal_ms) if end_ms > start_ms]
            end_ms = min(ends_ms, key=lambda end_ms: abs(end_ms - ideal_ms))
        self.span = Window(start_ms, end_ms)

    @property
    def _end_ms(self) -> int:
        return self.span.end_ms if self.span else END_OF_TIME_MS

    def _inside(self, events: Events) -> Events:
        start_ms, end_ms = self.span or (-END_OF_TIME_MS, END_OF_TIME_MS)
        return events[(events.times_ms >= start_ms) & (events.times_ms < end_ms)]

    def _sample(self) -> Events:
        events = Events.join(self._parts)
        events = events[events.times_ms < self._end_ms]
        if len(events) > self._limit:
            hashes = content_hashes(events)
            events = events[hashes <= np.partition(hashes, self._limit - 1)[self._limit - 1]]
        categories = {name: values.compact() for name, values in events.categories.items()}
        labels = events.labels.compact() if isinstance(events.labels, Categories) else events.labels
        return replace(events, categories=categories, labels=labels)
