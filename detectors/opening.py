"""A stream's first weeks, in which a cycle that is yet to be learnt would look like a change."""

from dataclasses import dataclass, field

import numpy as np

from detectors.arrays import Floats, Mask
from detectors.history import HOURS, WEEK, History, Slot

YOUNG_DAYS = 3 * WEEK
# These were settled on the scoreboard's simulated and tuned streams.
_ALLOWANCE_SD = 0.6
_FIRST_MINUTES_SD = 0.4  # less, since the allowance for hours takes over if they turn out to differ
_NIGHT = (22, 23, 0, 1, 2, 3, 4, 5)
_STEADY_EVENTS = 1000
_MATCHED_EVENTS = 400
_STEADY_AFTER = {HOURS: 3, 1: WEEK}  # hours of short windows, or days of daily ones


@dataclass
class Opening:
    """What the windows so far have shown. All in arrays, so that it can be stored."""

    is_restless: Mask = field(default_factory=lambda: np.array(False))
    """Whether hours or days differ by more than sampling. Once shown, it stays."""
    has_matched: Mask = field(default_factory=lambda: np.array(False))
    """Whether windows shorter than an hour were like the reference, which no part of a cycle need be."""
    events: Floats = field(default_factory=lambda: np.array(0.0))

    def note(self, events: float, is_matching: bool) -> None:
        """Counts one more window."""
        self.events = self.events + events
        self.has_matched = self.has_matched | (is_matching and self.events >= _MATCHED_EVENTS)

    def is_steady(self, history: History) -> bool:
        """Whether enough has been seen to say that the stream does not move with the clock."""
        hours = len(history.today)
        seen = np.count_nonzero(history.windows_today) + (history.days_seen - 1) * hours
        is_shown = self.has_matched or (self.events >= _STEADY_EVENTS and seen >= _STEADY_AFTER[hours])
        return bool(is_shown and not self.is_restless)

    def allowance_sd(
        self, history: History, slot: Slot, fitted_days: Floats, is_slice: Mask, is_short: bool
    ) -> Floats:
        """How far each channel may differ unremarked. It is whole for a week, and then fades.

        `is_slice` marks bins that hold every event, as when a feature is the hour or the weekday. `is_short`
        says that windows are shorter than an hour.
        """
        youth = np.clip((YOUNG_DAYS - fitted_days) / (YOUNG_DAYS - WEEK), 0, 1)
        if not youth.any():
            return np.asarray(youth)
        is_new_weekday = not history.has_weekday(slot)
        if is_new_weekday and not self.has_matched and np.any(is_slice & (youth > 0)):
            return np.where(youth > 0, np.inf, 0)
        if self.is_restless or _is_first_of_its_kind(history, slot, is_new_weekday):
            return np.asarray(_ALLOWANCE_SD * youth)
        return np.asarray(
            (_FIRST_MINUTES_SD if is_short else _ALLOWANCE_SD) * youth * (not self.is_steady(history))
        )


def _is_first_of_its_kind(history: History, slot: Slot, is_new_weekday: bool) -> bool:
    """Even a steady stream has yet to show its first night, its first weekend, or its first workday."""
    earlier, hours = np.asarray(history.by_hour[:, :, 1].any(axis=-1)), len(history.today)
    by_hour = earlier.any(axis=0) | (history.windows_today > 0)
    if by_hour.sum() < min(_STEADY_AFTER[hours], hours):
        return False
    # A stream that began by day is in its first night until it has an hour of the early morning behind it.
    if hours > 1 and slot.hour in _NIGHT and by_hour[_NIGHT[0] - 1] and not by_hour[_NIGHT[-1]]:
        return True
    return bool(earlier.any() and (is_new_weekday if slot.is_weekend else not earlier[0].any()))
