"""The Open Inference Protocol's Protobuf, which Seldon Core 2 writes with no registry."""

import base64
from collections.abc import Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from google.protobuf import descriptor_pb2

from stream.config.parts import Column, is_output
from stream.events.nested import EACH, grouped, lengths, owners, places, starts, taken
from stream.events.payloads.side import Calls, absent, at
from stream.events.payloads.tensors import Tensors
from stream.events.protobuf import ProtobufReader
from stream.events.protobuf_schema import Proto
from stream.events.registered import Schema
from stream.events.scalars import text_of
from stream.events.sieve import Sieve

_CONTENTS = ("bool", "int32", "int64", "uint32", "uint64", "float", "double", "bytes")
"""The types of the lists in a tensor's contents, by their field numbers from 1."""
_RAW = {"BOOL": "u1", "FP16": "<f2", "FP32": "<f4", "FP64": "<f8"} | {
    f"{sign}INT{8 * size}": f"<{kind}{size}"
    for sign, kind in (("", "i"), ("U", "u"))
    for size in (1, 2, 4, 8)
}
_NAMES, _TYPES = at(f"tensors.{EACH}.name"), at(f"tensors.{EACH}.datatype")
_SHAPES, _RAW_CONTENTS, *_TYPED = (
    at(path, "raw")
    for path in (
        f"tensors.{EACH}.shape.{EACH}",
        f"raw.{EACH}",
        *(f"tensors.{EACH}.contents.{kind}.{EACH}" for kind in _CONTENTS),
    )
)


class ProtobufCalls:
    """Requests or, with `of_responses`, responses. Nothing in their bytes tells the two apart."""

    def __init__(
        self, columns: Sequence[Column], inputs: Sequence[str], shared: Sequence[Column], of_responses: bool
    ) -> None:
        self._columns = [column for column in columns if is_output(column.path) == of_responses]
        self._inputs, self._shared, self._of_responses = inputs, shared, of_responses
        self._reader = ProtobufReader(
            _schema(), (int(of_responses),), [_NAMES, _TYPES, _SHAPES, _RAW_CONTENTS, *_TYPED, *shared]
        )

    def read(self, values: pa.Array) -> Calls:
        """Of all the messages."""
        sieve = Sieve(values)
        raw = self._reader.read(sieve.kept())
        sieve.drop("invalid_body", ~np.isin(np.arange(len(sieve.rows)), raw.records))
        found, each = raw.columns, lengths(raw.columns[_NAMES])
        held, message, place = lengths(found[_RAW_CONTENTS]), owners(each), places(each)
        buffers = taken(
            found[_RAW_CONTENTS].flatten(), starts(held)[message] + place, (held == each)[message]
        )
        types = pc.if_else(buffers.is_valid(), found[_TYPES].flatten(), None)
        ways = [found[column].flatten() for column in _TYPED]
        ways += [
            _unpacked(pc.if_else(pc.equal(types, kind), buffers, None), kind)
            for kind in pc.unique(types).to_pylist()
            if kind in (*_RAW, "BYTES")
        ]
        ways = [cells for cells in ways if len(cells.flatten())] or ways[:1]
        by_way = np.array([lengths(cells) for cells in ways])
        pool, tensor = by_way.argmax(axis=0), np.arange(len(message))
        firsts = (np.cumsum(by_way, axis=1) - by_way)[pool, tensor]
        pools = [
            text_of(cells) if pa.types.is_binary(cells.type) else cells
            for cells in map(pa.ListArray.flatten, ways)
        ]
        tensors = Tensors.shaped(
            found[_NAMES], found[_SHAPES].flatten(), by_way[pool, tensor], firsts, pools, pool
        )
        if self._of_responses:
            sides = absent(len(each)), tensors.as_outputs(self._columns)
        else:
            sides = tensors.as_inputs(self._columns, self._inputs), absent(len(each))
        return Calls(sieve.rows, *sides, {column: found[column] for column in self._shared}, sieve.dropped)


def _unpacked(buffers: pa.Array, kind: str) -> pa.Array:
    """A list of cells from each tensor's bytes. It is empty if they are not a whole number of cells."""
    if kind == "BYTES":
        return pa.array([_strings(buffer or b"") for buffer in buffers.to_pylist()], pa.list_(pa.binary()))
    counts, rest = np.divmod(pc.binary_length(buffers).fill_null(0).to_numpy(), np.dtype(_RAW[kind]).itemsize)
    counts = counts * (rest == 0)
    data = buffers.take(np.flatnonzero(counts)).buffers()[2]
    return grouped(pa.array(np.frombuffer(data or b"", _RAW[kind], counts.sum())), counts)


def _strings(buffer: bytes) -> list[bytes]:
    """Each follows its length, in four bytes."""
    found, end = [], 0
    while end < len(buffer):
        start, end = end + 4, end + 4 + int.from_bytes(buffer[end : end + 4], "little")
        found.append(buffer[start:end])
    return found if end == len(buffer) else []


@cache
def _schema() -> Schema:
    """The fields that are read, under their numbers in the protocol."""
    file = descriptor_pb2.FileDescriptorProto(syntax="proto3")

    def message(name: str, *fields: tuple[str, int, str, bool]) -> None:
        added = file.message_type.add(name=name).field
        for own, number, kind, is_list in fields:
            of_type = (
                {"type_name": kind} if kind.istitle() else {"type": getattr(Proto, f"TYPE_{kind.upper()}")}
            )
            added.add(
                name=own,
                number=number,
                label=Proto.LABEL_REPEATED if is_list else Proto.LABEL_OPTIONAL,
                **of_type,
            )

    about = [
        (name, number, "string", False)
        for number, name in enumerate(("model_name", "model_version", "id"), 1)
    ]
    message("Request", *about, ("tensors", 5, "Tensor", True), ("raw", 7, "bytes", True))
    message("Response", *about, ("tensors", 5, "Tensor", True), ("raw", 6, "bytes", True))
    message(
        "Tensor",
        ("name", 1, "string", False),
        ("datatype", 2, "string", False),
        ("shape", 3, "int64", True),
        ("contents", 5, "Contents", False),
    )
    message("Contents", *((kind, number, kind, True) for number, kind in enumerate(_CONTENTS, 1)))
    return Schema("PROTOBUF", base64.b64encode(file.SerializeToString()).decode())
