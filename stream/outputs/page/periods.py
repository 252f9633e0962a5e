"""The periods that a reader can choose. Every series on the page has one value for each, in this order:

the columns, the newest window, the newest mature window, all windows, and the reference.
"""

from typing import Any

import numpy as np

from detectors.arrays import Floats, Mask
from stream.config.values import DAY_MS
from stream.metrics.catalogue import METRICS
from stream.metrics.declaration import Figure
from stream.metrics.keys import Key
from stream.metrics.privacy import with_cover
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.columns import Columns
from stream.plan.layout import EVENTS
from stream.plan.plan import Plan
from stream.plan.tumbling import Window
from stream.wording import when

Json = dict[str, Any]
NEWEST, MATURE, WHOLE, REFERENCE = range(-4, 0)


class Periods:
    """One plan's summaries and verdicts, stacked with a row for each period."""

    def __init__(self, columns: Columns) -> None:
        pooled, mature = columns.pooled, columns.mature or columns.newest
        self.pooled, self.plan = pooled, pooled.alert_set.plan
        whole = pooled.pooled(None)
        self.windows = [*pooled.windows, *columns.newest.windows, *mature.windows, *whole.windows]
        stacks = [judged.summaries for judged in (pooled, columns.newest, mature, whole)]
        self.summaries = np.vstack([*stacks, self.plan.reference])
        self.events = self.summaries[:, EVENTS]
        self.alerting = {key: is_open for (key, _), is_open in pooled.alerting().items()}
        unjudged = np.full(len(pooled.alert_set.label_alerts), np.nan)
        on_labels = [verdict.ratios if verdict else unjudged for verdict in pooled.label_verdicts]
        ratios = np.hstack([[verdict.ratios for verdict in pooled.verdicts], on_labels])
        self.ratios: dict[Key, Floats] = dict(zip(self.alerting, ratios.T, strict=True))

    def described(self) -> list[Json]:
        """The bounds, name and events of every period but the reference."""
        return [
            {"start": int(start), "end": int(end), "name": period_name(self.plan, Window(start, end))}
            | {"events": int(events)}
            for (start, end), events in zip(self.windows, self.events[:REFERENCE], strict=True)
        ]

    def watch(self, key: Key) -> Json:
        """An alert's Page-Hinkley sum over its threshold, and the columns in which it was open."""
        return {"ratio": plain(self.ratios[key], 2), "alerts": self.alerts(key)}

    def alerts(self, key: Key) -> list[int]:
        """The columns in which the alert was open."""
        return np.flatnonzero(self.alerting.get(key, [])).tolist()

    def cover(self, events: Floats) -> Mask:
        """The periods to leave out, lest the whole less the other columns give those with few events."""
        is_few = events[:NEWEST] < FEWEST_EVENTS
        covering = [self.windows[at] for at in np.flatnonzero(with_cover(events[:NEWEST], is_few) & ~is_few)]
        return np.array([window in covering for window in [*self.windows, None]])

    def series(self, figure: Figure, cover: Mask | None = None) -> Json:
        """A figure ready to draw, with no value where its events are few or it must give cover."""
        metric, shown = METRICS[figure.key.metric], (figure.events >= FEWEST_EVENTS) & figure.exists
        shown &= ~(self.cover(figure.events) if cover is None else cover)
        named = zip(("value", "low", "high"), (figure.value, *(figure.interval or ())), strict=False)
        return {
            "metric": metric.name,
            "title": metric.title,
            "help": metric.help,
            "unit": metric.unit,
            "alerts": self.alerts(figure.key),
            **{name: significant(np.where(shown, values, np.nan)) for name, values in named},
        }


def period_name(plan: Plan, window: Window) -> str:
    """Its dates and times in UTC, as briefly as they allow; row windows are numbered instead."""
    if plan.config.window_size.unit == "rows":
        first, last = window.start_ms // DAY_MS + 1, window.end_ms // DAY_MS
        return f"window {last}" if first == last else f"windows {first} to {last}"
    start, end = (when(time_ms).removesuffix(" UTC") for time_ms in window)
    if not window.start_ms % DAY_MS and not window.end_ms % DAY_MS:
        last_day = when(window.end_ms - 1)[:10]
        return last_day if last_day == start[:10] else f"{start[:10]} to {last_day}"
    return f"{start} to {end.removeprefix(start[:11])} UTC"


def plain(values: Floats, decimals: int) -> list[Any]:
    """JSON has no NaN.

    >>> plain(np.array([0.126, np.nan]), 2)
    [0.13, None]
    """
    rounded = np.round(values, decimals).astype(object)
    rounded[~np.isfinite(values)] = None
    return list(rounded.tolist())


def significant(values: Floats) -> list[float | None]:
    """For figures on any scale."""
    return [float(f"{value:.4g}") if abs(value) < 1e300 else None for value in values.tolist()]
