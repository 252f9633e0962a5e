"""Avro and Protobuf bodies, written by fastavro and by Google's library."""

import json
from functools import partial
from io import BytesIO

import fastavro
from google.protobuf import (
    descriptor_pb2,
    descriptor_pool,
    json_format,
    message_factory,
    struct_pb2,
    timestamp_pb2,
    wrappers_pb2,
)

Proto = descriptor_pb2.FieldDescriptorProto
_AVRO_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}
_PROTO_TYPES = {bool: "bool", int: "int64", float: "double", str: "string"}


def record(name, /, **fields):
    return {
        "type": "record",
        "name": name,
        "fields": [{"name": key, "type": kind} for key, kind in fields.items()],
    }


def avro_schema_of(value, name="Event"):
    if isinstance(value, list):
        return {"type": "array", "items": avro_schema_of(value[0], name)}
    if isinstance(value, dict):
        return record(name, **{key: avro_schema_of(own, f"{name}_{key}") for key, own in value.items()})
    return _AVRO_TYPES[type(value)]


def avro_bodies(schema, rows, *references):
    named = {}
    for each in references:
        fastavro.parse_schema(each, named)
    parsed, bodies = fastavro.parse_schema(schema, named), []
    for row in rows:
        fastavro.schemaless_writer(body := BytesIO(), parsed, row)
        bodies.append(body.getvalue())
    return bodies


def message(name, /, *nested, **fields):
    """A field is "double", "optional double", "repeated double", or the name of a message or an enum."""
    built = descriptor_pb2.DescriptorProto(name=name, nested_type=nested)
    built.options.map_entry = name.endswith("Entry")
    for number, (key, spelling) in enumerate(fields.items(), 1):
        label, _, kind = spelling.rpartition(" ")
        field = built.field.add(name=key, number=number)
        field.label = Proto.LABEL_REPEATED if label == "repeated" else Proto.LABEL_OPTIONAL
        if kind.islower():
            field.type = getattr(Proto, f"TYPE_{kind.upper()}")
        else:
            field.type_name = kind
        if label == "optional":
            field.proto3_optional, field.oneof_index = True, len(built.oneof_decl)
            built.oneof_decl.add(name=f"_{key}")
    return built


def proto_file(*messages, name="event.proto", package="shop", imports=(), enums=None, syntax="proto3"):
    file = descriptor_pb2.FileDescriptorProto(
        name=name, package=package, syntax=syntax, message_type=messages, dependency=imports
    )
    for enum, names in (enums or {}).items():
        file.enum_type.add(name=enum, value=[{"name": each, "number": at} for at, each in enumerate(names)])
    return file


def message_of(row, name="Event"):
    nested, fields = [], {}
    for key, value in row.items():
        label, one = ("repeated ", value[0]) if isinstance(value, list) else ("", value)
        nested += [message_of(one, f"Of_{key}")] if isinstance(one, dict) else []
        fields[key] = label + _PROTO_TYPES.get(type(one), f"Of_{key}")
    return message(name, *nested, **fields)


def proto_bodies(file, rows, *references, name="shop.Event"):
    pool = descriptor_pool.DescriptorPool()
    for known in (struct_pb2, timestamp_pb2, wrappers_pb2):
        pool.AddSerializedFile(known.DESCRIPTOR.serialized_pb)
    for each in (*references, file):
        pool.Add(each)
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName(name))
    return [json_format.ParseDict(row, kind()).SerializeToString() for row in rows]


def register_like(registry, form, row):
    """Registers a schema for rows like this one. Gives its id, the frame's indexes and what writes bodies."""
    if form == "avro":
        schema = avro_schema_of(row)
        return registry.register(schema), b"", partial(avro_bodies, schema)
    if form == "protobuf":
        file = proto_file(message_of(row))
        return registry.register(file, "PROTOBUF"), b"\0", partial(proto_bodies, file)
    return registry.register({"type": "object"}, "JSON"), b"", json_bodies


def json_bodies(rows):
    return [json.dumps(row, separators=",:").encode() for row in rows]
