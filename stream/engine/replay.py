"""The same engine over files or a DataFrame, in any order, touching no store."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from detectors.arrays import Floats
from stream.config.model import ModelConfig
from stream.config.values import DAY_MS
from stream.engine.clock import wall_clock_ms
from stream.engine.reference import about_model, fit_reference
from stream.errors import ConfigError, InputError
from stream.events.batch import REFUSALS, Events, cast_events, refuse_bad_times
from stream.monitor.incidents import IncidentLog
from stream.monitor.judge import Judge
from stream.monitor.results import Findings, Stretch, Tally
from stream.sources.files import Rows, name_of, read_columns
from stream.sources.files.formats import Progress, no_progress
from stream.windows.summary import summarise_windows
from stream.windows.tumbling import Window


def replay(
    sources: Sequence[Rows],
    models: Mapping[str, ModelConfig],
    reference: "Rows | None" = None,
    progress: Progress = no_progress,
) -> dict[str, Findings]:
    found, ids = {}, count(1)
    for done, (name, model) in enumerate(models.items()):
        with about_model(name):
            found[name] = _replay_model(sources, model, reference, _part_of(progress, done, len(models)))
        for incident in found[name].incidents:
            incident.id = next(ids)
    return found


def _replay_model(
    sources: Sequence[Rows], model: ModelConfig, reference: "Rows | None", progress: Progress
) -> Findings:
    if not model.time_column and model.window_size.unit != "rows":
        raise ConfigError(
            'fields.timestamp: a file has no record times. Name the time column, or set window: "200 rows".'
        )
    panel, state = fit_reference(model, reference)
    tally = Tally()
    totals: dict[Window, Floats] = {}
    for events in _read(sources, model, tally, progress):
        for window, summary in summarise_windows(panel.plan, events):
            with np.errstate(over="ignore", invalid="ignore"):
                totals[window] = totals.get(window, 0) + summary
    if not totals:
        reason = next((REFUSALS[reason] for reason, _ in tally.refused.most_common(1)), "there are no rows")
        raise InputError(f"{', '.join(map(name_of, sources))}: no event could be read: {reason}.")
    windows, incidents = sorted(totals), IncidentLog()
    summaries = np.array([totals.pop(window) for window in windows])
    verdicts = Judge(panel, state).judge(windows, summaries, incidents)
    return Findings([Stretch(panel, windows, summaries, verdicts)], incidents.all, tally)


def _read(sources: Sequence[Rows], model: ModelConfig, tally: Tally, progress: Progress) -> Iterator[Events]:
    now_ms = wall_clock_ms()
    for done, source in enumerate(sources):
        for raw in read_columns(source, model.columns, progress=_part_of(progress, done, len(sources))):
            tally.count_dropped(raw.dropped)
            if model.window_size.unit == "rows":
                row_numbers = tally.events + np.arange(len(raw.rows))
                events = cast_events(raw, model, row_numbers // model.window_size.count * DAY_MS)
            else:
                events, refused = refuse_bad_times(cast_events(raw, model), now_ms)
                tally.count_dropped(refused)
            tally.events += len(events)
            yield events


def _part_of(progress: Progress, done: int, parts: int) -> Progress:
    return lambda share: progress((done + share) / parts)
