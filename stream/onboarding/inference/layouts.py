"""Telling from some messages whether they are a model server's, or hold many rows each."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from stream.config.parts import Column, Format, Payload
from stream.errors import InputError
from stream.events.messages import Messages
from stream.events.payloads.side import WHOLE_INPUT, WHOLE_OUTPUT
from stream.onboarding.inference.paths import SHORTEST_VECTOR
from stream.onboarding.inference.roles import names_an_output
from stream.sources.files.json_rows import parse_json

SURVEYED = (
    WHOLE_INPUT,
    WHOLE_OUTPUT,
    Column("id", "id", "id", "", role="id"),
    Column("time", "time", "time", "", role="time"),
)
"""What is read of a payload, to see what its rows hold."""
_KSERVE = "org.kubeflow.serving.inference."
_LOOKED_AT = 500
_FEW_KEYS = 4  # beside a list of rows: an id, a time, a model's name and its version
_SHORTEST_EMBEDDING = 4 * SHORTEST_VECTOR  # fewer unnamed inputs are more likely a table's columns


@dataclass(frozen=True)
class Layout:
    """The config's keys that say how messages are read."""

    format: Format = "json"
    rows: str | None = None
    payload: Payload | None = None
    inputs: tuple[str, ...] = ()
    """Names for those that come by position."""


def layout_of(objects: Sequence[Any], messages: Messages | None = None, topic: str = "") -> Layout:
    """`objects` are the messages as JSON, with None for any that is not."""
    objects = objects[-_LOOKED_AT:]
    types = messages.text_at("header:ce_type").drop_null().to_pylist() if messages else []
    types += [str(own.get("type")) for own in objects if isinstance(own, dict)]
    if any(kind.startswith(_KSERVE) for kind in types):
        return Layout(payload="kserve")
    is_seldons = topic.endswith(("inputs", "outputs"))
    if is_seldons and not any(objects):
        return Layout(payload="seldon")
    servers = Counter(filter(None, map(_payload_of, objects)))
    if servers.total() > len(objects) / 4:
        payload = servers.most_common(1)[0][0]
        return Layout(payload="seldon" if payload == "kserve" and is_seldons else payload)
    return Layout(rows=Counter(map(_rows_of, objects)).most_common(1)[0][0])


def rows_in(message: Any, path: str) -> Iterator[dict[str, Any]]:
    """Each with the values of its message that it lacks."""
    if path != "." and not isinstance(message, dict):
        return
    shared, rows = ({}, message) if path == "." else (dict(message), message.get(path))
    shared.pop(path, None)
    for number, row in enumerate(rows if isinstance(rows, list) else ()):
        if isinstance(row, dict):
            yield shared | ({"id": f"{shared['id']}:{number}"} if "id" in shared else {}) | row


def surveyed(layout: Layout, table: pa.Table) -> tuple[Layout, list[dict[str, Any]]]:
    """Rows as objects, from the columns in `SURVEYED`. Inputs that come by position get names."""
    objects, names = [], Counter[tuple[str, ...]]()
    for row in table.to_pylist():
        given, output = (
            parse_json(row[name]) if row[name] and row[name][0] in "[{" else row[name]
            for name in ("input", "output")
        )
        if not isinstance(given, dict):
            cells = parse_json(given) if isinstance(given, str) and given.startswith('"') else given
            cells = cells if isinstance(cells, list) else [cells]
            given = (
                {"embedding": cells}
                if len(cells) >= _SHORTEST_EMBEDDING
                else {f"x{at}": cell for at, cell in enumerate(cells)}
            )
            names[tuple(given)] += 1
        output = parse_json(output) if isinstance(output, str) and output.startswith('"') else output
        objects.append({"id": row["id"], "time": row["time"]} | given | {"output": output})
    if not objects:
        raise InputError(f"it looks like {layout.payload}'s, but no request in it has its response.")
    return replace(layout, inputs=next(iter(dict(names.most_common(1))), ())), objects


def _payload_of(message: Any) -> Payload | None:
    if not isinstance(message, dict):
        return None
    bodies = [
        own for own in (message, *map(message.get, ("request", "response", "data"))) if isinstance(own, dict)
    ]
    lists = {key: own for body in bodies for key, own in body.items() if isinstance(own, list | dict)}
    tensors = [own for key in ("inputs", "outputs") for own in lists.get(key, ())]
    if "captureData" in message:
        return "sagemaker"
    if any(isinstance(own, dict) and "datatype" in own for own in tensors):
        return "kserve"
    has_rows = lists.keys() & {"dataframe_split", "dataframe_records", "instances"}
    # A message with a list of predictions and nothing to predict from is a response only if it is bare.
    is_response = "predictions" in lists and (
        "inputs" in lists or not _rows_of(message) or _is_bare(lists["predictions"])
    )
    return (
        "mlflow"
        if has_rows or is_response or (isinstance(lists.get("inputs"), list) and len(message) <= _FEW_KEYS)
        else None
    )


def _is_bare(rows: Any) -> bool:
    return isinstance(rows, list) and all(
        not isinstance(row, dict) or all(map(names_an_output, row)) for row in rows
    )


def _rows_of(message: Any) -> str | None:
    """An order has a list of items too, so the model's output must be in the list, or little else outside."""
    if isinstance(message, list):
        return "."
    for key, rows in message.items() if isinstance(message, Mapping) else ():
        if isinstance(rows, list) and rows and isinstance(rows[0], dict):
            is_outside = any(names_an_output(other) for other in message if other != key)
            if not is_outside and (any(map(names_an_output, rows[0])) or len(message) <= _FEW_KEYS):
                return str(key)
    return None
