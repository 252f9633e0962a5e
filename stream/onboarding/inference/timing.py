"""A window, a reference period and a grace that suit the traffic."""

from typing import NamedTuple

import numpy as np

from detectors.arrays import Ints, Mask
from stream.config.values import DAY_MS, MEAN_MONTH_MS, WEEK_MS, WindowSize, duration_ms
from stream.plan.tumbling import Tumbling
from stream.windows.watermark import newest_so_far

ENOUGH_EVENTS = 150
"""A window with fewer shows only large shifts."""
FEWEST_ROWS = 60
"""For a reference, and as many again to judge."""
_WINDOWS = ("5m", "15m", "1h", "6h", "1d", "1w", "1mo", "3mo")
_GRACES = ("1m", "5m", "15m", "1h", "6h", "1d", "1w")
_MIN_WINDOWS = 3
_MAX_WINDOWS = 1000
_SHARE_WITHIN_GRACE = 0.995


class Timing(NamedTuple):
    """A suggested window and reference period, and which sampled rows fall in that period."""

    window: str
    events: int
    """In a typical window."""
    first: str
    """The length of the reference period."""
    in_reference: Mask


def length_ms(window: str) -> int:
    """A window's mean length, from its text in the config."""
    return WindowSize.parse(window).mean_ms


def typical_events(times_ms: Ints, window: str, zone: str = "UTC") -> float:
    """The median of the whole windows that hold events or, if there is none, what the rate would give."""
    counts = np.diff(Tumbling(WindowSize.parse(window), zone).split(times_ms).bounds)
    if len(counts) > 2:
        return float(np.median(counts[1:-1]))
    return float(len(times_ms) * max(1, length_ms(window) / max(int(np.ptp(times_ms)), 1000)))


def window_for(times_ms: Ints, weight: float = 1) -> str:
    """The shortest with enough events. Each time stands for `weight` events."""
    are_dates = not np.any(times_ms % DAY_MS)  # a shorter window would hold a whole day's events, or none
    possible = _WINDOWS[_WINDOWS.index("1d") :] if are_dates else _WINDOWS
    short = [window for window in possible if np.ptp(times_ms) <= _MAX_WINDOWS * length_ms(window)]
    full = (window for window in short if weight * typical_events(times_ms, window) >= ENOUGH_EVENTS)
    return next((window for window in full if _is_unbroken(times_ms, window)), _WINDOWS[-1])


def _is_unbroken(times_ms: Ints, window: str) -> bool:
    """A nightly batch fills five minutes, but then most windows would be empty."""
    starts_ms, ends_ms = np.array(Tumbling(WindowSize.parse(window), "UTC").split(times_ms).windows).T
    return len(starts_ms) < 3 or bool(np.mean(starts_ms[1:] == ends_ms[:-1]) > 0.6)


def for_history(times_ms: Ints, weight: float) -> Timing | None:
    """From events that span all there is. None if they cannot fill a reference and some windows after it."""
    for window in _WINDOWS[_WINDOWS.index(window_for(times_ms, weight)) :: -1]:
        split = Tumbling(WindowSize.parse(window), "UTC").split(times_ms)
        if len(split.windows) < _MIN_WINDOWS:
            continue
        step_ms, start_ms = length_ms(window), split.windows[0].start_ms
        # How many windows from the start each one ends, empty ones included.
        ends = np.array([round((span.end_ms - start_ms) / step_ms) for span in split.windows])
        held = split.bounds[1:] * weight
        fewest = ends[np.searchsorted(held, min(ENOUGH_EVENTS, held[-1] / 2))]
        count = max(fewest, _reference_windows(ends, held / held[-1], step_ms))
        if count < ends[-1]:
            events = round(weight * typical_events(times_ms, window))
            return Timing(window, events, _times(int(count), window), ends[split.index] <= count)
    return None


def _reference_windows(ends: Ints, shares: Ints, step_ms: int) -> int:
    """A year, where as much again follows, so that seasons are known; else a quarter of the span at most."""
    year = round(12 * MEAN_MONTH_MS / step_ms)
    if ends[-1] >= 1.9 * year and shares[ends <= year].max(initial=0) <= 0.6:
        return year
    count = max(1, min(int(ends[-1]) // 4, round(year / 4)))
    week = WEEK_MS // step_ms
    return count - count % week if 1 < week <= count else count


def _times(count: int, window: str) -> str:
    """The length of `count` windows, in the largest unit that divides it.

    >>> _times(14, "1d"), _times(5, "15m"), _times(2, "3mo")
    ('2w', '75m', '6mo')
    """
    if (size := WindowSize.parse(window)).unit == "months":
        return f"{count * size.count}mo"
    total_ms = count * size.count
    unit = next(unit for unit in "wdhm" if total_ms % duration_ms(f"1{unit}") == 0)
    return f"{total_ms // duration_ms(f'1{unit}')}{unit}"


def for_live(times_ms: Ints) -> Timing:
    """From the newest events alone. The reference is long enough to hold a day's or a week's cycle."""
    window = window_for(times_ms)
    first = {"5m": "1d", "15m": "1d", "1h": "1w", "6h": "1w", "1d": "2w"}.get(window, _times(4, window))
    return Timing(window, round(typical_events(times_ms, window)), first, np.ones(len(times_ms), bool))


def for_rows(rows: int, sampled: int) -> Timing:
    """Windows that count rows, for a file with no usable times. About a quarter is the reference."""
    size = max(min(200, rows // 2), int(float(f"{rows / 50:.1g}")), 1)
    first = size * max(1, rows // size // 4)
    return Timing(f"{size} rows", size, f"{first} rows", np.arange(sampled) * rows < first * sampled)


def disorder_ms(times_ms: Ints, partitions: Ints) -> Ints:
    """How far each event lies behind the newest before it in its partition."""
    return newest_so_far(times_ms, partitions, {})[0] - times_ms


def grace_for(behind_ms: Ints) -> str:
    """The shortest of the usual graces that covers nearly all of the disorder."""
    needed_ms = np.quantile(behind_ms, _SHARE_WITHIN_GRACE)
    return next((grace for grace in _GRACES if duration_ms(grace) >= needed_ms), _GRACES[-1])
