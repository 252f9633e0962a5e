"""Avro bodies to columns.

pyruhvro reads a batch straight to Arrow, but panics on some types, so it is given only plain ones. The
schemas that cannot be spelt in those go to fastavro, a message at a time. Both give the same columns.
"""

import json
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from io import BytesIO
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyruhvro

from stream.config.parts import Column
from stream.config.values import DAY_MS
from stream.events.avro_schema import Node, children, descendants, is_whole_words, plain, spelt
from stream.events.batch import RawBatch
from stream.events.json_paths import look_up, step_into, steps_of
from stream.events.nested import EACH, grouped, is_index, item, regrouped, within
from stream.events.registered import Reader, Schema, UnreadableSchemaError, attempt, read_sound
from stream.events.scalars import decimals_of, first_given, text_of, times_of
from stream.events.sql import flags

_TICKS_PER_DAY = {
    f"{local}timestamp-{unit}": DAY_MS * per_ms
    for local in ("", "local-")
    for unit, per_ms in (("millis", 1), ("micros", 10**3), ("nanos", 10**6))
} | {"date": 1}
_ARROW_TYPES = {
    "boolean": pa.bool_(),
    "int": pa.int64(),
    "long": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "record": pa.struct({"scale": pa.int32(), "value": pa.binary()}),
}
_PYTHON_TYPES = {
    **{"boolean": bool, "int": int, "long": int, "float": float, "double": float},
    **{"string": str, "bytes": bytes, "array": list, "map": dict},
}
# pyruhvro ignores bytes that are left over. A mark after the body shows whether it ended where it should.
# Zeros are a valid value of every type, so a body that is cut short reads on, and does not fail its batch.
_AFTER_BODY = bytes(7) + b"\x02" + bytes(64)
(_END_MARK,) = struct.unpack_from("<d", _AFTER_BODY)


class _Step(NamedTuple):
    kind: str
    """The type that it steps into a part of; for a union, the branch's name."""
    key: str | int
    """A record's field, a map's key, a place in an array or `EACH`, or the number of a union's branch."""


class _Route(NamedTuple):
    """One way to a column's value. There are several where a union is on the path."""

    steps: tuple[_Step, ...]
    leaf: Node
    rest: tuple[str, ...] = ()
    """The steps that go on into JSON, if the leaf is a string."""

    @property
    def is_scalar(self) -> bool:
        return self.leaf["type"] not in ("record", "array", "map") or self.leaf["meaning"] == "decimal"


_Routes = dict[Column, list[_Route]]


def avro_reader(schema: Schema, _: tuple[int, ...], columns: Sequence[Column]) -> Reader:
    """The batch reader if it can take this schema, and else the slower one for single messages."""
    root = plain(schema)
    routes = {column: list(_routes(root, steps_of(column), ())) for column in columns}
    are_scalars = all(route.is_scalar for route in chain.from_iterable(routes.values()))
    is_plain = are_scalars and all(map(_is_plain, descendants(root)))
    if is_plain and (reader := _BatchReader(root, routes)).takes_schema():
        return reader
    try:
        return _MessageReader(fastavro.parse_schema(spelt(root)), routes)
    except Exception as error:
        raise UnreadableSchemaError(f"it is not valid Avro ({error})") from None


def _is_plain(node: Node) -> bool:
    kinds = [child["type"] for child in children(node)]
    if node["type"] == "union":
        return len(kinds) > 1 and not {"bytes", "string"} <= set(kinds)
    return (
        (node["type"] != "fixed" or is_whole_words(node)) and "null" not in kinds and node.get("fields") != []
    )


def _routes(node: Node, path: Sequence[str], steps: tuple[_Step, ...]) -> Iterator[_Route]:
    kind = node["type"]
    if kind == "union":
        for number, branch in enumerate(node["branches"]):
            name = branch["type"] if branch["type"] in _PYTHON_TYPES else branch.get("name", "")
            yield from _routes(branch, path, (*steps, _Step(name, number)))
    elif not path and kind != "null":
        yield _Route(steps, node)
    elif kind == "string":
        yield _Route(steps, node, tuple(path))
    elif kind == "array" and (path[0] == EACH or is_index(path[0])):
        yield from _routes(node["items"], path[1:], (*steps, _Step(kind, path[0])))
    elif kind == "map":
        yield from _routes(node["values"], path[1:], (*steps, _Step(kind, path[0])))
    elif kind == "record":
        named = [field for field in node["fields"] if field["name"] == path[0]]
        for field in (named or [field for field in node["fields"] if path[0] in field["aliases"]])[:1]:
            yield from _routes(field["type"], path[1:], (*steps, _Step(kind, field["name"])))


def _columns(routes: _Routes, values_at: Callable[[_Route], pa.Array], rows: int) -> dict[Column, pa.Array]:
    def column_at(route: _Route, column: Column) -> pa.Array:
        def finished(values: pa.Array) -> pa.Array:
            return step_into(_as_logical(values, route, column), route.rest, column.type)

        return within(values_at(route), finished, route.steps.count(_Step("array", EACH)))

    return {
        column: first_given([column_at(route, column) for route in branches], column, rows)
        for column, branches in routes.items()
    }


class _BatchReader:
    def __init__(self, root: Node, routes: _Routes) -> None:
        fields = [{"name": "body", "type": spelt(root, for_batches=True)}, {"name": "end", "type": "double"}]
        self._schema = json.dumps({"type": "record", "name": "marked", "fields": fields})
        self._routes = routes

    def takes_schema(self) -> bool:
        """It is stricter about names than some producers are."""
        return attempt(self._parse, pa.array([], pa.binary())) is not None

    def read(self, bodies: pa.Array) -> RawBatch:
        marked = pc.binary_join_element_wise(bodies, _AFTER_BODY, b"")
        batch, rows = read_sound(self._parse, marked)
        is_whole = flags(pc.equal(batch["end"], _END_MARK))
        columns = _columns(self._routes, lambda route: _follow(batch["body"], route.steps), len(rows))
        if not is_whole.all():
            columns = {column: values.filter(is_whole) for column, values in columns.items()}
        return RawBatch(columns, rows[is_whole])

    def _parse(self, marked: pa.Array) -> pa.RecordBatch:
        return pyruhvro.deserialize_array(marked.to_numpy(zero_copy_only=False).tolist(), self._schema)


def _follow(values: pa.Array, steps: Sequence[_Step]) -> pa.Array:
    for at, (kind, key) in enumerate(steps):
        if (kind, key) == ("array", EACH):
            return regrouped(_follow(values.flatten(), steps[at + 1 :]), values)
        if isinstance(key, int):
            if pa.types.is_union(values.type):  # a union with null alone is just a nullable column
                values = pc.struct_field(values, [key])
        elif kind == "map":
            values = look_up(values, key)
        elif kind == "array":
            values = item(values, int(key))
        else:
            values = pc.struct_field(values, [values.type.get_field_index(key)])
    return values


class _MessageReader:
    def __init__(self, schema: Any, routes: _Routes) -> None:
        self._schema, self._routes = schema, routes

    def read(self, bodies: pa.Array) -> RawBatch:
        records = {}
        for row, body in enumerate(bodies.to_pylist()):
            stream = BytesIO(body)
            try:
                record = fastavro.schemaless_reader(
                    stream, self._schema, None, return_named_type=True, handle_unicode_errors="replace"
                )
            except Exception:  # what it raises for a broken body depends on where that breaks
                continue
            if stream.tell() == len(body):
                records[row] = record
        columns = _columns(self._routes, partial(_gather, records.values()), len(records))
        return RawBatch(columns, np.fromiter(records, np.int64, len(records)))


def _gather(records: Iterable[Any], route: _Route) -> pa.Array:
    values = list(records)
    for at, (kind, key) in enumerate(route.steps):
        if (kind, key) == ("array", EACH):
            items = _gather(
                chain.from_iterable(filter(None, values)), route._replace(steps=route.steps[at + 1 :])
            )
            sizes = np.array([-1 if value is None else len(value) for value in values], np.int64)
            return grouped(items, sizes.clip(0), sizes < 0)
        if isinstance(key, int):
            values = [_in_branch(value, kind) for value in values]
        elif kind == "array":
            values = [value[int(key)] if int(key) < len(value or ()) else None for value in values]
        else:
            values = [None if value is None else value.get(key) for value in values]
    if not route.is_scalar:
        to_json = partial(json.dumps, separators=(",", ":"), default=repr)
        return pa.array([None if value is None else to_json(value) for value in values], pa.string())
    return pa.array(values, _ARROW_TYPES.get(route.leaf["type"], pa.binary()))


def _in_branch(value: Any, branch: str) -> Any:
    """fastavro names a union's branch if that is a named type. The others differ in Python's types."""
    if isinstance(value, tuple):
        return value[1] if value[0] == branch else None
    return value if type(value) is _PYTHON_TYPES.get(branch) else None


def _as_logical(values: pa.Array, route: _Route, column: Column) -> pa.Array:
    """Applies the logical type. A time stays a count of ticks unless it is read as a time."""
    kind, meaning = route.leaf["type"], route.leaf.get("meaning")
    if not route.is_scalar:
        return values
    if kind == "record":
        digits = pc.struct_field(values, "value").cast(pa.binary())
        return decimals_of(digits, pc.struct_field(values, "scale"))
    if kind in ("int", "long") and meaning in _TICKS_PER_DAY and column.type == "time":
        return times_of(values, _TICKS_PER_DAY[meaning], "UTC" if meaning.startswith("timestamp") else None)
    if kind in _ARROW_TYPES:
        return values.cast(_ARROW_TYPES[kind])
    values = _bytes_of(values) if pa.types.is_struct(values.type) else values.cast(pa.binary())
    scale = route.leaf.get("scale", 0) if meaning == "decimal" else column.decimal_scale
    if kind in ("bytes", "fixed") and isinstance(scale, int):
        return decimals_of(values, scale)
    if meaning == "uuid" and route.leaf.get("size") == 16:
        return pa.array([raw and str(UUID(bytes=raw)) for raw in values.to_pylist()], pa.string())
    return text_of(values)


def _bytes_of(words: pa.Array) -> pa.Array:
    """Of a fixed type that was read as floats."""
    bits = np.column_stack([own.view(pa.uint32()).fill_null(0) for own in words.flatten()]).astype("<u4")
    fixed = pa.Array.from_buffers(pa.binary(4 * bits.shape[1]), len(bits), [None, pa.py_buffer(bits)])
    return pc.if_else(words.is_valid(), fixed.cast(pa.binary()), None)


def avro_objects(schema: Schema, indexes: tuple[int, ...], bodies: pa.Array) -> dict[int, Any]:
    """The sound bodies by their positions, with their logical types applied."""
    named: dict[str, Any] = {}
    try:
        *_, parsed = (
            fastavro.parse_schema(json.loads(text), named)
            for text in (*reversed([*schema.references.values()]), schema.text)
        )
    except Exception as error:
        raise UnreadableSchemaError(f"it is not valid Avro ({error})") from None
    # Only bodies that the bounded reader takes, since a recursive record could overflow fastavro's stack.
    rows = avro_reader(schema, indexes, ()).read(bodies).records.tolist()
    objects = {}
    for row in rows:
        with suppress(ValueError, OverflowError):  # a time or a decimal that Python cannot hold
            objects[row] = fastavro.schemaless_reader(BytesIO(bodies[row].as_py()), parsed, None)
    return objects
