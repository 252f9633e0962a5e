"""Whether a group's impact ratio is past the limit, whatever it was in the reference."""

from dataclasses import astuple

import numpy as np

from detectors.arrays import Floats, Mask
from detectors.budgeted import State
from detectors.evidence import accumulate
from detectors.impact import SHORTFALLS, shortfall_evidence, shortfall_threshold
from detectors.straying import Straying
from stream.alerts.alert_set import AlertSet
from stream.alerts.detector import AlertDetector
from stream.alerts.incidents import Incident, IncidentLog
from stream.config.values import WEEK_MS
from stream.metrics import rates
from stream.metrics.keys import Key
from stream.metrics.watch import quotable
from stream.plan.groups import Attribute
from stream.plan.tumbling import Window

_SHORTEST_RUN = 3  # windows; shorter ones may move together for a week


class ImpactLimit:
    """One attribute's sums. With no baseline named, each group is set against every other of some size."""

    def __init__(
        self, alert_set: AlertSet, attribute: Attribute, state: State | None, detector: AlertDetector
    ) -> None:
        """`detector` knows how far the most erratic group strays. That holds for any not yet known."""
        self._detector = detector
        self._rates = [
            Key("favourable_rate"),
            *(Key("parity_gap", attribute.name, group) for group in attribute.groups),
        ]
        self._plan, self._attribute = alert_set.plan, attribute
        self._keys = [Key("impact_ratio", attribute.name, group) for group in attribute.groups]
        size = len(attribute.groups)
        self._judged = np.arange(size) != attribute.baseline
        events = rates.favourable(alert_set.plan, alert_set.plan.reference[None], attribute.name)[1][0]
        rivals = rates.can_be_baseline(attribute, events) if attribute.baseline is None else ~self._judged
        self._rivals = rivals & ~np.eye(size, dtype=bool)
        self._threshold = shortfall_threshold(alert_set.false_alerts_each, self._rivals)
        shape = (len(SHORTFALLS), size, size)
        self._sums = state["sums"] if state else np.zeros(shape)
        self._firing = state["firing"] if state else np.zeros(shape, bool)
        self._began_ms = state["began_ms"].copy() if state else np.zeros(shape, np.int64)
        self._pooled = state["pooled"].copy() if state else np.zeros((4, *shape))
        """Since each sum was last 0: the group's hits and events, and its rival's."""
        self._run = max(WEEK_MS / self._plan.config.window_size.nominal_ms, _SHORTEST_RUN)
        self._straying = Straying(*state["straying"]) if state else Straying.empty(size)

    def state(self) -> State:
        """All that is needed to carry on, by shortfall, group and rival."""
        return {
            "sums": self._sums,
            "firing": self._firing,
            "began_ms": self._began_ms,
            "pooled": self._pooled,
            "straying": np.array(astuple(self._straying)),
        }

    def judge(self, window: Window, summary: Floats, incidents: IncidentLog) -> tuple[Mask, Floats]:
        """Whether each group but the baseline is alerting, and its largest sum over the threshold."""
        (hits,), (events,) = rates.favourable(self._plan, summary[None], self._attribute.name)
        if self._plan.is_reference(window, summary):
            hits, events = 0 * hits, 0 * events
        at_rest = self._sums == 0
        self._began_ms[at_rest], self._pooled[:, at_rest] = window.start_ms, 0
        self._pooled += np.array(np.broadcast_arrays(hits[:, None], events[:, None], hits, events))[:, None]
        most = self._detector.lasting_variance(self._rates)
        worth = 1 / (1 + events * np.minimum(self._straying.variance(self._run), most)) if most else 1
        self._straying.add(hits, events, self._run)
        step = shortfall_evidence(
            hits * worth, events * worth, self._rivals, self._plan.config.alerts.min_impact_ratio
        )
        self._sums, self._firing = accumulate(self._sums, self._firing, step, self._threshold)
        alerting = np.asarray(self._firing.any(axis=(0, 2)))
        for group, key in enumerate(self._keys):
            if not alerting[group]:
                incidents.clear(key, window.end_ms)
            elif key not in incidents.open:
                incidents.add(self._incident(key, group, window))
        ratios = np.minimum((self._sums / self._threshold).max(axis=(0, 2)), 1)
        return alerting[self._judged], ratios[self._judged]

    def _incident(self, key: Key, group: int, window: Window) -> Incident:
        shortfall, rival = np.unravel_index(self._sums[:, group].argmax(), self._sums[:, group].shape)
        pooled = self._pooled[:, shortfall, group, rival]
        own, other = quotable(pooled[::2], pooled[1::2])
        figures = {
            "against": self._attribute.groups[rival],
            "rate": None if np.isnan(own) else float(own),
            "rate_against": None if np.isnan(other) else float(other),
            "limit": self._plan.config.alerts.min_impact_ratio,
        }
        began_ms = min(int(self._began_ms[shortfall, group, rival]), window.start_ms)
        return Incident(key, "fairness", "down", figures, began_ms, window.end_ms, is_provisional=False)
