"""One side of some calls: the rows of their requests, or of their responses."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints
from stream.config.parts import Column
from stream.events.nested import taken, within
from stream.events.scalars import plain_values
from stream.events.vectors import to_words

# What stands in place of a message's number of rows.
ABSENT = -1
MALFORMED = -2
WRONG_WIDTH = -3
WHOLE_INPUT = Column("input", "", "raw", "payload")
WHOLE_OUTPUT = Column("output", "output", "raw", "payload")
"""A row's inputs, and its output, as JSON. `init` asks for these to see what there is."""


class Side(NamedTuple):
    """All by message."""

    counts: Ints
    lists: Mapping[Column, pa.Array] = {}
    """A value for each of the message's rows."""


class Calls(NamedTuple):
    """What some messages hold. The arrays are by those that could be read."""

    records: Ints
    requests: Side
    responses: Side
    shared: Mapping[Column, pa.Array]
    """Values of the message as a whole."""
    dropped: Mapping[str, Ints]

    def placed(self, rows: Ints) -> Calls:
        """With its messages numbered as in a larger batch, where they lie at those positions."""
        dropped = {reason: rows[own] for reason, own in self.dropped.items()}
        return self._replace(records=rows[self.records], dropped=dropped)


def absent(messages: int) -> Side:
    """For messages that hold only the other side."""
    return Side(np.full(messages, ABSENT))


def at(path: str, kind: Literal["categorical", "numeric", "raw"] = "categorical") -> Column:
    """A column at that path, by default of text."""
    return Column(path, path, kind, "payload")


def storable(values: pa.Array, column: Column, depth: int) -> pa.Array:
    """In the column's one type. A text becomes its summary here, so that none is kept while it waits."""
    return within(values, to_words if column.type == "text" else partial(plain_values, column=column), depth)


def side_in_order(parts: Sequence[tuple[Ints, Side]], messages: int) -> Side:
    """From the sides of the messages at some positions. All others lack this side."""
    counts, order, lists = np.full(messages, ABSENT), np.full(messages, -1), {}
    for rows, side in parts:
        counts[rows] = side.counts
    if len(parts) == 1 and len(parts[0][0]) == messages:
        return parts[0][1]
    for column in {column for _, side in parts for column in side.lists}:
        own = [
            (rows, storable(side.lists[column], column, 1)) for rows, side in parts if column in side.lists
        ]
        positions = np.concatenate([rows for rows, _ in own])
        order[:], order[positions] = -1, np.arange(len(positions))
        lists[column] = taken(pa.concat_arrays([values for _, values in own]), order, order >= 0)
    return Side(counts, lists)
