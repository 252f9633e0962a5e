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
_MAX_CREDIT = 0.25
_MIN_THRESHOLD = 1.0
_HEADROOM = 1.5  # past the threshold, so that a change only just large enough does not alert again and again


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
    is_abrupt: Mask | bool = False
    """Whether one window is enough, even for a channel with a rhythm."""
    can_learn: Mask | bool = True
    families: Ints | None = None
    """The same number for channels that look at the same values."""

    @cached_property
    def threshold(self) -> Floats:
        return threshold_for(self.false_alerts_per_window)

    @property
    def family(self) -> Ints:
        return np.arange(len(self.effect_sd)) if self.families is None else self.families


@dataclass(frozen=True)
class Evidence:
    """The log likelihood ratio of one event, slope * mean + intercept, for "changed" against "same".

    The ratio is binomial: a normal one overspends the budget many times on rare rates.
    """

    slope: Floats
    intercept: Floats

    @classmethod
    def between(cls, same: Floats, changed: Floats, dispersion: Floats, possible: Mask) -> "Evidence":
        """Weighs two means against each other. A side that is not `possible` gathers no evidence."""
        same, changed = np.where(possible, same, 0.5), np.where(possible, changed, 0.5)
        miss = np.log1p(-changed) - np.log1p(-same)
        return cls((np.log(changed / same) - miss) / dispersion, miss / dispersion)

    @classmethod
    def for_effect(
        cls,
        baseline: Baseline,
        effect_sd: Floats,
        tolerance_sd: Floats | float,
        threshold: Floats,
        sides: Mask,
    ) -> "Evidence":
        """Looks for `effect_sd`, or the floor if that is larger, beyond a band for the baseline's error.

        That error is the same in every window, so without the band a sum would collect it for ever.
        Shifts are taken on the arcsine scale, where a rate's spread does not depend on the rate.
        """
        angle, scale = arcsine(baseline.mean), np.sqrt(baseline.dispersion)
        room_sd = np.array([np.pi - angle, angle]) / scale
        shift_sd = np.maximum(effect_sd, np.minimum(baseline.floor_sd(threshold), room_sd / 2))
        guard_sd = tolerance_sd + threshold * baseline.error / shift_sd
        same = np.sin((angle + SIDES * scale * guard_sd) / 2) ** 2
        changed = np.sin((angle + SIDES * scale * (guard_sd + shift_sd)) / 2) ** 2
        has_room = guard_sd + shift_sd < 0.999 * room_sd
        return cls.between(same, changed, baseline.dispersion, sides & has_room)

    def of(self, mean: Floats, events: Floats) -> Floats:
        """The log likelihood ratio of a whole window."""
        return events * (self.slope * mean + self.intercept)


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
    sums = np.minimum(np.maximum(sums + step, 0), _HEADROOM * threshold)
    return sums, (sums >= threshold) | (firing & (sums > 0))
