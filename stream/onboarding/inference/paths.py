"""Every path that leads to a value in some rows: through objects, short lists, and JSON in strings."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.values import to_text
from stream.events.decimals import from_object
from stream.events.json_paths import step_into
from stream.events.nested import EACH, is_list, item, lengths
from stream.events.vectors import to_vectors
from stream.sources.files.json_rows import parse_object

SHORTEST_VECTOR = 32
"""A shorter list of numbers is more likely some features, or each class's score."""
_MAX_DEPTH = 8
_MAX_PATHS = 3000
_MOSTLY = 0.9


def by_path(
    objects: Sequence[Mapping[str, Any]], prefix: str = "", depth: int = _MAX_DEPTH
) -> tuple[dict[str, pa.Array], set[str]]:
    """Every value as text, as the decoder would give it, and the keys that have a dot in them."""
    cells: dict[str, list[str | None]] = {}
    dotted = set()
    for at, row in enumerate(objects):
        for path, key, value in _leaves(row, prefix, depth):
            if path not in cells:
                if len(cells) == _MAX_PATHS:  # keys that are themselves data
                    continue
                cells[path] = [None] * len(objects)
                dotted |= {key} if "." in key else set()
            if value is not None:
                cells[path][at] = (
                    json.dumps(value, default=str) if isinstance(value, list | dict) else str(value)
                )
    columns = {path: pa.array(values, pa.string()) for path, values in cells.items()}
    return opened(columns, dotted, depth), dotted


def opened(columns: Mapping[str, pa.Array], dotted: set[str], depth: int = _MAX_DEPTH) -> dict[str, pa.Array]:
    """With what lies within lists and JSON in their place. A long list of numbers stays, as a vector."""
    found: dict[str, pa.Array] = {}
    for path, values in columns.items():
        if _mostly_opens(values, "{") and depth:
            rows = [parse_object(text) or {} for text in values.to_pylist()]
            inner, keys = by_path(rows, f"{path}.", depth - 1)
            found |= inner or {path: values}
            dotted |= keys
        elif is_list(values) or _mostly_opens(values, "["):
            found |= _from_lists(path, values)
        else:
            found[path] = values
    return found


def _mostly_opens(values: pa.Array, mark: str) -> bool:
    return pa.types.is_string(values.type) and (pc.mean(pc.starts_with(values, mark)).as_py() or 0) > _MOSTLY


def _from_lists(path: str, values: pa.Array) -> dict[str, pa.Array]:
    """Only lists of one length that hold numbers have places that mean something."""
    left_out = {path: pa.repeat(pa.scalar([]), len(values))}
    if is_list(values) and pa.types.is_nested(values.type.value_type):
        return left_out
    numbers = to_vectors(values)
    is_numeric = np.isfinite(numbers.flatten().to_numpy(zero_copy_only=False))
    if _usual_length(numbers) >= SHORTEST_VECTOR and is_numeric.mean() > _MOSTLY:
        return {path: numbers}
    lists = values if is_list(values) else step_into(values, [EACH], "categorical")
    if not is_list(values) and lists.null_count > len(lists) / 2:
        if is_numeric.sum() <= len(is_numeric) / 2:
            return {path: values}  # text that happens to start with a bracket
        lists = numbers
    items = {f"{path}.{at}": item(lists, at) for at in range(min(_usual_length(lists), _MAX_PATHS))}
    has_number = any(
        pc.any(pc.match_substring_regex(to_text(own), r"^-?\d[\d.e+-]*$")).as_py() for own in items.values()
    )
    return {name: to_text(own) for name, own in items.items()} if has_number else left_out


def _usual_length(lists: pa.Array) -> int:
    counts = np.bincount(lengths(lists.drop_null()), minlength=1)
    return int(counts.argmax()) if counts.max() > _MOSTLY * counts.sum() else 0


def _leaves(value: Mapping[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, str, Any]]:
    for key, inner in value.items():
        if isinstance(inner, dict) and (number := from_object(inner)) is not None:
            yield f"{prefix}{key}", str(key), number
        elif isinstance(inner, dict) and depth:
            yield from _leaves(inner, f"{prefix}{key}.", depth - 1)
        else:
            yield f"{prefix}{key}", str(key), inner
