"""A Page-Hinkley sum for a fall in the number of events, against what that part of the week usually has.

It learns from the stream alone, since a reference is often a sample. A period is a window, or an hour of
shorter ones.
"""

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from detectors.evidence import HEADROOM, surprise, threshold_for
from detectors.history import HOURS, WEEK, Slot

# These were settled on the scoreboard's tuned streams.
_SAME, _FALLEN = 0.85, 0.1  # of the usual count, so that the sum grows below about three tenths
_KEPT_WEEKS = 5
_KEPT_MISSES = 200
_FIRST_SPREAD = 0.4  # of log counts, until the stream has shown its own
_FIRST_SPREAD_WEIGHT = 3
_LEAST_SPREAD = 0.15
_TAIL = 1 / 4
_MOST_A_PERIOD = 5.3
_LARGEST_STEP = 0.5  # of the threshold, so that a partial window at the end of a file raises nothing


class VolumeSum:
    """Takes each period's number of events in turn, the empty ones too."""

    def __init__(self, false_alerts_per_window: float, state: State | None = None) -> None:
        self.threshold = float(threshold_for(np.array(2 * false_alerts_per_window)))
        self._counts = state["counts"].copy() if state else np.full((WEEK, HOURS, _KEPT_WEEKS), np.nan)
        self._misses = state["misses"] if state else np.zeros(0)
        self.sum = float(state["sum"]) if state else 0.0
        self.is_firing = bool(state and state["firing"])

    def state(self) -> State:
        """The arrays to store, from which the constructor resumes."""
        own = {"counts": self._counts, "misses": self._misses, "sum": self.sum, "firing": self.is_firing}
        return {name: np.array(values) for name, values in own.items()}

    def usual(self, slot: Slot) -> float:
        """The median of that slot's last weeks or, in the first week, of other workdays; else NaN."""
        counts = self._counts[slot.day % WEEK, slot.hour]
        if np.isnan(counts[-1]) and not slot.is_weekend:
            counts = self._counts[[day for day in range(WEEK) if not Slot(day).is_weekend], slot.hour, -1]
        known = sorted(counts[~np.isnan(counts)].tolist())
        return known[(len(known) - 1) // 2] if known else np.nan

    def update(self, slot: Slot, events: float, may_alert: bool = True) -> None:
        """A period that adds to a high sum is not learnt from."""
        usual, step = self.usual(slot), 0.0
        if usual > 0 and may_alert:
            seen, same, fallen = self._steadied(np.array([events, usual * _SAME, usual * _FALLEN]))
            unlike_same, unlike_fallen = surprise(
                np.array([min(seen - same, 0), max(seen - fallen, 0)]), _TAIL
            )
            step = min(unlike_same - unlike_fallen, _LARGEST_STEP * self.threshold, _MOST_A_PERIOD)
            self.sum = min(max(self.sum + step, 0), HEADROOM * self.threshold)
            self.is_firing = self.sum >= self.threshold or (self.is_firing and self.sum > 0)
        if step <= 0 or self.sum < self.threshold / 3:
            counts = self._counts[slot.day % WEEK, slot.hour]
            counts[:] = [*counts[1:], events]
            if usual > 0:
                miss = min(abs(np.log((events + 1) / (usual + 1))), 1)
                self._misses = np.append(self._misses[1 - _KEPT_MISSES :], miss)

    def _steadied(self, counts: Floats) -> Floats:
        """On the scale where Poisson noise and the stream's own spread together have a variance of 1."""
        squares = self._misses @ self._misses + _FIRST_SPREAD_WEIGHT * _FIRST_SPREAD**2
        spread = max(np.sqrt(squares / (len(self._misses) + _FIRST_SPREAD_WEIGHT)), _LEAST_SPREAD)
        return np.asarray(2 / spread * np.arcsinh(spread * np.sqrt(counts)))
