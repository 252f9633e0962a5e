"""Hashes that are stored, so they must never change: tests pin them to known values."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from detectors.values import to_text
from stream.events.casts import NAN_SPELLINGS, one_spelling
from stream.events.sql import flags

Hashes = NDArray[np.uint64]
NO_ID = np.uint64(0)
_MAX_ID_BYTES = 256
_GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
_LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def mix(state: Hashes, word: Hashes) -> Hashes:
    """One round of SplitMix64's finaliser, which is one to one in each argument."""
    state = (state ^ word) * _GOLDEN_GAMMA
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def among_lowest(hashes: Hashes, most: int) -> NDArray[np.intp]:
    """The positions of the lowest hashes, of which so many are distinct.

    >>> among_lowest(np.array([9, 2, 5, 2], np.uint64), 2).tolist()
    [1, 2, 3]
    """
    if len(hashes) <= most:
        return np.arange(len(hashes))
    ordered = np.sort(hashes)  # a plain sort is many times quicker than one that gives positions
    return np.flatnonzero(hashes <= ordered[np.append(True, ordered[1:] != ordered[:-1])][:most][-1])


def told_apart(hashes: Hashes) -> Hashes:
    """With a hash of its own for each repeat. Which repeat gets which depends on their order, and no more.

    >>> len(set(told_apart(np.array([7, 7, 7, 8], np.uint64))))
    4
    """
    order = np.argsort(hashes)
    ordered, repeat = hashes[order], np.empty(len(hashes), np.uint64)
    repeat[order] = np.arange(len(hashes)) - np.searchsorted(ordered, ordered)
    return np.where(repeat > 0, mix(hashes, repeat), hashes)


def hash_text(text: pa.Array) -> Hashes:
    """Each value's length and first 256 bytes, eight at a time. A null or empty value gives `NO_ID`.

    The hashes of pandas and DuckDB would need a Python object for each id, or may change between versions.
    """
    _, bounds_buffer, data = text.buffers()
    bounds = np.frombuffer(bounds_buffer, np.int32)[text.offset : text.offset + len(text) + 1]
    starts, sizes = bounds[:-1], np.where(flags(text.is_valid()), np.diff(bounds), 0)
    padded = np.concatenate([np.frombuffer(data or b"", np.uint8)[: bounds[-1]], np.zeros(8, np.uint8)])
    words = np.ndarray(len(padded) - 7, "<u8", padded, strides=1)
    state = sizes.astype(np.uint64)
    for done in range(0, min(int(sizes.max(initial=0)), _MAX_ID_BYTES), 8):
        left = np.clip(sizes - done, 0, 8)
        word = words.take(starts + done, mode="clip") & _LOW_BYTES[left]
        state = np.where(left > 0, mix(state, word), state)
    return state


def to_ids(raw: pa.Array) -> Hashes:
    """Ids are compared as text, spelt as categories are: 7, 7.0 and "7" are one id."""
    text = to_text(raw)
    data = np.frombuffer(text.buffers()[2] or b"", np.uint8)
    # Most ids are plain ASCII, which `one_spelling` would leave as they are at some cost.
    is_plain = not np.any((data == ord(".")) | (data.view(np.int8) <= ord(" ")))
    if not is_plain or pc.any(pc.is_in(text, pa.array(NAN_SPELLINGS))).as_py():
        text = one_spelling(text, booleans=False)
    return hash_text(text)
