"""Judging a plan's windows, in order: on their decisions when they close, and on their labels when mature."""

from collections.abc import Sequence

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.calendar import Pieces
from stream.alerts.concept_check import ConceptCheck, LabelledRows
from stream.alerts.detector import AlertDetector, History
from stream.alerts.incidents import IncidentLog
from stream.alerts.limit import ImpactLimit
from stream.alerts.verdict import Verdict
from stream.metrics import rates
from stream.metrics.keys import Key
from stream.plan.layout import Sum
from stream.plan.plan import storable
from stream.plan.tumbling import Window
from stream.windows.decision_rows import DecisionRows
from stream.windows.outcomes import SAMPLE_ROWS

_MOST_BASELINE_WINDOWS = 28  # four weeks of daily windows; after that a smaller baseline will do
_FEWEST_BASELINE_ROWS = 200  # the smallest reference that the scoreboard covers


class DecisionJudge:
    """Judges closed windows on their decisions."""

    def __init__(self, alert_set: AlertSet, state: State | None = None) -> None:
        self._alert_set = alert_set
        self._is_new = not (state and state["has_judged"])
        self._detector = AlertDetector(alert_set.plan, alert_set.decisions, part_of_state(state, "sums"))
        by_name = {f"limit.{attribute.name}": attribute for attribute in alert_set.plan.attributes}
        self._limits = {
            name: ImpactLimit(alert_set, by_name[name], part_of_state(state, name)) for name in by_name
        }

    def study(self, pieces: Pieces | None) -> "DecisionJudge":
        """Learns the reference's cycles, and returns itself."""
        self._detector.study(pieces)
        return self

    def state(self) -> State:
        """The detector's and the limits' state, each under its own prefix."""
        limits = {name: limit.state() for name, limit in self._limits.items()}
        return {
            "has_judged": np.array(not self._is_new),
            **whole_state(sums=self._detector.state(), **limits),
        }

    def judge(
        self, windows: Sequence[Window], summaries: Floats, incidents: IncidentLog, history: History
    ) -> list[Verdict]:
        """Returns a verdict for each window, and raises and clears incidents in the log."""
        keys = self._alert_set.decision_keys
        # What an earlier plan raised, or a metric that is gone, has no detector any more.
        for key in list(incidents.open):
            if self._is_new or not (key in keys or key in self._alert_set.label_alerts):
                incidents.clear(key, windows[0].start_ms)
        self._is_new = False
        verdicts, (means, events) = [], self._detector.measure(summaries)
        for window, summary, *measured in zip(windows, summaries, means, events, strict=True):
            parts = [self._detector.judge(window, summary, measured, incidents, history)]
            parts += [limit.judge(window, summary, incidents) for limit in self._limits.values()]
            alerting, ratios = (np.concatenate(column) for column in zip(*parts, strict=True))
            floors_sd = np.append(self._detector.floors_sd, np.full(len(ratios) - len(parts[0][0]), np.nan))
            verdicts.append(Verdict(keys, alerting, ratios, floors_sd, self._detector.is_provisional))
        return verdicts


class LabelJudge:
    """If the reference had no labels, the first mature windows give it theirs, and `alert_set` changes."""

    def __init__(self, alert_set: AlertSet, state: State | None = None) -> None:
        assert alert_set.labels
        self.alert_set = alert_set
        self._detector = AlertDetector(alert_set.plan, alert_set.labels, part_of_state(state, "sums"))
        self._check = ConceptCheck(alert_set.plan, part_of_state(state, "check"))
        layout = alert_set.plan.layout
        self._gathered = layout.padded(state["gathered"]) if state else np.zeros(layout.size)
        self._gathered_windows = int(state["gathered_windows"]) if state else 0

    def study(self, pieces: Pieces | None, sample: DecisionRows | None) -> "LabelJudge":
        """Learns from the reference's labels, if it has any, and returns itself."""
        if sample:
            self._detector.study(pieces)
            plan = self.alert_set.plan
            self._check.reference = LabelledRows.of(plan, sample, plan.reference)
        return self

    def state(self) -> State:
        """The detector's and the concept check's state, and the baseline gathered so far."""
        gathering = {"gathered": self._gathered, "gathered_windows": np.array(self._gathered_windows)}
        return {**gathering, **whole_state(sums=self._detector.state(), check=self._check.state())}

    def judge(
        self,
        windows: Sequence[Window],
        summaries: Floats,
        samples: Sequence[DecisionRows | None],
        incidents: IncidentLog,
        history: History,
    ) -> list[Verdict | None]:
        """A window in which no readable label came gets no verdict."""
        labelled = np.flatnonzero(rates.sample_scale(self.alert_set.plan, summaries)).tolist()
        verdicts: list[Verdict | None] = [None] * len(windows)
        while labelled and not self.alert_set.plan.has_label_baseline:
            at = labelled.pop(0)
            verdicts[at] = self._gather(windows[at], summaries[at], samples[at])
        if labelled:
            for at, *measured in zip(labelled, *self._detector.measure(summaries[labelled]), strict=True):
                self._check.add(windows[at], summaries[at], samples[at])
                alerting, ratios = self._detector.judge(
                    windows[at], summaries[at], measured, incidents, history, self._check.confirms
                )
                rest = self._detector.floors_sd, self._detector.is_provisional, self._check.evidence
                verdicts[at] = Verdict(self.alert_set.label_keys, alerting, ratios, *rest)
        return verdicts

    def _gather(self, window: Window, summary: Floats, sample: DecisionRows | None) -> Verdict:
        plan = self.alert_set.plan
        self._check.add(window, summary, sample)
        self._gathered, self._gathered_windows = self._gathered + summary, self._gathered_windows + 1
        needed = SAMPLE_ROWS if self._gathered_windows < _MOST_BASELINE_WINDOWS else _FEWEST_BASELINE_ROWS
        if plan.label_sum(self._gathered, Sum.ROWS) >= needed:
            reference = np.where(plan.layout.of_labels, self._gathered, plan.reference)
            fresh = LabelJudge(AlertSet(plan.replace(reference_summary=storable(reference))))
            fresh._check.reference = self._check.recent
            self.alert_set, self._detector, self._check = fresh.alert_set, fresh._detector, fresh._check
        return Verdict.unmeasured(self.alert_set.label_keys, is_provisional=True)


def rebased(state: State, old: AlertSet, new: AlertSet, keys: Sequence[Key], since: Pieces) -> State:
    """A judge's state, in which those watches start afresh from the windows since their change."""
    on_labels = keys[0] in old.label_alerts
    before, after = (old.labels, new.labels) if on_labels else (old.decisions, new.decisions)
    assert before and after
    sums = AlertDetector(old.plan, before, part_of_state(state, "sums")).rebased(after, keys, since)
    return {**state, **whole_state(sums=sums)}


def whole_state(**parts: State) -> State:
    """Several states as one, each under its name."""
    return {f"{prefix}.{name}": value for prefix, state in parts.items() for name, value in state.items()}


def part_of_state(state: State | None, prefix: str) -> State | None:
    """One of those that `whole_state` joined."""
    start = f"{prefix}."
    return state and {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
