"""How one field's values become bin codes.

A field's codes are its value bins, then one for missing values, then one for invalid values.
The value bins are finer than PSI's and nest in them, so ranks and distances come from the same counts.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Literal, Self

import numpy as np
import pyarrow as pa
from pydantic import BaseModel, ConfigDict, Field

from detectors.arrays import Floats, Ints, Mask
from detectors.bins import (
    bin_codes,
    in_order,
    psi_edges,
    quantile_edges,
    quantiles,
    thresholds,
    tied_values,
    with_own_bins,
)
from stream.events.batch import Events

PSI_BINS = 10
FINE_BINS = 40
OWN_BIN_CATEGORIES = 200
MAX_CATEGORIES = 50_000
_FAR_MARGIN = 0.2  # of the range from the first decile to the last: half a standard deviation, if normal
_ROUNDING_SHARE = 0.005  # of the reference's rows, which may lie between an edge and its round twin
_SHORT_DIGITS = 5  # an edge with no more reads well as it is


class Stored(BaseModel):
    """A part of a plan: immutable, and kept in the store as JSON."""

    model_config = ConfigDict(frozen=True)


class NumericBins(Stored):
    type: Literal["numeric"] = "numeric"
    name: str
    edges: list[float]
    psi_edges: list[float]
    round_edges: list[float] = []
    """For each of `psi_edges`, one of `edges` close to it that a sentence can quote in full."""
    thresholds: list[float] = []
    """Where values are cut, if not exactly at `edges`."""

    @classmethod
    def fit(
        cls, name: str, values: Floats, own_edges: tuple[float, ...] | None, for_auc: bool = False
    ) -> Self:
        ordered = in_order(values)
        for_psi = np.array(own_edges) if own_edges else psi_edges(ordered, PSI_BINS)
        rounded = _round_edges(for_psi, ordered)
        # The outermost bins hold only what lies well beyond all of the reference.
        margin = np.diff(quantiles(ordered, [0.1, 0.9]) * _FAR_MARGIN)[0]
        with np.errstate(over="ignore"):
            extremes = np.nan_to_num([ordered[0] - margin, np.nextafter(ordered[-1] + margin, np.inf)])
        edges = np.concatenate([for_psi, rounded, quantile_edges(ordered, FINE_BINS), extremes])
        edges = with_own_bins(edges, tied_values(ordered, 1 / FINE_BINS))
        if for_auc:  # rare positives crowd into one tail, and scores may later move to where few were
            tails = 2.0 ** -np.arange(5.5, 14, 0.5)
            shares = np.concatenate([np.arange(1, 2 * FINE_BINS, 2) / (2 * FINE_BINS), tails, 1 - tails])
            even = np.linspace(ordered[0] / 2, ordered[-1] / 2, 50) * 2
            edges = np.unique(np.concatenate([edges, quantiles(ordered, shares), even]))
        return cls(
            name=name,
            edges=edges.tolist(),
            psi_edges=for_psi.tolist(),
            round_edges=rounded,
            thresholds=thresholds(edges, ordered).tolist(),
        )

    @property
    def value_bins(self) -> int:
        return len(self.edges) + 1

    @cached_property
    def psi_starts(self) -> Ints:
        """The first code of each PSI bin; the last bin is for missing and invalid values."""
        return np.concatenate([[0], np.searchsorted(self.edges, self.psi_edges) + 1, [self.value_bins]])

    @cached_property
    def holds_one_value(self) -> Mask:
        """For each value bin."""
        return np.array([False, *is_just_above(self.edges)[1:], False])

    def codes(self, events: Events) -> Ints:
        return bin_codes(events.numbers[self.name], np.array(self.thresholds or self.edges))


def is_just_above(edges: Sequence[float]) -> Mask:
    """For each edge, whether it only closes the bin of the value that is the edge before it."""
    with np.errstate(over="ignore"):
        return np.append(False, edges[1:] == np.nextafter(edges[:-1], np.inf))


def _round_edges(edges: Floats, ordered: Floats) -> list[float]:
    """Each with the fewest digits that part the reference nearly as it does. A tied value stays as it is."""
    if np.abs(edges).max() > 1e300:
        return list(edges.tolist())
    nearby = np.array([[float(f"{edge:.{digits}g}") for digits in range(3, 18)] for edge in edges])
    gaps = np.diff([-np.inf, *edges, np.inf])
    first, end = np.searchsorted(ordered, edges), np.searchsorted(ordered, edges, "right")
    suits = np.abs(np.searchsorted(ordered, nearby) - first[:, None]) <= _ROUNDING_SHARE * len(ordered)
    suits &= np.abs(nearby - edges[:, None]) < np.minimum(gaps[:-1], gaps[1:])[:, None] / 4
    suits &= (end - first < 2)[:, None] & (nearby[:, _SHORT_DIGITS - 3] != edges)[:, None]
    suits[:, -1] = True  # 17 digits give the edge itself
    return list(nearby[np.arange(len(edges)), suits.argmax(axis=1)].tolist())


class CategoryBins(Stored):
    """A bin for each common category, one for the rare ones together, and one for those never seen."""

    type: Literal["categorical"] = "categorical"
    name: str
    categories: list[str]
    """All of the reference's, commonest first."""
    singletons: int
    """Categories seen once. Their share estimates how often a new one turns up (Good-Turing)."""

    @classmethod
    def fit(cls, name: str, counts: dict[str, int]) -> Self:
        return cls(name=name, categories=list(counts), singletons=sum(n == 1 for n in counts.values()))

    @property
    def unseen(self) -> int:
        return min(len(self.categories), OWN_BIN_CATEGORIES + 1)

    @property
    def value_bins(self) -> int:
        return self.unseen + 1

    @cached_property
    def psi_starts(self) -> Ints:
        return np.arange(self.value_bins + 1)

    @cached_property
    def _known(self) -> pa.Array:
        return pa.array(self.categories, pa.string())

    def codes(self, events: Events) -> Ints:
        values, known = events.categories[self.name], len(self.categories)
        positions = values.positions(self._known, unseen=known, missing=known + 1)
        by_label = np.minimum(positions, OWN_BIN_CATEGORIES)
        by_label[positions >= known] = positions[positions >= known] - known + self.unseen
        return by_label.astype(np.uint8).take(values.indices)


Bins = Annotated[NumericBins | CategoryBins, Field(discriminator="type")]


def psi_counts(bins: Bins, counts: Floats) -> Floats:
    """A field's counts, along the last axis, merged into PSI's bins."""
    return np.add.reduceat(counts, bins.psi_starts, axis=-1)
