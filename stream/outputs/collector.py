"""The Prometheus collector. Each scrape reads the store afresh, so every replica serves the same figures,
and a series that has no value is absent at once.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import version
from itertools import chain

import numpy as np
from prometheus_client import Metric
from prometheus_client.registry import Collector

from detectors.arrays import Floats
from stream.alerts.diagnosis import DIAGNOSES, diagnosis_now
from stream.alerts.findings import JudgedWindows
from stream.alerts.status import STATUSES, Snapshot, Unplanned
from stream.alerts.verdict import Verdict
from stream.errors import StoreError
from stream.events.batch import REFUSALS, SKIPS
from stream.metrics.catalogue import METRICS, decision_figures, label_figures
from stream.metrics.declaration import Figure
from stream.metrics.families.fields import psi_of
from stream.metrics.keys import KINDS, Key
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.series import PREFIX, SERIES
from stream.plan.layout import EVENTS

log = logging.getLogger(__name__)
Sample = tuple[str, dict[str, str], float]


class StoreCollector(Collector):
    """Turns the models' snapshots into Prometheus series."""

    def __init__(
        self,
        snapshots: Callable[[], Mapping[str, Snapshot | Unplanned]],
        clock: Callable[[], int],
        client: str,
        is_config_current: Callable[[], bool] = lambda: True,
    ) -> None:
        self._snapshots = snapshots
        self._clock = clock
        self._is_config_current = is_config_current
        self._measured: dict[str, tuple[object, list[Sample]]] = {}
        self._build = {"version": version("driftgauge"), "kafka_client": client}

    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        for name, labels, value in self._samples():
            if math.isfinite(value):
                if name not in families:
                    series = SERIES[name]
                    families[name] = Metric(PREFIX + name.removesuffix("_total"), series.help, series.type)
                families[name].add_sample(PREFIX + name, labels, float(value))
        return families.values()

    def _samples(self) -> Iterator[Sample]:
        yield "build_info", self._build, 1
        yield "config_last_reload_successful", {}, self._is_config_current()
        try:
            snapshots = self._snapshots()
        except StoreError as error:
            log.error("%s", error)
            yield "store_up", {}, 0
            return
        yield "store_up", {}, 1
        for model, snapshot in snapshots.items():
            samples = _of_any(snapshot, self._clock())
            if isinstance(snapshot, Snapshot):
                measured = self._figures(model, snapshot)
                samples = chain(
                    samples,
                    _state(snapshot, self._clock()),
                    measured,
                    _alerts(snapshot, measured),
                    _changes(snapshot),
                    _pipeline(snapshot),
                )
            for name, labels, value in samples:
                yield name, {"model": model, **labels}, value

    def _figures(self, model: str, snapshot: Snapshot) -> list[Sample]:
        """They take most of a scrape's time, and most scrapes see the same judged windows as the last."""
        source = [
            judged and (judged.alert_set, judged.windows, judged.summaries.tobytes(), _ratios(judged))
            for judged in (snapshot.newest, snapshot.mature)
        ]
        kept = self._measured.get(model)
        if not kept or kept[0] != source:
            kept = self._measured[model] = source, list(_measured(snapshot))
        return kept[1]


def _ratios(judged: JudgedWindows) -> list[bytes]:
    return [verdict.ratios.tobytes() for verdict in (*judged.verdicts, *judged.label_verdicts) if verdict]


def _of_any(snapshot: Snapshot | Unplanned, now_ms: int) -> Iterator[Sample]:
    """What a model has even with no reference."""
    status, standing = snapshot.status(now_ms), snapshot.standing
    yield "model_info", dict(snapshot.config.alerts.labels), 1
    for state in STATUSES:
        yield "status", {"state": state}, state == status
    for name, cause in (("failure_info", standing.failure), ("pending_edit_info", standing.pending_edit)):
        if cause:
            yield name, {"cause": cause}, 1
    if standing.warmup:
        yield "warmup_events", {}, standing.warmup.tally.events
        if standing.warmup.span_ms:
            yield "warmup_end_timestamp_seconds", {}, standing.warmup.span_ms[1] / 1000
    yield "events_total", {}, snapshot.tally.events
    for reason in REFUSALS:
        yield "rejected_events_total", {"reason": reason}, snapshot.tally.refused[reason]
    for reason in SKIPS:
        yield "skipped_events_total", {"reason": reason}, snapshot.tally.skipped[reason]


def _state(snapshot: Snapshot, now_ms: int) -> Iterator[Sample]:
    status, plan = snapshot.status(now_ms), snapshot.alert_set.plan
    yield "reference_fitted_timestamp_seconds", {"origin": plan.origin}, plan.fitted_at_ms / 1000
    yield "reference_rows", {"origin": plan.origin}, plan.reference[EVENTS]
    for kind in KINDS:
        yield "alerts_total", {"kind": kind}, snapshot.alerts[kind]
    diagnosis = diagnosis_now(snapshot).state
    for state_of_drift in DIAGNOSES if snapshot.newest and status not in ("stale", "failed") else ():
        yield "diagnosis", {"state": state_of_drift}, state_of_drift == diagnosis
    if snapshot.config.groups:
        yield "min_impact_ratio", {}, snapshot.config.alerts.min_impact_ratio
    if snapshot.open_window:
        alert_set, summary = snapshot.open_window
        yield "open_window_events", {}, summary[EVENTS]
        for field in alert_set.plan.fields if summary[EVENTS] >= FEWEST_EVENTS else ():
            yield "open_window_psi", {"field": field.name}, float(psi_of(alert_set.plan, field, summary))


def _alerts(snapshot: Snapshot, measured: Iterable[Sample]) -> Iterator[Sample]:
    present = {(labels.get("field"), labels.get("group")) for _, labels, _ in measured}
    alerts = snapshot.alert_set.decision_alerts | snapshot.alert_set.label_alerts
    active = {
        (key, kind): False
        for key, kind in alerts.items()
        if not key.group or (key.field, key.group) in present
    }
    active |= {(incident.key, incident.kind): True for incident in snapshot.incidents}
    for (key, kind), is_active in active.items():
        yield "alert_active", {"kind": kind, **_watch_labels(key)}, is_active
    for incident in snapshot.incidents:
        about = {"incident": str(incident.id), "direction": incident.direction, "what": incident.first_what}
        about |= {"kind": incident.kind, "provisional": str(incident.is_provisional).lower()}
        about |= _watch_labels(incident.key) | {"change": str(incident.change_id)}
        yield "incident_began_timestamp_seconds", about, incident.began_ms / 1000


def _measured(snapshot: Snapshot) -> Iterator[Sample]:
    if newest := snapshot.newest:
        yield "window_end_timestamp_seconds", {}, newest.windows[-1].end_ms / 1000
        yield "window_events", {}, newest.summaries[-1, EVENTS]
        yield "thresholds_provisional", {}, newest.verdicts[-1].is_provisional
        found = decision_figures(newest.alert_set.plan, newest.summaries, is_public=True)
        yield from _window(found, newest.verdicts[-1])
    if (mature := snapshot.mature) and (verdict := mature.label_verdicts[-1]):
        yield "mature_window_end_timestamp_seconds", {}, mature.windows[-1].end_ms / 1000
        yield from _window(label_figures(mature.alert_set.plan, mature.summaries, is_public=True), verdict)


def _window(found: Iterable[Figure], verdict: Verdict) -> Iterator[Sample]:
    existing = {figure.key: figure for figure in found if np.all(figure.exists)}
    for name, labels, values in series_of(existing.values()):
        yield name, labels, values[-1]
    for key, ratio, floor_sd in zip(verdict.keys, verdict.ratios, verdict.floors_sd, strict=True):
        if key in existing:
            yield "page_hinkley_ratio", _watch_labels(key), ratio
            yield "floor_sd", _watch_labels(key), floor_sd


def series_of(found: Iterable[Figure]) -> Iterator[tuple[str, dict[str, str], Floats]]:
    """Each figure and the ends of its interval, by window. They are NaN where they may not be exported."""
    for key, events, value, interval, exists in found:
        is_shown = exists & (~(events < FEWEST_EVENTS) | METRICS[key.metric].is_of_counts)
        for ending, values in zip(("", "_low", "_high"), (value, *(interval or ())), strict=False):
            yield key.metric + ending, _labels(key), np.where(is_shown, values, np.nan)


def _changes(snapshot: Snapshot) -> Iterator[Sample]:
    """Words are kept apart from the series that alerts, since a new label would make a new alert."""
    for change in snapshot.changes:
        about = {"change": str(change.id), "cause": change.cause, "severity": change.severity}
        yield "change_began_timestamp_seconds", about | snapshot.config.alerts.labels, change.began_ms / 1000
        words = {"field": change.field, "what": change.what, "next_step": change.next_step}
        yield "change_info", about | words, change.began_ms / 1000
    yield "unpublished_events", {}, snapshot.unpublished


def _pipeline(snapshot: Snapshot) -> Iterator[Sample]:
    tally = snapshot.tally
    yield "late_events_total", {}, tally.late
    yield "lost_offsets_total", {}, tally.lost
    if tally.lost_at_ms:
        yield "offsets_lost_timestamp_seconds", {}, tally.lost_at_ms / 1000
    for field in snapshot.config.segments:
        yield "unsegmented_events_total", {"field": field}, tally.unsegmented[field]
    if snapshot.config.payload:
        yield "waiting_calls", {}, snapshot.waiting_calls
    if snapshot.config.has_labels:
        yield "labels_overdue", {}, snapshot.labels_are_overdue
        yield "labels_total", {}, tally.labels
        yield "unmatched_labels", {}, snapshot.unmatched_labels
        yield "expired_labels_total", {}, tally.expired_labels
    if snapshot.lag is not None:
        yield "consumer_lag", {}, snapshot.lag


def _labels(key: Key) -> dict[str, str]:
    return {name: value for name, value in (("field", key.field), ("group", key.group)) if value}


def _watch_labels(key: Key) -> dict[str, str]:
    return {"metric": key.metric, **_labels(key)}
