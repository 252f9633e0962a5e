"""Fields whose values are neither numbers nor categories. Each value is put in a cell by a few facets.

Such a field is watched by the shares of named sets of its cells, and an alert says which set moved most.
"""

from abc import abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from detectors.arrays import Floats, Ints, Mask
from detectors.distances import chi_squared_p_value
from detectors.regions import Regions
from stream.events.batch import Events
from stream.plan.fields.base import (
    Axis,
    Field,
    Figures,
    Move,
    Stored,
    Views,
    agreed_move,
    direction_of,
    distance,
)

_AXIS_BINS = 12
_GROWTH_FIRST = 0.3  # of two sets that mirror each other, the one that grew says more


class StoredRegions(Stored):
    """`Regions`, as data."""

    centres: bytes
    count: int
    stripe: float

    @classmethod
    def of(cls, regions: Regions) -> StoredRegions:
        return cls(
            centres=regions.centres.astype("<f4").tobytes(),
            count=regions.centres.shape[1],
            stripe=regions.stripe,
        )

    @cached_property
    def regions(self) -> Regions:
        return Regions(np.frombuffer(self.centres, "<f4").reshape(2, self.count, -1), self.stripe)


class CellSet(NamedTuple):
    """Some of a field's value bins."""

    words: str
    """They follow the field's name."""
    is_in: Mask
    budget: float


class FacetedField(Field):
    """It has a value bin for each combination of its facets' levels."""

    test_name: ClassVar[str] = "chi-squared"
    seen_part: ClassVar[float] = 0.5  # settled on the scoreboard's definitions

    @property
    @abstractmethod
    def facets(self) -> tuple[int, ...]:
        """How many levels each has."""

    @property
    @abstractmethod
    def cell_sets(self) -> list[CellSet]:
        """Those that are watched."""

    @property
    def value_bins(self) -> int:
        return int(np.prod(self.facets))

    @cached_property
    def levels(self) -> Ints:
        """By facet and value bin."""
        return np.indices(self.facets).reshape(len(self.facets), -1)

    @cached_property
    def _weights(self) -> Floats:
        return 1.0 * np.array([own.is_in for own in self.cell_sets])

    def with_absent(self, codes: Ints, is_missing: Mask, is_usable: Mask) -> Ints:
        """All events' codes, from those of the usable ones."""
        found = np.where(is_missing, self.value_bins, self.value_bins + 1).astype(np.uint8)
        found[is_usable] = codes
        return found

    def tests(self, reference: Floats, counts: Floats) -> dict[str, Floats]:
        by_bin = (np.add.reduceat(own, self.psi_starts[:-1], axis=-1) for own in (reference, counts))
        return {"p_value": chi_squared_p_value(*by_bin)}

    def views(self, reference: Floats) -> Views:
        budget = np.array([own.budget for own in self.cell_sets])
        return Views(self._weights, budget, reference, np.zeros(len(budget), bool))

    def largest_move(self, before: Floats, now: Floats, expected: Floats, observed: Floats) -> Move:
        before, now = self._weights @ before, self._weights @ now
        change = agreed_move(distance(expected, observed), distance(before, now))
        best = int(np.argmax(np.abs(change) + _GROWTH_FIRST * change))
        words = {"words": self.cell_sets[best].words}
        return Move(direction_of(0, change[best]), words, before[best], now[best], expected[best])

    @staticmethod
    def name_values(values: Figures) -> str:
        return str(values["words"])

    def axis(self, reference: Events, is_feature: bool) -> Axis:
        psi_bin = np.searchsorted(self.psi_starts, np.arange(self.value_bins), "right") - 1
        count = int(psi_bin[-1]) + 1
        _, bins = np.unique(psi_bin * min(count, _AXIS_BINS) // count, return_inverse=True)
        bin_of_code = [*bins, bins[-1] + 1, bins[-1] + 1]
        return Axis(
            field=self.name, bin_of_code=bin_of_code, size=bins[-1] + 2, scores=[0] * len(bin_of_code)
        )

    def label_of(self, codes: list[int], can_be_named: Mask) -> str:
        bins = np.searchsorted(self.psi_starts, [min(codes), max(codes)], "right") - 1
        return " to ".join(dict.fromkeys(self.psi_labels()[at] for at in bins))
