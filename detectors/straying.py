"""How far rates stray beyond sampling over a run of windows, each measured on its own past."""

from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats

_FEWEST_RUNS = 3
_DOUBT = 2.0  # a variance from k runs is raised by this over the root of k


@dataclass
class Straying:
    """All in arrays, so that it can be stored. Rates lie along the last axis.

    >>> straying, events = Straying.empty(2), np.full(2, 1000.0)
    >>> for week in range(40):
    ...     straying.add(np.array([500, 500 + 200 * (week // 4 % 2)]), events, run=3)
    >>> straying.variance(run=3).round(1).tolist()
    [0.0, 0.1]
    """

    counts: Floats
    """Hits, events, and the windows that had events."""
    recent: Floats
    """Fading totals: of hits beyond the rate so far, of their variance by sampling, and of what multiplies
    the variance beyond that.
    """
    past: Floats
    """`recent` added up over all windows, with its first row squared."""

    @classmethod
    def empty(cls, size: int) -> Straying:
        return cls(*np.zeros((3, 3, size)))

    @property
    def _rate(self) -> Floats:
        return np.asarray((self.counts[0] + 0.5) / (self.counts[1] + 1))

    def add(self, hits: Floats, events: Floats, run: float) -> None:
        """Counts one window. About `run` windows in a row may move as one."""
        rate, kept = self._rate, 1 - 1 / run
        now = np.array([hits - events * rate, events, events**2]) * (self.counts[1] > 0)
        self.recent = self.recent * [[kept], [kept**2], [kept**2]] + now
        self.past = self.past + self.recent ** [[2], [1], [1]]
        self.counts = self.counts + np.array([hits, events, events > 0])

    def variance(self, run: float) -> Floats:
        """What each window adds to sampling, in units of one event's variance. Infinite until it is known."""
        rate, runs = self._rate, self.counts[2] / run
        squares = self.past[0] / (rate * (1 - rate)) * (1 + _DOUBT / np.sqrt(np.maximum(runs, 1)))
        found = np.maximum(squares - self.past[1], 0) / np.maximum(self.past[2], 1)
        return np.asarray(np.where(runs >= _FEWEST_RUNS, found, np.inf))
