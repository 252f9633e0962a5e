"""Whether a numeric field keeps taking one new value, as a default for a failed lookup would make it."""

import json
from collections.abc import Collection
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Mask, ratio
from detectors.budgeted import State
from detectors.evidence import accumulate, threshold_for
from detectors.new_values import evidence_of_day, mean_of_others
from detectors.sketches import VALUE_CELLS
from stream.alerts.alert_set import NEW_VALUE_WEIGHT, AlertSet
from stream.alerts.calendar import Calendar
from stream.alerts.incidents import Incident, IncidentLog
from stream.metrics.families.values import new_value_keys, value_cells
from stream.metrics.keys import Key
from stream.plan.tumbling import Window

_BY_CELL = ("sums", "firing", "began_ms", "run", "run_events", "today", "today_events")


class NewValueCheck:
    """Arrays are by field and cell. Windows shorter than a day are judged when the next day starts."""

    def __init__(self, alert_set: AlertSet, state: State | None, afresh: Collection[Key] = ()) -> None:
        plan = self._plan = alert_set.plan
        self._calendar, self._keys = Calendar(plan), new_value_keys(plan)
        budget = 2 * alert_set.false_alerts_each * NEW_VALUE_WEIGHT / VALUE_CELLS
        self._threshold = threshold_for(np.array(budget)) + alert_set.tail_margin
        places = 1.0 * np.arange(plan.layout.size)
        cells = np.reshape([value_cells(plan, key.field, places) for key in self._keys], (-1, 2, VALUE_CELLS))
        self._cells = np.nan_to_num(cells, nan=-1).astype(np.intp)
        """Their places in a summary, and -1 if the plan is yet to be given them."""
        self._usual = ratio(*self._counts(plan.reference))
        for accepted in plan.accepted:
            rows = [key[:3] in accepted.keys for key in self._keys]
            self._usual[rows] = ratio(*self._counts(plan.layout.padded(np.array(accepted.summary))))[rows]
        self._usual = np.nan_to_num(self._usual)
        self._own: dict[str, NDArray[Any]] = {name: np.zeros_like(self._usual) for name in _BY_CELL}
        self._day_ms = int(state["day_ms"]) if state else 0
        stored = {name: at for at, name in enumerate(json.loads(state["fields"].tobytes()))} if state else {}
        rows = [key.field in stored and key not in afresh for key in self._keys]
        if state:
            for name, values in self._own.items():
                values[rows] = state[name][[stored[key.field] for key in compress(self._keys, rows)]]

    def state(self) -> State:
        """The sums, the day that is being counted, and the names of the fields."""
        fields = np.frombuffer(json.dumps([key.field for key in self._keys]).encode(), np.uint8)
        return {**self._own, "fields": fields, "day_ms": np.array(self._day_ms)}

    def judge(self, window: Window, summary: Floats, incidents: IncidentLog) -> tuple[Mask, Floats]:
        """A field whose repeated value has an alert already gets no second one."""
        own = self._own
        if self._keys and not self._plan.is_reference(window, summary):
            today, before = (
                self._calendar.slot(Window(ms, ms)).day for ms in (window.start_ms, self._day_ms)
            )
            if today != before:
                self._end_day()
                self._day_ms = window.start_ms
            new, events = self._counts(summary)
            own["today"], own["today_events"] = own["today"] + new, own["today_events"] + events
            if self._calendar.cadence.hours == 1:
                self._end_day()
        for at, (key, is_firing) in enumerate(zip(self._keys, own["firing"].max(axis=1), strict=True)):
            if not is_firing:
                incidents.clear(key, window.end_ms)
            elif not {key, key._replace(metric="repeated_value_rate")} & incidents.open.keys():
                cell = at, own["sums"][at].argmax()
                figures = {"now": float(own["run"][cell] / own["run_events"][cell])}
                began_ms = int(own["began_ms"][cell])
                incidents.add(Incident(key, "quality", "up", figures, began_ms, window.end_ms, False))
        alerting = np.array([key in incidents.open for key in self._keys], bool)
        return alerting, np.minimum(own["sums"].max(axis=1) / self._threshold, 1)

    def _end_day(self) -> None:
        own, is_running = self._own, self._own["sums"] > 0
        if own["today_events"].any():
            own["began_ms"] = np.where(is_running, own["began_ms"], self._day_ms)
            own["run"] = own["run"] * is_running + own["today"] - mean_of_others(own["today"])
            own["run_events"] = own["run_events"] * is_running + own["today_events"]
            step = evidence_of_day(own["today"], own["today_events"], self._usual)
            own["sums"], own["firing"] = accumulate(own["sums"], own["firing"] > 0, step, self._threshold)
            own["today"] = own["today_events"] = np.zeros_like(step)

    def _counts(self, summary: Floats) -> tuple[Floats, Floats]:
        """The new values, and all the field's usable values."""
        cells = np.nan_to_num(summary.take(self._cells)) * (self._cells >= 0)
        return cells[:, 1], cells.sum(axis=(1, 2))[:, None]
