"""Event-time progress across partitions, and when a window may be judged.

The watermark never falls and never passes the wall clock. A partition with unread records, or with no
owner, is never idle, however slow we are. Names ending in `_at_ms` are wall time; the rest is event time.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from detectors.arrays import Ints

QUIET_MS = 3000
"""How long nothing must come before a partition is idle, or a window filled in order is full."""
IDLE_MARK_LASTS_MS = 15_000
# Without this, one device with a stuck clock would hold its window, and all later ones, open for ever.
_GROWTH_THAT_COUNTS = 1.01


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

    def is_idle(self, now_ms: int, grace_ms: int) -> bool:
        if self.caught_up_at_ms is None or now_ms - self.caught_up_at_ms > IDLE_MARK_LASTS_MS:
            return False
        return self.event_at_ms is None or self.caught_up_at_ms - self.event_at_ms > min(grace_ms, QUIET_MS)


@dataclass
class Filling:
    """How a window that has not been judged is filling."""

    events: int
    grew_at_ms: int
    out_of_order: bool

    def after(self, events: int, out_of_order: bool, now_ms: int) -> "Filling":
        grew = events >= self.events * _GROWTH_THAT_COUNTS
        return Filling(
            events if grew else self.events,
            now_ms if grew else self.grew_at_ms,
            self.out_of_order or out_of_order,
        )

    def has_stopped(self, end_ms: int, partitions: Sequence[Partition], grace_ms: int, now_ms: int) -> bool:
        """An unsorted batch moves the watermark at once, so its windows wait until it has all been read."""
        if self.out_of_order:
            return caught_up_at_ms(partitions) >= self.grew_at_ms + grace_ms
        # An idle mark outlives its owner for a while, so only one made since the window filled will do.
        quiet_at_ms = self.grew_at_ms + min(grace_ms, QUIET_MS)
        behind = [each for each in partitions if each.newest_ms is None or each.newest_ms < end_ms + grace_ms]
        return (caught_up_at_ms(behind) if behind else now_ms) >= quiet_at_ms


def caught_up_at_ms(partitions: Sequence[Partition]) -> int:
    """Everything that the topic held at this moment has been read; 0 if that was never so."""
    return min((partition.caught_up_at_ms or 0 for partition in partitions), default=0)


def advance(
    watermark_ms: int | None,
    partitions: Sequence[Partition],
    last_end_ms: int | None,
    grace_ms: int,
    now_ms: int,
) -> int | None:
    """The watermark now. `last_end_ms` ends the newest window that holds events."""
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
        reached_ms = min(newest_ms + quiet_ms, last_end_ms + grace_ms)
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
