"""Page-Hinkley sums whose thresholds follow from a false-alert budget.

Each channel has four sums: a rise and a fall, each near and far. The near sums allow for wander, so noise
makes them insensitive. The far sums do not: they fire on what lies well beyond the usual straying.
Where there is no rhythm they look for twice the effect, which finds larger changes sooner.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Mask, ratio
from detectors.evidence import SIDES, Baseline, Channels, Evidence, accumulate, overshoot_credit
from detectors.expectation import HOURS, LEARNING_DAYS, SETTLED_DAYS, Expectation, Slot, WindowCadence, learn

State = Mapping[str, NDArray[Any]]
# The fewest windows in which a channel with a rhythm can fire, so that one odd window raises nothing.
_NEAR_WINDOWS = 3
_FAR_WINDOWS = 2
_MIN_FAR_SD = 0.6  # a far sum looks for a shift past this,
_FAR_STRAYS = 4.5  # and past this multiple of the channel's usual straying
_FAR_WIDTH_SD = 0.2  # how far "same" and "changed" lie to either side of that bound
_WIDE_ROOM_SD = 2.5
_MIN_Z_FOR_TWICE = 5.5  # twice the effect, in a window's standard errors
_ROUNDING = 1 + 1e-9  # so that capped steps still add up to the threshold


class BudgetedPageHinkley:
    """Watches many channels for a lasting shift, one window at a time.

    >>> from detectors import Baseline
    >>> approvals = Baseline(mean=np.array([0.3]), dispersion=np.array([1.0]), error=np.array([1 / 5000]))
    >>> test = BudgetedPageHinkley(Channels(approvals, np.array([0.1]), np.array([0.001])))
    >>> [bool(test.update(np.array([rate]), np.array([500]))[0]) for rate in (0.31, 0.29, 0.4, 0.4)]
    [False, False, True, True]
    """

    def __init__(
        self,
        channels: Channels,
        state: State | None = None,
        cadence: WindowCadence | None = None,
        hours: int = HOURS,
    ):
        self._channels, self._cadence = channels, cadence or WindowCadence()
        self.threshold = channels.threshold
        self._worth_twice = (_MIN_Z_FOR_TWICE / (2 * channels.effect_sd)) ** 2
        shape = (2, 2, len(self.threshold))
        if state:
            arrays = {field.name: state[field.name].copy() for field in fields(Expectation)}
            self.expected = Expectation(**arrays)
        else:
            self.expected = Expectation.of(channels.reference, hours)
        self.sums: Floats = state["sums"] if state else np.zeros(shape)
        self.firing: Mask = state["firing"] if state else np.zeros(shape, bool)
        self._prepare()

    def state(self) -> State:
        """The arrays to store, from which the constructor resumes."""
        return {"sums": self.sums, "firing": self.firing, **vars(self.expected)}

    def study(self, slots: Sequence[Slot], means: Floats, events: Floats, by_day: bool) -> None:
        """Learns from the reference's own hours or days. Too few of them only start the stream's history.

        `by_day` says that they are days, where a window is longer than one.
        """
        expected = self.expected
        for slot, mean, count in zip(slots, *_measured(means, events), strict=True):
            expected.record(slot.day, slot.hour, mean, count)
        expected.reference_days = np.array(float(len(expected.days)))
        enough = len(expected.days) >= SETTLED_DAYS
        if enough or not by_day:
            cadence = WindowCadence(1 / slots[0].days) if by_day else self._cadence
            learn(expected, self._channels, cadence, None)
        if enough:
            expected.stop_learning()
        elif by_day:
            expected.days, expected.totals = expected.days[:0], expected.totals[:0]
        self._prepare()

    def update(self, mean: Floats, events: Floats, slot: Slot | None = None) -> Mask:
        """Takes one window, and says which channels fire after it. One with no value does not move."""
        if slot and self.expected.is_refit_due(self._day(slot)):
            self._refit()
        step = self._step(mean, events, slot)
        self.sums, self.firing = accumulate(self.sums, self.firing, step, self.threshold)
        return np.asarray(self.firing.any(axis=(0, 1)))

    def learn(self, mean: Floats, events: Floats, slot: Slot, calm: Mask) -> None:
        """Adds a judged window to the history of cycles and, for `calm` channels, to a small baseline."""
        expected = self.expected
        if expected.fitted_days < LEARNING_DAYS:
            taught = np.where(expected.is_steady & ~calm, 0, events)
            expected.record(self._day(slot), slot.hour, *_measured(mean, taught))
        if (topped_up := self._wants_more & calm & (events > 0)).any():
            expected.top_up(topped_up, *_measured(mean, events))
            self._prepare()

    def reset(self, which: Mask) -> None:
        """Clears the sums and the alerts of those channels."""
        self.sums, self.firing = np.where(which, 0, self.sums), self.firing & ~which

    def _step(self, mean: Floats, events: Floats, slot: Slot | None) -> Floats:
        mean, events = _measured(mean - self.expected.offset(slot) if slot else mean, events)
        # In small windows a sum for twice the effect is no quicker, and would only spend budget.
        far_events = np.where(self.expected.has_rhythm | (events >= self._worth_twice), events, 0)
        by_reach = np.array([self.expected.effective_events(events), far_events])[:, None]
        credit = overshoot_credit(self._shift_sd * np.sqrt(events)) * ~self.expected.has_rhythm
        step = self._evidence.of(mean, by_reach)
        step[0] *= self.threshold / (self.threshold - credit)
        return np.asarray(np.minimum(step, self._largest_step))

    def _refit(self) -> None:
        """Fits the days so far, and drops the sums that the last of them no longer bears out."""
        expected, firing = self.expected, np.asarray(self.firing.any(axis=(0, 1)))
        changed = learn(expected, self._channels, self._cadence, firing)
        self._prepare()
        support = sum(
            self._step(ratio(sums, events), events, Slot(int(expected.days[-1]), hour))
            for hour, (sums, events) in enumerate(expected.totals[-1].transpose(1, 0, 2))
        )
        self.reset(changed & (support <= 0))
        if expected.fitted_days >= LEARNING_DAYS:
            expected.stop_learning()

    def _day(self, slot: Slot) -> int:
        return slot.day if self._cadence.follows_calendar else len(self.expected.days)

    def _prepare(self) -> None:
        """Works out what follows from the expectation, which changes only while it is being learnt."""
        channels, expected = self._channels, self.expected
        mean = np.clip(expected.mean, 1e-12, 1 - 1e-12)
        baseline = replace(channels.reference, mean=mean, error=expected.error)
        sides = np.broadcast_to(channels.sides, (2, len(self.threshold)))
        effect_sd, tolerance_sd, cyclic = channels.effect_sd, channels.tolerance_sd, expected.has_rhythm
        near = Evidence.for_effect(baseline, effect_sd, tolerance_sd, self.threshold, sides)
        twice = Evidence.for_effect(baseline, 2 * effect_sd, tolerance_sd, self.threshold, sides & ~cyclic)
        far = _far_evidence(baseline, expected.stray_sd, sides & cyclic)
        self._evidence = Evidence(
            np.array([near.slope, far.slope + twice.slope]),
            np.array([near.intercept, far.intercept + twice.intercept]),
        )
        self._shift_sd = np.abs(near.slope) * baseline.sd
        fewest = np.where(cyclic & ~np.asarray(channels.is_abrupt), [[_NEAR_WINDOWS], [_FAR_WINDOWS]], 1)
        fewest[1] += 2 * (expected.stray_sd > _MIN_FAR_SD / 2)  # such a channel's odd windows come in runs
        self._largest_step = (_ROUNDING * self.threshold / fewest)[:, None]
        self.floor_sd = baseline.floor_sd(self.threshold)
        # A baseline that wanders is never sure enough, and topping it up for ever would follow any drift.
        self._wants_more = (self.floor_sd > effect_sd) & ~cyclic


def _far_evidence(baseline: Baseline, stray_sd: Floats, sides: Mask) -> Evidence:
    """For lying several times as far out as the channel usually strays, where there is room for that."""
    room_sd = np.array([1 - baseline.mean, baseline.mean]) / baseline.sd
    # A share of a tenth, such as an outer bin's, can still show that nearly every event has moved into it.
    utmost_sd = np.where(room_sd > _WIDE_ROOM_SD, room_sd - 1.25 * _FAR_WIDTH_SD, np.inf)
    bound_sd = np.maximum(_MIN_FAR_SD, np.minimum(_FAR_STRAYS * stray_sd, utmost_sd))
    same = baseline.mean + SIDES * (bound_sd - _FAR_WIDTH_SD) * baseline.sd
    changed = baseline.mean + SIDES * (bound_sd + _FAR_WIDTH_SD) * baseline.sd
    return Evidence.between(same, changed, baseline.dispersion, sides & (changed > 0) & (changed < 1))


def _measured(mean: Floats, events: Floats) -> tuple[Floats, Floats]:
    has_value = ~np.isnan(mean)
    return np.where(has_value, mean, 0), np.where(has_value, events, 0)
