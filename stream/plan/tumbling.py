"""Which window a moment belongs to. Nothing else may assume that windows have one length.

Windows are half-open and follow the model's zone. Weeks start on Monday; other lengths count from the epoch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints
from stream.config.values import DAY_MS, HOUR_MS, WEEK_MS, WindowSize
from stream.moments import MILLISECOND, epoch_ms, moment

FIRST_MONDAY_MS = 4 * DAY_MS


class Window(NamedTuple):
    """The event times from `start_ms` up to, but not including, `end_ms`."""

    start_ms: int
    end_ms: int


@dataclass(frozen=True)
class Split:
    """A batch's rows, grouped by window."""

    windows: list[Window]
    order: Ints | slice
    """The rows, sorted by window."""
    bounds: Ints
    """Window i holds the sorted rows from bounds[i] up to bounds[i + 1]."""
    index: Ints
    """Each row's position in `windows`."""

    def in_order(self, values: NDArray[Any]) -> NDArray[Any]:
        """Sorted by window, along the last axis."""
        return values if isinstance(self.order, slice) else values.take(self.order, axis=-1)

    def by_window(self, ordered: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """Each window's part of what `in_order` gave."""
        return (ordered[..., first:end] for first, end in pairwise(self.bounds.tolist()))

    def totals(self, cells: Ints, size: int, amounts: NDArray[Any] | None = None) -> Floats:
        """By window and cell, of which there are `size`: the rows' amounts, or else how many there are."""
        windows = len(self.windows)
        cells = self.index * size + cells if windows > 1 else cells
        return 1.0 * np.bincount(cells, amounts, windows * size).reshape(-1, size)


class Tumbling:
    """Cuts time into windows of one size, with no gap or overlap."""

    def __init__(self, size: WindowSize, zone: str) -> None:
        self.size = size
        self._zone = ZoneInfo("UTC" if size.unit == "rows" else zone)

    def at(self, time_ms: int) -> Window:
        """The window that holds the moment.

        >>> Tumbling(WindowSize.parse("1m"), "UTC").at(90_000)
        Window(start_ms=60000, end_ms=120000)
        """
        length_ms = self.size.nominal_ms
        if self.size.unit != "months" and length_ms <= HOUR_MS:
            # Short windows keep their length when the clocks change.
            local = moment(time_ms).astimezone(self._zone)
            standard_ms = ((local.utcoffset() or timedelta()) - (local.dst() or timedelta())) // MILLISECOND
            start_ms = time_ms - (time_ms + standard_ms) % length_ms
            return Window(start_ms, start_ms + length_ms)
        number = self._number(self.local_ms(time_ms))
        # Around a change of the clocks, the wall time can point at a neighbour.
        while self._start_ms(number) > time_ms:
            number -= 1
        while (end_ms := self._start_ms(number + 1)) <= time_ms:
            number += 1
        return Window(self._start_ms(number), end_ms)

    def split(self, times_ms: Ints) -> Split:
        """Groups rows by the windows of their times. There must be at least one row."""
        first = self.at(int(times_ms.min()))
        if times_ms.max() < first.end_ms:
            return Split([first], slice(None), np.array([0, len(times_ms)]), np.zeros(len(times_ms), np.intp))
        order = np.argsort(times_ms, kind="stable")
        ordered = times_ms[order]
        windows, bounds = [], [0]
        while bounds[-1] < len(ordered):
            windows.append(self.at(int(ordered[bounds[-1]])))
            bounds.append(int(ordered.searchsorted(windows[-1].end_ms)))
        index = np.empty(len(times_ms), np.intp)
        index[order] = np.repeat(np.arange(len(windows)), np.diff(bounds))
        return Split(windows, order, np.array(bounds), index)

    def local_ms(self, time_ms: int) -> int:
        """What the zone's clocks show at that moment, counted from the epoch."""
        return epoch_ms(moment(time_ms).astimezone(self._zone).replace(tzinfo=UTC))

    def _number(self, local_ms: int) -> int:
        if self.size.unit == "months":
            local = moment(local_ms)
            return ((local.year - 1970) * 12 + local.month - 1) // self.size.count
        return (local_ms - self._origin_ms) // self.size.nominal_ms

    def _start_ms(self, number: int) -> int:
        if self.size.unit == "months":
            years, month = divmod(number * self.size.count, 12)
            return epoch_ms(datetime(1970 + years, month + 1, 1, tzinfo=self._zone))
        return epoch_ms(moment(self._origin_ms + number * self.size.nominal_ms).replace(tzinfo=self._zone))

    @property
    def _origin_ms(self) -> int:
        return FIRST_MONDAY_MS if self.size.nominal_ms % WEEK_MS == 0 else 0
