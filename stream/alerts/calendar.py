"""Where windows lie in the local day and week, for the detector that learns their cycles."""

from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats
from detectors.expectation import HOURS, Slot, WindowCadence
from stream.config.values import DAY_MS, HOUR_MS, WindowSize
from stream.events.batch import Events
from stream.events.times import EARLIEST_MS
from stream.metrics.catalogue import summariser_for
from stream.plan.plan import Plan
from stream.plan.tumbling import Tumbling, Window

_MOST_STUDIED_DAYS = 371
_MOST_STUDIED_CELLS = 20_000_000
_LEAST_DATED = 0.9


class Pieces(NamedTuple):
    """Summaries for a detector to study, each with its place in the calendar."""

    slots: list[Slot]
    summaries: Floats


class Calendar:
    """Places a plan's windows by the clocks of its zone."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        size = plan.config.window_size
        self.hours = HOURS if size.nominal_ms < DAY_MS else 1
        self.days_per_window = max(1, size.nominal_ms / DAY_MS)
        follows_calendar = size.unit != "rows" and self.days_per_window == 1
        self.cadence = WindowCadence(max(1, HOUR_MS / size.nominal_ms), follows_calendar)

    def slot(self, window: Window) -> Slot:
        """The local day and hour in which the window starts."""
        day, within_ms = divmod(self._plan.tumbling.local_ms(window.start_ms), DAY_MS)
        return Slot(day, within_ms // HOUR_MS % self.hours, self.days_per_window)

    def cut(self, reference: Events) -> Pieces | None:
        """The reference's newest days, in pieces of a window but within an hour to a day; None if undated."""
        dated = reference.times_ms >= EARLIEST_MS
        if dated.mean() < _LEAST_DATED:
            return None
        days = np.clip(_MOST_STUDIED_CELLS // (self.hours * self._plan.layout.size), 56, _MOST_STUDIED_DAYS)
        # The quantile keeps a few stray dates from pushing the rest out.
        newest_ms = np.quantile(reference.times_ms[dated], 0.999)
        times_ms = reference.times_ms
        studied = reference[(times_ms > newest_ms - days * DAY_MS) & (times_ms < newest_ms + DAY_MS)]
        length_ms = int(np.clip(self._plan.config.window_size.nominal_ms, HOUR_MS, DAY_MS))
        split = Tumbling(WindowSize(length_ms, "ms"), self._plan.config.timezone).split(studied.times_ms)
        parts = summariser_for(self._plan).by_split(studied, split)
        return Pieces([self.slot(part.window) for part in parts], np.array([part.summary for part in parts]))
