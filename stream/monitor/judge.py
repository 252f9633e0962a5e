"""Judging closed windows, in order. A metric has one alert, open while any of its sums fires."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.budgeted import BudgetedPageHinkley, State
from stream.monitor.incidents import Incident, IncidentLog
from stream.monitor.panel import Panel
from stream.windows.tumbling import Window

_RECENT_WINDOWS = 24


@dataclass(frozen=True)
class Verdict:
    """Where each of a plan's watches stood after a window."""

    alerting: Mask
    ratios: Floats
    """The Page-Hinkley sum over its threshold."""


class Judge:
    def __init__(self, panel: Panel, state: State | None = None) -> None:
        self._panel = panel
        self._detector = BudgetedPageHinkley(panel.channels, state)
        channels = len(self._detector.threshold)
        self._judged = int(state["judged"]) if state else 0
        self._began_ms = state["began_ms"] if state else np.zeros((2, channels), np.int64)
        self._recent_ms = state["recent_ms"] if state else np.zeros(_RECENT_WINDOWS, np.int64)
        self._recent = state["recent"] if state else np.zeros((_RECENT_WINDOWS, 3, channels), np.float32)

    def state(self) -> State:
        return {
            **self._detector.state(),
            "judged": np.array(self._judged),
            "began_ms": self._began_ms,
            "recent_ms": self._recent_ms,
            "recent": self._recent,
        }

    def judge(self, windows: Sequence[Window], summaries: Floats, incidents: IncidentLog) -> list[Verdict]:
        if not self._judged:  # what an earlier plan raised has no detector any more
            for key in list(incidents.open):
                incidents.clear(key, windows[0].start_ms)
        means, events = self._panel.measure(summaries)
        return [self._judge(*each, incidents) for each in zip(windows, means, events, strict=True)]

    def _judge(self, window: Window, means: Floats, events: Floats, incidents: IncidentLog) -> Verdict:
        detector, panel = self._detector, self._panel
        was_alerting = panel.most(detector.firing.any(axis=0))
        self._began_ms[detector.sums == 0] = window.start_ms
        slot = self._judged % _RECENT_WINDOWS
        self._recent_ms[slot], self._recent[slot] = window.start_ms, (events, detector.baseline.mean, means)
        self._judged += 1
        alerting = panel.most(detector.update(means, events))
        for at in np.flatnonzero(alerting != was_alerting):
            if alerting[at]:
                incidents.add(self._incident(int(at), window))
            else:
                incidents.clear(panel.watches[at].key, window.end_ms)
        return Verdict(alerting, panel.most(detector.sums.max(axis=0) / detector.threshold))

    def _incident(self, at: int, window: Window) -> Incident:
        watch, channels = self._panel.watches[at], self._panel.channels_of(at)
        began_ms = min(
            int(self._began_ms[:, channels][self._detector.firing[:, channels]].min()), window.start_ms
        )
        recent = np.nan_to_num(self._recent[self._recent_ms >= began_ms][:, :, channels])
        events, expected, observed = recent.transpose(1, 0, 2)
        before, now = (
            ratio((events * each).sum(axis=0), events.sum(axis=0)) for each in (expected, observed)
        )
        change = watch.describe(before, now)
        return Incident(watch.key, watch.kind, change.direction, change.what, began_ms, window.end_ms)
