"""The values of binary formats, as the columns that JSON would give. No value can make these fail."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from detectors.values import to_text
from stream.config.parts import Column
from stream.config.values import DAY_MS
from stream.events.casts import to_numbers
from stream.events.decimals import decimal_of
from stream.events.nested import EACH, regrouped, within
from stream.events.sql import flags
from stream.events.times import EARLIEST_MS
from stream.events.vectors import to_vectors

_LATEST_MS = 9_000_000_000_000  # 2255, short of where nanoseconds overflow
_NO_TIME_MS = EARLIEST_MS - 2 * DAY_MS  # too early in every zone, so it is refused as invalid
_EXACT_BYTES = 6  # a float holds an integer of this size exactly
_EXACT_SCALE = 22  # and ten to this power


class Octets:
    """The bytes of a binary array, for all of its values at once."""

    def __init__(self, values: pa.Array) -> None:
        _, bounds, self._buffer = values.buffers()
        bounds = np.frombuffer(bounds or bytes(4), np.int32)[values.offset :][: len(values) + 1]
        self._data = np.frombuffer(self._buffer or bytes(1), np.uint8)
        self._starts: Ints = bounds[:-1].astype(np.int64)
        self.sizes: Ints = np.diff(bounds).astype(np.int64)

    def at(self, positions: Ints | int) -> Ints:
        """One byte of each value. It means nothing where the value is shorter."""
        return self._data.take(self._starts + positions, mode="clip").astype(np.int64)

    def joined(self) -> pa.Array:
        """All of them as one value, with no copy."""
        bounds = pa.py_buffer((self._starts[:1].sum() + np.array([0, self.sizes.sum()])).astype(np.int32))
        return pa.Array.from_buffers(pa.binary(), 1, [None, bounds, pa.py_buffer(self._data)])

    def cut(self, rows: Ints, starts: Ints | int, ends: Ints) -> pa.Array:
        """A slice of each of those values. The rows must ascend."""
        if not len(rows) or not self._buffer:
            return pa.array([b""] * len(rows), pa.binary())
        # Arrow slices only at one position for all, so this views slices and gaps in turn and skips the gaps.
        bounds = np.column_stack([self._starts[rows] + starts, self._starts[rows] + ends]).astype(np.int32)
        both = pa.Array.from_buffers(pa.binary(), bounds.size - 1, [None, pa.py_buffer(bounds), self._buffer])
        return both.take(np.arange(0, bounds.size, 2))


def text_of(raw: pa.Array) -> pa.Array:
    """Bytes as UTF-8, with a replacement character for what is not."""
    try:
        return raw.cast(pa.string())
    except pa.ArrowInvalid:
        texts = [value if value is None else value.decode(errors="replace") for value in raw.to_pylist()]
        return pa.array(texts, pa.string())


def decimals_of(digits: pa.Array, scales: pa.Array | int) -> pa.Array:
    r"""Decimals as floats, from their digits in big-endian two's complement.

    >>> decimals_of(pa.array([b"\x01\xe8\x7a", b"\xff", None]), 2).to_pylist()
    [1250.5, -0.01, None]
    """
    scale = np.full(len(digits), scales) if isinstance(scales, int) else scales.fill_null(0).to_numpy()
    octets = Octets(digits)
    unscaled = np.where(octets.sizes > 0, octets.at(0).astype(np.int8), 0).astype(np.int64)
    for position in range(1, min(_EXACT_BYTES, int(octets.sizes.max(initial=0)))):
        unscaled = np.where(octets.sizes > position, unscaled * 256 + octets.at(position), unscaled)
    numbers, is_null = unscaled / 10.0 ** scale.clip(0, _EXACT_SCALE), flags(digits.is_null())
    rest = np.flatnonzero(~is_null & ((octets.sizes > _EXACT_BYTES) | (scale < 0) | (scale > _EXACT_SCALE)))
    numbers[rest] = list(map(decimal_of, digits.take(rest).to_pylist(), scale[rest].tolist(), strict=True))
    return pa.array(numbers, mask=is_null)


def times_of(ticks: pa.Array, per_day: int, zone: str | None) -> pa.Array:
    """Timestamps from ticks since the epoch. With no zone, they are read in the model's."""
    counted = ticks.cast(pa.int64()).fill_null(0).to_numpy()
    if per_day >= DAY_MS:
        times_ms = counted // (per_day // DAY_MS)
    else:
        times_ms = counted.clip(-(2**31), 2**31) * (DAY_MS // per_day)
    times_ms[(times_ms < EARLIEST_MS) | (times_ms > _LATEST_MS)] = _NO_TIME_MS
    return pa.array(times_ms, pa.timestamp("ms", zone), mask=flags(ticks.is_null()))


def numbers_or_null(values: pa.Array) -> pa.Array:
    """As doubles. An absent value stays null, and an invalid one is infinite."""
    if pa.types.is_float64(values.type):
        return values
    return pa.array(to_numbers(values), mask=flags(values.is_null()) if values.null_count else None)


def plain_values(values: pa.Array, column: Column) -> pa.Array:
    """In the one type that the column has, whatever its source."""
    if column.type == "vector":
        return to_vectors(values)
    return numbers_or_null(values) if column.type == "numeric" else to_text(values)


def of_one_type(parts: Sequence[pa.Array], column: Column) -> list[pa.Array]:
    """Casts the parts alike, as a field's type may differ between schemas or a union's branches."""
    types = {part.type for part in parts} - {pa.null()}
    if len(types) <= 1:
        return [part.cast(next(iter(types), pa.string())) for part in parts]
    depth = column.path.split(".").count(EACH)
    parts = [
        part.cast(pa.list_(pa.null())) if depth and pa.types.is_null(part.type) else part for part in parts
    ]
    return [within(part, partial(plain_values, column=column), depth) for part in parts]


def first_given(branches: Sequence[pa.Array], column: Column, rows: int) -> pa.Array:
    """One column from the ways to it, such as a union's branches. With none, the schema lacks the field."""
    given = [branch for branch in branches if branch.null_count < rows] or list(branches[:1])
    if len(given) <= 1:
        return given[0] if given else pa.nulls(rows)
    _, each, rest = column.path.partition(EACH)
    if each:  # they all lead into the same lists
        items = [branch.flatten() for branch in given]
        return regrouped(first_given(items, replace(column, path=rest), len(items[0])), given[0])
    return pc.coalesce(*of_one_type(given, column))
