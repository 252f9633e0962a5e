"""Short ways to replay DataFrames and to read the results."""

import numpy as np
import pandas as pd

import stream
from benchmarks.scoreboard.engine import hourly

START_MS = 1_767_225_600_000  # 2026-01-01


def in_windows(*windows, every="1h"):
    """One frame from each window's columns, with a timestamp."""
    start = pd.Timestamp(START_MS, unit="ms", tz="UTC")
    frames = [
        pd.DataFrame(each).assign(timestamp=start + at * pd.Timedelta(every))
        for at, each in enumerate(windows)
    ]
    return pd.concat(frames, ignore_index=True)


def replay(frame, reference, features=None, fields=None, label_rows=None, **model):
    model = {"window": "1h", "fields": {"timestamp": "timestamp", **(fields or {})}, **model}
    config = {"models": {"m": {"features": features or {}, **model}}}
    return stream.replay(frame, config, reference=pd.DataFrame(reference), labels=label_rows)


def replay_weekly(windows, reference, *more, **model):
    """A week holds its nights and its weekend, so even the first window is judged in full."""
    return replay(in_windows(*windows, every="7D"), reference, *more, window="1w", **model)


def rows(report, metric, field="", group=""):
    results = report.results
    return results[(results["metric"] == metric) & (results["field"] == field) & (results["group"] == group)]


def values(report, metric, field="", group=""):
    return rows(report, metric, field, group)["value"].tolist()


def alerts(report, metric, field="", group=""):
    return rows(report, metric, field, group)["alert"].tolist()


def assert_same_results(first, second):
    pd.testing.assert_frame_equal(first, second, rtol=1e-9, atol=1e-12)


def as_messages(frame):
    return (
        frame.to_json(orient="records", lines=True, date_format="iso", double_precision=15)
        .encode()
        .splitlines()
    )


def minutes(random, *means, rows=400, first=0, **columns):
    frame = in_windows(
        *({"x": random.normal(mean, 1, rows).round(5), **columns} for mean in means), every="1min"
    )
    return frame.assign(timestamp=frame["timestamp"] + pd.Timedelta(minutes=first))


def end_to_end(*parts):
    """Sets of columns, one after another, in hourly windows of 10,000 events."""
    return hourly({name: np.concatenate([own[name] for own in parts]) for name in parts[0]}, 10_000)
