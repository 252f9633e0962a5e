"""Where windows lie in the local day and week, for the detector that learns their cycles."""

from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import Cadence
from detectors.history import HOURS, MOST_DAYS, Slot
from stream.config.values import DAY_MS, HOUR_MS, WEEK_MS, WindowSize
from stream.events.batch import Events
from stream.events.times import EARLIEST_MS
from stream.metrics.catalogue import summariser_for
from stream.plan.plan import Plan
from stream.plan.tumbling import Tumbling, Window

_FEWEST_DAYS = 56
_FEWEST_PIECES = 7
_LONGEST_PIECE_MS = 4 * WEEK_MS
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
        hours = HOURS if size.nominal_ms < DAY_MS else 1
        is_weekly = size.unit != "rows" and size.nominal_ms <= DAY_MS
        self.cadence = Cadence(
            max(1, HOUR_MS / size.nominal_ms), hours, is_weekly, max(1, size.nominal_ms / WEEK_MS)
        )

    def slot(self, window: Window) -> Slot:
        """The local day and hour in which the window starts."""
        day, within_ms = divmod(self._plan.tumbling.local_ms(window.start_ms), DAY_MS)
        return Slot(day, within_ms // HOUR_MS % self.cadence.hours)

    def cut(self, reference: Events) -> Pieces | None:
        """The reference's newest windows, or hours of shorter ones; None if it has no dates.

        If windows are long, or it holds few, its weeks or days stand in for them.
        """
        times_ms, size = reference.times_ms, self._plan.config.window_size
        if (dated := times_ms >= EARLIEST_MS).mean() < _LEAST_DATED:
            return None
        # The quantiles keep a few stray dates from pushing the rest out.
        oldest_ms, newest_ms = np.quantile(times_ms[dated], [0.001, 0.999])
        if size.unit == "rows" or size.nominal_ms < HOUR_MS:
            size = WindowSize(DAY_MS if size.unit == "rows" else HOUR_MS, "ms")
        for shorter_ms in (WEEK_MS, DAY_MS):
            if size.nominal_ms > max(
                shorter_ms, min((newest_ms - oldest_ms) / _FEWEST_PIECES, _LONGEST_PIECE_MS)
            ):
                size = WindowSize(shorter_ms, "ms")
        most = np.clip(
            _MOST_STUDIED_CELLS // (self.cadence.hours * self._plan.layout.size),
            _FEWEST_DAYS,
            MOST_DAYS[self.cadence.hours],
        )
        span_ms = most * max(size.nominal_ms, DAY_MS)
        studied = reference[(times_ms > newest_ms - span_ms) & (times_ms < newest_ms + DAY_MS)]
        split = Tumbling(size, self._plan.config.timezone).split(studied.times_ms)
        parts = summariser_for(self._plan).by_split(studied, split)
        return Pieces([self.slot(part.window) for part in parts], np.array([part.summary for part in parts]))
