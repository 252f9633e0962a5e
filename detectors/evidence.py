"""How much one window says for a change, and how much is enough within a false-alert budget.

A channel is a mean in [0, 1], seen once a window. Arrays have one column a channel and, where a rise
and a fall differ, one row a side. Sizes of shifts are in one event's standard deviations.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from detectors.arrays import Floats, Ints, Mask

SIDES = np.array([[1.0], [-1.0]])
# The least value, over window sizes, of the run length between false alerts over e ** threshold.
_RUN_LENGTH_FACTOR = 5
_OVERSHOOT = 1.166  # Siegmund's correction to the threshold, in standard errors
_MAX_CREDIT = 0.3
_GUARD_MARGIN = 1.15  # settled on the scoreboard's references of 2,000 rows
_MIN_THRESHOLD = 1.0
HEADROOM = 1.5  # past the threshold, so that a change only just large enough does not alert again and again


@dataclass(frozen=True)
class Baseline:
    """What each channel looks like when nothing has changed."""

    mean: Floats
    dispersion: Floats
    """One event's variance over mean * (1 - mean): 1 for a rate."""
    error: Floats
    """The variance of `mean` itself, in units of one event's variance: 1 / rows for independent rows."""

    @property
    def sd(self) -> Floats:
        return np.sqrt(self.dispersion * self.mean * (1 - self.mean))

    @property
    def room_sd(self) -> Floats:
        """How far the mean can rise, and how far it can fall."""
        return np.array([np.pi - arcsine(self.mean), arcsine(self.mean)]) / np.sqrt(self.dispersion)

    def deviation(self, seen: Floats, usual: Floats, events: Floats) -> Floats:
        """On Anscombe's scale, where sampling gives a variance of 1 / events even to a rare share."""
        prior = 3 / 8 * self.dispersion
        first, second = (arcsine((mean * events + prior) / (events + 2 * prior)) for mean in (seen, usual))
        return np.asarray((first - second) / np.sqrt(self.dispersion))

    def floor_sd(self, threshold: Floats) -> Floats:
        """The smallest shift that this baseline can reveal."""
        return np.sqrt(2 * threshold * self.error)


@dataclass(frozen=True)
class Channels:
    """What to watch: each channel's baseline, the shift that matters, and its false-alert budget."""

    reference: Baseline
    effect_sd: Floats
    """The smallest shift worth an alert."""
    false_alerts_per_window: Floats
    tolerance_sd: Floats | float = 0
    """A shift that counts as no change at all."""
    sides: Mask | bool = True
    """Whether a rise, and whether a fall, is worth an alert."""
    faults: Mask | bool = False
    """Whether it shows what clusters of events and seasons do not cause, such as missing values."""
    is_novel: Mask | bool = False
    """Whether it counts what the reference lacks, which no cycle within the reference could explain."""
    self_levelled: Mask | bool = False
    """Whether its level is that of its past windows, and the reference's only a first guess."""
    is_rough: Mask | bool = False
    """Whether it rests on a fitted model, so that its scatter says nothing of the stream's cycles."""
    counts_others: Mask | bool = False
    """Whether its events include some that are not the stream's own, as a share of a wider feed does."""
    tail_margin: float = 0
    """What is added to every threshold on a stream that has heavy tails."""
    metrics: Ints | None = None
    """The same number for channels that look at the same values."""

    @cached_property
    def threshold(self) -> Floats:
        return threshold_for(self.false_alerts_per_window)

    @cached_property
    def is_fault(self) -> Mask:
        return np.broadcast_to(self.faults, self.threshold.shape)

    @cached_property
    def learns_level(self) -> Mask:
        return np.broadcast_to(self.self_levelled, self.threshold.shape)

    def own_events(self, events: Floats) -> Floats:
        """How many events the stream itself had, given each channel's along the last axis."""
        return np.asarray(np.where(self.counts_others, 0, events).max(axis=-1))

    def mean_by_metric(self, values: Floats) -> Floats:
        """For each channel, the mean over those of its metric that are not faults."""
        metric = np.arange(len(values)) if self.metrics is None else self.metrics
        counts = np.bincount(metric, ~self.is_fault)
        return np.asarray(np.bincount(metric, values * ~self.is_fault) / np.maximum(counts, 1))[metric]


@dataclass(frozen=True)
class Evidence:
    """The log likelihood ratio of one event, slope * mean + intercept, for "changed" against "same".

    The ratio is binomial: a normal one overspends the budget many times on rare rates.
    """

    same: Floats
    """The furthest mean that still counts as no change."""
    slope: Floats
    intercept: Floats

    @classmethod
    def for_effect(
        cls,
        baseline: Baseline,
        effect_sd: Floats,
        tolerance_sd: Floats | float,
        threshold: Floats,
        sides: Mask,
    ) -> Evidence:
        """Looks for `effect_sd`, or the floor if that is larger, beyond a band for the baseline's error.

        That error is the same in every window, so without the band a sum would collect it for ever.
        Shifts are taken on the arcsine scale, where a rate's spread does not depend on the rate.
        """
        angle, scale = arcsine(baseline.mean), np.sqrt(baseline.dispersion)
        room_sd = baseline.room_sd
        least_sd = np.minimum(baseline.floor_sd(threshold), room_sd / 2)
        shift_sd = np.maximum(effect_sd, least_sd)
        guard_sd = tolerance_sd + _GUARD_MARGIN * threshold * baseline.error / shift_sd
        possible = sides & (guard_sd + shift_sd < 0.999 * room_sd)
        same, changed = (
            np.where(possible, np.sin((angle + SIDES * scale * sd) / 2) ** 2, 0.5)
            for sd in (guard_sd, guard_sd + shift_sd)
        )
        miss = np.log1p(-changed) - np.log1p(-same)
        return cls(same, (np.log(changed / same) - miss) / baseline.dispersion, miss / baseline.dispersion)

    def of(self, mean: Floats, events: Floats) -> Floats:
        """The log likelihood ratio of that many events."""
        return events * (self.slope * mean + self.intercept)


def surprise(deviate: Floats, tail: Floats | float) -> Floats:
    """How much less likely than 0 a deviate is, in log odds, under Student's t with 1 / `tail` degrees.

    >>> [surprise(np.array([3.0, 10.0]), tail).round(1).tolist() for tail in (1e-9, 1 / 4)]
    [[4.5, 50.0], [2.9, 8.1]]
    """
    return np.asarray((1 + tail) / (2 * tail) * np.log1p(tail * deviate**2))


def arcsine(share: ArrayLike) -> Floats:
    """The scale on which one event's standard deviation is 1, whatever the share."""
    return np.asarray(2 * np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def threshold_for(false_alerts_per_window: Floats) -> Floats:
    """The threshold at which a channel's two sides together stay within this rate."""
    return np.maximum(-np.log(_RUN_LENGTH_FACTOR * false_alerts_per_window / 2), _MIN_THRESHOLD)


def overshoot_credit(shift_z: Floats) -> Floats:
    """How much lower the threshold can be where the shift sought is `shift_z` of a window's standard errors.

    Large steps jump past a threshold, which lengthens the run between false alerts (Siegmund).
    """
    large = np.maximum(shift_z, 2 / _OVERSHOOT)  # where the run length is least
    return np.asarray(np.clip(_OVERSHOOT * large - np.log(large**2 / 2 * _RUN_LENGTH_FACTOR), 0, _MAX_CREDIT))


def accumulate(sums: Floats, firing: Mask, step: Floats, threshold: Floats) -> tuple[Floats, Mask]:
    """One Page-Hinkley step. A sum fires at the threshold and clears at 0."""
    sums = np.maximum(sums + step, 0)
    sums = np.minimum(sums, HEADROOM * threshold)
    return sums, (sums >= threshold) | (firing & (sums > 0))
