"""Judging a plan's windows, in order: on their decisions when they close, and on their labels when mature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats, Mask
from detectors.budgeted import State
from stream.monitor import rates
from stream.monitor.calendar import Pieces
from stream.monitor.catalogue import Key
from stream.monitor.concept_check import ConceptCheck, Rows
from stream.monitor.incidents import IncidentLog
from stream.monitor.limit import ImpactLimit
from stream.monitor.panel import Panel
from stream.monitor.sums import History, Sums
from stream.windows.cohort import Cohort
from stream.windows.layout import Sum
from stream.windows.outcomes import SAMPLE_ROWS
from stream.windows.tumbling import Window

_FEWEST_BASELINE_ROWS, _MOST_BASELINE_WINDOWS = 200, 28


@dataclass(frozen=True)
class Verdict:
    """Where each of a panel's alerts, on decisions or on labels, stood after a window."""

    alerting: Mask
    ratios: Floats
    """The Page-Hinkley sum over its threshold."""
    floors_sd: Floats
    is_provisional: bool
    """Whether cycles, or the labels' baseline, were still being learnt."""
    concept_evidence: float = np.nan


class DecisionJudge:
    def __init__(self, panel: Panel, state: State | None = None) -> None:
        self._is_new = not (state and state["has_judged"])
        self._sums = Sums(panel.plan, panel.decisions, _part(state, "sums"))
        self._limits = [
            ImpactLimit(panel, attribute, _part(state, f"limit{at}"))
            for at, attribute in enumerate(panel.plan.attributes)
        ]

    def study(self, pieces: Pieces | None) -> "DecisionJudge":
        self._sums.study(pieces)
        return self

    def state(self) -> State:
        limits = {f"limit{at}": limit.state() for at, limit in enumerate(self._limits)}
        return {"has_judged": np.array(not self._is_new), **_whole(sums=self._sums.state(), **limits)}

    def judge(
        self, windows: Sequence[Window], summaries: Floats, incidents: IncidentLog, history: History
    ) -> list[Verdict]:
        if self._is_new:  # what an earlier plan raised has no detector any more
            self._is_new = False
            for key in list(incidents.open):
                incidents.clear(key, windows[0].start_ms)
        verdicts = []
        for window, summary, *measured in zip(
            windows, summaries, *self._sums.measure(summaries), strict=True
        ):
            parts = [self._sums.judge(window, summary, measured, incidents, history)]
            parts += [limit.judge(window, summary, incidents) for limit in self._limits]
            alerting, ratios = (np.concatenate(each) for each in zip(*parts, strict=True))
            floors_sd = np.append(self._sums.floors_sd, np.full(len(ratios) - len(parts[0][0]), np.nan))
            verdicts.append(Verdict(alerting, ratios, floors_sd, self._sums.is_provisional))
        return verdicts


class LabelJudge:
    """If the reference had no labels, the first mature windows become its labels, and `panel` is replaced."""

    def __init__(self, panel: Panel, state: State | None = None) -> None:
        assert panel.labels
        self.panel = panel
        self._sums = Sums(panel.plan, panel.labels, _part(state, "sums"))
        self._check = ConceptCheck(panel.plan, _part(state, "check"))
        self._gathered = state["gathered"] if state else np.zeros(panel.plan.layout.size)
        self._gathered_windows = int(state["gathered_windows"]) if state else 0

    def study(self, pieces: Pieces | None, sample: Cohort | None) -> "LabelJudge":
        if sample:
            self._sums.study(pieces)
            self._check.reference = Rows.of(self.panel.plan, sample, self.panel.plan.reference)
        return self

    def state(self) -> State:
        gathering = {"gathered": self._gathered, "gathered_windows": np.array(self._gathered_windows)}
        return {**gathering, **_whole(sums=self._sums.state(), check=self._check.state())}

    def judge(
        self,
        windows: Sequence[Window],
        summaries: Floats,
        samples: Sequence[Cohort | None],
        incidents: IncidentLog,
        history: History,
    ) -> list[Verdict | None]:
        """A window in which no readable label came gets no verdict."""
        labelled = np.flatnonzero(rates.sample_scale(self.panel.plan, summaries)).tolist()
        judged = self._judge(
            [windows[at] for at in labelled],
            summaries[labelled],
            [samples[at] for at in labelled],
            incidents,
            history,
        )
        by_window = dict(zip(labelled, judged, strict=True))
        return [by_window.get(at) for at in range(len(windows))]

    def _judge(
        self,
        windows: Sequence[Window],
        summaries: Floats,
        samples: Sequence[Cohort | None],
        incidents: IncidentLog,
        history: History,
    ) -> list[Verdict]:
        verdicts: list[Verdict] = []
        while len(verdicts) < len(windows) and not self.panel.plan.has_label_baseline:
            at = len(verdicts)
            verdicts.append(self._gather(windows[at], summaries[at], samples[at]))
        if (start := len(verdicts)) < len(windows):
            for at, *measured in zip(
                range(start, len(windows)), *self._sums.measure(summaries[start:]), strict=True
            ):
                self._check.add(windows[at], summaries[at], samples[at])
                alerting, ratios = self._sums.judge(
                    windows[at], summaries[at], measured, incidents, history, self._check.confirms
                )
                floors_sd, evidence = self._sums.floors_sd, self._check.evidence
                verdicts.append(Verdict(alerting, ratios, floors_sd, self._sums.is_provisional, evidence))
        return verdicts

    def _gather(self, window: Window, summary: Floats, sample: Cohort | None) -> Verdict:
        plan = self.panel.plan
        self._check.add(window, summary, sample)
        self._gathered, self._gathered_windows = self._gathered + summary, self._gathered_windows + 1
        rows = self._gathered[plan.layout.label_sums][Sum.ROWS]
        if rows >= (
            SAMPLE_ROWS if self._gathered_windows < _MOST_BASELINE_WINDOWS else _FEWEST_BASELINE_ROWS
        ):
            reference = plan.reference.copy()
            reference[plan.layout.labels] = self._gathered[plan.layout.labels]
            fresh = LabelJudge(Panel(plan.but(reference_summary=np.nan_to_num(reference).tolist())))
            fresh._check.reference = self._check.recent
            self.panel, self._sums, self._check = fresh.panel, fresh._sums, fresh._check
        nothing = np.full(len(self.panel.label_alerts), np.nan)
        return Verdict(np.zeros(len(nothing), bool), nothing, nothing, is_provisional=True)


def rebased(state: State, old: Panel, new: Panel, keys: Sequence[Key], since: Pieces) -> State:
    """A judge's state, in which those watches start afresh from the windows since their change."""
    before, after = (each.labels if keys[0] in each.label_alerts else each.decisions for each in (old, new))
    assert before and after
    sums = Sums(old.plan, before, _part(state, "sums")).rebased(after, keys, since)
    return {**state, **_whole(sums=sums)}


def _whole(**parts: State) -> State:
    return {f"{prefix}.{name}": value for prefix, state in parts.items() for name, value in state.items()}


def _part(state: State | None, prefix: str) -> State | None:
    return state and {
        name.split(".", 1)[1]: value for name, value in state.items() if name.startswith(f"{prefix}.")
    }
