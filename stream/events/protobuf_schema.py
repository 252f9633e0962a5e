"""The message types and enums of a Protobuf schema, by their full names."""

import base64
from collections.abc import Sequence
from typing import Any, NamedTuple

from google.protobuf import descriptor_pb2, struct_pb2, timestamp_pb2, wrappers_pb2
from google.protobuf.message import DecodeError

from stream.events.registered import Schema, UnreadableSchemaError

Proto = descriptor_pb2.FieldDescriptorProto
DATE = "google.type.Date"
DECIMAL = "confluent.type.Decimal"
_WELL_KNOWN = (struct_pb2, timestamp_pb2, wrappers_pb2)
WRAPPERS = {wrapper.full_name for wrapper in wrappers_pb2.DESCRIPTOR.message_types_by_name.values()}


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


# A registry serves no import that it takes to be built in, and the protobuf package lacks these two.
_BUILT_IN = {
    DATE: [Field(name, number, Proto.TYPE_INT32) for number, name in enumerate(("year", "month", "day"), 1)],
    DECIMAL: [Field("value", 1, Proto.TYPE_BYTES), Field("scale", 3, Proto.TYPE_INT32)],
}


class Types:
    """An index of a schema's types, with those that it imports and the well-known ones."""

    def __init__(self, schema: Schema) -> None:
        self.enums: dict[str, dict[int, str]] = {}
        self.map_entries: set[str] = set()
        self._messages: dict[str, tuple[Any, Any]] = {}
        parse = descriptor_pb2.FileDescriptorProto.FromString
        try:
            files = [parse(base64.b64decode(text)) for text in (*schema.references.values(), schema.text)]
        except (ValueError, DecodeError):
            raise UnreadableSchemaError("it is not a Protobuf file descriptor") from None
        self._file = files[-1]
        known = [parse(module.DESCRIPTOR.serialized_pb) for module in _WELL_KNOWN]
        for file in (*known, *files):
            self._collect(file, file.package, file.message_type, file.enum_type)

    def _collect(self, file: Any, scope: str, messages: Any, enums: Any) -> None:
        for enum in enums:  # of two names for one number, the first counts
            self.enums[_join(scope, enum.name)] = {value.number: value.name for value in reversed(enum.value)}
        for message in messages:
            name = _join(scope, message.name)
            self._messages[name] = message, file
            if message.options.map_entry:
                self.map_entries.add(name)
            self._collect(file, name, message.nested_type, message.enum_type)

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
            return next((field for field in _BUILT_IN.get(message_name, ()) if field.name == name), None)
        message, file = self._messages[message_name]
        found = next((field for field in message.field if field.name == name), None)
        if found is None or found.type == Proto.TYPE_GROUP:
            return None
        kind, type_name = found.type, found.type_name and self._resolve(found.type_name, message_name)
        if type_name:
            kind = Proto.TYPE_ENUM if type_name in self.enums else Proto.TYPE_MESSAGE
        presence = found.options.features.field_presence or file.options.features.field_presence
        is_implicit = file.syntax == "proto3" or presence == descriptor_pb2.FeatureSet.IMPLICIT
        has_presence = not is_implicit or found.HasField("oneof_index") or found.proto3_optional
        return Field(name, found.number, kind, type_name, found.label == Proto.LABEL_REPEATED, has_presence)

    def _resolve(self, name: str, scope: str) -> str:
        """A descriptor may leave a name as its author wrote it, to be looked for in each outer scope."""
        while scope and not name.startswith("."):
            if any(_join(scope, name) in types for types in (self._messages, self.enums, _BUILT_IN)):
                return _join(scope, name)
            scope = scope.rpartition(".")[0]
        return name.removeprefix(".")


def _join(scope: str, name: str) -> str:
    return f"{scope}.{name}" if scope else name
