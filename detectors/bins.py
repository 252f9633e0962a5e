"""Left-closed bins. Only inner edges are held: the outer two are infinite."""

import numpy as np
from numpy.typing import ArrayLike

from detectors.arrays import Floats, Ints

_BLOCK_ROWS = 16_384  # keeps the comparison table in the processor's cache


def in_order(values: Floats) -> Floats:
    """The finite values, sorted."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        raise ValueError("the reference has no finite value")
    return ordered


def quantiles(ordered: Floats, shares: ArrayLike) -> Floats:
    """As `np.quantile`, which would search the values again for each."""
    positions = np.multiply(shares, len(ordered) - 1)
    rows = np.union1d(np.floor(positions), np.ceil(positions)).astype(np.intp)
    return np.asarray(np.interp(positions, rows, ordered[rows]))


def quantile_edges(ordered: Floats, bins: int) -> Floats:
    """The inner quantiles of sorted values. A value that holds half of them gets its own bin.

    >>> quantile_edges(np.arange(9.0), 4).tolist()
    [2.0, 4.0, 6.0]
    """
    middle = ordered[[(len(ordered) - 1) // 2, len(ordered) // 2]]
    held = np.searchsorted(ordered, middle, "right") - np.searchsorted(ordered, middle, "left")
    dominant = middle[2 * held >= len(ordered)]
    inner = quantiles(ordered, np.arange(1, bins) / bins)
    return np.unique(np.concatenate([inner, dominant, np.nextafter(dominant, np.inf)]))


def bin_codes(values: Floats, edges: Floats) -> Ints:
    """Each value's bin. NaN gets the first code after the last bin, and infinities the second.

    >>> bin_codes(np.array([0, 1, 5, np.nan, np.inf]), np.array([1.0, 2.0])).tolist()
    [0, 1, 2, 3, 4]
    """
    codes: Ints
    if len(edges) + 2 > np.iinfo(np.uint8).max:
        codes = np.searchsorted(edges, values, "right")
    else:
        # Comparing against every edge at once has no branches, and beats a binary search severalfold.
        codes = np.empty(len(values), np.uint8)
        for start in range(0, len(values), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            (values[block] >= edges[:, None]).view(np.uint8).sum(axis=0, dtype=np.uint8, out=codes[block])
    unusable = np.flatnonzero(~np.isfinite(values))
    codes[unusable] = len(edges) + 1 + np.isinf(values[unusable])
    return codes
