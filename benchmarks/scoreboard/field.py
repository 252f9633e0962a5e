"""The field test: real dated tables with their whole weeks shuffled, which keeps bursts and removes drift."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.scoreboard import streams, tables
from benchmarks.scoreboard.engine import START_MS, Columns, Monitor, Outcome
from benchmarks.scoreboard.false_alerts import Rate, rate_of
from stream.config.values import DAY_MS, WEEK_MS
from stream.metrics.catalogue import decision_figures

CALM_WEEKS, FAULTY_DAYS = 6, 21


class Stream(NamedTuple):
    name: str
    columns: Columns
    """With `time_ms` by the local clock."""
    window: str
    reference_weeks: int
    faulted: list[str]
    settings: dict


def stream_of(
    name, frame, features, faulted, window="1d", weeks=8, groups=(), zone="UTC", **settings
) -> Stream:
    """The whole model: its features, score, decision, labels, groups and ids."""
    local = frame["timestamp"].dt.tz_convert(zone).dt.tz_localize(None).astype("datetime64[ms]")
    names = dict.fromkeys([*features, *groups, "event_id", "score", "decision", "label"])
    columns = {name: frame[name].to_numpy() for name in names if name in frame}
    columns |= {name: columns[name].astype(float) for name, kind in features.items() if kind == "numeric"}
    settings |= {"features": features, "groups": {group: {} for group in groups}}
    return Stream(
        name, columns | {"time_ms": local.to_numpy().astype(np.int64)}, window, weeks, faulted, settings
    )


def shared() -> Iterator[Stream]:
    """The public tables that CONTRIBUTING.md describes, if they are there."""
    if not (folder := os.environ.get("DRIFTGAUGE_TEST_DATA")):
        return
    hotels, bikes, flights, metro = (
        pd.read_parquet(Path(folder) / f"{name}.parquet")
        for name in ("hotel_bookings", "bike_sharing", "nyc_flights", "metro_traffic")
    )

    def features(frame, codes=()):
        names = [
            name for name in frame if name not in ("event_id", "timestamp", "score", "decision", "label")
        ]
        return {
            name: "numeric" if frame[name].dtype.kind in "if" and name not in codes else "categorical"
            for name in names
        }

    yield stream_of(
        "Hotel bookings",
        hotels,
        features(hotels, ["agent"]),
        ["lead_time", "adr"],
        weeks=13,
        groups=["hotel"],
        favourable=0,
    )
    yield stream_of("Bike sharing", bikes, features(bikes), ["hum", "temp"], task="regression")
    for window in ("1d", "1h"):
        yield stream_of(
            "Flights",
            flights,
            features(flights),
            ["distance"],
            window,
            groups=["origin"],
            zone="America/New_York",
            task="multiclass",
            favourable="on_time",
        )
    yield stream_of("Metro traffic", metro, features(metro), ["temp"], "1w", 52, task="regression")


def packaged(chosen: list[tables.Table]) -> Iterator[Stream]:
    for table in chosen:
        settings = {"task": table.task, "groups": table.groups} | ({"favourable": 1} if table.groups else {})
        yield stream_of(
            table.name.replace("_", " ").capitalize(), table.load(), table.features, table.faulted, **settings
        )


def shuffled_weeks(random, columns: Columns) -> Columns:
    """Without the first and last weeks, which are partial, and those that hold no event."""
    week, within_ms = np.divmod(columns["time_ms"] - START_MS, WEEK_MS)
    whole = (week > week.min()) & (week < week.max())
    weeks, index = np.unique(week[whole], return_inverse=True)
    times_ms = START_MS + random.permutation(len(weeks))[index] * WEEK_MS + within_ms[whole]
    return {name: values[whole] for name, values in columns.items()} | {"time_ms": times_ms}


def split(stream: Stream, seed: int, dated: bool = True, budget: float = 1) -> tuple[Monitor, Columns]:
    columns = shuffled_weeks(np.random.default_rng(seed), stream.columns)
    reference, rest = streams.split(columns, 7 * stream.reference_weeks, dated)
    alerts = {"false_alerts_per_1000_windows": budget}
    return Monitor(reference, window=stream.window, alerts=alerts, **stream.settings), rest


def outcome(stream: Stream, seed: int, **options) -> Outcome:
    monitor, rest = split(stream, seed, **options)
    found = monitor.watch(rest)
    # A group whose impact ratio is under the limit in the table as a whole rightly alerts.
    whole = decision_figures(monitor.plan, found.found.by_plan[0].summaries.sum(axis=0, keepdims=True))
    breached = {own.key for own in whole if own.key.metric == "impact_ratio" and own.value[0] < 0.8}
    found.incidents = [each for each in found.incidents if each.key not in breached and not _is_outage(each)]
    found.alerting = found.alerting[:, [key not in breached for key, _ in found.found.by_plan[0].alerting()]]
    return found


def _is_outage(incident) -> bool:
    """Some tables have days with a tenth of their events or none, which the targets say must alert."""
    return incident.key.metric == "volume" and incident.figures["now"] <= incident.figures["expected"] / 10


def false_alerts(stream: Stream, seeds: range, **options) -> Rate:
    return rate_of(outcome(stream, seed, **options) for seed in seeds)


def _values(change: Callable, share: float = 1) -> Callable:
    def fault(random, rows: Columns, name: str, is_after) -> Columns:
        is_hit = is_after & (random.random(len(is_after)) < share)
        return rows | {name: np.where(is_hit, change(rows[name], rows[name][~is_after]), rows[name])}

    return fault


def _copies(how_many: Callable) -> Callable:
    def fault(random, rows: Columns, _: str, is_after) -> Columns:
        copies = np.where(is_after, how_many(random, len(is_after)), 1)
        return {name: np.repeat(values, copies) for name, values in rows.items()}

    return fault


FAULTS = {
    "x 100": _values(lambda values, _: values * 100),
    "frozen": _values(lambda _, before: before[~np.isnan(before)][-1]),
    "10% -999": _values(lambda *_: -999, 0.1),
    "all null": _values(lambda *_: np.nan),
    "a tenth of the volume": _copies(lambda random, size: random.random(size) < 0.1),
    "every row twice": _copies(lambda *_: 2),
    "+2 sd": _values(lambda values, before: values + 2 * np.nanstd(before)),
    "10% one new value": _values(lambda _, before: np.nanmedian(before) + np.nanstd(before) / 1000, 0.1),
}
_OF_THE_WHOLE_FEED = {"a tenth of the volume": "volume", "every row twice": "duplicate_rate"}


def with_faults(stream: Stream, seeds: range) -> Iterator[tuple[str, float, bool]]:
    """For each run: the fault, the days until an alert names it, and whether concept drift was claimed."""
    start_ms = START_MS + (stream.reference_weeks + CALM_WEEKS) * WEEK_MS
    for seed in seeds:
        (monitor, rest), field = split(stream, seed), stream.faulted[seed % len(stream.faulted)]
        rest = {
            name: values[rest["time_ms"] < start_ms + FAULTY_DAYS * DAY_MS] for name, values in rest.items()
        }
        for name, fault in FAULTS.items():
            rows = fault(np.random.default_rng(seed), rest, field, rest["time_ms"] >= start_ms)
            after = [each for each in monitor.watch(rows).incidents if each.raised_ms > start_ms]
            metric = _OF_THE_WHOLE_FEED.get(name)
            own = [
                each.raised_ms
                for each in after
                if (each.key.metric == metric if metric else each.key.field == field)
            ]
            yield (
                name,
                (min(own, default=np.inf) - start_ms) / DAY_MS,
                any(each.kind == "concept" for each in after),
            )
