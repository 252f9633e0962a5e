"""Left-closed bins. Only inner edges are held: the outer two are infinite."""

import math

import numpy as np
from numpy.typing import ArrayLike

from detectors.arrays import Floats, Ints

_BLOCK_ROWS = 16_384  # keeps the comparison table in the processor's cache
# The largest tie in German Credit holds 21.5%, and its published figures are those of plain deciles.
_DOMINANT_SHARE = 0.25
_RARE_SHARE = 0.01  # a bin with less is mostly empty in ordinary windows, and adds only noise
_CLEAR_STEPS = 100  # of a 32-bit float; values that lie closer need all 64 bits to be told apart


def in_order(values: Floats) -> Floats:
    """The finite values, sorted. Raises ValueError if there is none."""
    ordered = np.sort(values[np.isfinite(values)])
    if not len(ordered):
        raise ValueError("the reference has no finite value")
    return ordered


def quantiles(ordered: Floats, shares: ArrayLike) -> Floats:
    """The same as `np.quantile` for sorted values, without searching them again."""
    positions = np.asarray(shares) * (len(ordered) - 1)
    rows = np.union1d(np.floor(positions), np.ceil(positions)).astype(np.intp)
    return np.asarray(np.interp(positions, rows, ordered[rows]))


def quantile_edges(ordered: Floats, bins: int) -> Floats:
    """The inner quantiles of sorted values.

    >>> quantile_edges(np.arange(9.0), 4).tolist()
    [2.0, 4.0, 6.0]
    """
    return np.unique(quantiles(ordered, np.arange(1, bins) / bins))


def tied_values(ordered: Floats, least_share: float) -> Floats:
    """The values that repeat, and hold at least that share of the rows.

    >>> tied_values(np.array([0.0, 0, 0, 1, 2, 2]), 0.5).tolist()
    [0.0]
    """
    rows = max(2, math.ceil(least_share * len(ordered)))
    probed = np.unique(ordered[rows - 1 :: rows])  # no run of that length can fit between two of these
    return probed[np.searchsorted(ordered, probed, "right") - np.searchsorted(ordered, probed) >= rows]


def with_own_bins(edges: Floats, values: Floats) -> Floats:
    """The edges, with a bin for each of those values alone."""
    with np.errstate(over="ignore"):
        return np.unique(np.nan_to_num(np.concatenate([edges, values, np.nextafter(values, np.inf)])))


def psi_edges(ordered: Floats, bins: int) -> Floats:
    """The inner quantiles, and a bin of its own for each tied value that could hide a move among them."""
    has_few_values = np.count_nonzero(ordered[1:] != ordered[:-1]) < bins
    tied = tied_values(ordered, _RARE_SHARE if has_few_values else _DOMINANT_SHARE)
    at_an_end = np.intersect1d(tied_values(ordered, 1 / bins), ordered[[0, -1]])
    constant = ordered[:1] if len(ordered) == 1 else ordered[:0]
    return with_own_bins(quantile_edges(ordered, bins), np.concatenate([tied, at_an_end, constant]))


def thresholds(edges: Floats, ordered: Floats) -> Floats:
    """Where to cut for each edge, so that a tied value keeps its bin when it comes as a 32-bit float.

    An edge at such a value moves to the end of all that 32 bits cannot tell from it, unless the reference
    has other values so near that the difference matters.

    >>> bool(thresholds(np.array([0.7]), np.array([0.2, 0.7, 0.7]))[0] < float(np.float32(0.7)) < 0.7)
    True
    """
    with np.errstate(over="ignore", invalid="ignore"):
        narrow = edges.astype(np.float32)
        low = (np.nextafter(narrow, np.float32(-np.inf)) + narrow.astype(float)) / 2
        high = (np.nextafter(narrow, np.float32(np.inf)) + narrow.astype(float)) / 2
        margin = _CLEAR_STEPS * (high - low)
        first, end = np.searchsorted(ordered, low - margin), np.searchsorted(ordered, high + margin)
        value = ordered.take(first, mode="clip")
        is_tied = (end - first > 1) & (value == ordered[end - 1]) & np.isfinite(margin)
        is_at, is_above = (value == edges) | (value == narrow), edges == np.nextafter(value, np.inf)
    return np.asarray(
        np.maximum.accumulate(np.select([is_tied & is_above, is_tied & is_at], [high, low], edges))
    )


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
