"""Regions of a space of vectors, found by k-means in a reference.

A vector lies nearer to centres that it helped to place than a new vector would, so counts of the reference
would not hold for the stream. So the reference is cut in two by a hash of each vector, each half gets its own
centres, and every vector, then or later, is placed by the centres of the half that it is not in.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Ints

Matrix = NDArray[np.float32]
_ROWS_A_REGION = 30
_MOST_ROWS = 20_000
_PASSES = 12
_STRIPES = 997  # across one standard deviation; rounding to 32 bits seldom moves a vector over one


@dataclass(frozen=True)
class Regions:
    """The two halves' centres are in like order, so a region is about the same in both."""

    centres: Matrix
    """By half, region and dimension."""
    stripe: float
    """The width of the stripes, along a fixed direction, that are in each half by turns."""

    @classmethod
    def fit(cls, vectors: Matrix, most: int) -> Regions:
        """It does not depend on the order of the rows.

        >>> points = np.random.default_rng(0).normal(size=(400, 2)) + np.repeat([[0, 0], [9, 9]], 200, axis=0)
        >>> regions, _ = Regions.fit(points.astype(np.float32), 2).place(points.astype(np.float32))
        >>> len(set(regions[:200])), len(set(regions[200:])), len(set(regions))
        (1, 1, 2)
        """
        from scipy.optimize import linear_sum_assignment

        along = _along(vectors)
        stripe = float(along.std() or 1) / _STRIPES
        order = np.argsort(along / stripe % 1, kind="stable")[:_MOST_ROWS]
        vectors, half = vectors[order], _half(along[order], stripe)
        parts = [vectors[half != own] if np.any(half != own) else vectors for own in (0, 1)]
        count = int(np.clip(min(map(len, parts)) // _ROWS_A_REGION, 1, most))
        first, second = (
            _moved(part, part[np.linspace(0, len(part) - 1, count).astype(int)], _PASSES) for part in parts
        )
        _, partners = linear_sum_assignment(((first[:, None] - second) ** 2).sum(axis=-1))
        return cls(np.array([first, second[partners]]), stripe)

    @cached_property
    def _origin(self) -> Matrix:
        return np.asarray(self.centres.mean(axis=(0, 1)))

    def place(self, vectors: Matrix) -> tuple[Ints, Matrix]:
        """Each vector's region, and its squared distance from that region's centre."""
        half, centred = _half(_along(vectors), self.stripe), vectors - self._origin
        centres = (self.centres - self._origin).reshape(-1, vectors.shape[1])
        gaps = (np.sum(centres**2, axis=1) - 2 * (centred @ centres.T)).reshape(
            len(vectors), *self.centres.shape[:2]
        )
        gaps = gaps[np.arange(len(vectors)), half]
        return gaps.argmin(axis=1), gaps.min(axis=1) + np.einsum("ij,ij->i", centred, centred)


def _along(vectors: Matrix) -> NDArray[np.float64]:
    """Of some of the numbers, in 64 bits, so that it is the same in any batch."""
    first = vectors[:, :: -(-vectors.shape[1] // 64)].astype(float)
    return np.asarray(np.einsum("ij,j->i", first, np.sin(np.arange(1, first.shape[1] + 1))))


def _half(along: NDArray[np.float64], stripe: float) -> Ints:
    return np.asarray(along / stripe % 2 >= 1, np.intp)


def _moved(vectors: Matrix, centres: Matrix, passes: int) -> Matrix:
    """Lloyd's algorithm. A centre that gets no vector stays."""
    origin = vectors.mean(axis=0)
    vectors, centres = vectors - origin, centres - origin
    for _ in range(passes):
        nearest = np.argmin(np.sum(centres**2, axis=1) - 2 * (vectors @ centres.T), axis=1)
        members = np.eye(len(centres), dtype=np.float32)[nearest]
        sizes = members.sum(axis=0)[:, None]
        centres = np.where(sizes > 0, members.T @ vectors / np.maximum(sizes, 1), centres)
    return np.asarray(centres + origin, np.float32)
