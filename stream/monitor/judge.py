"""Judging closed windows, in order. A metric has one alert, open while any of its sums fires."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.budgeted import BudgetedPageHinkley, State
from stream.events.batch import Events
from stream.monitor.calendar import Calendar
from stream.monitor.incidents import Incident, IncidentLog
from stream.monitor.panel import Panel
from stream.windows.tumbling import Window

_RECENT_WINDOWS = 24
"""What moved is described from at most this many windows."""


@dataclass(frozen=True)
class Verdict:
    """Where each of a plan's watches stood after a window."""

    alerting: Mask
    ratios: Floats
    """The Page-Hinkley sum over its threshold."""
    floors_sd: Floats
    is_provisional: bool
    """Whether cycles were still being learnt."""


class Judge:
    def __init__(self, panel: Panel, state: State | None = None) -> None:
        self._panel = panel
        self._calendar = Calendar(panel.plan)
        self._detector = BudgetedPageHinkley(panel.channels, state, self._calendar.pace, self._calendar.hours)
        shape = self._detector.sums.shape
        self._alerting = panel.most(self._detector.firing.any(axis=(0, 1)))
        self._judged = int(state["judged"]) if state else 0
        self._began_ms = state["began_ms"].copy() if state else np.zeros(shape, np.int64)
        self._recent_ms = state["recent_ms"].copy() if state else np.zeros(_RECENT_WINDOWS, np.int64)
        self._recent = (
            state["recent"].copy() if state else np.zeros((_RECENT_WINDOWS, 3, shape[-1]), np.float32)
        )

    @classmethod
    def trained_on(cls, panel: Panel, reference: Events) -> "Judge":
        judge = cls(panel)
        if pieces := judge._calendar.cut(reference):
            slots, summaries = pieces
            judge._detector.study(
                slots, *panel.measure(summaries), by_day=judge._calendar.days_per_window > 1
            )
        return judge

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
        detector, panel, slot = self._detector, self._panel, self._calendar.slot(window)
        self._began_ms[detector.sums == 0] = window.start_ms
        row, self._judged = self._judged % _RECENT_WINDOWS, self._judged + 1
        self._recent_ms[row] = window.start_ms
        self._recent[row] = events, detector.expected.mean + detector.expected.offset(slot), means
        firing = detector.update(means, events, slot)
        alerting = panel.most(firing)
        if alerting.any():
            explained = panel.explained(alerting)
            detector.reset(explained)
            alerting = panel.most(firing & ~explained)
        if not panel.plan.spans(window):  # those events are in the reference already
            detector.learn(means, events, slot, calm=~panel.spread(alerting))
        for at in np.flatnonzero(alerting != self._alerting):
            if alerting[at]:
                incidents.add(self._incident(int(at), window))
            else:
                incidents.clear(panel.watches[at].key, window.end_ms)
        self._alerting = alerting
        ratios = np.minimum(panel.most(detector.sums.max(axis=(0, 1)) / detector.threshold), 1)
        return Verdict(alerting, ratios, detector.floor_sd[panel.leading], detector.expected.is_provisional)

    def _incident(self, at: int, window: Window) -> Incident:
        watch, channels = self._panel.watches[at], self._panel.channels_of(at)
        firing = self._detector.firing[..., channels]
        began_ms = min(int(self._began_ms[..., channels][firing].min()), window.start_ms)
        recent = self._recent[self._recent_ms >= began_ms][:, :, channels].astype(float)
        events, expected, observed = np.nan_to_num(recent).transpose(1, 0, 2)
        before, now = (
            ratio((events * each).sum(axis=0), events.sum(axis=0)) for each in (expected, observed)
        )
        change = watch.describe(np.clip(before, 0, 1), now)
        provisional = self._detector.expected.is_provisional
        return Incident(
            watch.key, watch.kind, change.direction, change.what, began_ms, window.end_ms, provisional
        )
