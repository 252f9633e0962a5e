"""The same engine over files or a DataFrame, in any order, touching no store."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile

import numpy as np

from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.engine.clock import wall_clock_ms
from stream.engine.reference import about_model, fit_period, fit_rows, reference_file
from stream.engine.segments import values_in, with_segments
from stream.errors import ConfigError, InputError
from stream.events.batch import REFUSALS, Events, RawBatch, admit, cast_events
from stream.monitor.incidents import IncidentLog
from stream.monitor.judge import DecisionJudge, LabelJudge, Verdict
from stream.monitor.results import Findings, Stretch, Tally
from stream.monitor.training import Trained
from stream.sources.files import Rows, name_of, read_columns
from stream.sources.files.formats import Progress, no_progress
from stream.windows.cohort import Labels
from stream.windows.labelling import absent_label
from stream.windows.outcomes import label_part, labels_in
from stream.windows.period import Period
from stream.windows.plan import Plan
from stream.windows.summary import Part, add_parts, summarise_windows
from stream.windows.tumbling import Window

MAX_WINDOWS, _MOST_CELLS = 1_000_000, 500_000_000


def replay(
    sources: Sequence[Rows],
    models: Mapping[str, ModelConfig],
    reference: "Rows | None" = None,
    labels: Sequence[Rows] = (),
    progress: Progress = no_progress,
) -> dict[str, Findings]:
    found = {}
    if labels and not any(model.labels_come_later for model in models.values()):
        raise ConfigError(
            "--labels: no model expects labels that come later. Add labels: {wait: 30d} to one."
        )
    models = with_segments(models, values_in(reference))
    for done, (name, model) in enumerate(models.items()):
        with about_model(name):
            found[name] = _replay_model(
                sources, model, reference, labels, _part_of(progress, done, len(models))
            )
    return numbered(found)


def numbered(found: dict[str, Findings]) -> dict[str, Findings]:
    for number, incident in enumerate((each for model in found.values() for each in model.incidents), 1):
        incident.id = number
    return found


def check_replayable(model: ModelConfig) -> None:
    if not model.time_column and model.window_size.unit != "rows":
        raise ConfigError(
            'fields.timestamp: a file has no record times. Name the time column, or set window: "200 rows".'
        )


def _replay_model(
    sources: Sequence[Rows],
    model: ModelConfig,
    reference: "Rows | None",
    labels: Sequence[Rows],
    progress: Progress,
) -> Findings:
    check_replayable(model)
    trained = fit_for_replay(sources, model, reference)
    totals = Totals(trained.panel.plan)
    totals.read(_batches(sources, model, progress))
    return totals.judged(trained, ", ".join(map(name_of, sources)), labels)


class Totals:
    """Every window's summary so far. Its size follows the windows, not the events."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self.parts: dict[Window, Part] = {}
        self.tally = Tally()

    def read(self, batches: Iterable[RawBatch]) -> None:
        for events in _events(batches, self._plan.config, self.tally):
            self.add(summarise_windows(self._plan, events))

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


def fit_for_replay(sources: Sequence[Rows], model: ModelConfig, reference: "Rows | None") -> Trained:
    """A period is read in a pass of its own, since files need not be sorted."""
    rows = reference_file(model) if reference is None else reference
    if rows is not None:
        return fit_rows(model, rows, wall_clock_ms())
    assert model.reference
    period = Period(model, model.reference)
    for events in _events(_batches(sources, model, no_progress), model, Tally()):
        period.add(events)
    return fit_period(model, period, wall_clock_ms())


def judge_parts(trained: Trained, parts: Sequence[Part], mature: int, tally: Tally) -> Findings:
    """Judges the windows in order, and the first `mature` of them on their labels too."""
    panel, incidents = trained.panel, IncidentLog()
    windows, summaries = [part.window for part in parts], np.array([part.summary for part in parts])
    verdicts = DecisionJudge(panel, trained.decision_state).judge(windows, summaries, incidents)
    on_labels: list[Verdict | None] = []
    if panel.labels:
        judge = LabelJudge(panel, trained.label_state)
        on_labels += judge.judge(
            windows[:mature], summaries[:mature], [part.rows for part in parts], incidents
        )
        panel = judge.panel
    on_labels += [None] * (len(windows) - len(on_labels))
    in_order = sorted(incidents.all, key=lambda incident: incident.raised_ms)
    return Findings([Stretch(panel, windows, summaries, verdicts, on_labels)], in_order, tally)


def _batches(sources: Sequence[Rows], model: ModelConfig, progress: Progress) -> Iterator[RawBatch]:
    for done, source in enumerate(sources):
        yield from read_columns(source, model.columns, progress=_part_of(progress, done, len(sources)))


def _events(batches: Iterable[RawBatch], model: ModelConfig, tally: Tally) -> Iterator[Events]:
    now_ms, by_rows = wall_clock_ms(), model.window_size.unit == "rows"
    for raw in batches:
        undated = np.zeros(len(raw.rows), np.int64) if by_rows else None
        events, dropped = admit(cast_events(raw, model.columns, model.timezone, undated), model.where, now_ms)
        tally.count_dropped({**raw.dropped, **dropped})
        if by_rows:
            row_numbers = tally.events + np.arange(len(events))
            events = replace(events, times_ms=row_numbers // model.window_size.count * DAY_MS)
        tally.events += len(events)
        yield events


def _join(plan: Plan, parts: list[Part], sources: Sequence[Rows], tally: Tally) -> int:
    """Gives the parts their labels and samples, as the service would. Returns how many are mature."""
    model, chunks = plan.config, list(_read_labels(sources, plan.config, tally))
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


def _read_labels(sources: Sequence[Rows], model: ModelConfig, tally: Tally) -> Iterator[Labels]:
    """With no timestamp field, a label's time is now, as it would be had it just been sent."""
    now_ms, has_time = wall_clock_ms(), any(column.type == "time" for column in model.label_columns)
    for source in sources:
        for raw in read_columns(source, model.label_columns):
            times_ms = None if has_time else np.full(len(raw.rows), now_ms)
            events, refused = admit(
                cast_events(raw, model.label_columns, model.timezone, times_ms), {}, now_ms
            )
            labels, is_label = labels_in(model, events)
            tally.count_dropped({**raw.dropped, **refused, "bad_label": events.rows[~is_label]})
            tally.labels += len(labels)
            yield labels


def _part_of(progress: Progress, done: int, parts: int) -> Progress:
    return lambda share: progress((done + share) / parts)
