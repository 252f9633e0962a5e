"""Protobuf bodies to columns.

ptars reads a batch straight to Arrow. It is given a message type of only the wanted fields, so it skips
the rest unread, and a recursive schema becomes a finite one. Google's parser vets each body first:
ptars overflows its stack on deeply nested groups, and panics on absurd lengths.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, wrappers_pb2
from google.protobuf.message import DecodeError
from ptars import HandlerPool, PtarsConfig

from stream.config.parts import Column
from stream.config.values import DAY_MS
from stream.events.batch import RawBatch
from stream.events.json_paths import look_up, step_into, steps_of
from stream.events.nested import EACH, is_index, item, regrouped, within
from stream.events.protobuf_schema import Field, Proto, Types
from stream.events.registered import Schema, UnreadableSchemaError, read_sound
from stream.events.scalars import decimals_of, first_given, text_of, times_of
from stream.events.sql import compute, flags

Route = tuple[Field | str, ...]
"""The fields that lead to a value. After a map's field comes its key, and then its entry's value field.

After a repeated field comes a place in it or `EACH`, and after a string any steps into its JSON.
"""
_TIMESTAMP = "google.protobuf.Timestamp"
_STRUCT = "google.protobuf.Struct"
_VALUE = "google.protobuf.Value"
_LIST = "google.protobuf.ListValue"
_DATE = "google.type.Date"
_DECIMAL = "confluent.type.Decimal"
_WRAPPERS = {
    "google.type.Decimal",
    *(wrapper.full_name for wrapper in wrappers_pb2.DESCRIPTOR.message_types_by_name.values()),
}
_PARTS = {
    _TIMESTAMP: ("seconds", "nanos"),
    _DATE: ("year", "month", "day"),
    _DECIMAL: ("value", "scale"),
    "google.protobuf.Duration": ("seconds", "nanos"),
    "google.type.Money": ("units", "nanos"),
}
"""The message types that are read as one value, and the fields that make it up."""
_MAX_SECONDS = 2**40
_MOST_LISTED_DEPTH = 4


class ProtobufReader:
    """The `Reader` for one message type of a Protobuf schema."""

    def __init__(self, schema: Schema, indexes: tuple[int, ...], columns: Sequence[Column]) -> None:
        self._types, self._with_maps = Types(schema), all(column.type == "raw" for column in columns)
        root = Field("", 0, Proto.TYPE_MESSAGE, self._types.at(indexes))
        self._routes = {column: list(self._find(root, steps_of(column), ())) for column in columns}
        routes = chain.from_iterable(self._routes.values())
        wanted = [[step for step in route if isinstance(step, Field)] for route in routes]
        file = descriptor_pb2.FileDescriptorProto(name="wanted.proto", package="wanted", syntax="proto3")
        self._project(file.message_type.add(name="Root"), ".wanted.Root", root.type_name, wanted)
        try:
            built = descriptor_pool.DescriptorPool().AddSerializedFile(file.SerializeToString())
        except TypeError as error:
            raise UnreadableSchemaError(f"it is not valid Protobuf ({error})") from None
        # A map's entry may leave its value out.
        pool = HandlerPool([built], PtarsConfig(map_value_nullable=True, list_value_nullable=True))
        self._handler = pool.get_for_message(built.message_types_by_name["Root"])
        self._parse_one = message_factory.GetMessageClass(built.message_types_by_name["Root"]).FromString

    def _find(self, field: Field, path: Sequence[str], route: Route) -> Iterator[Route]:
        name, inner = field.type_name, []
        if name in self._types.map_entries and not path and self._with_maps:
            yield route
        elif name in self._types.map_entries and path:
            route, inner, path = (*route, path[0]), ["value"], path[1:]
        elif field.is_repeated:
            if path and (path[0] == EACH or is_index(path[0])):
                yield from self._find(field._replace(is_repeated=False), path[1:], (*route, path[0]))
        elif field.type == Proto.TYPE_STRING:
            yield (*route, *path)
        elif name == _LIST:
            inner = ["values"]
        elif name == _STRUCT:
            inner = ["fields"]
        elif name == _VALUE:
            inner = ["struct_value", "list_value"] if path else ["number_value", "string_value", "bool_value"]
        elif name in _WRAPPERS and not path:
            inner = ["value"]
        elif path:
            inner, path = [path[0]], path[1:]
        elif field.type != Proto.TYPE_MESSAGE or name in _PARTS:
            yield route
        for field_name in inner:
            if found := self._types.field(name, field_name):
                yield from self._find(found, path, (*route, found))

    def _project(self, message: Any, name: str, source: str, wanted: Iterable[Sequence[Field]]) -> None:
        """Fills the message with the fields of `source` that the routes pass through."""
        is_entry = message.options.map_entry = source in self._types.map_entries
        always = ("key", "value") if is_entry else _PARTS.get(source, ())
        rests: dict[Field, list[Sequence[Field]]] = {
            found: [] for field_name in always if (found := self._types.field(source, field_name))
        }
        for first, *rest in filter(None, wanted):
            rests.setdefault(first, []).append(rest)
        if not rests:  # Arrow cannot count the rows of no columns
            rests[Field("", 2**29 - 1, Proto.TYPE_BYTES)] = []
        for field, onward in rests.items():
            # Text is read as bytes, so that bad UTF-8 spoils only its field.
            kind = {Proto.TYPE_ENUM: Proto.TYPE_INT32, Proto.TYPE_STRING: Proto.TYPE_BYTES}.get(field.type)
            added = message.field.add(
                name=field.name if is_entry else _name(field),
                number=field.number,
                type=field.type if is_entry and field.name == "key" else kind or field.type,
                label=Proto.LABEL_REPEATED if field.is_repeated else Proto.LABEL_OPTIONAL,
            )
            if field.type == Proto.TYPE_MESSAGE:
                inner = message.nested_type.add(name=f"F{field.number}Entry")  # as a map's must be named
                added.type_name = f"{name}.{inner.name}"
                self._project(inner, added.type_name, field.type_name, onward)
            elif field.has_presence and not is_entry:
                added.proto3_optional, added.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{added.name}")

    def read(self, bodies: pa.Array) -> RawBatch:
        is_safe = np.fromiter(map(self._is_sound, bodies.to_numpy(zero_copy_only=False)), bool, len(bodies))
        batch, rows = read_sound(self._handler.array_to_record_batch, bodies.filter(is_safe))
        records = batch.to_struct_array()
        columns = {
            column: first_given([self._follow(records, route, column) for route in routes], column, len(rows))
            for column, routes in self._routes.items()
        }
        return RawBatch(columns, np.flatnonzero(is_safe)[rows])

    def _is_sound(self, body: bytes) -> bool:
        try:
            self._parse_one(body)
        except DecodeError:
            return False
        return True

    def _follow(self, values: pa.Array, route: Route, column: Column) -> pa.Array:
        at = max(at for at, step in enumerate(route) if isinstance(step, Field))
        leaf = route[at]
        assert isinstance(leaf, Field)
        end = at + 1 + leaf.is_repeated

        def finished(found: pa.Array) -> pa.Array:
            return step_into(self._value(found, leaf, column), map(str, route[end:]), column.type)

        return within(_descend(values, route[:end]), finished, route[:end].count(EACH))

    def _value(self, values: pa.Array, leaf: Field, column: Column) -> pa.Array:
        if leaf.type_name in _PARTS:
            fields = (self._types.field(leaf.type_name, name) for name in _PARTS[leaf.type_name])
            parts = [pc.struct_field(values, _name(field)) for field in fields if field]
            return _composed(leaf.type_name, values, parts, column)
        if leaf.type == Proto.TYPE_ENUM and column.type != "numeric":
            encoded, names = values.dictionary_encode(), self._types.enums[leaf.type_name]
            labels = [names.get(number, str(number)) for number in encoded.dictionary.to_pylist()]
            return pa.array(labels, pa.string()).take(encoded.indices)
        if leaf.type == Proto.TYPE_BYTES and column.decimal_scale is not None:
            return decimals_of(values, column.decimal_scale)
        return text_of(values) if pa.types.is_binary(values.type) and column.type != "raw" else values


def _name(field: Field) -> str:
    return f"f{field.number}"


def _descend(values: pa.Array, route: Route) -> pa.Array:
    if not route:
        return values
    step, rest = route[0], route[1:]
    if isinstance(step, Field):
        return _descend(pc.struct_field(values, _name(step)), rest)
    if pa.types.is_map(values.type):
        return _descend(look_up(values, step), rest[1:])  # the look-up has stepped into the entry's value
    if step == EACH:
        return regrouped(_descend(values.flatten(), rest), values)
    return _descend(item(values, int(step)), rest)


def _composed(type_name: str, values: pa.Array, parts: Sequence[pa.Array], column: Column) -> pa.Array:
    if type_name == _DECIMAL:
        return decimals_of(parts[0], parts[1])
    if type_name == _DATE:
        iso_date = "v.f1 || '-' || lpad(v.f2::VARCHAR, 2, '0') || '-' || lpad(v.f3::VARCHAR, 2, '0')"
        return compute(iso_date, values)
    whole, nanos = (part.fill_null(0).to_numpy() for part in parts)
    if type_name != _TIMESTAMP:
        # One division rounds as the same number written in JSON would. A sum of two floats may not.
        return pa.array((whole * 1e9 + nanos) / 1e9, mask=flags(values.is_null()))
    times_ms = np.clip(whole, -_MAX_SECONDS, _MAX_SECONDS) * 1000 + nanos // 10**6
    ticks = pa.array(times_ms, mask=flags(values.is_null()))
    return times_of(ticks, DAY_MS, "UTC") if column.type == "time" else ticks


def protobuf_objects(schema: Schema, indexes: tuple[int, ...], bodies: pa.Array) -> dict[int, dict[str, Any]]:
    """The sound bodies by their positions, with all that a path can lead to, as if they were JSON."""

    def read(paths: Iterable[str], kind: Any) -> tuple[dict[str, list[Any]], list[int]]:
        raw = ProtobufReader(schema, indexes, [Column(path, path, kind, "") for path in paths]).read(bodies)
        return {
            column.path: values.to_pylist() for column, values in raw.columns.items()
        }, raw.records.tolist()

    types = Types(schema)
    leaves = dict(_leaves(types, types.at(indexes), "", _MOST_LISTED_DEPTH))
    paths = [path for path, kind in leaves.items() if kind != "map"]
    for path, maps in read((path for path, kind in leaves.items() if kind == "map"), "raw")[0].items():
        paths += dict.fromkeys(f"{path}.{key}" for entries in maps for key, _ in entries or ())
    values, records = read(paths, "categorical")
    values |= read((path for path, kind in leaves.items() if kind == "time"), "time")[0]
    objects: dict[int, dict[str, Any]] = {record: {} for record in records}
    for path, column in values.items():
        for target, value in zip(objects.values(), column, strict=True):
            _put(target, path.split("."), value)
    return objects


def _leaves(types: Types, message: str, prefix: str, depth: int) -> Iterator[tuple[str, str]]:
    for field in types.fields(message):
        path, name = prefix + field.name, field.type_name
        if name in types.map_entries or name == _STRUCT:
            yield from [(path, "map")] * (EACH not in prefix)
            continue
        path += f".{EACH}" * field.is_repeated
        if field.type != Proto.TYPE_MESSAGE or name in (*_PARTS, *_WRAPPERS, _VALUE):
            yield path, "time" if name == _TIMESTAMP else "value"
        elif depth:
            yield from _leaves(types, name, f"{path}.", depth - 1)


def _put(target: dict[str, Any], steps: Sequence[str], value: Any) -> None:
    key, *rest = steps
    if not rest or rest == [EACH]:
        target[key] = value
    elif rest[0] != EACH:
        _put(target.setdefault(key, {}), rest, value)
    else:
        for row, own in zip(target.setdefault(key, [{} for _ in value or ()]), value or (), strict=False):
            _put(row, rest[1:], own)
