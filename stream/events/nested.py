"""Arrow's lists, as columns with several values for each message."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints, Mask
from stream.events.sql import flags

EACH = "[]"
"""A step in a path that takes every item of a list. The column then has a list for each message."""


def is_list(values: pa.Array) -> bool:
    """Of any of Arrow's kinds."""
    kinds = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, pa.ListViewType, pa.LargeListViewType)
    return isinstance(values.type, kinds) and not pa.types.is_map(values.type)


def is_index(step: str) -> bool:
    """Whether the step can stand for a position in a list."""
    return step.isascii() and step.isdigit() and len(step) < 10


def lengths(lists: pa.Array) -> Ints:
    """0 for a null."""
    return np.asarray(pc.list_value_length(lists).fill_null(0).to_numpy(), np.int64)


def starts(sizes: Ints) -> Ints:
    """Where each of several runs starts, if they lie end to end."""
    return np.asarray(np.cumsum(sizes) - sizes)


def owners(sizes: Ints) -> Ints:
    """For each item of runs with those sizes, which run it is in."""
    return np.repeat(np.arange(len(sizes)), sizes)


def places(sizes: Ints) -> Ints:
    """For each item of runs with those sizes, its position in its run."""
    return np.arange(sizes.sum()) - np.repeat(starts(sizes), sizes)


def grouped(items: pa.Array, sizes: Ints, is_null: Mask | None = None) -> pa.Array:
    """The items as lists of those sizes."""
    mask = pa.array(is_null) if is_null is not None and is_null.any() else None
    return pa.ListArray.from_arrays(np.append(0, np.cumsum(sizes)).astype(np.int32), items, mask=mask)


def regrouped(items: pa.Array, like: pa.Array) -> pa.Array:
    """The items in place of those lists' own."""
    return grouped(items, lengths(like), flags(like.is_null()) if like.null_count else None)


def within(lists: pa.Array, change: Callable[[pa.Array], pa.Array], depth: int = 1) -> pa.Array:
    """With the items that lie so many lists deep changed."""
    return regrouped(within(lists.flatten(), change, depth - 1), lists) if depth else change(lists)


def taken(values: pa.Array, positions: Ints, is_there: Mask) -> pa.Array:
    """The values at those positions, and null for the others."""
    return values.take(pa.array(positions, mask=None if is_there.all() else ~is_there))


def item(lists: pa.Array, position: int) -> pa.Array:
    """Null where a list is too short.

    >>> item(pa.array([[1, 2], [3], None]), 1).to_pylist()
    [2, None, None]
    """
    sizes = lengths(lists)
    return taken(lists.flatten(), starts(sizes) + position, sizes > position)


def has_null(values: pa.Array) -> Mask:
    """For each value, whether it is null or holds one at any depth."""
    found = flags(values.is_null()) if values.null_count else np.zeros(len(values), bool)
    if is_list(values) and (inner := has_null(values.flatten())).any():
        return found | (np.bincount(owners(lengths(values)), inner, len(values)) > 0)
    return found
