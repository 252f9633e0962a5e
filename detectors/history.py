"""What each channel has shown in calm windows, by day and by hour.

Values are deviations from the reference's mean. Totals are two rows: the sum of events times deviation, and
the sum of events. A window that is longer than a day counts as one day, and has no place in the week.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints, Mask

HOURS = 24
WEEK = 7
_WEEKEND = (2, 3)  # day 0 was a Thursday
# A year where the history is saved once a day at most. Sixteen weeks keep it small where it is saved often.
MOST_DAYS = {1: 371, HOURS: 112}
_SCATTER_DAYS = 28  # how long the scatter of hours is remembered


class Slot(NamedTuple):
    """Where a window lies in the local calendar."""

    day: int
    hour: int = 0

    @property
    def is_weekend(self) -> bool:
        """Saturday or Sunday."""
        return self.day % WEEK in _WEEKEND


@dataclass
class History:
    """All in arrays, so that it can be stored. Channels lie along the last axis."""

    days: Ints
    """Oldest first. The last is the present day."""
    is_reference: Mask
    by_day: Floats
    today: Floats
    """The present day's totals, by hour."""
    by_hour: Floats
    """For workdays and weekends, the totals of how each hour differed from its day."""
    scatter: Floats
    """Of hours around their usual pattern: recent means of their squared deviates, number and events."""
    window_bias: Floats
    """How far a mean over windows lies from their pooled figure, as a gap's may, in the reference."""
    windows_today: Floats
    days_seen: Ints
    windows_seen: Ints

    @classmethod
    def empty(cls, channels: int, hours: int) -> History:
        """`hours` is 24, or 1 for windows of a day or more."""
        return cls(
            days=np.zeros(0, np.int64),
            is_reference=np.zeros(0, bool),
            by_day=np.zeros((0, 2, channels), np.float32),
            today=np.zeros((hours, 2, channels), np.float32),
            by_hour=np.zeros((2, hours, 2, channels), np.float32),
            scatter=np.zeros((3, channels)),
            window_bias=np.zeros(channels),
            windows_today=np.zeros(hours),
            days_seen=np.array(0),
            windows_seen=np.array(0),
        )

    def is_new_day(self, slot: Slot) -> bool:
        """Whether the slot lies outside the present day."""
        return not len(self.days) or slot.day != self.days[-1]

    def has_weekday(self, slot: Slot) -> bool:
        """Whether an earlier day was of the slot's weekday."""
        return bool(np.any((self.days % WEEK == slot.day % WEEK) & (self.days != slot.day)))

    def record(
        self, slot: Slot, deviation: Floats, for_day: Floats, for_hour: Floats, is_reference: bool = False
    ) -> None:
        """Adds a window, with the events that each channel's day and hour are to learn from."""
        if self.is_new_day(slot):
            kept = slice(1 - MOST_DAYS[len(self.today)], None)
            self.days = np.append(self.days[kept], slot.day)
            self.is_reference = np.append(self.is_reference[kept], is_reference)
            self.by_day = np.concatenate([self.by_day[kept], np.zeros_like(self.today[:1])])
            self.today, self.windows_today = np.zeros_like(self.today), np.zeros_like(self.windows_today)
            self.days_seen = self.days_seen + 1
        self.by_day[-1] += for_day * deviation, for_day
        self.today[slot.hour] += for_hour * deviation, for_hour
        self.windows_today[slot.hour] += 1
        self.windows_seen = self.windows_seen + 1

    def end_day(self, scatter: Floats) -> None:
        """Adds the present day to the pattern of hours, given its own scatter around that pattern."""
        sums, events = self.today.transpose(1, 0, 2)
        level = sums.sum(axis=0) / np.maximum(events.sum(axis=0), 1e-9)
        self.by_hour[int(Slot(int(self.days[-1])).is_weekend)] += np.stack([sums - events * level, events], 1)
        # The first days were set against a pattern that was hardly known, so later ones weigh more.
        weight = max(2 / (int(self.days_seen) + 1), 1 / _SCATTER_DAYS)
        self.scatter = self.scatter + weight * (scatter - self.scatter)
        self.today = np.zeros_like(self.today)
