"""Sums that show repeats among values or ids, and that add up over batches as counts do."""

import numpy as np
from numpy.typing import NDArray

from detectors.arrays import Floats, Ints, ratio

VALUE_CELLS = 64
_SLOT_BITS = 16
VALUE_SLOTS = 2**_SLOT_BITS
_ODD = np.uint64(0x9E3779B97F4A7C15)  # a multiplier that spreads every bit upwards
_BUCKETS_AN_OCTAVE = 16
ID_BUCKETS = 24 * _BUCKETS_AN_OCTAVE
"""Enough for windows of a hundred million events."""
_TOKEN_BITS, _CHECK_BITS = 20, 18
_ONE_ROW = 2.0**45  # above any sum of 128 tokens, and low enough for such a sum to be exact in a float


def value_slots(values: Floats) -> Ints:
    """Equal values share a slot, and others are spread evenly over `VALUE_SLOTS`.

    A slot's remainder by `VALUE_CELLS` is its cell.
    """
    bits = (values + 0.0).view(np.uint64)  # a copy, in which -0 is 0
    bits ^= bits >> np.uint64(32)
    bits *= _ODD
    bits >>= np.uint64(64 - _SLOT_BITS)
    return bits.view(np.int64)


def commonest_share(cells: Floats) -> Floats:
    """An estimate of the commonest value's share: the fullest cell's, less what any cell holds.

    >>> commonest_share(np.bincount(value_slots(np.full(9, 2.5)) % VALUE_CELLS, minlength=VALUE_CELLS)).item()
    1.0
    """
    fullest, events = cells.max(axis=-1), cells.sum(axis=-1)
    return ratio(np.maximum(fullest - (events - fullest) / (VALUE_CELLS - 1), 1), events)


def id_entries(ids: NDArray[np.uint64]) -> tuple[Ints, Floats]:
    """Each hashed id's bucket, and what it adds there.

    Buckets halve in size every octave, so whatever the number of ids, about 23 buckets hold just one.
    """
    uniform = ((ids >> np.uint64(32)).astype(np.float32) + 1) / 2**32
    buckets = np.minimum(-np.log2(uniform) * _BUCKETS_AN_OCTAVE, ID_BUCKETS - 1).astype(np.intp)
    return buckets, _ONE_ROW + _checked(ids & np.uint64(2**_TOKEN_BITS - 1))


def sampled_repeats(sums: Floats) -> tuple[Floats, Floats]:
    """Of the rows in buckets that hold one id: how many repeat it, and how many there are.

    A bucket holds one id if its mean entry is itself a checked token, so no repeat is ever made up.

    >>> ids = np.random.default_rng(0).integers(0, 2**64, 1000, np.uint64)
    >>> sums = [np.bincount(*id_entries(own), ID_BUCKETS) for own in (ids, ids.repeat(2))]
    >>> ratio(*sampled_repeats(np.array(sums))).tolist()
    [0.0, 0.5]
    """
    rows, tokens = np.divmod(np.nan_to_num(sums), _ONE_ROW)
    mean = tokens / np.maximum(rows, 1)
    rows = rows * (mean == _checked(mean.astype(np.uint64) >> np.uint64(_CHECK_BITS)))
    return np.maximum(rows - 1, 0).sum(axis=-1), rows.sum(axis=-1)


def _checked(tokens: NDArray[np.uint64]) -> Floats:
    """With a checksum in the low bits. It is of the square, since a linear one would survive a mean."""
    check = ((tokens * tokens + np.uint64(1)) * _ODD) >> np.uint64(64 - _CHECK_BITS)
    return np.asarray((tokens << np.uint64(_CHECK_BITS)) | check).astype(float)
