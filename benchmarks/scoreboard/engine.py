"""Simulated columns through the real engine: its plan, its summaries and its judge."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from stream.config.model import ModelConfig
from stream.config.values import HOUR_MS
from stream.events.batch import Events, RawBatch, cast_events
from stream.events.times import MISSING
from stream.monitor.incidents import Incident, IncidentLog
from stream.monitor.judge import Judge
from stream.monitor.panel import Panel
from stream.windows.fit import fit_plan
from stream.windows.summary import summarise_windows
from stream.windows.tumbling import Window

START_MS = 1_767_571_200_000  # a Monday
Columns = dict[str, np.ndarray]


def model_for(columns: Columns, **settings) -> ModelConfig:
    fields = {name: name for name in ("score", "decision", "label") if name in columns}
    others = {*fields, "time_ms", *settings.get("groups", ())}
    types = {name: "numeric" if each.dtype.kind == "f" else "categorical" for name, each in columns.items()}
    features = {name: kind for name, kind in types.items() if name not in others}
    return ModelConfig.model_validate({"window": "1h", "fields": fields, "features": features, **settings})


def as_events(model: ModelConfig, columns: Columns) -> Events:
    rows = len(next(iter(columns.values())))
    raw = RawBatch({column: pa.array(columns[column.path]) for column in model.columns}, np.arange(rows))
    return cast_events(raw, model, columns.get("time_ms", np.full(rows, MISSING)))


def hourly(columns: Columns, events: int, first_window: int = 0) -> Columns:
    """Dates the rows so that each hour holds so many."""
    rows = len(next(iter(columns.values())))
    return columns | {"time_ms": START_MS + (first_window + np.arange(rows) // events) * HOUR_MS}


@dataclass
class Outcome:
    incidents: list[Incident]
    starts_ms: np.ndarray
    alerting: np.ndarray
    """By window and watch."""

    def raised_in(self, incident: Incident) -> int:
        return int(np.searchsorted(self.starts_ms, incident.raised_ms)) - 1

    def began_in(self, incident: Incident) -> int:
        return int(np.searchsorted(self.starts_ms, incident.began_ms))


class Monitor:
    def __init__(self, reference: Columns, **settings) -> None:
        self.model = model_for(reference, **settings)
        events = as_events(self.model, reference)
        self.panel = Panel(fit_plan(self.model, events))
        self.plan = self.panel.plan
        self._state = Judge.trained_on(self.panel, events).state()

    def watch(self, columns: Columns) -> Outcome:
        windows, summaries = zip(*summarise_windows(self.plan, as_events(self.model, columns)), strict=True)
        return self.judge(np.array(summaries), windows)

    def judge(self, summaries: np.ndarray, windows=None) -> Outcome:
        starts_ms = START_MS + np.arange(len(summaries)) * HOUR_MS
        windows = windows or [Window(int(start), int(start) + HOUR_MS) for start in starts_ms]
        incidents = IncidentLog()
        verdicts = Judge(self.panel, self._state).judge(windows, summaries, incidents)
        return Outcome(incidents.all, np.array(windows)[:, 0], np.array([each.alerting for each in verdicts]))
