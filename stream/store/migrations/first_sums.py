"""The detector's state of format 0001 as format 0002 has it. Its sums and what it had learnt carry on."""

from typing import Any

import numpy as np

_WEEKEND = np.isin(np.arange(7), (2, 3))
_KEPT = ("sums", "firing", "began_ms", "alerting", "mean", "error")


def with_history(state: dict[str, Any]) -> dict[str, Any]:
    """The history starts empty, and the old fit stands until it has two weeks."""
    old = {name.removeprefix("sums."): values for name, values in state.items() if name.startswith("sums.")}
    offsets, shape = old["offsets"], old["sums"].shape
    _, hours, size = offsets.shape
    by_weekday = offsets.mean(axis=1)
    within_days = offsets - by_weekday[:, None]
    # Its one variance was that of a day, times the hours of a day, times the windows in an hour. The last is
    # not known here, and the straying of an hour bounds it.
    day_variance = np.minimum(old["window_variance"] / hours, old["stray_sd"] ** 2)
    days = int(old["fitted_days"])
    new = {
        **{name: old[name] for name in _KEPT},
        "before_block": old["sums"],
        "held": np.zeros(shape),
        "block": np.zeros((3, *shape)),
        "run": np.zeros((2, *shape)),
        "recent": np.zeros((3, size)),
        "weekday_offsets": by_weekday,
        "hour_offsets": np.array([within_days[~_WEEKEND].mean(axis=0), within_days[_WEEKEND].mean(axis=0)]),
        "day_variance": day_variance,
        "hour_variance": (old["stray_sd"] ** 2 - day_variance) * (hours > 1),
        "day_share": 1.0 * (day_variance > 0),
        "together": np.ones(size),
        "heaviness": np.ones(size),
        "fitted_days": np.full(size, days),
        "is_restless": np.array(old["has_rhythm"].any()),
        "has_matched": np.array(True),
        "events": np.array(1000.0),
        "judged": np.array([10.0, 0]) * bool(state.get("has_judged", True)),
        "days": np.zeros(0, np.int64),
        "is_reference": np.zeros(0, bool),
        "by_day": np.zeros((0, 2, size), np.float32),
        "today": np.zeros((hours, 2, size), np.float32),
        "by_hour": np.zeros((2, hours, 2, size), np.float32),
        "scatter": np.zeros((3, size)),
        "window_bias": np.zeros(size),
        "windows_today": np.zeros(hours),
        **dict.fromkeys(("block_day", "days_seen", "windows_seen"), np.array(0)),
    }
    others = {name: values for name, values in state.items() if not name.startswith("sums.")}
    return others | {f"sums.{name}": values for name, values in new.items()}
