"""Judging a plan's windows, in order: on their decisions when they close, and on their labels when mature."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from detectors.arrays import Floats
from detectors.budgeted import State
from stream.alerts.alert_set import AlertSet
from stream.alerts.calendar import Pieces
from stream.alerts.concept_check import ConceptCheck, LabelledRows
from stream.alerts.detector import AlertDetector, History, carried_over
from stream.alerts.incidents import IncidentLog
from stream.alerts.limit import ImpactLimit
from stream.alerts.new_values import NewValueCheck
from stream.alerts.policy import PolicyCheck
from stream.alerts.verdict import Verdict
from stream.alerts.volume import VolumeCheck
from stream.metrics import rates
from stream.metrics.catalogue import decision_figures, label_figures
from stream.metrics.declaration import Figure
from stream.metrics.families.feed import VOLUME
from stream.metrics.keys import Key
from stream.plan.layout import Sum
from stream.plan.plan import Plan, storable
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
        self._checks: dict[str, ImpactLimit | VolumeCheck | NewValueCheck] = {}
        for attribute in alert_set.plan.attributes:
            name = f"limit.{attribute.name}"
            self._checks[name] = ImpactLimit(alert_set, attribute, part_of_state(state, name), self._detector)
        self._checks["volume"] = VolumeCheck(alert_set, part_of_state(state, "volume"))
        self._checks["new_values"] = NewValueCheck(alert_set, part_of_state(state, "new_values"))

    def study(self, pieces: Pieces | None) -> DecisionJudge:
        """Learns the reference's cycles, and returns itself."""
        self._detector.study(pieces)
        return self

    def state(self) -> State:
        """The detector's and the other checks' state, each under its own prefix."""
        checks = {name: check.state() for name, check in self._checks.items()}
        return {
            "has_judged": np.array(not self._is_new),
            **whole_state(sums=self._detector.state(), **checks),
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
        verdicts, policy = [], _policy(self._alert_set, decision_figures, summaries)
        for at, (window, *measured) in enumerate(
            zip(windows, *self._detector.measure(summaries), strict=True)
        ):
            verdict = self._detector.judge(window, summaries[at], measured, incidents, history)
            parts = [check.judge(window, summaries[at], incidents) for check in self._checks.values()]
            verdicts.append(verdict.with_alerts(keys, [*parts, policy.judge(at, window, incidents)]))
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

    def study(self, pieces: Pieces | None, sample: DecisionRows | None) -> LabelJudge:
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
        on_decisions: Sequence[Verdict | None],
        incidents: IncidentLog,
        history: History,
    ) -> list[Verdict | None]:
        """A window with no readable label gets no verdict, and a broken one says nothing of the concept."""
        has_labels, first = rates.sample_scale(self.alert_set.plan, summaries) > 0, 0
        verdicts: list[Verdict | None] = [None] * len(windows)
        policy = _policy(self.alert_set, label_figures, summaries)
        while first < len(windows) and not self.alert_set.plan.has_label_baseline:
            if has_labels[first]:
                policy.judge(first, windows[first], incidents)
                self._gather(windows[first], summaries[first], samples[first])
                verdicts[first] = Verdict.unmeasured(
                    self.alert_set.label_keys, incidents.open, is_provisional=True
                )
            first += 1
        assert self.alert_set.labels
        means, events = self._detector.measure(summaries)
        are_broken = [bool(verdict and verdict.is_broken) for verdict in on_decisions]
        events = events * ~np.outer(are_broken, self.alert_set.labels.only_suspects)
        for at in range(first, len(windows)):
            if known := on_decisions[at]:
                self._detector.follow(known)
            self._check.add(windows[at], summaries[at], None if are_broken[at] else samples[at])
            verdict = self._detector.judge(
                windows[at], summaries[at], (means[at], events[at]), incidents, history, self._check.confirms
            )
            verdict = verdict.with_alerts(
                self.alert_set.label_keys, [policy.judge(at, windows[at], incidents)]
            )
            verdicts[at] = replace(verdict, concept_evidence=self._check.evidence) if has_labels[at] else None
        return verdicts

    def _gather(self, window: Window, summary: Floats, sample: DecisionRows | None) -> None:
        plan = self.alert_set.plan
        self._check.add(window, summary, sample)
        self._gathered, self._gathered_windows = self._gathered + summary, self._gathered_windows + 1
        needed = SAMPLE_ROWS if self._gathered_windows < _MOST_BASELINE_WINDOWS else _FEWEST_BASELINE_ROWS
        if plan.label_sum(self._gathered, Sum.ROWS) >= needed:
            reference = np.where(plan.layout.of_labels, self._gathered, plan.reference)
            fresh = LabelJudge(AlertSet(plan.replace(reference_summary=storable(reference))))
            fresh._check.reference = self._check.recent
            self.alert_set, self._detector, self._check = fresh.alert_set, fresh._detector, fresh._check


def _policy(
    alert_set: AlertSet, figures: Callable[[Plan, Floats, bool], list[Figure]], summaries: Floats
) -> PolicyCheck:
    config = alert_set.plan.config
    return PolicyCheck(config, figures(alert_set.plan, summaries, True) if config.limits else [])


def rebased(state: State, new: AlertSet, keys: Sequence[Key]) -> State:
    """A judge's state, in which those alerts start afresh."""
    if VOLUME in keys:
        return {**state, **whole_state(volume=VolumeCheck(new, None).state())}
    bank = new.labels if keys[0] in new.label_alerts else new.decisions
    assert bank
    if bank is new.decisions:
        check = NewValueCheck(new, part_of_state(state, "new_values"), afresh=keys)
        state = {**state, **whole_state(new_values=check.state())}
    fresh = AlertDetector(new.plan, bank, None).state()
    return {**state, **whole_state(sums=carried_over(part_of_state(state, "sums") or {}, fresh, keys))}


def whole_state(**parts: State) -> State:
    """Several states as one, each under its name."""
    return {f"{prefix}.{name}": value for prefix, state in parts.items() for name, value in state.items()}


def part_of_state(state: State | None, prefix: str) -> State | None:
    """One of those that `whole_state` joined."""
    start = f"{prefix}."
    return state and {name.removeprefix(start): state[name] for name in state if name.startswith(start)}
