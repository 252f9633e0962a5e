"""What each channel is expected to show, and how far it strays from that, as learnt from its history.

Variances are in units of one event's variance, and leave out what sampling explains. So on a stream of
independent events they are all 0, and only the level is learnt.
"""

from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats, Ints
from detectors.evidence import Baseline, Channels
from detectors.history import WEEK, History, Slot

SETTLED_DAYS = 28
"""With fewer days than this behind them, thresholds are provisional."""
# These were settled on the scoreboard's simulated and tuned streams.
_RESTLESS_Z = 6.0  # how far past sampling a channel's or the volume's scatter must lie, as a normal deviate
_RESTLESS_SD = 0.05  # and how large it must be
_DOUBT = 1.0  # a variance from k free days is raised by this over the root of k
_SHARE_OF_MODEL = 0.25  # a channel has at least this much of the model's median variance
_USUAL_TOGETHER = 3.0  # days that move together, until a stream has shown its own
_TOGETHER_POWER = 1.5  # a run's first day counts in full, so the rest must count for less
_KURTOSIS_DOUBT = 0.2  # what the history may lack by chance
_FEWEST_CHANNELS = 10  # to tell the tails by
_LEVEL_ERRORS = 2.5  # the level stays within this many standard errors of the reference's


@dataclass
class Expectation:
    """All in arrays, so that it can be stored. Channels lie along the last axis."""

    mean: Floats
    error: Floats
    """The variance of `mean` itself."""
    weekday_offsets: Floats
    hour_offsets: Floats
    """For workdays and weekends, by hour."""
    day_variance: Floats
    hour_variance: Floats
    day_share: Floats
    """The part of a whole day's variance that more events would not lessen."""
    together: Floats
    """How many days in a row move as one."""
    heaviness: Floats
    """Of the tails, from 1 for a stream with odd days down to nearly 0 for one whose days are normal."""
    fitted_days: Ints

    @classmethod
    def of(cls, reference: Baseline, hours: int) -> Expectation:
        """The reference as it stands, with nothing learnt yet."""
        size = len(reference.mean)
        offsets = np.zeros((WEEK, size), np.float32), np.zeros((2, hours, size), np.float32)
        spreads = np.zeros(size), np.zeros(size), np.zeros(size), np.ones(size), np.ones(size)
        return cls(reference.mean, reference.error, *offsets, *spreads, np.zeros(size, np.int64))

    def offset(self, slot: Slot) -> Floats:
        """How far the cycles move each channel's mean in that slot."""
        return np.asarray(
            self.weekday_offsets[slot.day % WEEK] + self.hour_offsets[int(slot.is_weekend), slot.hour]
        )


def hour_scatter(history: History, channels: Channels, expected: Expectation) -> Floats:
    """The present day's hours around their usual pattern: squared deviates, free hours, and events."""
    sums, events = history.today.astype(float).transpose(1, 0, 2)
    offsets = expected.hour_offsets[int(Slot(int(history.days[-1])).is_weekend)]
    seen = channels.reference.mean + sums / np.maximum(events, 1e-9)
    usual = offsets + _mean(seen - offsets, events)
    squares = np.sum(events * channels.reference.deviation(seen, usual, events) ** 2, axis=0)
    return np.array([squares, np.maximum(np.sum(events > 0, axis=0) - 1, 0), events.sum(axis=0)])


def is_restless(history: History, channels: Channels, expected: Expectation) -> bool:
    """Whether hours or days differ by more than sampling, in any channel or in their numbers of events."""
    sums, events = history.by_day.astype(float).transpose(1, 0, 2)
    seen = channels.reference.mean + sums / np.maximum(events, 1e-9)
    squares = np.sum(events * channels.reference.deviation(seen, _mean(seen, events), events) ** 2, axis=0)
    by_day = squares, np.sum(events > 0, axis=0) - 1, events.sum(axis=0)
    # A small side effect of a real change is no sign of it.
    for squares, free, total in (by_day, hour_scatter(history, channels, expected)):
        is_scattered = squares > np.maximum(free * _critical(free), total * _RESTLESS_SD**2)
        if np.any(is_scattered & (free > 0) & np.logical_not(channels.is_rough)):
            return True
    is_daily = len(history.today) == 1
    sizes = channels.own_events(events if is_daily else history.today[:, 1])
    windows = np.ones(len(sizes)) if is_daily else history.windows_today
    sizes, windows = (values[windows > 0][1:] for values in (sizes, windows))  # the first is often partial
    roots = 2 * np.sqrt(sizes / windows)
    return len(roots) > 1 and bool(
        windows @ (roots - roots.mean()) ** 2 > (len(roots) - 1) * _critical(np.array(len(roots) - 1))
    )


def fit(history: History, channels: Channels, is_weekly: bool, has_spread: bool) -> Expectation:
    """From all the days so far. Without `has_spread`, events are taken to be independent."""
    reference, hours = channels.reference, len(history.today)
    sums, events = history.by_day.astype(float).transpose(1, 0, 2)
    seen, days = reference.mean + sums / np.maximum(events, 1e-9), np.sum(events > 0, axis=0)
    usual_events = np.maximum(events.sum(axis=0) / np.maximum(days, 1), 1e-9)
    found = Expectation.of(reference, hours)
    found.fitted_days, weights = days, np.minimum(events, usual_events)
    if has_spread:
        _fit_hours(found, history, channels)
        free = days - 1.0
        if is_weekly:
            found.weekday_offsets, used = _weekday_offsets(
                history.days, seen, weights, reference.sd**2 / usual_events
            )
            seen, free = seen - found.weekday_offsets[history.days % WEEK], free - used
        offsets = found.weekday_offsets[history.days % WEEK]
        level = _mean(seen, weights)
        deviations = reference.deviation(seen + offsets, level + offsets, events) * (events > 0)
        if len(deviations) >= 2 * WEEK:  # a slow change must not be learnt as spread
            trend = np.arange(len(deviations), dtype=float)[:, None]
            trend = trend - _mean(trend, weights)
            slope = _mean(trend * deviations, weights) / np.maximum(_mean(trend**2, weights), 1e-9)
            deviations = deviations - trend * slope * (events > 0)
        # The reference counts as one more day, or a first day would seem to have no spread at all.
        gap = reference.deviation(level, reference.mean, events.sum(axis=0)) * ~channels.learns_level
        sampling = _mean(1 / np.maximum(events, 1e-9), weights)
        variance = (_mean(deviations**2, weights) * days + gap**2) / np.maximum(free + 1, 1)
        variance *= (2 - free.clip(0) / np.maximum(days, 1)) * (1 + _DOUBT / np.sqrt(np.maximum(free, 1)))
        found.day_variance = _pooled(np.maximum(variance - sampling, 0) * (days > 0), channels)
        # With few days of its own, a channel is taken to be like the others.
        typical = np.median(found.day_variance) * np.clip(1 - days / SETTLED_DAYS, 0, 1)
        found.day_variance = np.maximum(
            found.day_variance, typical * ~(channels.is_fault | channels.is_novel)
        )
        by_chance = 1 / usual_events + found.hour_variance / hours
        found.day_share = found.day_variance / (found.day_variance + by_chance)
        deviations *= np.sqrt(weights)
        if hours > 1:  # with a window a day, the budget cannot afford an odd day that the history lacks
            found.heaviness = _heaviness(deviations, found.day_share, channels)
        power = 1 + (_TOGETHER_POWER - 1) * found.heaviness
        found.together = np.clip(_together(deviations, found.day_share, channels) ** power, 1, WEEK)
    _fit_level(found, history, channels, seen, events)
    return found


def _fit_hours(found: Expectation, history: History, channels: Channels) -> None:
    squares, free, events = (
        history.scatter if history.scatter.any() else hour_scatter(history, channels, found)
    )
    found.hour_variance = _pooled(np.maximum(squares - free, 0) / np.maximum(events, 1), channels)
    sums, counts = history.by_hour.astype(float).transpose(2, 0, 1, 3)
    offsets = sums / np.maximum(counts, 1e-9)
    # Only as much of the pattern is kept as stands out from the noise in it.
    days = np.maximum(counts.sum(axis=1, keepdims=True) / np.maximum(events, 1), 1)
    noise = (
        np.sum((counts > 0) * (1 + counts * found.hour_variance / days), axis=1) * channels.reference.sd**2
    )
    kept = np.clip(1 - noise / np.maximum(np.sum(counts * offsets**2, axis=1), 1e-30), 0, 1)
    found.hour_offsets = (offsets * kept[:, None]).astype(np.float32)


def _weekday_offsets(days: Ints, seen: Floats, weights: Floats, sampling: Floats) -> tuple[Floats, Floats]:
    """Shrunk as far as they might be noise, and the degrees of freedom that they take."""
    of_weekday = np.eye(WEEK)[days % WEEK].T
    totals = of_weekday @ weights
    means = of_weekday @ (weights * seen) / np.maximum(totals, 1e-9)
    used, count = np.sum(totals > 0, axis=0), np.sum(weights > 0, axis=0)
    offsets = (means - _mean(means, 1.0 * (totals > 0))) * (totals > 0)
    signal = np.sum(totals * offsets**2, axis=0) / np.maximum(used - 1, 1)
    noise = np.sum(weights * (seen - means[days % WEEK]) ** 2, axis=0) / np.maximum(count - used, 1)
    noise = np.maximum(noise, sampling * weights.max(axis=0))
    kept = np.clip(1 - noise / np.maximum(signal, 1e-30), 0, 1) * (count - used >= WEEK - 2)
    return (offsets * kept).astype(np.float32), kept * (used - 1)


def _heaviness(deviations: Floats, day_share: Floats, channels: Channels) -> Floats:
    """From the days' excess kurtosis over all the model's channels, since one alone has too few days."""
    is_usual = ~(channels.is_fault | channels.is_novel) & deviations.any(axis=0)
    if len(deviations) < SETTLED_DAYS or is_usual.sum() < _FEWEST_CHANNELS:
        return np.ones(len(is_usual))
    # A fitted model's channels have odd days of their own, so they speak only where others are too few.
    is_plain = is_usual & np.logical_not(channels.is_rough)
    speaking = is_plain if is_plain.sum() >= _FEWEST_CHANNELS else is_usual
    squares = deviations[:, speaking] ** 2
    kurtosis = np.mean(np.mean(squares**2, axis=0) / np.mean(squares, axis=0) ** 2) - 3
    # Sampling is normal, and dilutes the rest.
    undiluted = (max(kurtosis, 0) + _KURTOSIS_DOUBT) / max(float(day_share[speaking].mean()), 1e-9) ** 2
    return np.where(is_usual, min(undiluted, 1), 1)


def _together(deviations: Floats, day_share: Floats, channels: Channels) -> Floats:
    """Seven times the variance of a week's mean, over that of a day."""
    usual, days = 1 + (_USUAL_TOGETHER - 1) * day_share, len(deviations)
    if days < 3 * WEEK:
        return np.where(channels.is_fault, 1, usual)
    sums = np.cumsum(deviations, axis=0)
    weekly = np.mean((sums[WEEK:] - sums[:-WEEK]) ** 2, axis=0) * days / (days - WEEK) / WEEK
    own = weekly / np.maximum(np.mean(deviations**2, axis=0), 1e-30)
    own = (days * np.maximum(own, channels.mean_by_metric(own)) + SETTLED_DAYS * usual) / (
        days + SETTLED_DAYS
    )
    return np.asarray(np.where(channels.is_fault, 1, own))


def _fit_level(
    found: Expectation, history: History, channels: Channels, seen: Floats, events: Floats
) -> None:
    """Calm days make a small or short reference surer, but cannot lead the level far from it."""
    reference, lasting = channels.reference, found.day_variance * found.together
    # With no timestamps, a reference is taken to span as many days as the stream needs for that many rows.
    rows_a_day = np.maximum(events.sum(axis=0) / np.maximum(found.fitted_days, 1), 1)
    spanned = history.is_reference.sum() or 1 / (reference.error * rows_a_day)
    by_weekday, by_hour = found.weekday_offsets.var(axis=0), found.hour_offsets[0].var(axis=0)
    unseen = ((spanned < WEEK) * by_weekday + (spanned <= 1) * by_hour) / reference.sd**2
    error = reference.error + lasting / np.maximum(spanned, found.together) + unseen
    events = events * (channels.learns_level | ~history.is_reference[:, None])
    worth = np.sum(events / (1 + events * lasting), axis=0)
    worth = np.where(worth > 0, 1 / (1 / np.maximum(worth, 1e-9) + (found.fitted_days < WEEK) * unseen), 0)
    weight = np.where(channels.learns_level, worth > 0, worth * error / (1 + worth * error))
    reach = np.where(channels.learns_level, 1, _LEVEL_ERRORS * np.sqrt(error) * reference.sd)
    start = reference.mean + history.window_bias
    pull = weight * (_mean(seen, events / (1 + events * lasting)) - start)
    # Days that disagree with the reference make nothing surer.
    found.error = np.where(np.abs(pull) > reach, error, error / (1 + worth * error))
    room = np.minimum(reference.mean, 1 - reference.mean)
    edge = np.minimum(found.error / 2, room)
    found.mean = np.clip(start + np.clip(pull, -reach, reach), edge, 1 - edge)


def _pooled(variance: Floats, channels: Channels) -> Floats:
    """Events come in clusters for a whole field, though a rare category shows it only now and then."""
    by_metric, is_fault = channels.mean_by_metric(variance), channels.is_fault
    typical = np.median(by_metric[~is_fault]) if not is_fault.all() else 0
    least = np.maximum(by_metric, _SHARE_OF_MODEL * typical)
    least = least * ~(is_fault | channels.is_novel)
    return np.asarray(np.maximum(variance, least))


def _critical(free: Ints | Floats) -> Floats:
    """The mean square that chance exceeds as rarely as a normal does `_RESTLESS_Z` (Wilson and Hilferty)."""
    spread = 2 / (9 * np.maximum(free, 1))
    return np.asarray((1 - spread + _RESTLESS_Z * np.sqrt(spread)) ** 3)


def _mean(values: Floats, weights: Floats) -> Floats:
    return np.asarray(np.sum(values * weights, axis=0) / np.maximum(weights.sum(axis=0), 1e-9))
