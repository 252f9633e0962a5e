"""The Prometheus collector. Each scrape reads the store afresh, so every replica serves the same figures,
and a series that has no value is absent at once.
"""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib.metadata import version

from prometheus_client import Metric
from prometheus_client.registry import Collector

from stream.errors import StoreError
from stream.events.batch import REFUSALS, SKIPS
from stream.monitor.catalogue import KINDS, Key
from stream.monitor.figures import figures, psi_of
from stream.monitor.results import Stretch
from stream.monitor.status import STATUSES, Snapshot
from stream.outputs.series import PREFIX, SERIES
from stream.windows.plan import EVENTS

log = logging.getLogger(__name__)
Sample = tuple[str, dict[str, str], float]


class StoreCollector(Collector):
    def __init__(
        self, snapshots: Callable[[], Mapping[str, Snapshot]], clock: Callable[[], int], client: str
    ):
        self._snapshots = snapshots
        self._clock = clock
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
        try:
            snapshots = self._snapshots()
        except StoreError as error:
            log.error("%s", error)
            yield "store_up", {}, 0
            return
        yield "store_up", {}, 1
        for model, snapshot in snapshots.items():
            for name, labels, value in (*_state(snapshot, self._clock()), *_pipeline(snapshot)):
                yield name, {"model": model, **labels}, value


def _state(snapshot: Snapshot, now_ms: int) -> Iterator[Sample]:
    status = snapshot.status(now_ms)
    for state in STATUSES:
        yield "status", {"state": state}, state == status
    for kind in KINDS:
        yield "alerts_total", {"kind": kind}, snapshot.alerts[kind]
    active = {(watch.key, watch.kind): False for watch in snapshot.panel.watches}
    active |= {(incident.key, incident.kind): True for incident in snapshot.incidents}
    for (key, kind), is_active in active.items():
        yield "alert_active", {"kind": kind, **_watch_labels(key)}, is_active
    for incident in snapshot.incidents:
        about = {"incident": str(incident.id), "direction": incident.direction, "what": incident.what}
        about |= {"kind": incident.kind, "provisional": str(incident.is_provisional).lower()}
        yield (
            "incident_began_timestamp_seconds",
            about | _watch_labels(incident.key),
            incident.began_ms / 1000,
        )
    if snapshot.newest:
        yield from _newest_window(snapshot.newest)
    if snapshot.open_window:
        panel, summary = snapshot.open_window
        yield "open_window_events", {}, summary[EVENTS]
        for bins in panel.plan.fields:
            yield "open_window_psi", {"field": bins.name}, float(psi_of(panel.plan, bins, summary))


def _newest_window(newest: Stretch) -> Iterator[Sample]:
    yield "window_end_timestamp_seconds", {}, newest.windows[-1].end_ms / 1000
    yield "window_events", {}, newest.summaries[-1, EVENTS]
    for figure in figures(newest.panel.plan, newest.summaries):
        labels = _labels(figure.key)
        yield figure.key.metric, labels, figure.value[-1]
        if figure.interval:
            yield f"{figure.key.metric}_low", labels, figure.interval[0][-1]
            yield f"{figure.key.metric}_high", labels, figure.interval[1][-1]
    verdict = newest.verdicts[-1]
    yield "thresholds_provisional", {}, verdict.is_provisional
    for watch, ratio, floor_sd in zip(newest.panel.watches, verdict.ratios, verdict.floors_sd, strict=True):
        yield "page_hinkley_ratio", _watch_labels(watch.key), ratio
        yield "floor_sd", _watch_labels(watch.key), floor_sd


def _pipeline(snapshot: Snapshot) -> Iterator[Sample]:
    tally = snapshot.tally
    yield "events_total", {}, tally.events
    yield "late_events_total", {}, tally.late
    yield "lost_offsets_total", {}, tally.lost
    for reason in REFUSALS:
        yield "rejected_events_total", {"reason": reason}, tally.refused[reason]
    for reason in SKIPS:
        yield "skipped_events_total", {"reason": reason}, tally.skipped[reason]
    if snapshot.lag is not None:
        yield "consumer_lag", {}, snapshot.lag


def _labels(key: Key) -> dict[str, str]:
    return {name: value for name, value in (("field", key.field), ("group", key.group)) if value}


def _watch_labels(key: Key) -> dict[str, str]:
    return {"metric": key.metric, **_labels(key)}
