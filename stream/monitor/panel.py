"""A plan's watches, laid side by side so that one detector updates all their channels at once."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from detectors.arrays import Floats
from detectors.budgeted import Channels
from detectors.evidence import Baseline
from stream.monitor.watches import watches_for
from stream.monitor.watches.base import Watch
from stream.windows.plan import Plan


class Panel:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.watches = watches_for(plan)
        self.bounds = np.cumsum([0, *(len(watch.effect_sd) for watch in self.watches)])
        per_watch = plan.config.alerts.false_alerts_per_1000_windows / 1000 / len(self.watches)
        self.channels = Channels(
            Baseline(
                self._each(lambda watch: watch.reference.mean),
                self._each(lambda watch: watch.reference.dispersion),
                self._each(lambda watch: watch.reference.error),
            ),
            self._each(lambda watch: watch.effect_sd),
            per_watch * self._each(lambda watch: watch.budget_shares),
        )

    def measure(self, summaries: Floats) -> tuple[Floats, Floats]:
        means, events = zip(*(watch.measure(summaries) for watch in self.watches), strict=True)
        return np.hstack(means), np.hstack(events)

    def channels_of(self, watch: int) -> slice:
        return slice(self.bounds[watch], self.bounds[watch + 1])

    def most(self, by_channel: ArrayLike) -> NDArray[Any]:
        """Each watch's largest value."""
        return np.maximum.reduceat(by_channel, self.bounds[:-1])

    def _each(self, part: Callable[[Watch], Floats]) -> Floats:
        return np.concatenate([part(watch) for watch in self.watches])
