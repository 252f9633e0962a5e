"""Values that come as tables of cells: tensors, lists of lists, split frames and CSV."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints, Mask
from stream.config.parts import MAX_VECTOR, Column
from stream.events.batch import MAX_MESSAGE_ROWS
from stream.events.nested import grouped, is_index, lengths, owners, places, starts, taken
from stream.events.payloads.side import ABSENT, MALFORMED, WRONG_WIDTH, Side
from stream.events.scalars import first_given
from stream.events.sql import flags

_LARGEST_SIZE = 2**31


@dataclass(frozen=True)
class Tensors:
    """Some messages' tensors. Cell k of a tensor's row r is at `start + r * stride + k` in its pool."""

    per_message: Ints
    names: pa.Array
    rows: Ints
    widths: Ints
    starts: Ints
    strides: Ints
    is_sound: Mask
    pools: Sequence[pa.Array]
    """The cells, with a pool for each type that they have."""
    pool: Ints

    @classmethod
    def shaped(
        cls,
        names: pa.Array,
        shapes: pa.Array,
        sizes: Ints,
        firsts: Ints,
        pools: Sequence[pa.Array],
        pool: Ints,
    ) -> Tensors:
        """The Open Inference Protocol's. `names` has a list for each message; the rest are by tensor."""
        ranks = lengths(shapes)
        extents = np.nan_to_num(
            shapes.flatten().cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), nan=-1
        )
        is_odd = (extents < 0) | (extents > _LARGEST_SIZE) | (extents != np.floor(extents))
        extents, tensor, is_first = np.where(is_odd, 0, extents), owners(ranks), places(ranks) == 0
        rows, widths = np.ones(len(ranks)), np.ones(len(ranks))
        rows[tensor[is_first]] = extents[is_first]
        with np.errstate(over="ignore", invalid="ignore"):
            np.multiply.at(widths, tensor[~is_first], extents[~is_first])
            is_sound = (
                (rows * widths == sizes) & (widths > 0) & (widths <= _LARGEST_SIZE) & flags(shapes.is_valid())
            )
        is_sound &= np.bincount(tensor, is_odd, len(ranks)) == 0
        count, width = (np.where(is_sound, own, 0).astype(np.int64) for own in (rows, widths))
        return cls(lengths(names), names.flatten(), count, width, firsts, width, is_sound, pools, pool)

    @classmethod
    def of_rows(cls, matrices: pa.Array, names: pa.Array | None = None) -> Tensors:
        """From each message's list of lists. Given a list of names for each, every name makes a tensor."""
        rows, lines = lengths(matrices), matrices.flatten()
        sizes = lengths(lines)
        widths = np.append(sizes, 0)[np.where(rows > 0, starts(rows), -1)]
        message = owners(rows)
        is_sound = np.bincount(message, (sizes != widths[message]) | (sizes == 0), len(rows)) == 0
        firsts, cells = np.append(starts(sizes), 0)[starts(rows)], [lines.flatten()]
        if names is None:
            own = np.flatnonzero(flags(matrices.is_valid()))
            each: Ints = np.bincount(own, minlength=len(rows))
            shape = rows[own], widths[own], firsts[own], widths[own], is_sound[own]
            return cls(each, pa.nulls(len(own), pa.string()), *shape, cells, np.zeros(len(own), int))
        each = lengths(names)
        own, is_sound = owners(each).astype(np.intp), is_sound & ((each == widths) | (rows == 0))
        shape = rows[own], np.ones(len(own), int), firsts[own] + places(each), widths[own], is_sound[own]
        return cls(each, names.flatten(), *shape, cells, np.zeros(len(own), int))

    @cached_property
    def _message(self) -> Ints:
        return owners(self.per_message)

    @cached_property
    def _width(self) -> Ints:
        return np.bincount(self._message, self.widths, len(self.per_message)).astype(np.int64)

    @cached_property
    def counts(self) -> Ints:
        """Each message's rows. A tensor of one row holds for all of them."""
        counts = np.where(self.per_message > 0, 0, ABSENT)
        np.maximum.at(counts, self._message, self.rows)
        counts[self._message[~self.is_sound | ((self.rows != counts[self._message]) & (self.rows != 1))]] = (
            MALFORMED
        )
        return counts

    def as_inputs(self, columns: Sequence[Column], inputs: Sequence[str]) -> Side:
        """By the tensors' names or, where none is known, by the position of a column's path in `inputs`."""
        is_vector = len(inputs) == 1 and any(
            own.type == "vector" and own.path == inputs[0] for own in columns
        )
        # One flat list is a single row, if it has a number for each input.
        is_row = (self.per_message[self._message] == 1) & (self.widths == 1) & (self.rows > 1)
        is_row &= (self.rows == len(inputs)) | (is_vector and not pa.types.is_string(self.pools[0].type))
        own = (
            replace(
                self, rows=np.where(is_row, 1, self.rows), widths=np.where(is_row, self.rows, self.widths)
            )
            if is_row.any()
            else self
        )
        named = {column: own._named(column.path) for column in columns}
        is_named = np.any(
            [np.zeros(len(own.counts), bool), *(tensor >= 0 for tensor, _ in named.values())], axis=0
        )
        one_each = own.per_message == len(inputs)
        fits = (own._width == len(inputs)) | (one_each & ((own.per_message > 1) | is_vector))
        counts = np.where(is_named | fits | (own.counts <= 0) | (not inputs), own.counts, WRONG_WIDTH)
        position, lists = {name: at for at, name in enumerate(inputs)}, {}
        for column, (tensor, offset) in named.items():
            if column.path in position and not is_named.all():
                by_cell, its_offset = own._holding(position[column.path])
                by_place = np.where(one_each, starts(own.per_message) + position[column.path], by_cell)
                tensor = np.where(is_named, tensor, np.where(fits, by_place, -1)).astype(np.intp)
                offset = np.where(is_named, offset, its_offset * ~one_each)
            if column.type == "raw" or np.any(tensor >= 0):
                lists[column] = own._cells(column, tensor, offset, counts)
        return Side(counts, lists)

    def as_outputs(self, columns: Sequence[Column]) -> Side:
        """`output` is the first tensor, `output.N` a cell by its position, and `output.NAME` a tensor."""
        lists = {}
        for column in columns:
            rest = column.path.partition(".")[2]
            tensor, offset = self._holding(int(rest or 0)) if is_index(rest or "0") else self._named(rest)
            if not rest and column.type != "vector":
                tensor = np.where(np.append(self.widths, 0)[tensor] == 1, tensor, -1)
            lists[column] = self._cells(column, tensor, offset, self.counts)
        return Side(self.counts, lists)

    def _named(self, path: str) -> tuple[Ints, Ints]:
        """For each message, the tensor with that name or -1, and the cell that a last step picks."""
        tensor, offset = np.full(len(self.per_message), -1), np.zeros(len(self.per_message), int)
        name, _, last = path.rpartition(".")
        if name and is_index(last):
            found = self._by_name.get(name, tensor[:0])
            found = found[self.widths[found] > int(last)]
            tensor[self._message[found]], offset[self._message[found]] = found, int(last)
        found = self._by_name.get(path, tensor[:0])
        tensor[self._message[found]], offset[self._message[found]] = found, 0
        return tensor, offset

    @cached_property
    def _by_name(self) -> dict[str, Ints]:
        if self.names.null_count == len(self.names):
            return {}
        encoded = self.names.cast(pa.string()).fill_null("").dictionary_encode()
        codes = encoded.indices.to_numpy()
        tensors = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
        return dict(zip(encoded.dictionary.to_pylist(), tensors, strict=True))

    def _holding(self, position: int) -> tuple[Ints, Ints]:
        """As `_named`, for a position among all of a row's cells."""
        is_there = self._width > position
        if np.all(self.per_message <= 1):
            return np.where(is_there, starts(self.per_message), -1), np.full(len(is_there), position)
        wanted = starts(self._width) + position
        tensor = np.where(is_there, np.cumsum(self.widths).searchsorted(wanted, "right"), -1)
        return tensor, wanted - starts(self.widths)[tensor]

    def _cells(self, column: Column, tensor: Ints, offset: Ints, counts: Ints) -> pa.Array:
        counts = np.where((counts > 0) & (counts <= MAX_MESSAGE_ROWS), counts, 0)
        if column.type == "raw":
            return grouped(pa.array(self._as_json(counts), pa.string()), counts)
        counts = counts * (tensor >= 0)
        tensor, offset = tensor[counts > 0], offset[counts > 0]
        sizes, steps = counts[counts > 0], (self.strides * (self.rows > 1))[tensor]
        cells, pool = self.starts[tensor] + offset, self.pool[tensor]
        if len(sizes) < sizes.sum():
            cells, pool = (
                np.repeat(cells, sizes) + np.repeat(steps, sizes) * places(sizes),
                np.repeat(pool, sizes),
            )
        widths = np.repeat(self.widths[tensor], sizes) if column.type == "vector" else None
        # A vector is all of a tensor's row, unless that is one cell, which then holds it as text.
        if widths is not None and np.any(widths > 1):
            widths = np.where(widths > MAX_VECTOR, 1, widths)
            cells, pool = (np.repeat(cells, widths) + places(widths)).astype(int), np.repeat(pool, widths)
            items = self._gathered(replace(column, path="", type="numeric"), cells, pool)
            return grouped(grouped(items, widths), counts)
        return grouped(self._gathered(column, cells, pool), counts)

    def _gathered(self, column: Column, cells: Ints, pool: Ints) -> pa.Array:
        if len(self.pools) == 1:
            return self.pools[0].take(cells)
        ways = [taken(self.pools[at], cells, pool == at) for at in np.unique(pool).tolist()]
        return first_given(ways, column, len(cells))

    def _as_json(self, counts: Ints) -> list[str]:
        pools, names, rows = [pool.to_pylist() for pool in self.pools], self.names.to_pylist(), []
        for first, tensors, count in zip(starts(self.per_message), self.per_message, counts, strict=True):
            for row in range(count):
                cells = {}
                for at in range(first, first + tensors):
                    start = self.starts[at] + self.strides[at] * row * (self.rows[at] > 1)
                    own = pools[self.pool[at]][start : start + self.widths[at]]
                    cells[names[at]] = own if len(own) > 1 else own[0]
                rows.append(json.dumps(cells if tensors > 1 else cells[names[first]]))
        return rows
