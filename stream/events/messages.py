"""Kafka records, or lines of a file, held as columns."""

import struct
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints
from stream.config.parts import HEADER, KEY
from stream.events.sql import compute, flags


def pack(values: Sequence[bytes | None]) -> pa.Array:
    """The values as one Arrow array."""
    try:
        joined = b"".join(values)  # type: ignore[arg-type]
    except TypeError:  # a tombstone
        if values.count(None) == len(values):
            return pa.nulls(len(values), pa.binary())
        return pa.array(values, pa.binary())
    # Joining is four times faster than pa.array, which inspects each object.
    sizes = struct.pack(f"{len(values) + 1}i", 0, *map(len, values))  # type: ignore[arg-type]
    ends = np.frombuffer(sizes, np.int32).cumsum(dtype=np.int32)
    return pa.Array.from_buffers(pa.binary(), len(values), [None, pa.py_buffer(ends), pa.py_buffer(joined)])


def pack_headers(
    headers: Iterable[Any], keys: Iterable[bytes | None], names: Collection[str]
) -> dict[str, pa.Array]:
    """From each record's list of pairs, or None. Of a repeated header the last one counts, as in Kafka."""
    found, names = {KEY: pack(list(keys))} if KEY in names else {}, [name for name in names if name != KEY]
    listed = list(headers) if names else []
    if not any(listed):
        return found | dict.fromkeys(names, pa.nulls(len(listed), pa.binary()))
    by_name = list(map(dict, listed)) if all(listed) else [dict(pairs or ()) for pairs in listed]
    return found | {name: pack(list(map(dict.get, by_name, repeat(name)))) for name in names}


def header_name(path: str) -> str:
    """Of a value in the record's headers. The key counts as a header, under its path."""
    return path.removeprefix(HEADER)


@dataclass(frozen=True)
class Messages:
    """Records of one topic. Those of one partition are in offset order."""

    values: pa.Array
    partitions: Ints
    offsets: Ints
    record_times_ms: Ints | None
    """Kafka's own timestamps, taken only when a model has no timestamp field."""
    headers: Mapping[str, pa.Array] = field(default_factory=dict)
    """The values of those that some model reads."""

    def __len__(self) -> int:
        return len(self.values)

    def text_at(self, path: str) -> pa.Array:
        """The key or a header. It is null where it is absent, or is not UTF-8."""
        values = self.headers.get(header_name(path))
        try:
            return pa.nulls(len(self), pa.string()) if values is None else values.cast(pa.string())
        except pa.ArrowInvalid:
            return compute("try(decode(v))", values)

    def take(self, rows: Ints) -> Messages:
        """Only the records at those positions."""
        times = None if self.record_times_ms is None else self.record_times_ms[rows]
        headers = {name: values.take(rows) for name, values in self.headers.items()}
        return Messages(self.values.take(rows), self.partitions[rows], self.offsets[rows], times, headers)


class MessageBuffer:
    """Gathers small polls into one batch. Bytes are copied in while they are still in the processor's
    cache, to memory from Arrow's pool: the C library would hand its pages back after every batch.
    """

    def __init__(self, bytes_expected: int) -> None:
        self.records = self.bytes = 0
        self._data = pa.allocate_buffer(bytes_expected + bytes_expected // 4)  # the last poll overshoots
        self._parts: list[tuple[Ints, Ints, Ints, Ints | None]] = []
        self._tombstones: list[Ints] = []
        self._headers: list[Mapping[str, pa.Array]] = []

    def add(self, messages: Messages) -> None:
        """Copies in one poll's records, of which there must be at least one."""
        _, ends, data = messages.values.buffers()
        ends = np.frombuffer(ends, np.int32, len(messages) + 1)[1:] + self.bytes
        if ends[-1] > self._data.size:
            held, self._data = self._data, pa.allocate_buffer(2 * int(ends[-1]))
            memoryview(self._data)[: self.bytes] = memoryview(held)[: self.bytes]
        memoryview(self._data)[self.bytes : ends[-1]] = memoryview(data)[: ends[-1] - self.bytes]
        if messages.values.null_count:
            self._tombstones.append(self.records + np.flatnonzero(flags(messages.values.is_null())))
        self._parts.append((ends, messages.partitions, messages.offsets, messages.record_times_ms))
        self._headers.append(messages.headers)
        self.records, self.bytes = self.records + len(messages), int(ends[-1])

    def messages(self) -> Messages:
        """All the records so far, as one batch over this buffer's memory."""
        ends, partitions, offsets, times_ms = zip(*self._parts, strict=True)
        valid = np.ones(self.records, bool)
        for rows in self._tombstones:
            valid[rows] = False
        bounds = np.concatenate([[0], *ends], dtype=np.int32)
        buffers = [pa.array(valid).buffers()[1], pa.py_buffer(bounds), self._data]
        return Messages(
            pa.Array.from_buffers(pa.binary(), self.records, buffers),
            np.concatenate(partitions),
            np.concatenate(offsets),
            None if times_ms[0] is None else np.concatenate(times_ms),
            {name: pa.concat_arrays([poll[name] for poll in self._headers]) for name in self._headers[0]},
        )
