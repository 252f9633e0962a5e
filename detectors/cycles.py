"""Daily and weekly cycles, and the wander that is left: how real windows differ by more than sampling.

Everything is in one event's standard deviations, with one column a channel. Offsets average zero, so
learning them never moves a channel's level. Nothing is learnt that sampling alone would explain.
"""

from dataclasses import dataclass

import numpy as np

from detectors.arrays import Floats, Ints, Mask

WEEK = 7
_CLEAR_Z = 4.0
"""How far a mean square must stand above sampling, as a normal deviate, before it is believed."""
_LIKELY_Z = 2.0
_MIN_DAYS_FOR_MEDIAN = 5
_MAD_PER_SD = 0.6745  # a normal distribution's median absolute deviation
_MAX_CORRELATION = 0.9
_MAX_INFLATION = 4.0  # of a variance, for having been estimated
_MIN_DAYS_TO_INFLATE = 7
_LIKELY_SHARE = 0.6  # of the variance beyond sampling: a step or ramp that explains this is likely a change
_CLEAR_SHARE = 0.85  # and one that explains this is clearly a change
_MIN_DAY_VARIANCE = 0.003  # for a channel with a rhythm, so that one holiday does not raise an alert
_MIN_SHARE_OF_WIDEST = 0.7  # a channel is taken to stray at least this much of the widest in its family


@dataclass(frozen=True)
class History:
    """Each channel's mean and events in each hour of each day: arrays of days by hours by channels."""

    days: Ints
    means: Floats
    events: Floats


@dataclass(frozen=True)
class Rhythm:
    """Each channel's fitted cycles, and the variance that they leave."""

    offsets: Floats
    """By weekday, hour and channel."""
    day_variance: Floats
    """The long-run variance of a day's mean, beyond sampling."""
    hour_variance: Floats
    """The variance of an hour's mean, beyond sampling."""
    stray_sd: Floats
    """How far an hour strays from its cycle, beyond sampling."""
    level: Floats
    """The history's own mean, with the cycles taken out."""

    is_present: Mask


def fit_rhythm(
    history: History, threshold: Floats, families: Ints, weekly: bool, firing: Mask | None, has_holidays: Mask
) -> Rhythm:
    """Fits cycles and wander. Channels of one family show the same values, so a rhythm in one is in all.

    `firing` is None for a history that is known to be sound. Any other may hold a real change, which
    must not be learnt as wander.
    """
    means, events = history.means, history.events
    if firing is not None and means.shape[1] > 1:  # a change in mid-day would pass for a daily cycle
        in_order = (-1, means.shape[-1])
        hours = _without_a_change(means.reshape(in_order), events.reshape(in_order), _CLEAR_SHARE)
        means = hours.reshape(means.shape)
    weekdays = np.eye(WEEK)[history.days % WEEK]
    weekly = weekly and weekdays.sum(axis=0).max() > 1 and len(history.days) > WEEK
    day_levels, hourly = _days_and_hours(means, events, weekdays if weekly else None)
    day_events = events.sum(axis=1)
    by_weekday, residuals, day_dof = _weekday_offsets(day_levels, day_events, weekdays, weekly)
    doubted = residuals
    if firing is not None:
        doubted = _without_odd_days(_without_a_change(residuals, day_events, _LIKELY_SHARE), day_events)
        plain = _without_odd_days(_without_a_change(residuals, day_events, _CLEAR_SHARE), day_events)
        residuals = _without_trend(np.where(firing, doubted, plain), day_events)
    within_days = means - day_levels[:, None] - hourly[history.days % WEEK]
    offsets = hourly + by_weekday[:, None]
    hour_variance = _hour_variance(within_days, events, hourly, firing is None)
    day_squares = np.sum(day_events * doubted**2, axis=0)
    wanders = (day_dof > 0) & (day_squares > day_dof * _critical(day_dof, _CLEAR_Z))
    is_present = _in_any(families, wanders | (hour_variance > 0) | offsets.any(axis=(0, 1)))
    if means.shape[1] == 1 and weekly:  # daily windows can hide a field's cycle, but holidays still move it
        is_present |= np.any(by_weekday) & has_holidays
    day_variance = _long_run_variance(residuals, day_events, day_dof, threshold) * _in_any(families, wanders)
    squares = np.sum(events * (within_days + doubted[:, None]) ** 2 - (events > 0), axis=(0, 1))
    stray_sd = np.sqrt(np.maximum(squares, 0) / np.maximum(events.sum(axis=(0, 1)), 1))
    widest_sd = np.zeros(families.max() + 1)
    np.maximum.at(widest_sd, families, stray_sd)
    return Rhythm(
        offsets=offsets,
        day_variance=np.maximum(day_variance, _MIN_DAY_VARIANCE) * is_present,
        hour_variance=hour_variance,
        stray_sd=np.maximum(stray_sd, _MIN_SHARE_OF_WIDEST * widest_sd[families]),
        level=_mean(history.means - offsets[history.days % WEEK], events, (0, 1)),
        is_present=is_present,
    )


def _in_any(families: Ints, found: Mask) -> Mask:
    return np.asarray(np.bincount(families, found)[families] > 0)


def _days_and_hours(means: Floats, events: Floats, weekdays: Floats | None) -> tuple[Floats, Floats]:
    """Each day's level, and each hour's offset from it by weekday."""
    hourly: Floats = np.zeros(means.shape[1:])
    for _ in range(3):  # days and hours are fitted in turn, as some hours of some days are empty
        day_levels = _mean(means - hourly, events, 1)
        hourly = _mean(means - day_levels[:, None], events, 0)
    seen, hour_events = events > 0, events.sum(axis=0)
    hour_dof = np.sum(hour_events > 0, axis=0) - 1
    left = means - day_levels[:, None] - hourly
    left_dof = seen.sum(axis=(0, 1)) - seen.any(axis=1).sum(0) - hour_dof
    explained = np.sum(hour_events * hourly**2, axis=0)
    left_squares = np.sum(events * left**2, axis=(0, 1))
    offsets = np.tile(hourly * _shrinkage(explained, hour_dof, left_squares, left_dof), (WEEK, 1, 1))
    if weekdays is not None:  # a weekend's hours may have a shape of their own
        slot_events = np.tensordot(weekdays.T, events, 1)
        slots = np.tensordot(weekdays.T, events * left, 1) / np.maximum(slot_events, 1e-9)
        slot_dof = np.sum(slot_events > 0, axis=(0, 1)) - WEEK - hour_dof
        explained = np.sum(slot_events * slots**2, axis=(0, 1))
        offsets += slots * _shrinkage(explained, slot_dof, left_squares - explained, left_dof - slot_dof)
        return _mean(means - np.tensordot(weekdays, offsets, 1), events, 1), offsets
    return _mean(means - offsets[0], events, 1), offsets


def _weekday_offsets(
    levels: Floats, events: Floats, weekdays: Floats, weekly: bool
) -> tuple[Floats, Floats, Floats]:
    """The offsets, what they leave of each day, and the degrees of freedom in that."""
    days, levels = np.sum(events > 0, axis=0), levels - _mean(levels, events, 0)
    if not weekly:
        return np.zeros((WEEK, levels.shape[1])), levels, days - 1.0
    weekday_events = weekdays.T @ events
    offsets = weekdays.T @ (events * levels) / np.maximum(weekday_events, 1e-9)
    explained, used = np.sum(weekday_events * offsets**2, axis=0), np.sum(weekday_events > 0, axis=0)
    unexplained = np.sum(events * levels**2, axis=0) - explained
    kept = _shrinkage(explained, used - 1, unexplained, days - used)
    residuals = levels - np.where(kept > 0, weekdays @ offsets, 0)
    # Over a typical week, not over the days that happen to have been seen.
    offsets = offsets - _mean(offsets, weekday_events / np.maximum(weekdays.sum(axis=0), 1)[:, None], 0)
    return offsets * kept, residuals, np.where(kept > 0, days - used, days - 1.0)


def _shrinkage(explained: Floats, dof: Ints, unexplained: Floats, left_dof: Ints) -> Floats:
    """How much of some fitted offsets to keep: none unless they beat sampling, and less as noise grows."""
    signal = explained / np.maximum(dof, 1)
    noise = np.where(left_dof > 0, np.maximum(unexplained, 0) / np.maximum(left_dof, 1), 1)
    believed = (dof > 0) & (signal > _critical(dof, _CLEAR_Z)) & (signal > noise * _critical(dof, _LIKELY_Z))
    return np.where(believed, 1 - noise / np.maximum(signal, 1e-9), 0)


def _hour_variance(within_days: Floats, events: Floats, hourly: Floats, is_sound: bool) -> Floats:
    """What the offsets leave within days, plus the error of the offsets themselves."""
    cells = np.sum(events > 0, axis=(0, 1))
    fitted = np.sum(hourly[0] != 0, axis=0) * np.where((hourly == hourly[:1]).all(axis=(0, 1)), 1, WEEK)
    dof = cells - np.any(events > 0, axis=1).sum(axis=0) - fitted
    by_day = np.sum(events * within_days**2, axis=1)
    if not is_sound:  # the days on which an incident began and ended
        by_day = np.minimum(by_day, 2 * np.maximum(np.median(by_day, axis=0), np.sum(events > 0, axis=1)))
    mean_square = np.where(dof > 0, by_day.sum(axis=0) / np.maximum(dof, 1), 1)
    mean_square = np.where(mean_square > _critical(dof, _CLEAR_Z), mean_square, np.minimum(mean_square, 1))
    excess = mean_square * (1 + fitted / np.maximum(cells, 1)) - 1
    return np.asarray(np.maximum(excess, 0) * cells / np.maximum(events.sum(axis=(0, 1)), 1))


def _long_run_variance(residuals: Floats, events: Floats, dof: Floats, threshold: Floats) -> Floats:
    """Treats days as an autoregression of order one, and inflates the result for being an estimate."""
    days = np.maximum(np.sum(events > 0, axis=0), 1)
    usual_events = np.maximum(events.sum(axis=0) / days, 1e-9)
    scaled = residuals * np.sqrt(events)  # of variance 1 under sampling alone
    squares = np.sum(scaled**2, axis=0)
    variance = squares / np.maximum(dof, 1)
    correlation = np.sum(scaled[1:] * scaled[:-1], axis=0) / np.maximum(squares, 1e-12)
    correlation = np.clip(correlation + (1 + 3 * correlation) / days, 0, _MAX_CORRELATION)
    long_run = variance * (1 + (days - dof) / days) * (1 + correlation) / (1 - correlation)
    free = np.maximum(dof / 3, 1)
    inflation = np.minimum(free * np.expm1(2 * threshold / free) / (2 * threshold), _MAX_INFLATION)
    inflation = np.where(days < _MIN_DAYS_TO_INFLATE, 1, inflation)  # else the first days could not alert
    # What sampling explains is known exactly, so only the rest is inflated.
    return np.asarray(inflation * np.maximum(long_run - 1, 0) / usual_events)


def _without_a_change(values: Floats, events: Floats, explains: float) -> Floats:
    """Takes out one step or one ramp, where it explains that share of what moved beyond sampling."""
    if len(values) < 3:
        return np.zeros_like(values)
    residuals = values - _mean(values, events, 0)
    before, moment = np.cumsum(events, axis=0)[:-1], np.cumsum(events * residuals, axis=0)[:-1]
    step_at = np.argmax(moment**2 / np.maximum(before * (events.sum(axis=0) - before), 1e-9), axis=0)
    positions = np.arange(len(values))[:, None]
    squares, sampling = np.sum(events * residuals**2, axis=0), np.sum(events > 0, axis=0)
    excess = squares - sampling * _critical(sampling, _LIKELY_Z)
    best, least = values, squares - np.maximum(explains * excess, _CLEAR_Z**2)
    for shape in (positions > step_at, positions, np.maximum(positions - step_at // 2, 0)):
        left = _without_trend(residuals, events, shape)
        squares = np.sum(events * left**2, axis=0)
        best, least = np.where(squares < least, left, best), np.minimum(squares, least)
    return best


def _without_trend(residuals: Floats, events: Floats, shape: Ints | Mask | None = None) -> Floats:
    """Takes out the best multiple of the shape, by default a straight line."""
    trend = (np.arange(len(residuals))[:, None] if shape is None else shape) * np.ones_like(events)
    trend -= _mean(trend, events, 0)
    variance = np.maximum(_mean(trend**2, events, 0), 1e-9)
    return np.asarray(residuals - trend * _mean(trend * residuals, events, 0) / variance)


def _without_odd_days(residuals: Floats, events: Floats) -> Floats:
    """Pulls in the days of an incident that came and went, judged by the median day."""
    if len(residuals) < _MIN_DAYS_FOR_MEDIAN:
        return residuals
    centred = residuals - np.median(residuals, axis=0)
    usual = np.maximum(np.median(np.abs(centred), axis=0) / _MAD_PER_SD, np.maximum(events, 1) ** -0.5)
    return np.where(np.abs(centred) > _CLEAR_Z * usual, np.sign(centred) * usual, centred)


def _critical(dof: Ints | Floats, z: float) -> Floats:
    """The mean square that chance exceeds as often as a normal exceeds z (Wilson and Hilferty)."""
    spread = 2 / (9 * np.maximum(dof, 1))
    return np.asarray((1 - spread + z * np.sqrt(spread)) ** 3)


def _mean(values: Floats, weights: Floats, axis: int | tuple[int, int]) -> Floats:
    return np.asarray(np.sum(values * weights, axis=axis) / np.maximum(weights.sum(axis=axis), 1e-9))
