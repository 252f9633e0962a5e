"""A board's Page-Hinkley sums, and the incidents that they raise. A metric has one alert at a time."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.budgeted import BudgetedPageHinkley, State
from detectors.expectation import PER_CHANNEL
from stream.monitor.board import Board
from stream.monitor.calendar import Calendar, Pieces
from stream.monitor.catalogue import Key
from stream.monitor.incidents import Incident, IncidentLog
from stream.windows.plan import Plan
from stream.windows.tumbling import Window

History = Callable[[int, int], tuple[Sequence[Window], Floats]]
"""The plan's windows that start in a period, and their summaries."""
_JUST_UNDER = 0.99
_BY_CHANNEL = ("began_ms", "sums", "firing", *PER_CHANNEL)


class Sums:
    def __init__(self, plan: Plan, board: Board, state: State | None) -> None:
        self._plan, self._board, self._calendar = plan, board, Calendar(plan)
        self.measure = board.measure
        self._detector = BudgetedPageHinkley(board.channels, state, self._calendar.pace, self._calendar.hours)
        shape = self._detector.sums.shape
        self._alerting = state["alerting"] if state else np.zeros(len(board.watches), bool)
        self._began_ms = state["began_ms"].copy() if state else np.zeros(shape, np.int64)

    @property
    def floors_sd(self) -> Floats:
        return np.asarray(self._detector.floor_sd[self._board.leading])

    @property
    def is_provisional(self) -> bool:
        return self._detector.expected.is_provisional

    def study(self, pieces: Pieces | None) -> None:
        if pieces:
            by_day = self._calendar.days_per_window > 1
            self._detector.study(pieces.slots, *self._board.measure(pieces.summaries), by_day)

    def state(self) -> State:
        return {
            **self._detector.state(),
            "alerting": self._alerting,
            "began_ms": self._began_ms,
        }

    def rebased(self, board: Board, keys: Collection[Key], since: Pieces) -> State:
        """This state for a board on which those watches have new baselines, and perhaps other channels."""
        fresh = Sums(self._plan, board, None)
        if self._calendar.days_per_window == 1:
            fresh.study(since)
        old, new = dict(self.state()), dict(fresh.state())
        new["totals"] = np.zeros((*old["totals"].shape[:-1], new["mean"].size), np.float32)
        is_new = np.array([watch.key in keys for watch in board.watches])
        for at in np.flatnonzero(is_new).tolist():
            # The week's pattern and the wander cannot be learnt again at once, so they count as noise.
            was, now = self._board.channels_of(at), board.channels_of(at)
            weekly = (
                old["offsets"][..., was].mean(axis=1).var(axis=0) / self._board.watches[at].reference.sd ** 2
            )
            noise = np.max(
                old["window_variance"][was]
                + weekly * self._calendar.hours * self._calendar.pace.windows_per_hour
            )
            new["window_variance"][now] = np.maximum(new["window_variance"][now], noise)
            new["error"] = new["error"] + noise / len(since.slots) * board.spread(
                np.arange(len(is_new)) == at
            )
            new["has_rhythm"][now] |= noise > 0
        by_channel = {
            name: np.concatenate(
                [
                    new[name][..., board.channels_of(at)]
                    if changed
                    else old[name][..., self._board.channels_of(at)]
                    for at, changed in enumerate(is_new)
                ],
                axis=-1,
            )
            for name in _BY_CHANNEL
        }
        return {**old, **by_channel, "alerting": self._alerting & ~is_new}

    def judge(
        self,
        window: Window,
        summary: Floats,
        measured: Sequence[Floats],
        incidents: IncidentLog,
        history: History,
        confirms: Callable[[int | None], bool] | None = None,
    ) -> tuple[Mask, Floats]:
        """Whether each watch is alerting, and its largest sum over the threshold.

        With `confirms`, the first watch only suspects: that is told since when, and has the last word.
        """
        detector, board, slot = self._detector, self._board, self._calendar.slot(window)
        if self._plan.is_reference(window, summary):
            return self._alerting, 1.0 * self._alerting
        means, events = measured
        self._began_ms[detector.sums == 0] = window.start_ms
        before = detector.sums
        firing = detector.update(means, events, slot)
        # A window that is enough by itself is where the change began, whatever chance had gathered before.
        is_sudden = (detector.sums - before >= detector.threshold) & (before < detector.threshold / 2)
        self._began_ms[is_sudden] = window.start_ms
        alerting = board.most(firing)
        if alerting.any():
            explained = board.explained(alerting)
            detector.reset(explained)
            alerting = board.most(firing & ~explained)
        if not self._plan.spans(window):  # those events are in the reference already
            detector.learn(means, events, slot, calm=~board.spread(alerting))
        ratios = np.minimum(board.most(detector.sums.max(axis=(0, 1)) / detector.threshold), 1)
        if confirms and not confirms(self._since_ms(0, window) if alerting[0] else None):
            alerting[0], ratios[0] = False, min(ratios[0], _JUST_UNDER)
        for at in np.flatnonzero(alerting != self._alerting).tolist():
            if alerting[at]:
                incidents.add(self._incident(at, window, history))
            else:
                incidents.clear(board.watches[at].key, window.end_ms)
        self._alerting = alerting
        return alerting, ratios

    def _since_ms(self, at: int, window: Window) -> int:
        """The change began in the window after a firing sum was last 0."""
        channels = self._board.channels_of(at)
        return min(
            int(self._began_ms[..., channels][self._detector.firing[..., channels]].min()), window.start_ms
        )

    def _incident(self, at: int, window: Window, history: History) -> Incident:
        watch, began_ms = self._board.watches[at], self._since_ms(at, window)
        (windows, summaries), usual = history(began_ms, window.end_ms), self._detector.expected
        means, events = watch.measure(summaries)
        events, channels = np.where(np.isnan(means), 0, events), self._board.channels_of(at)
        offsets = np.array([usual.offset(self._calendar.slot(each))[channels] for each in windows])
        expected, observed = (
            ratio(np.nansum(events * each, axis=0), events.sum(axis=0))
            for each in (usual.mean[channels] + offsets, means)
        )
        change = watch.describe(summaries.sum(axis=0, keepdims=True), expected, observed)
        return Incident(watch.key, watch.kind, *change, began_ms, window.end_ms, self.is_provisional)
