"""Dropping messages step by step, whatever their format, with where each stood and why it went."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints, Mask
from stream.events.batch import MAX_MESSAGE_BYTES


class Sieve:
    """The messages still kept, and why the others went. It starts by dropping on size alone."""

    def __init__(self, values: pa.Array, may_be_empty: Mask | None = None) -> None:
        self.values = values
        self.sizes: Ints = pc.binary_length(values).fill_null(-1).to_numpy()
        self.rows: Ints = np.arange(len(values))
        self.dropped: dict[str, Ints] = {}
        is_empty = self.sizes == 0 if may_be_empty is None else (self.sizes == 0) & ~may_be_empty
        self.drop("tombstone", self.sizes < 0)
        self.drop("empty", is_empty[self.rows])
        self.drop("too_large", self.sizes[self.rows] > MAX_MESSAGE_BYTES)

    def drop(self, reason: str, found: Mask) -> None:
        """`found` has an entry for each of `rows`, which are those still kept."""
        if found.any():
            self.dropped[reason] = np.union1d(self.dropped.get(reason, self.rows[:0]), self.rows[found])
            self.rows = self.rows[~found]

    def kept(self) -> pa.Array:
        """The values that have not been dropped."""
        if not self.dropped:
            return self.values
        is_kept = np.zeros(len(self.values), bool)
        is_kept[self.rows] = True
        return self.values.filter(is_kept)  # it copies whole runs, which `take` does not
