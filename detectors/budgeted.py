"""Page-Hinkley sums whose thresholds follow from a false-alert budget.

Each channel has four sums: for a rise and a fall, each of two sizes. Windows of one day share that day's
luck, so a sum weighs them as one block, by how far the stream's own past days have strayed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints, Mask, ratio
from detectors.evidence import HEADROOM, SIDES, Channels, Evidence, arcsine, overshoot_credit, surprise
from detectors.expectation import SETTLED_DAYS, Expectation, fit, hour_scatter, is_restless
from detectors.history import HOURS, WEEK, History, Slot
from detectors.opening import YOUNG_DAYS, Opening

State = Mapping[str, NDArray[Any]]
WHOLE_STREAM = frozenset(
    ("days", "is_reference", "windows_today", "days_seen", "windows_seen", "block_day", *vars(Opening()))
)
"""The arrays of a state that have no axis of channels."""
SUSPECT = 1 / 3
"""A channel past this part of its threshold is not refitted, lest it learn a change as normal."""
_SIZES = np.array([1, 2])[:, None, None]
_MIN_Z_FOR_TWICE = 5.5  # twice the effect, in a window's standard errors
_TINY = 1e-9
# These were settled on the scoreboard's simulated and tuned streams. Spreads are those of a day.
_SHIFT_IN_SPREADS = 2.0
_TOLERANCE_IN_SPREADS = 0.3
_MOST_OF_THE_ROOM = 0.7  # between a mean and 0 or 1, that a shift may take
_TAIL = 1 / 4  # Student's t has four degrees of freedom where sampling explains nothing
_ODD_DAY_SD = 0.1  # what the tails allow for days unlike any in the history
_MOST_A_WINDOW = 5.3  # log odds of 200 to 1, which is about all that a history can vouch for
_WEEKS_TOGETHER = 4  # a longer window counts as several that share no luck
_RECENT_DECAY = 0.7
_DIFFERS_BY_CHANCE = 0.005  # of the windows, for each of two tests


class Cadence(NamedTuple):
    """How windows map onto the hours and days of the history."""

    windows_per_hour: float = 1
    hours: int = HOURS
    """1 for windows of a day or more."""
    is_weekly: bool = True
    """False where each "day" of the history is a whole window, so that weeks mean nothing."""
    weeks: float = 1
    """How many a window holds, and 1 for shorter ones."""


@dataclass
class _Sums:
    """By size, side and channel."""

    sums: Floats
    firing: Mask
    held: Floats
    """What the sums would be with no allowance for cycles, while it is not known whether there are any."""
    before_block: Floats
    block: Floats
    """Totals of the windows that are being weighed as one: events times mean, events, events squared."""
    run: Floats
    """Totals of the windows that raised the sum since it was last 0: events times mean, and events."""
    recent: Floats
    """By channel, fading totals of the last few windows."""
    block_day: Ints

    @classmethod
    def empty(cls, channels: int) -> _Sums:
        shape = (2, 2, channels)
        sums, block, run = np.zeros(shape), np.zeros((3, *shape)), np.zeros((2, *shape))
        return cls(sums, sums > 0, sums, sums, block, run, np.zeros((3, channels)), np.array(0))

    def end_blocks(self, which: Mask | bool = True) -> None:
        self.before_block = np.where(which, self.sums, self.before_block)
        self.block, self.run = np.where(which, 0, self.block), self.run * (self.sums > 0)


class BudgetedPageHinkley:
    """Watches many channels for a lasting shift, one window at a time.

    >>> from detectors import Baseline
    >>> approvals = Baseline(mean=np.array([0.3]), dispersion=np.array([1.0]), error=np.array([1 / 5000]))
    >>> test = BudgetedPageHinkley(Channels(approvals, np.array([0.1]), np.array([0.001])))
    >>> [bool(test.update(np.array([rate]), np.array([500]))[0]) for rate in (0.31, 0.29, 0.4, 0.4)]
    [False, False, True, True]
    """

    def __init__(self, channels: Channels, state: State | None = None, cadence: Cadence | None = None):
        self._channels, self._cadence, self.threshold = channels, cadence or Cadence(), channels.threshold
        size, hours = len(self.threshold), self._cadence.hours
        self._own, self._opening = _resumed(_Sums.empty(size), state), _resumed(Opening(), state)
        self._history = _resumed(History.empty(size, hours), state)
        self.expected = _resumed(Expectation.of(channels.reference, hours), state)
        self._sides, self._is_novel = (
            np.broadcast_to(channels.sides, (2, size)),
            np.broadcast_to(channels.is_novel, size),
        )
        self._is_long = self._cadence.weeks > _WEEKS_TOGETHER
        self._critical_z = -scipy.special.ndtri(_DIFFERS_BY_CHANCE / 2 / size)
        self.differs: Mask = np.zeros(size, bool)
        """Whether the newest windows differ by more than sampling and the effect, alert or no alert."""
        self._prepare()

    @property
    def sums(self) -> Floats:
        """By size, side and channel."""
        return self._own.sums

    @property
    def gathered(self) -> Floats:
        """The sums, with what is being held back of a stream's first windows."""
        return np.maximum(self._own.sums, self._own.held)

    @property
    def firing(self) -> Mask:
        """By size, side and channel."""
        return self._own.firing

    @property
    def is_provisional(self) -> bool:
        return bool(self.expected.fitted_days.max() < SETTLED_DAYS)

    @property
    def is_restless(self) -> bool:
        """Whether the stream's hours or days differ by more than sampling."""
        return bool(self._opening.is_restless)

    @property
    def lasting_variance(self) -> Floats:
        """What each window adds to sampling, for a sum that weighs every window by itself."""
        expected, cadence = self.expected, self._cadence
        by_day = (expected.day_variance + (_ODD_DAY_SD / 2) ** 2 * self.is_restless) * expected.together
        return np.asarray((by_day * cadence.hours + expected.hour_variance) * cadence.windows_per_hour)

    def state(self) -> State:
        """The arrays to store, from which the constructor resumes."""
        parts = self._own, self._opening, self._history, self.expected
        return {name: np.array(values) for part in parts for name, values in vars(part).items()}

    def study(self, slots: Sequence[Slot], means: Floats, events: Floats, pooled: Floats) -> None:
        """Starts the history with the reference's own hours or days. `pooled` is of all those together."""
        means, events = _measured(means, events)
        self._history.window_bias = np.nan_to_num(
            ratio(np.sum(means * events, axis=0), events.sum(axis=0)) - pooled
        )
        for slot, mean, count in zip(slots, means, events, strict=True):
            if self._history.is_new_day(slot):
                self._turn_to(slot, may_fit=self._cadence.hours > 1)
            self._history.record(slot, mean - self._channels.reference.mean, count, count, is_reference=True)
        self._opening.note(float(self._channels.own_events(events).sum()), is_matching=False)
        self._refit(ends_day=False)  # the stream may go on within the reference's last day

    def update(self, mean: Floats, events: Floats, slot: Slot | None = None) -> Mask:
        """Takes one window, and says which channels fire after it. One with no value does not move."""
        own, (mean, events) = self._own, _measured(mean, events)
        if slot:
            self._turn_to(slot)
        if not slot or slot.day != own.block_day:
            own.end_blocks()
            own.block_day = np.array(slot.day if slot else 0)
        level = mean - self.expected.offset(slot) if slot else mean
        self._note_difference(level, events)
        # In small windows a sum for twice the effect is no quicker, and would only spend budget.
        counted = np.array([[events] * 2, [events * (events >= self._worth_twice)] * 2])
        if slot and self._cadence.is_weekly:
            level = self._allowing_for_cycles(level, mean, counted, slot)
        totals = np.array([counted * level, counted, counted**2])
        own.block = own.block + totals
        evidence = self._evidence_of_block() * self._credit(events)
        # Later days of a run repeat its first in part, but one day by itself counts in full.
        sums = np.maximum(own.before_block + evidence / self.expected.together, evidence)
        # A sum that can no longer gather evidence could never fall either.
        sums = sums * (self._evidence.slope != 0)
        sums[1] *= sums[0] > 0
        own.run = own.run + totals[:2] * (sums > own.sums)
        own.sums = np.clip(sums, 0, HEADROOM * self.threshold)
        own.firing = (own.sums >= self.threshold) | (own.firing & (own.sums > 0))
        own.end_blocks((own.sums != sums) | (own.sums == 0))
        return np.asarray(own.firing.any(axis=(0, 1)))

    def learn(self, mean: Floats, events: Floats, slot: Slot, calm: Mask) -> None:
        """Adds a judged window to the history of the `calm` channels."""
        mean, events = _measured(mean, events)
        if self._is_long:  # its spread is that of the reference's weeks
            events = events * self._channels.learns_level
        # A night that alerts must still teach its hours, or it would alert every night.
        for_hour = events * (calm | (self._is_young & ~self._is_novel))
        self._history.record(slot, mean - self._channels.reference.mean, events * calm, for_hour)
        is_matching = self._cadence.windows_per_hour > 1 and calm.all() and not self.differs.any()
        self._opening.note(float(self._channels.own_events(events)), bool(is_matching))

    def take_as_restless(self) -> None:
        """For when other channels of the same stream have shown it."""
        if not self.is_restless:
            self._opening.is_restless = np.array(True)
            if len(self._history.days):
                self._refit(ends_day=False)
            self._prepare()

    def take_as_steady(self) -> None:
        """For when other channels of the same stream are like the reference."""
        self._opening.has_matched = np.array(True)

    def reset(self, which: Mask) -> None:
        """Clears the sums and the alerts of those channels."""
        self._own.sums, self._own.firing = np.where(which, 0, self.sums), self.firing & ~which
        self._own.end_blocks(which)

    def _evidence_of_block(self) -> Floats:
        own, expected, (total, events, squares) = self._own, self.expected, self._own.block
        mean, windows = total / np.maximum(events, _TINY), events**2 / np.maximum(squares, _TINY)
        by_hour = expected.hour_variance * self._cadence.windows_per_hour / np.maximum(windows, 1)
        worth = events / (1 + events * (expected.day_variance + by_hour))
        evidence = self._evidence.of(mean, worth)
        is_unknown = (
            self._cadence == Cadence(1, 1)
            and self._opening.events
            and not self._opening.is_steady(self._history)
        )
        if self.is_restless or is_unknown:
            evidence = np.minimum(evidence, self._most_with_heavy_tails(mean, events, worth, windows))
        if np.any(is_back := own.firing & (evidence < 0)):
            # The end of a large change is plain much sooner than the absence of a small one.
            size_sd = self._baseline.deviation(
                own.run[0] / np.maximum(own.run[1], _TINY), expected.mean, own.run[1]
            )
            reach_sd = np.minimum(np.abs(size_sd), _MOST_OF_THE_ROOM * self._baseline.room_sd)
            of_end = self._evidence_for(np.maximum(reach_sd, self._shift_sd)).of(mean, worth)
            if self.is_restless:  # one odd day is no more the end of a change than the start of one
                of_end, evidence = (
                    np.maximum(each, -_MOST_A_WINDOW * windows) for each in (of_end, evidence)
                )
            of_end *= np.where(np.abs(size_sd) > 3 * self._shift_sd[0], expected.together, 1)
            evidence = np.where(is_back, np.minimum(evidence, of_end), evidence)
        return evidence

    def _most_with_heavy_tails(self, mean: Floats, events: Floats, worth: Floats, windows: Floats) -> Floats:
        is_fault, heaviness = self._channels.is_fault, self.expected.heaviness
        variance = 1 / np.maximum(worth, _TINY) + _ODD_DAY_SD**2 * heaviness * ~is_fault
        beyond_sd = np.maximum(SIDES * self._baseline.deviation(mean, self._evidence.same, events), 0)
        tail = np.maximum(_TAIL * heaviness * (1 - 1 / np.maximum(events * variance, 1)), _TINY)
        most = np.where(tail > 1000 * _TINY, surprise(beyond_sd / np.sqrt(variance), tail), np.inf)
        # A fault in most of the events is no odd day.
        cap = _MOST_A_WINDOW / heaviness * windows * np.maximum(beyond_sd * is_fault, 1)
        return np.asarray(np.minimum(most, cap))

    def _credit(self, events: Floats) -> Floats:
        """Where steps are large, or hours move as one, a sum has fewer chances to fire by chance."""
        day_share = self.expected.day_share
        overshoot = overshoot_credit(self._shift_sd[0] * np.sqrt(events)) * (1 - day_share) * (_SIZES == 1)
        # A small reference's own error is in every window, and uses that room up.
        overshoot = np.maximum(overshoot - 2 * events * self._channels.reference.error, 0)
        credit = np.minimum(overshoot + day_share * np.log(self._cadence.hours), self.threshold / 2)
        credit = credit - self._channels.tail_margin * self.is_restless
        return np.asarray(
            self.threshold / (self.threshold - credit) * max(self._cadence.weeks / _WEEKS_TOGETHER, 1)
        )

    def _note_difference(self, level: Floats, events: Floats) -> None:
        own, channels, now = self._own, self._channels, np.array([events * level, events, events])
        own.recent = own.recent * [[_RECENT_DECAY], [_RECENT_DECAY], [_RECENT_DECAY**2]] + now
        totals, counts, spreads = np.stack([now, own.recent], axis=1)
        worth = counts**2 / np.maximum(spreads, _TINY)
        deviation = self._baseline.deviation(totals / np.maximum(counts, _TINY), self.expected.mean, worth)
        by_chance = self._critical_z * np.sqrt(1 / np.maximum(worth, _TINY) + self._sampling_error)
        is_large = np.abs(deviation) > np.maximum(channels.effect_sd, by_chance) + channels.tolerance_sd
        self.differs = np.any(is_large & np.where(deviation > 0, *self._sides), axis=0)

    def _allowing_for_cycles(self, level: Floats, mean: Floats, events: Floats, slot: Slot) -> Floats:
        own, usual = self._own, self.expected.mean
        days = np.where(self._is_novel, np.inf, self.expected.fitted_days)
        is_within = self._channels.mean_by_metric(mean * self._is_novel) == 0
        is_slice = (mean == 1) & (events[0, 0] > 1) & (usual < 0.5) & is_within
        allowed_sd = self._opening.allowance_sd(
            self._history, slot, days, is_slice, self._cadence.windows_per_hour > 1
        )
        if not allowed_sd.any():
            if own.held.any():  # the stream has turned out to be steady, so its first windows count after all
                own.sums, own.held = self.gathered, np.zeros_like(own.held)
                own.end_blocks()
            return level
        is_unknown = not (self.is_restless or self._opening.is_steady(self._history))
        own.held = np.clip(own.held + self._evidence.of(level, events), 0, self.threshold) * is_unknown
        reach = allowed_sd * np.sqrt(self._baseline.dispersion)
        rest = arcsine(level) - np.clip(arcsine(level) - arcsine(usual), -reach, reach)
        return np.where((allowed_sd > 0) & ~self.firing, np.sin(rest / 2) ** 2, level)

    def _turn_to(self, slot: Slot, may_fit: bool = True) -> None:
        """Fits when a day has ended, less often as the days add up, and more often during the first."""
        history = self._history
        days, windows = int(history.days_seen), int(history.windows_seen)
        if not history.is_new_day(slot):
            if days == 1 and (not history.windows_today[slot.hour] or windows.bit_count() == 1):
                self._refit(ends_day=False)
        elif history.today.any():
            if may_fit and (days <= 2 * WEEK or days % WEEK == 0):
                self._refit(ends_day=True)
            else:
                history.end_day(hour_scatter(history, self._channels, self.expected))

    def _refit(self, ends_day: bool) -> None:
        history, channels, old = self._history, self._channels, self.expected
        self._opening.is_restless = np.array(self.is_restless or is_restless(history, channels, old))
        if ends_day:
            history.end_day(hour_scatter(history, channels, old))
        new = fit(history, channels, self._cadence.is_weekly, self.is_restless)
        if self._is_long:
            new.together = np.ones_like(new.together)
        is_young = self.is_restless & (old.fitted_days < YOUNG_DAYS)
        is_calm = is_young | (self.sums.max(axis=(0, 1)) < SUSPECT * self.threshold)
        # A fit from before an upgrade has no history behind it, and stands until there is some.
        is_better = is_calm & (new.fitted_days >= np.minimum(old.fitted_days, 2 * WEEK))
        pairs = zip(vars(new).values(), vars(old).values(), strict=True)
        self.expected = Expectation(*(np.where(is_better, *pair) for pair in pairs))
        self._own.end_blocks()
        self._prepare()

    def _prepare(self) -> None:
        """Works out what follows from the expectation."""
        channels, expected = self._channels, self.expected
        mean, self._spread_sd = np.clip(expected.mean, 1e-12, 1 - 1e-12), np.sqrt(expected.day_variance)
        self._baseline = replace(channels.reference, mean=mean, error=expected.error)
        self.has_spread = bool(
            self.is_restless or expected.day_variance.any() or expected.hour_variance.any()
        )
        self._sampling_error = np.minimum(expected.error, channels.reference.error)
        self._is_young = self.is_restless & (expected.fitted_days < YOUNG_DAYS)
        by_spread = np.minimum(
            _SIZES * _SHIFT_IN_SPREADS * self._spread_sd, _MOST_OF_THE_ROOM * self._baseline.room_sd
        )
        self._shift_sd = np.maximum(_SIZES * channels.effect_sd, by_spread)
        self._evidence = self._evidence_for(self._shift_sd)
        self._worth_twice = (_MIN_Z_FOR_TWICE / (2 * channels.effect_sd)) ** 2 * (not self.is_restless)
        self.floor_sd = np.maximum(
            self._baseline.floor_sd(self.threshold), _SHIFT_IN_SPREADS * self._spread_sd
        )
        """The smallest shift that each channel's baseline and spread let it reveal."""

    def _evidence_for(self, shift_sd: Floats) -> Evidence:
        tolerance_sd = self._channels.tolerance_sd + _TOLERANCE_IN_SPREADS * self._spread_sd
        return Evidence.for_effect(self._baseline, shift_sd, tolerance_sd, self.threshold, self._sides)


def _resumed[Part: (History, Expectation, Opening, _Sums)](fresh: Part, state: State | None) -> Part:
    return type(fresh)(**{own.name: state[own.name].copy() for own in fields(fresh)}) if state else fresh


def _measured(mean: Floats, events: Floats) -> tuple[Floats, Floats]:
    has_value = ~np.isnan(mean)
    return np.where(has_value, mean, 0), np.where(has_value, events, 0)
