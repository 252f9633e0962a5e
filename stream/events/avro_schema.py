"""An Avro schema, rewritten to read the same bytes with nothing left for a library to interpret.

Named types are written out in place, each under a name of its own. Every type is a mapping, unions too, and
a logical type moves to the key `meaning`. Recursion is unrolled, so no message can overflow a stack.
"""

import json
from collections.abc import Iterator
from itertools import count
from typing import Any

from stream.events.batch import MAX_MESSAGE_BYTES
from stream.events.registered import Schema, UnreadableSchemaError

Node = dict[str, Any]
_PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
_NAMED = ("record", "error", "enum", "fixed")
_INNER = {"array": "items", "map": "values"}
_MAX_TYPES = 50_000
_MOST_FIXED_BYTES = 64
_DEPTHS = (16, 4, 2)
"""How often a record may lie inside itself: the first of these that fits in `_MAX_TYPES`."""


class _TooLargeError(Exception):
    pass


def plain(schema: Schema) -> Node:
    """The schema as one tree with its named types written out, or else an `UnreadableSchemaError`."""
    try:
        named: dict[str, tuple[Node, str]] = {}
        for text in schema.references.values():
            _collect(json.loads(text), "", named)
        _collect(root := json.loads(schema.text), "", named)
        for depth in _DEPTHS:
            try:
                return _Inliner(named, depth).inline(root, "", ())
            except _TooLargeError:
                continue
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UnreadableSchemaError(f"it is not valid Avro, or lacks a reference ({error!r})") from None
    raise UnreadableSchemaError(f"it holds over {_MAX_TYPES:,} types")


def children(node: Node) -> list[Node]:
    """The types directly inside an array, a map, a union or a record."""
    if node["type"] in _INNER:
        return [node[_INNER[node["type"]]]]
    return [*node.get("branches", ()), *(field["type"] for field in node.get("fields", ()))]


def descendants(node: Node) -> Iterator[Node]:
    """The type itself, then every type inside it at any depth."""
    yield node
    for child in children(node):
        yield from descendants(child)


def is_whole_words(node: Node) -> bool:
    """Whether it is a fixed type that some floats would cover, as UUIDs, digests and most decimals are."""
    return bool(node["type"] == "fixed" and not node["size"] % 4 and node["size"] <= _MOST_FIXED_BYTES)


def spelt(node: Node, for_batches: bool = False) -> Any:
    """The type as Avro's JSON. For batches, types that pyruhvro lacks are spelt as others that read alike."""
    kind = node["type"]
    if kind == "union":
        return [spelt(branch, for_batches) for branch in node["branches"]]
    if kind == "record":
        fields = [{"name": own["name"], "type": spelt(own["type"], for_batches)} for own in node["fields"]]
        return {"type": kind, "name": node["name"], "fields": fields}
    if kind in _INNER:
        return {"type": kind, _INNER[kind]: spelt(node[_INNER[kind]], for_batches)}
    if for_batches and is_whole_words(node):
        words = [{"name": f"w{at}", "type": "float"} for at in range(node["size"] // 4)]
        return {"type": "record", "name": node["name"], "fields": words}
    if kind in _NAMED:
        return {key: node[key] for key in ("type", "name", "symbols", "size") if key in node}
    return "string" if for_batches and kind == "bytes" else kind  # pyruhvro does not look inside a string


def _full_name(given: Node, namespace: str) -> str:
    namespace = given.get("namespace", namespace)
    return str(given["name"] if "." in given["name"] or not namespace else f"{namespace}.{given['name']}")


def _collect(given: Any, namespace: str, named: dict[str, tuple[Node, str]]) -> None:
    """Notes each named type, with the namespace that it lies in."""
    if isinstance(given, list):
        for branch in given:
            _collect(branch, namespace, named)
    elif isinstance(given, dict):
        if given["type"] in _NAMED:
            name = _full_name(given, namespace)
            named[name], namespace = (given, namespace), name.rpartition(".")[0]
        inner = [given["type"], given.get("items"), given.get("values")]
        _collect([*inner, *(field["type"] for field in given.get("fields", ()))], namespace, named)


class _Inliner:
    def __init__(self, named: dict[str, tuple[Node, str]], depth: int) -> None:
        self._named, self._depth, self._numbers = named, depth, count()

    def inline(self, given: Any, namespace: str, within: tuple[str, ...]) -> Node:
        if (number := next(self._numbers)) > _MAX_TYPES:
            raise _TooLargeError
        if isinstance(given, list):
            return {"type": "union", "branches": [self.inline(branch, namespace, within) for branch in given]}
        if given in _PRIMITIVES:
            return {"type": given}
        if isinstance(given, str):
            return self.inline(*(self._named.get(f"{namespace}.{given}") or self._named[given]), within)
        kind = given["type"]
        node = {"type": kind, "name": f"t{number}", "meaning": given.get("logicalType")}
        if kind in ("record", "error"):
            return node | self._record(given, _full_name(given, namespace), within)
        if kind in _INNER:
            inner = self.inline(given[_INNER[kind]], namespace, within)
            if kind == "array" and all(part["type"] in ("null", "record") for part in descendants(inner)):
                # Six bytes could claim a trillion of them, and every library would go on counting.
                raise UnreadableSchemaError("it has an array whose items take no bytes")
            return node | {_INNER[kind]: inner}
        if kind == "fixed" and given["size"] < 1:
            return {"type": "null"}
        if kind in _PRIMITIVES or kind in _NAMED:
            return node | {key: given[key] for key in ("symbols", "size", "scale") if key in given}
        return self.inline(kind, namespace, within)

    def _record(self, given: Node, name: str, within: tuple[str, ...]) -> Node:
        if within.count(name) >= self._depth:
            return {"type": "fixed", "size": MAX_MESSAGE_BYTES + 1}  # no message is that long, so it fails
        fields = [
            {
                "name": field["name"],
                "aliases": field.get("aliases", ()),
                "type": self.inline(field["type"], name.rpartition(".")[0], (*within, name)),
            }
            for field in given["fields"]
        ]
        is_decimal = name == "io.debezium.data.VariableScaleDecimal"
        return {"type": "record", "fields": fields, "meaning": "decimal" if is_decimal else None}
