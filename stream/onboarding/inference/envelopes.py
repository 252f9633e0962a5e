"""Finding the row inside Kafka Connect's, Debezium's and CloudEvents' envelopes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stream.config.parts import HEADER

CLOUD_HEADERS = frozenset({"ce_id", "ce_time", "ce_type"})
_DECIMAL = "org.apache.kafka.connect.data.Decimal"
_DATES = ("org.apache.kafka.connect.data.Date", "io.debezium.time.Date")


@dataclass
class Envelope:
    """The wrappers around a topic's rows, outermost first, and what they say about reading them."""

    names: list[str] = field(default_factory=list)
    prefix: str = ""
    """Starts the path of everything in the row."""
    where: dict[str, str] = field(default_factory=dict)
    spare: dict[str, str] = field(default_factory=dict)
    """The paths of an id and a timestamp, for rows that have none of their own."""
    scales: dict[str, int] = field(default_factory=dict)
    """Of the decimals that are in base64, by path."""
    dates: set[str] = field(default_factory=set)
    """The paths of the numbers that a schema declares to be days since 1970."""


def find_envelope(objects: Sequence[Mapping[str, Any]]) -> Envelope:
    """The wrappers that most of the objects have. Headers stand among their keys, as `header:NAME`."""
    found = Envelope()

    def have(*keys: str) -> bool:
        return sum(all(key in message for key in keys) for message in objects) > len(objects) / 2

    def enter(name: str, key: str) -> list[Mapping[str, Any]]:
        found.names.append(name)
        found.prefix += f"{key}."
        return [message[key] for message in objects if isinstance(message.get(key), dict)]

    def commonest_type(key: str) -> None:
        types = Counter(str(message[key]) for message in objects if key in message)
        if len(types) > 1:
            found.where[found.prefix + key] = types.most_common(1)[0][0]

    if have(f"{HEADER}ce_id", f"{HEADER}ce_type"):
        found.names.append("CloudEvents")
        found.spare = {"id": f"{HEADER}ce_id", "timestamp": f"{HEADER}ce_time"}
        commonest_type(f"{HEADER}ce_type")
    if have("specversion", "data"):
        found.spare = {"id": "id", "timestamp": "time"}
        commonest_type("type")
        objects = enter("CloudEvents", "data")
    if have("schema", "payload"):
        schema = next(message["schema"] for message in reversed(objects) if "schema" in message)
        objects = enter("Kafka Connect", "payload")
        for steps, declared in _fields(schema, ()):
            path, scale = found.prefix + ".".join(steps), _scale_of(declared)
            if declared.get("name") in _DATES:
                found.dates.add(path)
            # The schema is the same where the converter writes decimals as numbers.
            elif scale is not None and any(isinstance(_at(row, steps), str) for row in objects):
                found.scales[path] = scale
    if have("op", "after"):
        found.where[f"{found.prefix}op"] = "c"  # an update or a snapshot would count a row twice
        found.spare = {"timestamp": f"{found.prefix}ts_ms", **found.spare}
        enter("Debezium", "after")
    return found


def _fields(schema: Any, steps: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Mapping[str, Any]]]:
    """Each field of a Kafka Connect schema, at any depth, with the keys that lead to it."""
    fields = schema.get("fields") if isinstance(schema, dict) else None
    for child in fields if isinstance(fields, list) else ():
        if isinstance(child, dict):
            onward = (*steps, str(child.get("field")))
            yield onward, child
            yield from _fields(child, onward)


def _scale_of(declared: Mapping[str, Any]) -> int | None:
    parameters = declared.get("parameters")
    scale = str(parameters.get("scale")) if isinstance(parameters, dict) else ""
    return int(scale) if declared.get("name") == _DECIMAL and scale.isdecimal() else None


def _at(value: Any, steps: Sequence[str]) -> Any:
    for step in steps:
        value = value.get(step) if isinstance(value, dict) else None
    return value
