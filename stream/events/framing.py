"""The Schema Registry's framing: which schema wrote each message, and where its body begins.

A frame is `00` and a 4-byte id, or `01` and a 16-byte GUID. Protobuf adds the indexes that lead to the
message type in its file. The frame is in a header if the record has that header, and else opens the value.
"""

from collections.abc import Iterator
from typing import NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from stream.events.messages import Messages
from stream.events.scalars import Octets
from stream.events.sieve import Sieve
from stream.events.sql import flags

SCHEMA_HEADER = "__value_schema_id"
_ID_END = 5
_GUID_END = 17
_MAX_INDEX_BYTES = 32


class Frame(NamedTuple):
    """The schema that wrote a message and, for Protobuf, the path to its message type."""

    schema_id: int | UUID
    indexes: tuple[int, ...]

    @classmethod
    def parse(cls, frame: bytes) -> Frame:
        r"""Reads one whole frame. Without indexes, it means the file's first message type.

        >>> Frame.parse(b"\0\0\0\0\x07\x04\x02\x80\x01")
        Frame(schema_id=7, indexes=(1, 64))
        """
        end = _GUID_END if frame[0] else _ID_END
        indexes, number, shift = [], 0, 0
        for byte in frame[end + 1 :]:
            number, shift = number | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                indexes.append(number >> 1)
                number = shift = 0
        schema_id = UUID(bytes=frame[1:end]) if frame[0] else int.from_bytes(frame[1:end])
        return cls(schema_id, tuple(indexes) or (0,))


class Unframed(NamedTuple):
    """The messages that have a frame, in their order."""

    rows: Ints
    frames: pa.Array
    bodies: pa.Array
    dropped: dict[str, Ints]

    def by_frame(self) -> Iterator[tuple[Frame, Ints]]:
        """Each frame with its positions in `rows`, the commonest first."""
        encoded = self.frames.dictionary_encode()
        codes = encoded.indices.to_numpy()
        order, counts = np.argsort(codes, kind="stable"), np.bincount(codes)
        frames, ends = encoded.dictionary.to_pylist(), counts.cumsum()
        for code in np.argsort(-counts, kind="stable"):
            yield Frame.parse(frames[code]), order[ends[code] - counts[code] : ends[code]]


def unframe(messages: Messages, has_indexes: bool = False) -> Unframed:
    """Splits each message into its frame and its body, and drops those that have no frame."""
    values, header = messages.values, messages.headers.get(SCHEMA_HEADER)
    if header is None:
        header = pa.nulls(len(values), pa.binary())
    in_header = flags(header.is_valid())
    framed = pc.coalesce(header, values) if in_header.any() else values
    lengths = _frame_lengths(Octets(framed), has_indexes)
    sieve = Sieve(values, may_be_empty=in_header)  # a Protobuf message of default values has no bytes
    sieve.drop("no_schema_id", lengths[sieve.rows] == 0)
    rows = sieve.rows
    frames = Octets(framed).cut(rows, 0, lengths[rows])
    bodies = Octets(values).cut(rows, np.where(in_header, 0, lengths)[rows], sieve.sizes[rows])
    return Unframed(rows, frames, bodies, sieve.dropped)


def _frame_lengths(framed: Octets, has_indexes: bool) -> Ints:
    """0 where there is no whole frame."""
    magic = framed.at(0)
    lengths = np.select([magic == 0, magic == 1], [_ID_END, _GUID_END], 0)
    if has_indexes:
        count = framed.at(lengths)  # doubled, as are all of these zigzag numbers
        is_framed, left = (lengths > 0) & (count % 2 == 0), count // 2
        lengths += 1
        for _ in range(_MAX_INDEX_BYTES):
            if not (is_open := is_framed & (left > 0)).any():
                break
            left -= is_open & (framed.at(lengths) < 0x80)
            lengths += is_open
        lengths[~is_framed | (left > 0)] = 0
    return np.where(lengths <= framed.sizes, lengths, 0)
