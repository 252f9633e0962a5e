"""Whether events have thinned out or stopped. Windows with no event do not exist, so gaps are found here."""

import numpy as np

from detectors.arrays import Floats, Mask
from detectors.budgeted import State
from detectors.history import Slot
from detectors.volume import VolumeSum
from stream.alerts.alert_set import VOLUME_WEIGHT, AlertSet
from stream.alerts.calendar import Calendar
from stream.alerts.incidents import Incident, IncidentLog
from stream.config.values import HOUR_MS, WindowSize
from stream.metrics.families.feed import VOLUME
from stream.plan.layout import EVENTS
from stream.plan.tumbling import Tumbling, Window

_LONGEST_GAP = 400  # periods; a stray event from 1970 must not cost half a million steps
_PROGRESS = ("start_ms", "events", "began_ms", "came", "expected")


class VolumeCheck:
    """Counts by period: a window, or an hour of shorter ones, which may well come in bursts."""

    def __init__(self, alert_set: AlertSet, state: State | None) -> None:
        self._plan, self._calendar, size = (
            alert_set.plan,
            Calendar(alert_set.plan),
            alert_set.plan.config.window_size,
        )
        is_short = size.nominal_ms < HOUR_MS
        self._periods = (
            Tumbling(WindowSize(HOUR_MS, "ms"), self._plan.config.timezone)
            if is_short
            else self._plan.tumbling
        )
        self._sum = VolumeSum(
            alert_set.false_alerts_each * VOLUME_WEIGHT * np.exp(-alert_set.tail_margin), state
        )
        progress = [float(state[name]) for name in _PROGRESS] if state else [np.nan, 0, 0, 0, 0]
        self._start_ms, self._events, self._began_ms, self._came, self._expected = progress

    def state(self) -> State:
        """The sum, the period that is being counted, and the totals since the sum was last 0."""
        progress = self._start_ms, self._events, self._began_ms, self._came, self._expected
        return {**self._sum.state(), **dict(zip(_PROGRESS, map(np.array, progress), strict=True))}

    def judge(self, window: Window, summary: Floats, incidents: IncidentLog) -> tuple[Mask, Floats]:
        """A gap is found by the window after it. Its alert then stays open for that window at least."""
        period, may_alert = self._periods.at(window.start_ms), not self._plan.is_reference(window, summary)
        if np.isnan(self._start_ms):
            self._start_ms = period.start_ms
        self._start_ms = max(self._start_ms, period.start_ms - _LONGEST_GAP * self._periods.size.nominal_ms)
        while (counted := self._periods.at(int(self._start_ms))).end_ms <= period.start_ms:
            self._end(counted, may_alert)
        is_new_gap = self._sum.is_firing and VOLUME not in incidents.open
        if counted == period:  # else it is a late window of a period that has been judged
            self._events += summary[EVENTS]
            if window.end_ms >= period.end_ms:
                self._end(period, may_alert and not is_new_gap)
        if not self._sum.is_firing:
            incidents.clear(VOLUME, window.end_ms)
        elif VOLUME not in incidents.open:
            figures = {"now": self._came, "expected": self._expected}
            incidents.add(
                Incident(VOLUME, "quality", "down", figures, int(self._began_ms), window.end_ms, False)
            )
        return np.array([self._sum.is_firing]), np.array([min(self._sum.sum / self._sum.threshold, 1)])

    def _end(self, period: Window, may_alert: bool) -> None:
        slot = self._calendar.slot(period) if self._calendar.cadence.is_weekly else Slot(0)
        if not self._sum.sum:
            self._began_ms, self._came, self._expected = period.start_ms, 0, 0
        if may_alert and (usual := self._sum.usual(slot)) > 0:
            self._came, self._expected = self._came + float(self._events), self._expected + usual
        self._sum.update(slot, self._events, may_alert)
        self._start_ms, self._events = period.end_ms, 0
