"""The population stability index, from values or from running bin counts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from detectors.arrays import Floats, shares
from detectors.bins import bin_codes, in_order, psi_edges, thresholds
from detectors.values import as_floats

EMPTY_SHARE = 0.0001
MODERATE_PSI = 0.1
MAJOR_PSI = 0.25


def psi_terms(reference_counts: Floats, current_counts: Floats) -> Floats:
    """Each bin's part in the PSI: (current - reference) * ln(current / reference), in shares.

    Bins lie along the last axis. An empty bin's share is 0.0001, with no renormalising.
    """
    reference, current = shares(reference_counts), shares(current_counts)
    reference[reference == 0] = EMPTY_SHARE
    current[current == 0] = EMPTY_SHARE
    return np.asarray((current - reference) * np.log(current / reference))


def psi_from_counts(reference_counts: Floats, current_counts: Floats) -> Floats:
    """The sum of `psi_terms`; NaN where either side is empty.

    >>> round(float(psi_from_counts(np.array([50, 50]), np.array([25, 75]))), 4)
    0.2747
    """
    return np.asarray(psi_terms(reference_counts, current_counts).sum(axis=-1))


class IncrementalPSI:
    """PSI against a fixed reference, in memory that does not grow with the values seen.

    >>> running = IncrementalPSI([1, 2, 3, 4], bins=2)
    >>> running.update([1, 3])
    >>> running.update([4, 4])
    >>> round(running.value, 4)
    0.2747
    """

    def __init__(self, reference: ArrayLike, bins: int | Sequence[float] = 10) -> None:
        values = as_floats(reference)
        if isinstance(bins, int | np.integer):
            if bins < 2:
                raise ValueError("bins must be at least 2")
            self.edges = psi_edges(in_order(values), int(bins))
        else:
            self.edges = np.unique(as_floats(bins))
        self._thresholds = thresholds(self.edges, in_order(values))
        self.reference_counts = self._count(values)
        self.counts = np.zeros_like(self.reference_counts)

    def update(self, values: ArrayLike) -> None:
        """Counts more values into the present window."""
        self.counts += self._count(as_floats(values))

    def reset(self) -> None:
        """Start the next window."""
        self.counts[:] = 0

    @property
    def value(self) -> float:
        """The PSI of the values so far; NaN before the first."""
        return float(psi_from_counts(self.reference_counts, self.counts))

    def _count(self, values: Floats) -> Floats:
        missing = len(self.edges) + 1
        codes = np.minimum(bin_codes(values, self._thresholds), missing)
        return np.bincount(codes, minlength=missing + 1).astype(float)


def population_stability_index(
    reference: ArrayLike, current: ArrayLike, bins: int | Sequence[float] = 10
) -> float:
    """Sum over bins of (current - reference) * ln(current / reference), for numeric values.

    `bins` is a number of the reference's quantiles, or your own inner edges. Missing and infinite
    values form a bin, and so does a heavily tied value, as `detectors.bins.psi_edges` describes.

    >>> round(population_stability_index([0] * 95 + [500] * 5, [0, 500]), 3)
    1.325
    """
    running = IncrementalPSI(reference, bins)
    running.update(current)
    return running.value
