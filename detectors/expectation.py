"""What each channel is expected to show, and how that is learnt.

It starts as the reference. A small reference is topped up with calm windows until it can reveal the
effect. Cycles and wander come from the reference's own days, or else from the stream's first weeks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from detectors.cycles import WEEK, History, Rhythm, fit_rhythm
from detectors.evidence import Baseline, Channels

HOURS = 24
SETTLED_DAYS = 28
"""With fewer days than this behind them, thresholds are provisional."""
LEARNING_DAYS = 56
_REFIT_DAYS = frozenset((1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 17, 21, 24, 28, 35, 42, 49, LEARNING_DAYS))
PER_CHANNEL = ("mean", "error", "offsets", "window_variance", "stray_sd", "has_rhythm", "is_steady", "totals")
"""The fields of an `Expectation` whose last axis is the channel."""
_STEADY_DAYS = 14  # once a channel is calm under a fit of this many days, its alerts are not learnt from
_CONSISTENT_Z = 3  # the stream's level is pooled with the reference's if it lies within this
_FEW_HITS = 0.5


class Slot(NamedTuple):
    """Where a window lies in the local calendar. A window longer than a day spans several."""

    day: int
    hour: int = 0
    days: float = 1


class WindowCadence(NamedTuple):
    """How windows map onto the hours and days of the history."""

    windows_per_hour: float = 1
    follows_calendar: bool = True
    """False where each "day" of the history is a whole window, so that weeks mean nothing."""


@dataclass
class Expectation:
    """What has been learnt, all in arrays so that it can be stored. Spreads are in one event's sd."""

    mean: Floats
    error: Floats
    offsets: Floats
    window_variance: Floats
    """What each window adds to sampling, for a sum that collects many of them."""
    stray_sd: Floats
    has_rhythm: Mask
    is_steady: Mask
    fitted_days: Ints
    reference_days: Floats
    """How many days the reference spans; 0 if that is not known."""
    days: Ints
    totals: Floats
    """By day, hour and channel while learning: the sums of events * mean, and of events."""

    @classmethod
    def of(cls, reference: Baseline, hours: int) -> "Expectation":
        """The reference as it stands, with nothing learnt yet."""
        channels = len(reference.mean)
        return cls(
            mean=reference.mean,
            error=reference.error,
            offsets=np.zeros((WEEK, hours, channels), np.float32),
            window_variance=np.zeros(channels),
            stray_sd=np.zeros(channels),
            has_rhythm=np.zeros(channels, bool),
            is_steady=np.zeros(channels, bool),
            fitted_days=np.array(0),
            reference_days=np.array(0.0),
            days=np.zeros(0, np.int64),
            totals=np.zeros((0, 2, hours, channels), np.float32),
        )

    @property
    def is_provisional(self) -> bool:
        return bool(self.fitted_days < SETTLED_DAYS)

    def offset(self, slot: Slot) -> Floats:
        """How far the cycles move each channel's mean in that slot."""
        if slot.days <= 1:
            return np.asarray(self.offsets[slot.day % WEEK, slot.hour])
        return np.asarray(self.offsets[(slot.day + np.arange(round(slot.days))) % WEEK, 0].mean(axis=0))

    def effective_events(self, events: Floats) -> Floats:
        """How many independent events a window is worth, given the wander."""
        return events / (1 + events * self.window_variance)

    def top_up(self, which: Mask, mean: Floats, events: Floats) -> None:
        """Pools a window into those channels' baselines."""
        weight = np.where(which, events, 0) * self.error
        self.mean, self.error = (self.mean + weight * mean) / (1 + weight), self.error / (1 + weight)

    def record(self, day: int, hour: int, mean: Floats, events: Floats) -> None:
        """Adds a window to the history from which cycles are fitted."""
        if day not in self.days:
            self.days = np.append(self.days, day)
            self.totals = np.concatenate([self.totals, np.zeros((1, *self.totals.shape[1:]), np.float32)])
        self.totals[np.argmax(self.days == day), :, hour] += (events * mean, events)

    def is_refit_due(self, day: int) -> bool:
        """Whether to fit before this day: fits are made when a day ends, less often as the days add up."""
        days = len(self.days)
        return days in _REFIT_DAYS and days > int(self.fitted_days) and day not in self.days

    def history(self, reference: Baseline) -> History:
        """The days so far, with events discounted where sampling is noisier than the reference's normal."""
        order = np.argsort(self.days)
        sums, events = self.totals[order].astype(float).transpose(1, 0, 2, 3)
        by_day = np.clip(sums.sum(axis=1) / np.maximum(events.sum(axis=1), 1e-9), 0, 1)
        usual = reference.mean * (1 - reference.mean)
        widest = np.maximum(usual, np.max(by_day * (1 - by_day), axis=0))
        hits = widest * events.sum(axis=(0, 1)) / np.maximum(np.sum(events > 0, axis=(0, 1)), 1)
        discount = usual / widest * hits / (hits + _FEW_HITS)
        return History(self.days[order], sums / np.maximum(events, 1e-9) / reference.sd, events * discount)

    def stop_learning(self) -> None:
        """Keeps the present fit for good, and drops the history."""
        self.fitted_days = np.maximum(self.fitted_days, LEARNING_DAYS)
        self.days, self.totals = self.days[:0], self.totals[:0]


def learn(expected: Expectation, channels: Channels, cadence: WindowCadence, firing: Mask | None) -> Mask:
    """Fits the days so far, and says which channels changed. `firing` is None for the reference's days."""
    reference = channels.reference
    history = expected.history(reference)
    history.events[..., ~np.broadcast_to(channels.can_learn, reference.mean.shape)] = 0
    weekly, has_holidays = cadence.follows_calendar, ~np.asarray(channels.is_abrupt)
    rhythm = fit_rhythm(history, channels.threshold, channels.family, weekly, firing, has_holidays)
    is_firing = np.zeros_like(expected.is_steady) if firing is None else firing
    # Once a channel has been calm under a fair fit, its alert must not teach that the change is normal.
    is_frozen = expected.is_steady & is_firing
    changes = channels.can_learn & ~is_frozen & (rhythm.is_present | expected.has_rhythm)
    expected.is_steady = expected.is_steady | (~is_firing & (expected.fitted_days >= _STEADY_DAYS))
    hours = np.sum(history.events > 0, axis=(0, 1)) / np.maximum(np.any(history.events > 0, axis=1).sum(0), 1)
    per_window = np.maximum(rhythm.day_variance * hours, rhythm.hour_variance) * cadence.windows_per_hour
    mean, error = _level(expected, reference, rhythm, history, firing)
    expected.mean = np.where(changes, mean, expected.mean)
    expected.error = np.where(changes, error, expected.error)
    expected.offsets = np.where(changes, rhythm.offsets * reference.sd, expected.offsets).astype(np.float32)
    expected.window_variance = np.where(changes, per_window, expected.window_variance)
    expected.stray_sd = np.where(changes, rhythm.stray_sd, expected.stray_sd)
    expected.has_rhythm = np.where(changes, rhythm.is_present, expected.has_rhythm)
    expected.fitted_days = np.array(len(history.days))
    return np.asarray(changes)


def _level(
    expected: Expectation, reference: Baseline, rhythm: Rhythm, history: History, firing: Mask | None
) -> tuple[Floats, Floats]:
    """The reference's mean is only as sure as its days are many. Calm days of the stream add to them."""
    days = np.maximum(np.any(history.events > 0, axis=1).sum(axis=0), 1)
    events = np.maximum(expected.totals[:, 1].sum(axis=(0, 1)), 1)
    # With no timestamps, a reference is taken to span as many days as the stream needs for that many rows.
    spanned = np.where(expected.reference_days > 0, expected.reference_days, days / events / reference.error)
    by_weekday = rhythm.offsets.mean(axis=1)
    daily_variance = rhythm.offsets.var(axis=1).mean(0)
    unseen_cycle = (spanned < WEEK) * by_weekday.var(axis=0) + (spanned < 1) * daily_variance
    error = reference.error + (rhythm.day_variance + unseen_cycle) / np.maximum(spanned, 1)
    if firing is None:
        return reference.mean, error
    stream_error = 1 / events + (rhythm.day_variance + (days < WEEK) * by_weekday.var(axis=0)) / days
    gap = rhythm.level - reference.mean / reference.sd
    pooled = ~firing & (gap**2 < _CONSISTENT_Z**2 * (error + stream_error)) & (len(history.days) >= WEEK)
    weight = np.where(pooled, error / (error + stream_error), 0)
    return reference.mean + weight * gap * reference.sd, error * (1 - weight)
