"""The message types and enums of a Protobuf schema, by their full names."""

import base64
import pkgutil
import re
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2
from google.protobuf.message import DecodeError

from stream.events.registered import Schema, UnreadableSchemaError

Proto = descriptor_pb2.FieldDescriptorProto
_MAP = re.compile(r"map\s*<\s*(\w+)\s*,\s*([\w.]+)\s*>")
_SCALARS = {
    name.removeprefix("TYPE_").lower(): number
    for name, number in Proto.Type.items()
    if number not in (Proto.TYPE_GROUP, Proto.TYPE_MESSAGE, Proto.TYPE_ENUM)
}


class Field(NamedTuple):
    """What decoding needs to know of one field of a message type."""

    name: str
    number: int
    type: int
    type_name: str = ""
    """The full name of its message type or enum."""
    is_repeated: bool = False
    has_presence: bool = False
    """If not, an absent value is the type's zero."""


class Types:
    """An index of a schema's types, with those that it imports and the well-known ones."""

    def __init__(self, schema: Schema) -> None:
        self.enums: dict[str, dict[int, str]] = {}
        self.map_entries: set[str] = set()
        self._messages: dict[str, tuple[Any, Any]] = {}
        parse = descriptor_pb2.FileDescriptorProto.FromString
        try:
            files = [parse(base64.b64decode(text)) for text in (*schema.references.values(), schema.text)]
        except ValueError, DecodeError:
            raise UnreadableSchemaError("it is not a Protobuf file descriptor") from None
        self._file = files[-1]
        for file in (*_built_in(), *files):
            self._collect(file, file.package, file.message_type, file.enum_type)

    def _collect(self, file: Any, scope: str, messages: Any, enums: Any) -> None:
        for enum in enums:  # of two names for one number, the first counts
            self.enums[_join(scope, enum.name)] = {value.number: value.name for value in reversed(enum.value)}
        for message in messages:
            name = _join(scope, message.name)
            self._messages[name] = message, file
            if message.options.map_entry:
                self.map_entries.add(name)
            self._collect(file, name, [*message.nested_type, *_spell_out_maps(message)], message.enum_type)

    def at(self, indexes: Sequence[int]) -> str:
        """The name of the message type that a frame's indexes lead to."""
        name, messages = str(self._file.package), self._file.message_type
        for index in indexes:
            if index >= len(messages):
                raise UnreadableSchemaError(f"it has no message type at the indexes {list(indexes)}")
            name, messages = _join(name, messages[index].name), messages[index].nested_type
        return name

    def field(self, message_name: str, name: str) -> Field | None:
        """That message type's field; None if it has no such field, or if that is a proto2 group."""
        if message_name not in self._messages:
            return None
        message, file = self._messages[message_name]
        found = next((field for field in message.field if field.name == name), None)
        if found is None or found.type == Proto.TYPE_GROUP:
            return None
        kind, type_name = found.type, found.type_name and self._resolve(found.type_name, message_name)
        if type_name:
            if type_name not in self.enums and type_name not in self._messages:
                raise UnreadableSchemaError(f"it lacks {type_name}, the type of {message_name}.{name}")
            kind = Proto.TYPE_ENUM if type_name in self.enums else Proto.TYPE_MESSAGE
        presence = found.options.features.field_presence or file.options.features.field_presence
        is_implicit = file.syntax == "proto3" or presence == descriptor_pb2.FeatureSet.IMPLICIT
        has_presence = not is_implicit or found.HasField("oneof_index") or found.proto3_optional
        return Field(name, found.number, kind, type_name, found.label == Proto.LABEL_REPEATED, has_presence)

    def fields(self, message_name: str) -> list[Field]:
        """All that `field` would give."""
        names = [field.name for field in self._messages[message_name][0].field]
        return list(filter(None, (self.field(message_name, name) for name in names)))

    def _resolve(self, name: str, scope: str) -> str:
        """A descriptor may leave a name as its author wrote it, to be looked for in each outer scope."""
        while scope and not name.startswith("."):
            if _join(scope, name) in self._messages or _join(scope, name) in self.enums:
                return _join(scope, name)
            scope = scope.rpartition(".")[0]
        return name.removeprefix(".")


@cache
def _built_in() -> list[Any]:
    """The files that a registry takes to be built in, and so does not serve."""
    decimal = descriptor_pb2.FileDescriptorProto(package="confluent.type", syntax="proto3")
    fields = decimal.message_type.add(name="Decimal").field
    fields.add(name="value", number=1, type=Proto.TYPE_BYTES)
    fields.add(name="precision", number=2, type=Proto.TYPE_UINT32)
    fields.add(name="scale", number=3, type=Proto.TYPE_INT32)
    googles = [
        import_module(module.name).DESCRIPTOR.serialized_pb
        for package in ("google.protobuf", "google.type")
        for module in pkgutil.iter_modules(import_module(package).__path__, f"{package}.")
        if module.name.endswith("_pb2")
    ]
    return [decimal, *map(descriptor_pb2.FileDescriptorProto.FromString, googles)]


def _spell_out_maps(message: Any) -> list[Any]:
    """Karapace leaves `map<K, V>` as a type's name. Makes such fields lists of entries, and returns those."""
    entries = []
    for field in message.field:
        if spelt := _MAP.fullmatch(field.type_name):
            entry = descriptor_pb2.DescriptorProto(name=f"{field.name} entry", options={"map_entry": True})
            for number, (name, kind) in enumerate(zip(("key", "value"), spelt.groups(), strict=True), 1):
                of_type = {"type": _SCALARS[kind]} if kind in _SCALARS else {"type_name": kind}
                entry.field.add(name=name, number=number, **of_type)
            field.type_name, field.label = entry.name, Proto.LABEL_REPEATED
            entries.append(entry)
    return entries


def _join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name
