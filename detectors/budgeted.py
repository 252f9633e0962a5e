"""Page-Hinkley sums whose thresholds follow from a false-alert budget."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Mask
from detectors.evidence import Baseline, Evidence, accumulate, threshold_for

State = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Channels:
    reference: Baseline
    effect_sd: Floats
    """The smallest shift worth an alert."""
    false_alerts_per_window: Floats


class BudgetedPageHinkley:
    """Two sums for each channel, for a rise and for a fall, all updated together.

    >>> approvals = Baseline(mean=np.array([0.3]), dispersion=np.array([1.0]), error=np.array([1 / 5000]))
    >>> test = BudgetedPageHinkley(Channels(approvals, np.array([0.1]), np.array([0.001])))
    >>> [bool(test.update(np.array([rate]), np.array([500]))[0]) for rate in (0.31, 0.29, 0.4, 0.4)]
    [False, False, True, True]
    """

    def __init__(self, channels: Channels, state: State | None = None) -> None:
        self.baseline = channels.reference
        self.threshold = threshold_for(channels.false_alerts_per_window)
        shape = (2, len(self.threshold))
        self.sums: Floats = state["sums"] if state else np.zeros(shape)
        self.firing: Mask = state["firing"] if state else np.zeros(shape, bool)
        self._evidence = Evidence.for_effect(
            self.baseline, channels.effect_sd, self.threshold, np.ones(shape, bool)
        )

    def update(self, mean: Floats, events: Floats) -> Mask:
        """Take one window, and say which channels fire after it. One with no value does not move."""
        step = np.nan_to_num(self._evidence.of(mean, events))
        self.sums, self.firing = accumulate(self.sums, self.firing, step, self.threshold)
        return np.asarray(self.firing.any(axis=0))

    def state(self) -> State:
        return {"sums": self.sums, "firing": self.firing}
