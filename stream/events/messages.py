"""Kafka records, or lines of a file, held as columns."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints, Mask


def pack(values: Sequence[bytes | None]) -> pa.Array:
    """The values as one Arrow array."""
    try:
        joined = b"".join(values)  # type: ignore[arg-type]
    except TypeError:  # a tombstone
        return pa.array(values, pa.binary())
    # Joining is four times faster than pa.array, which inspects each object.
    ends = np.zeros(len(values) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, values), np.int32, len(values)), out=ends[1:])  # type: ignore[arg-type]
    return pa.Array.from_buffers(pa.binary(), len(values), [None, pa.py_buffer(ends), pa.py_buffer(joined)])


@dataclass(frozen=True)
class Messages:
    """Records of one topic. Those of one partition are in offset order."""

    values: pa.Array
    partitions: Ints
    offsets: Ints
    record_times_ms: Ints | None
    """Kafka's own timestamps, taken only when a model has no timestamp field."""

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, keep: Mask) -> "Messages":
        if keep.all():
            return self
        times = None if self.record_times_ms is None else self.record_times_ms[keep]
        return Messages(self.values.filter(keep), self.partitions[keep], self.offsets[keep], times)

    @classmethod
    def join(cls, parts: Sequence["Messages"]) -> "Messages":
        times = [part.record_times_ms for part in parts if part.record_times_ms is not None]
        return cls(
            pa.concat_arrays([part.values for part in parts]),
            np.concatenate([part.partitions for part in parts]),
            np.concatenate([part.offsets for part in parts]),
            np.concatenate(times) if times else None,
        )
