"""Simulated columns through the real engine: its plan, its summaries and its judge."""

import numpy as np
import pyarrow as pa

from stream.alerts.findings import Findings
from stream.alerts.incidents import Incident
from stream.config.model import ModelConfig
from stream.config.values import HOUR_MS
from stream.events.batch import Events, RawBatch, cast_events
from stream.events.times import MISSING
from stream.offline.run import OfflineRun
from stream.pipeline.training import train
from stream.plan.tumbling import Window
from stream.windows.summary import WindowSummary

START_MS = 1_767_571_200_000  # a Monday
Columns = dict[str, np.ndarray]


def model_for(columns: Columns, **settings) -> ModelConfig:
    fields = {name: name for name in ("score", "decision", "label") if name in columns}
    fields |= {"id": "event_id"} if "event_id" in columns else {}
    others = {*fields.values(), "time_ms", *settings.get("groups", ())}
    types = {name: "numeric" if each.dtype.kind == "f" else "categorical" for name, each in columns.items()}
    features = {name: kind for name, kind in types.items() if name not in others}
    return ModelConfig.model_validate({"window": "1h", "fields": fields, "features": features, **settings})


def as_events(model: ModelConfig, columns: Columns) -> Events:
    rows = len(next(iter(columns.values())))
    raw = RawBatch(
        {column: pa.array(columns[column.path], from_pandas=True) for column in model.columns},
        np.arange(rows),
    )
    return cast_events(raw, model.columns, "UTC", columns.get("time_ms", np.full(rows, MISSING)))


def hourly(columns: Columns, events: int, first_window: int = 0) -> Columns:
    """Dates the rows so that each hour holds so many."""
    rows = len(next(iter(columns.values())))
    return columns | {"time_ms": START_MS + (first_window + np.arange(rows) // events) * HOUR_MS}


class Outcome:
    def __init__(self, found: Findings) -> None:
        self.found, self.incidents = found, found.incidents
        self.starts_ms = np.array(found.by_plan[0].windows)[:, 0]
        self.alerting = np.array(list(found.by_plan[0].alerting().values())).T
        """By window and alert."""

    def raised_in(self, incident: Incident) -> int:
        return int(np.searchsorted(self.starts_ms, incident.raised_ms)) - 1

    def began_in(self, incident: Incident) -> int:
        return int(np.searchsorted(self.starts_ms, incident.began_ms))


class Monitor:
    def __init__(self, reference: Columns, **settings) -> None:
        self.model = model_for(reference, **settings)
        self._trained = train(self.model, as_events(self.model, reference))
        self.plan = self._trained.alert_set.plan

    def watch(self, columns: Columns) -> Outcome:
        return self._judge(self._trained.alert_set.summariser.by_window(as_events(self.model, columns)))

    def judge(self, summaries: np.ndarray) -> Outcome:
        windows = (
            Window(START_MS + at * HOUR_MS, START_MS + (at + 1) * HOUR_MS) for at in range(len(summaries))
        )
        return self._judge(
            [WindowSummary(window, summary, None) for window, summary in zip(windows, summaries, strict=True)]
        )

    def _judge(self, summaries) -> Outcome:
        run = OfflineRun(self._trained, START_MS)
        run.add(summaries)
        return Outcome(run.judged("the simulation"))
