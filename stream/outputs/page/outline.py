"""Which periods a page offers, so that its size does not follow its history's length.

A period is a run of windows: a column of the charts, a month or a year, or the time of a change. The windows
are cut into pieces wherever a period starts or ends. So each is read once, and a period is a sum of pieces.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from detectors.arrays import Floats, Mask
from stream.alerts.findings import JudgedWindows, ends_partway
from stream.alerts.verdict import Verdict
from stream.config.values import DAY_MS, WindowSize, moment_ms
from stream.moments import moment
from stream.plan.plan import Plan
from stream.plan.tumbling import Tumbling, Window
from stream.wording import when

PAGE_CELLS = 12_000
"""Fields times columns, over all of a page's models. A cell costs about 300 bytes."""
MOST_PLANS = 4
FEWEST_COLUMNS = 8
_MOST_COLUMNS = 120
_LENGTHS = "2s 5s 10s 30s 1m 2m 5m 10m 30m 1h 2h 3h 6h 12h 1d 2d 1w 2w 1mo 3mo 6mo 12mo 120mo"
_CALENDAR = ("12mo", "3mo", "1mo", "1d", "1h")
Kind = Literal["column", "calendar", "evidence", "now", "labelled", "all"]


class Period(NamedTuple):
    """Its key stands in the page's address."""

    key: str
    kind: Kind
    windows: slice
    name: str


class Outline:
    """Of one plan's windows. `wanted` are further periods, the most important first.

    A running service gives no `summaries`, since it reads them later and in pieces.
    """

    def __init__(
        self,
        plan: Plan,
        windows: Sequence[Window],
        events: Floats,
        is_mature: Mask,
        wanted: Iterable[Window],
        cells: int,
        summaries: Floats | None = None,
    ) -> None:
        self.plan, self.windows, self.is_mature, self.cells = plan, windows, is_mature, cells
        self._starts_ms, count = np.array([window.start_ms for window in windows]), len(windows)
        self._most = min(max(cells // len(plan.fields), FEWEST_COLUMNS), _MOST_COLUMNS)
        self.is_partial = np.zeros(count, bool)
        self.is_partial[0] = ends_partway(events[::-1])
        if summaries is not None:  # a service judges only whole windows
            self.is_partial[-1] |= ends_partway(events)
        self.is_reference = np.array(
            [
                plan.is_reference(own, None if summaries is None else summaries[at])
                for at, own in enumerate(windows)
            ]
        )
        self.columns = self._columns()
        end = count - int(self.is_partial[-1])
        labelled = np.flatnonzero(is_mature[:end])[-1:].tolist()
        after = int(np.argmin(self.is_reference))
        others = [
            self._period("all", "all", slice(after, count)),
            self._period("now", "now", self._column_up_to(end)),
            *(self._period("labelled", "labelled", self._column_up_to(at + 1)) for at in labelled),
            *self._calendar(),
            *self._evidence(wanted),
        ]
        by_key = {period.key: period for period in reversed([*self.columns, *others])}
        self.periods = [*self.columns, *(own for own in others if by_key[own.key] is own)]
        ends = {end for period in self.periods for end in (period.windows.start, period.windows.stop)}
        self.bounds = sorted({*ends, count - 1})
        """Of the pieces."""

    @property
    def pieces(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise(self.bounds)]

    def span(self, windows: slice) -> Window:
        """From the start of the first to the end of the last."""
        return Window(self.windows[windows.start].start_ms, self.windows[windows.stop - 1].end_ms)

    def _period(self, key: str, kind: Kind, windows: slice) -> Period:
        return Period(key, kind, windows, period_name(self.plan, self.span(windows)))

    def _columns(self) -> list[Period]:
        """They follow the calendar, so a new window changes only the last."""
        if len(self.windows) <= self._most:
            return [
                self._period(key_of(own), "column", slice(at, at + 1)) for at, own in enumerate(self.windows)
            ]
        sizes = [WindowSize.parse(length) for length in _LENGTHS.split()]
        fitting = (own for own in sizes if len(np.unique(self._starts_ms // own.nominal_ms)) <= self._most)
        return self._cut(next(fitting, sizes[-1]), "column")

    def _column_up_to(self, end: int) -> slice:
        return slice(max(own.windows.start for own in self.columns if own.windows.start < end), end)

    def _calendar(self) -> Iterator[Period]:
        room, window_ms = self._most // 2, self.plan.config.window_size.nominal_ms
        for size in map(WindowSize.parse, _CALENDAR if self.plan.config.window_size.unit != "rows" else ()):
            if size.nominal_ms <= window_ms or len(np.unique(self._starts_ms // size.nominal_ms)) > room + 1:
                return
            if len(periods := self._cut(size, "calendar")) > 1:
                room -= len(periods)
                yield from periods

    def _cut(self, size: WindowSize, kind: Kind) -> list[Period]:
        tumbling = Tumbling(size, self.plan.config.timezone)
        split, periods = tumbling.split(self._starts_ms), []
        for window, ends in zip(split.windows, pairwise(split.bounds.tolist()), strict=True):
            period, local = (
                self._period(key_of(window), kind, slice(*ends)),
                moment(tumbling.local_ms(window.start_ms)),
            )
            names = {12: f"{local:%Y}", 3: f"{local:%Y} Q{local.month // 3 + 1}", 1: f"{local:%B %Y}"}
            has_name = size.unit == "months" and self.plan.config.window_size.unit != "rows"
            periods.append(period._replace(name=names.get(size.count, period.name)) if has_name else period)
        return periods

    def _evidence(self, wanted: Iterable[Window]) -> list[Period]:
        whole = self.span(slice(0, len(self.windows)))
        within = (own for own in wanted if own.start_ms < whole.end_ms and own.end_ms > whole.start_ms)
        periods = []
        for window in list(dict.fromkeys(within))[: self._most]:
            first, end = self._starts_ms.searchsorted(window).tolist()
            first = min(first, len(self.windows) - 1)
            periods.append(self._period(key_of(window), "evidence", slice(first, max(end, first + 1))))
        return periods


def key_of(window: Window) -> str:
    """In UTC.

    >>> key_of(Window(0, 90_000))
    '1970-01-01..1970-01-01T00:01:30'
    """
    ends = (f"{moment(own):%Y-%m-%dT%H:%M:%S}" for own in window)
    return "..".join(end.removesuffix("T00:00:00") for end in ends)


def window_of(key: str) -> Window | None:
    """The reverse of `key_of`; None for any other text."""
    try:
        start, end = key.split("..")
        window = Window(moment_ms(start, "UTC"), moment_ms(end, "UTC"))
        return window if key_of(window) == key else None
    except ValueError, OverflowError:
        return None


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


def moment_name(plan: Plan, time_ms: int, is_end: bool = False) -> str:
    """Row windows are dated one a day from 1970, which means nothing to a reader."""
    if plan.config.window_size.unit == "rows":
        return f"window {time_ms // DAY_MS + (not is_end)}"
    is_date = plan.config.window_size.nominal_ms >= DAY_MS and not time_ms % DAY_MS
    return when(time_ms - is_end)[:10] if is_date else when(time_ms)


def as_piece(judged: JudgedWindows) -> JudgedWindows:
    """All the windows as one, with the worst of their verdicts: pooling never hides an alert."""
    on_labels = list(filter(None, judged.label_verdicts))
    worst = _worst(on_labels) if on_labels else None
    return replace(judged.pooled(None), verdicts=[_worst(judged.verdicts)], label_verdicts=[worst])


def end_to_end(parts: Sequence[JudgedWindows]) -> JudgedWindows:
    """Joins runs of windows whose summaries have one layout, under the last one's alert set."""
    return JudgedWindows(
        parts[-1].alert_set,
        [window for judged in parts for window in judged.windows],
        np.concatenate([judged.summaries for judged in parts]),
        [verdict for judged in parts for verdict in judged.verdicts],
        [verdict for judged in parts for verdict in judged.label_verdicts],
    )


def _worst(verdicts: Sequence[Verdict]) -> Verdict:
    return replace(
        verdicts[-1],
        alerting=np.any([verdict.alerting for verdict in verdicts], axis=0),
        ratios=np.fmax.reduce([verdict.ratios for verdict in verdicts]),
    )
