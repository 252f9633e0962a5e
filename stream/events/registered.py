"""Messages whose schemas are in a Schema Registry. Each is read by the schema that wrote it.

The registry is only a function here. If it raises, nothing of the batch has been counted.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol
from uuid import UUID

import numpy as np
import pyarrow as pa

from detectors.arrays import Ints
from stream.config.parts import Column
from stream.events.batch import RawBatch, end_to_end, merged
from stream.events.framing import SCHEMA_HEADER, Frame, unframe
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import Messages

log = logging.getLogger(__name__)
MAX_UNKNOWN_IDS = 100
"""In one batch. Bytes that only look like frames would otherwise cost a request each."""
_MAX_READERS = 1000
_FAN_OUT = 8


@dataclass(frozen=True)
class Schema:
    """A schema as the registry serves it."""

    kind: str
    """AVRO, PROTOBUF or JSON."""
    text: str
    """For Protobuf, the base64 of a FileDescriptorProto."""
    references: Mapping[str, str] = field(default_factory=dict)
    """The text of all that it depends on, however indirectly, by name."""


class UnreadableSchemaError(Exception):
    """No reader can be made of a schema, so its messages are refused."""


class Reader(Protocol):
    """Decodes the bodies that one schema wrote."""

    def read(self, bodies: pa.Array) -> RawBatch:
        """A row for each body that fits the schema. Broken ones are left out."""


_Read = Callable[[pa.Array], pa.RecordBatch]
Lookup = Callable[[int | UUID], Schema | None]
ReaderOf = Callable[[Schema, tuple[int, ...], Sequence[Column]], Reader]
"""Given a schema, the frame's message indexes and the columns."""


class JsonSchemaBodies:
    """JSON describes itself, so the frame is dropped and the registry is not asked."""

    headers = frozenset({SCHEMA_HEADER})

    def __init__(self, columns: Sequence[Column]) -> None:
        self._decoder = JsonDecoder(columns)

    def decode(self, messages: Messages) -> RawBatch:
        unframed = unframe(messages)
        raw = self._decoder.decode(unframed.bodies)
        dropped = merged(
            unframed.dropped, {reason: unframed.rows[rows] for reason, rows in raw.dropped.items()}
        )
        return RawBatch(raw.columns, unframed.rows[raw.records], dropped)


class RegisteredBodies:
    """The `MessageDecoder` for Avro and Protobuf, which keeps a `Reader` for each frame that it meets."""

    headers = frozenset({SCHEMA_HEADER})

    def __init__(self, kind: str, reader_of: ReaderOf, lookup: Lookup, columns: Sequence[Column]) -> None:
        self._kind, self._reader_of, self._lookup, self._columns = kind, reader_of, lookup, columns
        self._readers: dict[Frame, Reader | str] = {}
        self._logged: set[int | UUID] = set()

    def decode(self, messages: Messages) -> RawBatch:
        unframed = unframe(messages, has_indexes=self._kind == "PROTOBUF")
        dropped = {reason: [rows] for reason, rows in unframed.dropped.items()}
        parts = []
        for frame, positions in unframed.by_frame():
            rows = unframed.rows[positions]
            reader = self._reader(frame, may_ask=len(dropped.get("unknown_schema", ())) < MAX_UNKNOWN_IDS)
            if isinstance(reader, str):
                dropped.setdefault(reader, []).append(rows)
                continue
            is_all = len(rows) == len(unframed.rows)
            raw = reader.read(unframed.bodies if is_all else unframed.bodies.take(positions))
            parts.append(RawBatch(raw.columns, rows[raw.records]))
            if len(raw.records) < len(rows):
                dropped.setdefault("invalid_body", []).append(np.delete(rows, raw.records))
        by_reason = {reason: np.sort(np.concatenate(groups)) for reason, groups in dropped.items()}
        return replace(end_to_end(parts, self._columns), dropped=by_reason)

    def _reader(self, frame: Frame, may_ask: bool) -> Reader | str:
        """The frame's reader, or else the reason to refuse its messages."""
        if frame not in self._readers:
            if not may_ask or (schema := self._lookup(frame.schema_id)) is None:
                return "unknown_schema"  # not remembered here: it may yet be registered
            if len(self._readers) >= _MAX_READERS:
                self._readers.popitem()  # the newest, since the commonest came first
            self._readers[frame] = self._new_reader(frame, schema)
        return self._readers[frame]

    def _new_reader(self, frame: Frame, schema: Schema) -> Reader | str:
        if schema.kind != self._kind:
            return "wrong_format"
        try:
            return self._reader_of(schema, frame.indexes, self._columns)
        except UnreadableSchemaError as error:
            if frame.schema_id not in self._logged:
                self._logged.add(frame.schema_id)
                log.warning("schema %s cannot be read: %s", frame.schema_id, error)
            return "unreadable_schema"


def read_sound(read: _Read, bodies: pa.Array) -> tuple[pa.RecordBatch, Ints]:
    """For a reader that fails if any body is broken: what the others hold, and their rows."""
    if (batch := attempt(read, bodies)) is not None:
        return batch, np.arange(len(bodies))
    rows = np.delete(np.arange(len(bodies)), _broken(read, bodies))
    return read(bodies.take(rows)), rows


def _broken(read: _Read, bodies: pa.Array) -> list[int]:
    """The rows of the broken bodies, by repeated splitting. There must be at least one."""
    if len(bodies) == 1:
        return [0]
    found, size = [], -(-len(bodies) // _FAN_OUT)
    for start in range(0, len(bodies), size):
        part = bodies.slice(start, size)
        if attempt(read, part) is None:
            found += [start + row for row in _broken(read, part)]
    return found


def attempt(read: _Read, bodies: pa.Array) -> pa.RecordBatch | None:
    """What `read` gives, or None if it rejects the bodies or panics."""
    try:
        return read(bodies)
    except BaseException as error:
        # A panic in Rust is no Exception, and its class cannot be imported.
        if isinstance(error, ValueError) or type(error).__name__ == "PanicException":
            return None
        raise
