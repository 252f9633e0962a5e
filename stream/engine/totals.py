"""One model's windows, added up in memory and then judged, as the service does in its store."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from detectors.arrays import Floats
from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.engine.clock import wall_clock_ms
from stream.errors import ConfigError, InputError
from stream.events.batch import REFUSALS, Events, RawBatch, admit, cast_events
from stream.monitor.incidents import IncidentLog
from stream.monitor.judge import DecisionJudge, LabelJudge, Verdict
from stream.monitor.results import Findings, Stretch, Tally
from stream.monitor.training import Trained
from stream.sources.files import Rows, name_of, read_columns
from stream.windows.cohort import Labels
from stream.windows.labelling import absent_label
from stream.windows.outcomes import label_part, labels_in
from stream.windows.plan import Plan
from stream.windows.summary import Part, add_parts, summarise_windows
from stream.windows.tumbling import Window

MAX_WINDOWS, _MOST_CELLS = 1_000_000, 500_000_000


class Totals:
    """Every window's summary so far. Its size follows the windows, not the events."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.parts: dict[Window, Part] = {}
        self.tally = Tally()

    def read(self, batches: Iterable[RawBatch]) -> None:
        for raw in batches:
            self.add(summarise_windows(self._plan, admitted_events(raw, self._plan.config, self.tally)))

    def add(self, parts: Iterable[Part]) -> None:
        for part in parts:
            self.parts[part.window] = add_parts(
                self._plan, self.parts.get(part.window), part, self._plan.config.labels_come_later
            )
            if len(self.parts) > MAX_WINDOWS or len(self.parts) * self._plan.layout.size > _MOST_CELLS:
                raise ConfigError(
                    f"window: the events span over {len(self.parts) - 1:,} windows. Use longer ones."
                )

    def judged(self, trained: Trained, source: str, labels: Sequence[Rows] = ()) -> Findings:
        if not self.parts:
            if self.tally.skipped["filter"] and not self.tally.refused:  # a quiet segment is no mistake
                return Findings([], [], self.tally)
            reason = next(
                (REFUSALS[reason] for reason, _ in self.tally.refused.most_common(1)), "there are no rows"
            )
            raise InputError(f"{source}: no event could be read: {reason}.")
        parts = [self.parts.pop(window) for window in sorted(self.parts)]
        mature = (
            _join(self._plan, parts, labels, self.tally)
            if self._plan.config.labels_come_later
            else len(parts)
        )
        return judge_parts(trained, parts, mature, self.tally)


def judge_parts(trained: Trained, parts: Sequence[Part], mature: int, tally: Tally) -> Findings:
    """Judges the windows in order, and the first `mature` of them on their labels too."""
    panel, incidents = trained.panel, IncidentLog()
    windows, summaries = [part.window for part in parts], np.array([part.summary for part in parts])

    def history(from_ms: int, to_ms: int) -> tuple[Sequence[Window], Floats]:
        part = slice(bisect_left(windows, (from_ms,)), bisect_left(windows, (to_ms,)))
        return windows[part], summaries[part]

    verdicts = DecisionJudge(panel, trained.decision_state).judge(windows, summaries, incidents, history)
    on_labels: list[Verdict | None] = []
    if panel.labels:
        judge = LabelJudge(panel, trained.label_state)
        on_labels += judge.judge(
            windows[:mature], summaries[:mature], [part.rows for part in parts], incidents, history
        )
        panel = judge.panel
    on_labels += [None] * (len(windows) - len(on_labels))
    in_order = sorted(incidents.all, key=lambda incident: incident.raised_ms)
    return Findings([Stretch(panel, windows, summaries, verdicts, on_labels)], in_order, tally)


def admitted_events(raw: RawBatch, model: ModelConfig, tally: Tally) -> Events:
    by_rows = model.window_size.unit == "rows"
    undated = np.zeros(len(raw.rows), np.int64) if by_rows else None
    events, dropped = admit(
        cast_events(raw, model.columns, model.timezone, undated), model.where, wall_clock_ms()
    )
    tally.count_dropped({**raw.dropped, **dropped})
    if by_rows:
        row_numbers = tally.events + np.arange(len(events))
        events = replace(events, times_ms=row_numbers // model.window_size.count * DAY_MS)
    tally.events += len(events)
    return events


def _join(plan: Plan, parts: list[Part], sources: Sequence[Rows], tally: Tally) -> int:
    """Gives the parts their labels and samples, as the service would. Returns how many are mature."""
    model, chunks = plan.config, list(_read_labels(sources, plan, tally))
    labels = Labels.newest(chunks) if chunks else None
    unused, label_time_ms = np.ones(len(labels or ()), bool), labels.times_ms.max() if labels else 0
    is_mature = []
    for at, (window, summary, cohort) in enumerate(parts):
        is_ripe, absent = label_time_ms >= window.end_ms + model.wait_ms, absent_label(model)
        if cohort and labels:
            rows, found = labels.match(cohort.ids, unused)
            cohort = cohort.with_labels(rows, found.values, found.times_ms)
        is_mature.append(is_ripe or not cohort or not np.isnan(cohort.labels).any())
        sample = None
        if cohort and (is_mature[-1] or np.isnan(absent)):
            summary[plan.layout.labels], sample = label_part(plan, cohort.with_absent(absent))
        parts[at] = Part(window, summary, sample)
    if sources and unused.all() and not plan.config.where:
        cause = next((REFUSALS[reason] for reason in tally.refused), "check that both hold the same ids")
        raise InputError(f"{', '.join(map(name_of, sources))}: no label matches a decision: {cause}.")
    tally.expired_labels = int(unused.sum())
    return len(list(takewhile(bool, is_mature)))


def _read_labels(sources: Sequence[Rows], plan: Plan, tally: Tally) -> Iterator[Labels]:
    """With no timestamp field, a label's time is now, as it would be had it just been sent."""
    assert plan.labelling
    model = plan.config
    now_ms, has_time = wall_clock_ms(), any(column.type == "time" for column in model.label_columns)
    for source in sources:
        for raw in read_columns(source, model.label_columns):
            times_ms = None if has_time else np.full(len(raw.rows), now_ms)
            events, refused = admit(
                cast_events(raw, model.label_columns, model.timezone, times_ms), {}, now_ms
            )
            labels, is_label = labels_in(model, events, plan.labelling.classes)
            tally.count_dropped({**raw.dropped, **refused, "bad_label": events.rows[~is_label]})
            tally.labels += int(is_label.sum())
            yield labels
