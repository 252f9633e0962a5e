"""Event-time progress across partitions.

The watermark never falls and never passes the wall clock. A partition with unread records, or with no
owner, is never idle, however slow we are. Names ending in `_at_ms` are wall time; the rest is event time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detectors.arrays import Ints
from stream.plan.tumbling import Window

QUIET_MS = 3000
"""How long nothing must come before a partition is idle, or a window filled in order is full."""
IDLE_MARK_LASTS_MS = 15_000


class Reading(NamedTuple):
    """How far the consumer has come in a partition."""

    position: int
    end_offset: int
    caught_up_at_ms: int | None


class Arrival(NamedTuple):
    """In what order a batch's events came."""

    newest_ms: dict[int, int]
    """For each partition that gave one."""
    behind_ms: Ints
    """The times of those that came more than the grace out of order, sorted."""

    def is_out_of_order(self, window: Window) -> bool:
        """Whether any of those fall in the window."""
        first, end = self.behind_ms.searchsorted(window)
        return bool(end > first)


IN_ORDER = Arrival({}, np.zeros(0, np.int64))


@dataclass
class Partition:
    """One model's progress through one partition."""

    next_offset: int | None = None
    end_offset: int | None = None
    newest_ms: int | None = None
    event_at_ms: int | None = None
    """When it last gave this model an event."""
    caught_up_at_ms: int | None = None
    """Its owner has read everything that it held at this moment."""
    topic_id: str | None = None
    """Kafka's own, which changes if the topic is deleted and made again."""
    recorded_at_ms: int | None = None
    """The time of the last record that was read, where requests and responses must keep in step."""

    def move_to(self, reading: Reading) -> None:
        """The offset never goes back: models on one topic share a consumer, which may be behind this one."""
        self.next_offset = max(self.next_offset or 0, reading.position)
        self.end_offset, self.caught_up_at_ms = reading.end_offset, reading.caught_up_at_ms

    def is_idle(self, now_ms: int, grace_ms: int) -> bool:
        """Whether its owner has lately found it read to the end, and quiet."""
        if self.caught_up_at_ms is None or now_ms - self.caught_up_at_ms > IDLE_MARK_LASTS_MS:
            return False
        return self.event_at_ms is None or self.caught_up_at_ms - self.event_at_ms > min(grace_ms, QUIET_MS)


def caught_up_at_ms(partitions: Sequence[Partition]) -> int:
    """Everything that the topic held at this moment has been read; 0 if that was never so."""
    return min((partition.caught_up_at_ms or 0 for partition in partitions), default=0)


def advance(
    watermark_ms: int | None,
    partitions: Sequence[Partition],
    last_end_ms: int | None,
    grace_ms: int,
    now_ms: int,
    precision_ms: int = 0,
) -> int | None:
    """The watermark now. `last_end_ms` ends the newest window that holds events.

    `precision_ms` is how much later than its time the newest event may have been: a day, if it is a date.
    """
    active = [partition.newest_ms for partition in partitions if not partition.is_idle(now_ms, grace_ms)]
    if None in active or last_end_ms is None or not partitions:
        return watermark_ms
    if active:
        reached_ms = min(newest_ms for newest_ms in active if newest_ms is not None)
    else:
        # Time moves on from the last event at the wall clock's pace, but no further than closing needs:
        # neither a slow replay nor tonight's batch of yesterday's events is shut out.
        newest_ms = max(partition.newest_ms or 0 for partition in partitions)
        quiet_ms = caught_up_at_ms(partitions) - max(partition.event_at_ms or 0 for partition in partitions)
        reached_ms = min(newest_ms + precision_ms + quiet_ms, last_end_ms + grace_ms)
    reached_ms = min(reached_ms, now_ms)
    return reached_ms if watermark_ms is None else max(watermark_ms, reached_ms)


def reached_at_ms(partitions: Sequence[Partition], time_ms: int) -> int:
    """The soonest that the watermark can reach that time, if no more events come."""
    newest_ms = max((partition.newest_ms or 0 for partition in partitions), default=0)
    event_at_ms = max((partition.event_at_ms or 0 for partition in partitions), default=0)
    return max(time_ms, event_at_ms + time_ms - newest_ms)


def newest_so_far(
    times_ms: Ints, partitions: Ints, before: Mapping[int, int | None]
) -> tuple[Ints, dict[int, int]]:
    """For each event the newest time on its partition up to it, and each partition's newest at the end."""
    running = np.empty_like(times_ms)
    newest = {}
    # Records come in long runs from one partition, which this sort merges in one pass.
    order = np.argsort(partitions, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(partitions[order])) + 1):
        number = int(partitions[rows[0]])
        peaks = np.maximum.accumulate(times_ms[rows])
        if (earlier_ms := before.get(number)) is not None:
            peaks = np.maximum(peaks, earlier_ms)
        running[rows], newest[number] = peaks, int(peaks[-1])
    return running, newest


def arrival_of(times_ms: Ints, numbers: Ints, partitions: Mapping[int, Partition], grace_ms: int) -> Arrival:
    """Of events with those times and partition numbers, after what the partitions gave before."""
    if not len(times_ms):
        return IN_ORDER
    before = {number: partition.newest_ms for number, partition in partitions.items()}
    running_ms, newest_ms = newest_so_far(times_ms, numbers, before)
    return Arrival(newest_ms, np.sort(times_ms[running_ms - times_ms > grace_ms]))


def note_arrival(partitions: Mapping[int, Partition], arrival: Arrival, now_ms: int) -> None:
    """Moves each partition's event time on."""
    for number, newest_ms in arrival.newest_ms.items():
        partitions[number].newest_ms, partitions[number].event_at_ms = newest_ms, now_ms


def note_records(partitions: Mapping[int, Partition], numbers: Ints, record_times_ms: Ints | None) -> None:
    """Notes the time of the last of those records in each partition."""
    assert record_times_ms is not None
    for last in np.flatnonzero(np.diff(numbers, append=-1)).tolist():
        partitions[int(numbers[last])].recorded_at_ms = int(record_times_ms[last])


def ahead_of_the_rest(owned: Mapping[int, Partition], partitions: Sequence[Partition]) -> set[int]:
    """Those that have been read to a later record time than some partition which has more to read."""
    unread = (own for own in partitions if own.next_offset is None or own.next_offset < (own.end_offset or 0))
    slowest_ms = min((own.recorded_at_ms or 0 for own in unread), default=None)
    return {
        number
        for number, own in owned.items()
        if slowest_ms is not None and (own.recorded_at_ms or 0) > slowest_ms
    }
