"""The figures of an outline's periods. Every series has a value for each, and then one for the reference."""

from typing import Any

import numpy as np

from detectors.arrays import Floats, Mask
from stream.alerts.findings import JudgedWindows
from stream.metrics.catalogue import METRICS
from stream.metrics.declaration import Figure
from stream.metrics.keys import Key
from stream.metrics.privacy import with_cover
from stream.metrics.rates import FEWEST_EVENTS
from stream.outputs.page.outline import Outline, Period, as_piece, end_to_end
from stream.plan.layout import EVENTS

Json = dict[str, Any]
REFERENCE = -1


class Periods:
    """One plan's summaries and verdicts, stacked with a row for each period. The columns come first."""

    def __init__(self, outline: Outline, pieces: JudgedWindows) -> None:
        self.outline, self.pieces, self.plan = outline, pieces, pieces.alert_set.plan
        place = {bound: at for at, bound in enumerate(outline.bounds)}
        runs = (slice(place[own.windows.start], place[own.windows.stop]) for own in outline.periods)
        pooled = end_to_end([as_piece(pieces[run]) for run in runs])
        self.summaries = np.vstack([pooled.summaries, self.plan.reference])
        self.events, self.columns = self.summaries[:, EVENTS], slice(len(outline.columns))
        self.place = {period.key: at for at, period in enumerate(outline.periods)}
        self.alerting = {key: is_open for (key, _), is_open in pooled.alerting().items()}
        unjudged = np.full(len(pooled.alert_set.label_alerts), np.nan)
        on_labels = [verdict.ratios if verdict else unjudged for verdict in pooled.label_verdicts]
        ratios = np.hstack([[verdict.ratios for verdict in pooled.verdicts], on_labels])[self.columns]
        self.ratios: dict[Key, Floats] = dict(zip(self.alerting, ratios.T, strict=True))

    def described(self) -> list[Json]:
        """Every period, and then the reference."""
        reference = {"key": "reference", "kind": "reference", "name": "the reference"}
        periods = [*map(self._described, self.outline.periods), reference]
        return [own | {"events": int(events)} for own, events in zip(periods, self.events, strict=True)]

    def _described(self, period: Period) -> Json:
        outline, windows = self.outline, period.windows
        marks = {
            "reference period": outline.is_reference[windows].all(),
            "partly the reference": outline.is_reference[windows].any(),
            "partial": outline.is_partial[windows].all(),
        }
        is_young = period.kind == "now" and not outline.is_mature[windows].any()
        return {
            "key": period.key,
            "kind": period.kind,
            "name": period.name,
            **dict(zip(("start", "end"), map(int, outline.span(windows)), strict=True)),
            "mark": next((mark for mark, is_so in marks.items() if is_so), None),
            "isMature": bool(outline.is_mature[windows].all()),
            "labelsAt": self.place.get("labelled") if is_young else None,
        }

    def watch(self, key: Key) -> Json:
        """An alert's Page-Hinkley sum over its threshold by column, and the periods in which it was open."""
        return {"ratio": plain(self.ratios[key], 2), "alerts": self.alerts(key)}

    def alerts(self, key: Key) -> list[int]:
        """The periods in which the alert was open at some time."""
        return np.flatnonzero(self.alerting.get(key, [])).tolist()

    def cover(self, events: Floats) -> Mask:
        """The periods to leave out, lest the whole less the other columns give those with few events."""
        is_few, periods = events[self.columns] < FEWEST_EVENTS, self.outline.periods
        covering = [
            periods[at].windows for at in np.flatnonzero(with_cover(events[self.columns], is_few) & ~is_few)
        ]
        return np.array([*(period.windows in covering for period in periods), False])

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


def plain(values: Floats, decimals: int) -> list[Any]:
    """JSON has no NaN.

    >>> plain(np.array([0.126, np.nan]), 2)
    [0.13, None]
    """
    rounded = np.round(values, decimals).astype(object)
    rounded[~np.isfinite(values)] = None
    return list(rounded.tolist())


def significant(values: Floats, digits: int = 4) -> list[float | None]:
    """For figures on any scale."""
    return [float(f"{value:.{digits}g}") if abs(value) < 1e300 else None for value in values.tolist()]
