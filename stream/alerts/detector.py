"""A bank's Page-Hinkley sums, and the incidents that they raise. A metric has one alert at a time.

The state names its watches. A watch that it lacks, or whose channels are others now, starts afresh.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import compress

import numpy as np

from detectors.arrays import Floats, Mask, ratio
from detectors.budgeted import SUSPECT, WHOLE_STREAM, BudgetedPageHinkley, State
from stream.alerts.calendar import Calendar, Pieces
from stream.alerts.channel_bank import ChannelBank, channels_by_key
from stream.alerts.incidents import Incident, IncidentLog
from stream.alerts.verdict import Verdict
from stream.metrics.keys import Key
from stream.plan.plan import Plan
from stream.plan.tumbling import Window

History = Callable[[int, int], tuple[Sequence[Window], Floats]]
"""The plan's windows that start in a period, and their summaries."""
_JUST_UNDER = 0.99
# A window or two of a handful of events cannot show that nothing has changed.
_ENOUGH = np.array([10, 200])  # windows, or events


class AlertDetector:
    """Takes a plan's windows one at a time, in order."""

    def __init__(self, plan: Plan, bank: ChannelBank, state: State | None) -> None:
        self._plan, self._bank, self._calendar = plan, bank, Calendar(plan)
        self.measure = bank.measure
        if state and state["watches"].tobytes() != bank.names:
            state = carried_over(state, AlertDetector(plan, bank, None).state())
        self._detector = BudgetedPageHinkley(bank.channels, state, self._calendar.cadence)
        shape = self._detector.sums.shape
        self._alerting = state["alerting"] if state else np.zeros(len(bank.watches), bool)
        self._began_ms = state["began_ms"].copy() if state else np.zeros(shape, np.int64)
        self._judged = state["judged"] if state else np.zeros(2)

    def lasting_variance(self, keys: Collection[Key]) -> float:
        """The most that a window adds to sampling in any of those watches."""
        if not self._detector.has_spread:
            return 0
        watches = [self._bank.position[key] for key in keys if key in self._bank.position]
        return float(self._detector.lasting_variance[self._bank.leading[watches]].max(initial=0))

    def follow(self, on_decisions: Verdict) -> None:
        """For a detector on labels: the same window's inputs say more of whether the stream has cycles."""
        if on_decisions.is_restless:
            self._detector.take_as_restless()
        elif on_decisions.is_as_expected:
            self._detector.take_as_steady()

    def study(self, pieces: Pieces | None) -> None:
        """Learns cycles and wander from past summaries, and raises nothing."""
        if pieces:
            means, events = self._bank.measure(pieces.summaries)
            pooled, _ = self._bank.measure(pieces.summaries.sum(axis=0, keepdims=True))
            self._detector.study(pieces.slots, means, events * self._bank.is_studied, pooled[0])

    def state(self) -> State:
        """All that is needed to carry on, with the names of its watches."""
        return {
            **self._detector.state(),
            "watches": np.frombuffer(self._bank.names, np.uint8),
            "alerting": self._alerting,
            "began_ms": self._began_ms,
            "judged": self._judged,
        }

    def judge(
        self,
        window: Window,
        summary: Floats,
        measured: Sequence[Floats],
        incidents: IncidentLog,
        history: History,
        confirms: Callable[[int | None], bool] | None = None,
    ) -> Verdict:
        """Raises and clears incidents in the log.
        `confirms` has the last word on a watch that only suspects, and is told since when it has.
        """
        detector, bank, slot = self._detector, self._bank, self._calendar.slot(window)
        if self._plan.is_reference(window, summary):
            return self._verdict(1.0 * self._alerting, np.zeros_like(self._alerting))
        means, events = measured
        self._judged = self._judged + np.array([1, bank.channels.own_events(events)])
        self._began_ms[detector.gathered == 0] = window.start_ms
        before, was_firing = detector.gathered, np.max(detector.firing, axis=0)
        firing = detector.update(means, events, slot)
        # A window that is enough by itself is where the change began, whatever chance had gathered before.
        is_sudden = (detector.sums - before >= detector.threshold) & (before < detector.threshold / 2)
        self._began_ms[is_sudden] = window.start_ms
        alerting = bank.most(firing)
        # An alert that has turned round is of another change, so the first one ends.
        starts_firing = detector.firing.any(axis=0) & ~was_firing
        has_turned = (starts_firing & was_firing[::-1]).any(axis=0)[bank.leading]
        if has_turned.any():
            detector.reset(was_firing & bank.spread(has_turned))
        if alerting.any():
            explained = bank.explained(alerting, self._alerting)
            detector.reset(explained)
            alerting = bank.most(firing & ~explained)
        if not self._plan.spans(window):  # those events are in the reference already
            detector.learn(means, events, slot, calm=~bank.spread(alerting))
        by_channel = np.minimum(detector.sums.max(axis=(0, 1)) / detector.threshold, 1)
        ratios, differs = bank.most(by_channel), bank.most(detector.differs)
        for at in bank.suspecting:
            if confirms and not confirms(self._since_ms(at, window) if alerting[at] else None):
                alerting[at], differs[at], ratios[at] = False, False, min(ratios[at], _JUST_UNDER)
        # By key, since a watch that has started afresh may have left an incident open.
        for key in list(incidents.open):
            if key in bank.position and (not alerting[bank.position[key]] or has_turned[bank.position[key]]):
                incidents.clear(key, window.end_ms)
        for at in np.flatnonzero(alerting & (~self._alerting | has_turned)).tolist():
            if bank.watches[at].key not in incidents.open:
                incidents.add(self._incident(at, window, history))
        self._alerting = alerting
        spoilt = (firing | (by_channel >= SUSPECT)) & (means > bank.breaks_above)
        is_broken = bool(spoilt.any() and np.any(spoilt & ~bank.of_stamps(detector.expected.mean)))
        return self._verdict(ratios, differs, is_broken)

    def _verdict(self, ratios: Floats, differs: Mask, is_broken: bool = False) -> Verdict:
        detector, bank = self._detector, self._bank
        return Verdict(
            bank.keys,
            self._alerting,
            ratios,
            detector.floor_sd[bank.leading],
            differs,
            detector.is_provisional,
            has_seen_enough=bool(np.any(self._judged >= _ENOUGH)),
            is_restless=detector.is_restless,
            is_broken=is_broken,
        )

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
        return Incident(
            watch.key, watch.kind, *change, began_ms, window.end_ms, self._detector.is_provisional
        )


def carried_over(old: State, fresh: State, afresh: Collection[Key] = ()) -> State:
    """The old state, for the fresh one's watches."""
    before, now = (channels_by_key(state["watches"].tobytes()) for state in (old, fresh))
    kept = {key for key in now if key not in afresh and len(before.get(key, ())) == len(now[key])}
    width = old["mean"].size
    columns = [at for key in now for at in (before[key] if key in kept else np.add(now[key], width))]
    fresh = {**fresh, "by_day": np.zeros((*old["by_day"].shape[:-1], fresh["mean"].size), np.float32)}
    by_channel = {
        name: np.concatenate([old[name], fresh[name]], axis=-1).take(columns, axis=-1)
        for name in old.keys() - WHOLE_STREAM - {"watches", "alerting", "judged"}
    }
    was_alerting = kept.intersection(compress(before, old["alerting"]))
    alerting = np.array([key in was_alerting for key in now])
    return {**old, **by_channel, "watches": fresh["watches"], "alerting": alerting}
