"""Watches, laid side by side so that one detector updates all their channels at once."""

import json
from collections.abc import Callable, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detectors.arrays import Floats, Mask
from detectors.evidence import Baseline, Channels
from stream.metrics.keys import Key
from stream.metrics.watch import Watch


class ChannelBank:
    """Watches are numbered by their place in `watches`, which is never stored."""

    def __init__(self, watches: Sequence[Watch], false_alerts_each: float, tail_margin: float) -> None:
        self.watches = watches
        self._sizes = [len(watch.effect_sd) for watch in self.watches]
        self._bounds = np.cumsum([0, *self._sizes])
        self.only_suspects = self._each(lambda watch: watch.only_suspects)
        self.channels = Channels(
            reference=Baseline(
                self._each(lambda watch: watch.reference.mean),
                self._each(lambda watch: watch.reference.dispersion),
                self._each(lambda watch: watch.reference.error),
            ),
            effect_sd=self._each(lambda watch: watch.effect_sd),
            false_alerts_per_window=false_alerts_each
            * self._each(lambda watch: watch.weight * watch.budget_shares),
            tolerance_sd=self._each(lambda watch: watch.tolerance_sd),
            sides=np.repeat(np.array([watch.sides for watch in watches]).T, self._sizes, axis=1),
            faults=self._each(lambda watch: watch.is_fault),
            is_novel=self._each(lambda watch: watch.is_novel),
            self_levelled=self._each(lambda watch: watch.level_from != "reference"),
            is_rough=self._each(lambda watch: watch.is_rough),
            counts_others=self._each(lambda watch: watch.counts_others),
            tail_margin=tail_margin,
            metrics=np.repeat(np.arange(len(self.watches)), self._sizes),
        )
        self.names = json.dumps([[*watch.key[:3], len(watch.effect_sd)] for watch in watches]).encode()
        """Each watch's key and how many channels it has, for the detector's stored state."""
        self.keys = tuple(watch.key for watch in watches)
        self.position = {watch.key: at for at, watch in enumerate(watches)}
        self.is_studied = self._each(lambda watch: watch.level_from != "stream")
        self.breaks_above = self._each(lambda watch: watch.breaks_above)
        self.suspecting = [at for at, watch in enumerate(watches) if watch.only_suspects]
        # Each watch's floor is that of the channel with most of its budget: a numeric field's level.
        self.leading = self._bounds[:-1] + [int(np.argmax(watch.budget_shares)) for watch in self.watches]

    def measure(self, summaries: Floats) -> tuple[Floats, Floats]:
        """Every channel's mean and events, with a row for each summary."""
        means, events = zip(*(watch.measure(summaries) for watch in self.watches), strict=True)
        return np.hstack(means), np.hstack(events)

    def channels_of(self, watch: int) -> slice:
        """Where the watch with that number lies among all the channels."""
        return slice(self._bounds[watch], self._bounds[watch + 1])

    def most(self, by_channel: ArrayLike) -> NDArray[Any]:
        """Each watch's largest value."""
        return np.maximum.reduceat(np.asarray(by_channel), self._bounds[:-1])

    def spread(self, by_watch: Mask) -> Mask:
        """Each watch's value, for each of its channels."""
        return np.repeat(by_watch, self._sizes)

    def explained(self, alerting: Mask, was_alerting: Mask) -> Mask:
        """The channels whose movement follows from a field that has an alert of its own."""
        keys = [key for key in compress(self.keys, alerting) if not key.group]
        explained = np.zeros(self._bounds[-1], bool)
        for at, watch in enumerate(self.watches):
            if watch.explained_by and not (watch.outlasts_causes and was_alerting[at]):
                fields = {key.field for key in keys if key != watch.key}
                by_channel = [not fields.isdisjoint(causes) for causes in watch.explained_by]
                explained[self.channels_of(at)] = by_channel
        return explained

    def of_stamps(self, usual: Floats) -> Mask:
        """The channels of new categories in fields that have one value a window, as a month has."""
        repeats = (at for key, at in self.position.items() if key.metric == "repeated_value_rate")
        stamps = {self.keys[at].field for at in repeats if usual[self.channels_of(at)].max() > 1 / 2}
        return self.spread(
            np.array([key.metric == "unseen_rate" and key.field in stamps for key in self.keys])
        )

    def _each(self, part: Callable[[Watch], ArrayLike]) -> NDArray[Any]:
        return np.concatenate([np.full(len(watch.effect_sd), part(watch)) for watch in self.watches])


def channels_by_key(names: bytes) -> dict[Key, range]:
    """Where each watch's channels lie in a bank with those `names`."""
    found, start = {}, 0
    for *key, size in json.loads(names):
        found[Key(*key)], start = range(start, start + size), start + size
    return found
