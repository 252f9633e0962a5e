"""What is kept of judging one window. It names its alerts, so it outlives a change in which there are."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from detectors.arrays import Floats, Mask
from stream.metrics.keys import Key


@dataclass(frozen=True)
class Verdict:
    """Where each alert, on decisions or on labels, stood after a window."""

    keys: tuple[Key, ...]
    alerting: Mask
    ratios: Floats
    """The Page-Hinkley sum over its threshold."""
    floors_sd: Floats
    is_provisional: bool = False
    """Whether cycles, or the labels' baseline, were still being learnt."""
    concept_evidence: float = np.nan

    @classmethod
    def unmeasured(
        cls, keys: tuple[Key, ...], raised: Collection[Key] = (), is_provisional: bool = False
    ) -> Self:
        """Of a window that no detector has seen."""
        nothing = np.full(len(keys), np.nan)
        return cls(keys, np.array([key in raised for key in keys], bool), nothing, nothing, is_provisional)

    def on(self, *keys: Key) -> Self:
        """For those alerts, in their order. One that it lacks was not open, and has no figures."""
        if keys == self.keys:
            return self
        position = {key: at for at, key in enumerate(self.keys)}
        rows = [position.get(key, len(position)) for key in keys]
        ratios, floors_sd = (np.append(values, np.nan)[rows] for values in (self.ratios, self.floors_sd))
        alerting = np.append(self.alerting, False)[rows]
        return replace(self, keys=keys, alerting=alerting, ratios=ratios, floors_sd=floors_sd)
