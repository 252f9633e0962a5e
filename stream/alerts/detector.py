"""A bank's Page-Hinkley sums, and the incidents that they raise. A metric has one alert at a time.

The state names its watches. A watch that it lacks, or whose channels are others now, starts afresh.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import compress

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.budgeted import BudgetedPageHinkley, State
from detectors.expectation import PER_CHANNEL
from stream.alerts.calendar import Calendar, Pieces
from stream.alerts.channel_bank import ChannelBank, channels_by_key
from stream.alerts.incidents import Incident, IncidentLog
from stream.metrics.keys import Key
from stream.plan.plan import Plan
from stream.plan.tumbling import Window

History = Callable[[int, int], tuple[Sequence[Window], Floats]]
"""The plan's windows that start in a period, and their summaries."""
_JUST_UNDER = 0.99
_BY_CHANNEL = ("began_ms", "sums", "firing", *PER_CHANNEL)


class AlertDetector:
    """Takes a plan's windows one at a time, in order."""

    def __init__(self, plan: Plan, bank: ChannelBank, state: State | None) -> None:
        self._plan, self._bank, self._calendar = plan, bank, Calendar(plan)
        self.measure = bank.measure
        if state and state["watches"].tobytes() != bank.names:
            state = carried_over(state, AlertDetector(plan, bank, None).state())
        cadence, hours = self._calendar.cadence, self._calendar.hours
        self._detector = BudgetedPageHinkley(bank.channels, state, cadence, hours)
        shape = self._detector.sums.shape
        self._alerting = state["alerting"] if state else np.zeros(len(bank.watches), bool)
        self._began_ms = state["began_ms"].copy() if state else np.zeros(shape, np.int64)

    @property
    def floors_sd(self) -> Floats:
        """For each watch, the smallest shift that its baseline can reveal."""
        return np.asarray(self._detector.floor_sd[self._bank.leading])

    @property
    def is_provisional(self) -> bool:
        return self._detector.expected.is_provisional

    def study(self, pieces: Pieces | None) -> None:
        """Learns cycles and wander from past summaries, and raises nothing."""
        if pieces:
            by_day = self._calendar.days_per_window > 1
            self._detector.study(pieces.slots, *self._bank.measure(pieces.summaries), by_day)

    def state(self) -> State:
        """All that is needed to carry on, with the names of its watches."""
        return {
            **self._detector.state(),
            "watches": np.frombuffer(self._bank.names, np.uint8),
            "alerting": self._alerting,
            "began_ms": self._began_ms,
        }

    def rebased(self, bank: ChannelBank, keys: Collection[Key], since: Pieces) -> State:
        """This state for a bank on which those watches have new baselines, and perhaps other channels."""
        fresh = AlertDetector(self._plan, bank, None)
        if self._calendar.days_per_window == 1:
            fresh.study(since)
        old, new = dict(self.state()), dict(fresh.state())
        is_new = np.array([watch.key in keys for watch in bank.watches])
        for at in np.flatnonzero(is_new).tolist():
            # The week's pattern and the wander cannot be learnt again at once, so they count as noise.
            was, now = self._bank.channels_of(at), bank.channels_of(at)
            sd, calendar = self._bank.watches[at].reference.sd, self._calendar
            weekly = old["offsets"][..., was].mean(axis=1).var(axis=0) / sd**2
            weekly = weekly * calendar.hours * calendar.cadence.windows_per_hour
            noise = np.max(old["window_variance"][was] + weekly)
            new["window_variance"][now] = np.maximum(new["window_variance"][now], noise)
            new["error"] = new["error"] + noise / len(since.slots) * bank.spread(np.arange(len(is_new)) == at)
            new["has_rhythm"][now] |= noise > 0
        return carried_over(old, new, afresh=keys)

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

        `confirms` has the last word on a watch that only suspects, and is told since when it has.
        """
        detector, bank, slot = self._detector, self._bank, self._calendar.slot(window)
        if self._plan.is_reference(window, summary):
            return self._alerting, 1.0 * self._alerting
        means, events = measured
        self._began_ms[detector.sums == 0] = window.start_ms
        before = detector.sums
        firing = detector.update(means, events, slot)
        # A window that is enough by itself is where the change began, whatever chance had gathered before.
        is_sudden = (detector.sums - before >= detector.threshold) & (before < detector.threshold / 2)
        self._began_ms[is_sudden] = window.start_ms
        alerting = bank.most(firing)
        if alerting.any():
            explained = bank.explained(alerting)
            detector.reset(explained)
            alerting = bank.most(firing & ~explained)
        if not self._plan.spans(window):  # those events are in the reference already
            detector.learn(means, events, slot, calm=~bank.spread(alerting))
        ratios = np.minimum(bank.most(detector.sums.max(axis=(0, 1)) / detector.threshold), 1)
        for at in bank.suspecting:
            if confirms and not confirms(self._since_ms(at, window) if alerting[at] else None):
                alerting[at], ratios[at] = False, min(ratios[at], _JUST_UNDER)
        # By key, since a watch that has started afresh may have left an incident open.
        for key in list(incidents.open):
            if key in bank.position and not alerting[bank.position[key]]:
                incidents.clear(key, window.end_ms)
        for at in np.flatnonzero(alerting & ~self._alerting).tolist():
            if bank.watches[at].key not in incidents.open:
                incidents.add(self._incident(at, window, history))
        self._alerting = alerting
        return alerting, ratios

    def _since_ms(self, at: int, window: Window) -> int:
        """The change began in the window after a firing sum was last 0."""
        channels = self._bank.channels_of(at)
        began_ms = self._began_ms[..., channels][self._detector.firing[..., channels]]
        return min(int(began_ms.min()), window.start_ms)

    def _incident(self, at: int, window: Window, history: History) -> Incident:
        watch, began_ms = self._bank.watches[at], self._since_ms(at, window)
        (windows, summaries), usual = history(began_ms, window.end_ms), self._detector.expected
        means, events = watch.measure(summaries)
        events, channels = np.where(np.isnan(means), 0, events), self._bank.channels_of(at)
        offsets = np.array([usual.offset(self._calendar.slot(past))[channels] for past in windows])
        expected, observed = (
            ratio(np.nansum(events * values, axis=0), events.sum(axis=0))
            for values in (usual.mean[channels] + offsets, means)
        )
        change = watch.describe(summaries.sum(axis=0, keepdims=True), expected, observed)
        return Incident(watch.key, watch.kind, *change, began_ms, window.end_ms, self.is_provisional)


def carried_over(old: State, fresh: State, afresh: Collection[Key] = ()) -> State:
    """The old state, for the fresh one's watches."""
    before, now = (channels_by_key(state["watches"].tobytes()) for state in (old, fresh))
    kept = {key for key in now if key not in afresh and len(before.get(key, ())) == len(now[key])}
    width = old["mean"].size
    columns = [at for key in now for at in (before[key] if key in kept else np.add(now[key], width))]
    fresh = {**fresh, "totals": np.zeros((*old["totals"].shape[:-1], fresh["mean"].size), np.float32)}
    by_channel = {
        name: np.concatenate([old[name], fresh[name]], axis=-1).take(columns, axis=-1) for name in _BY_CHANNEL
    }
    was_alerting = kept.intersection(compress(before, old["alerting"]))
    alerting = np.array([key in was_alerting for key in now])
    return {**old, **by_channel, "watches": fresh["watches"], "alerting": alerting}
