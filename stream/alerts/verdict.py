"""What is kept of judging one window. It names its alerts, so it outlives a change in which there are."""

from collections.abc import Collection, Sequence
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
    differs: Mask
    """Whether its newest figures differ by more than chance and its effect, alert or no alert."""
    is_provisional: bool = False
    """Whether cycles, or the labels' baseline, were still being learnt."""
    concept_evidence: float = np.nan
    has_seen_enough: bool = False
    """Whether enough has been judged, apart from the reference itself, for silence to mean something."""
    is_restless: bool = False
    """Whether the stream's hours or days are known to differ by more than sampling."""
    is_broken: bool = False
    """Whether a fault of the feed spoils the window's events."""

    @property
    def is_as_expected(self) -> bool:
        """Whether enough has been seen, and none of it differs."""
        return self.has_seen_enough and not (self.differs.any() or self.alerting[self.floors_sd >= 0].any())

    @classmethod
    def unmeasured(
        cls, keys: tuple[Key, ...], raised: Collection[Key] = (), is_provisional: bool = False
    ) -> Self:
        """Of a window that no detector has seen."""
        nothing = np.full(len(keys), np.nan)
        alerting = np.array([key in raised for key in keys], bool)
        return cls(keys, alerting, nothing, nothing, np.zeros(len(keys), bool), is_provisional)

    def with_alerts(self, keys: tuple[Key, ...], parts: Sequence[tuple[Mask, Floats]]) -> Self:
        """With more alerts after its own: whether each is alerting, and its ratio. `keys` names them all."""
        alerting, ratios = (
            np.concatenate(column) for column in zip((self.alerting, self.ratios), *parts, strict=True)
        )
        added = len(keys) - len(self.keys)
        floors_sd, differs = (
            np.append(self.floors_sd, [np.nan] * added),
            np.append(self.differs, np.zeros(added, bool)),
        )
        return replace(
            self, keys=keys, alerting=alerting, ratios=ratios, floors_sd=floors_sd, differs=differs
        )

    def on(self, *keys: Key) -> Self:
        """For those alerts, in their order. One that it lacks was not open, and has no figures."""
        if keys == self.keys:
            return self
        position = {key: at for at, key in enumerate(self.keys)}
        rows = [position.get(key, len(position)) for key in keys]
        ratios, floors_sd = (np.append(values, np.nan)[rows] for values in (self.ratios, self.floors_sd))
        alerting, differs = (np.append(flags, False)[rows] for flags in (self.alerting, self.differs))
        return replace(
            self, keys=keys, alerting=alerting, ratios=ratios, floors_sd=floors_sd, differs=differs
        )
