"""JSON messages to raw columns, a batch at a time. Python touches no single field."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Mask
from stream.config.parts import Column
from stream.events.batch import RawBatch
from stream.events.json_paths import JsonPaths, Leaf, Route, leaf_for
from stream.events.nested import EACH, within
from stream.events.scalars import Octets, first_given
from stream.events.sieve import Sieve
from stream.events.sql import compute, flags

# The number 1250 and the base64 "1250" are different decimals. A space after a number keeps them apart.
_DECIMAL_TEXT = """CASE WHEN starts_with(v, '"') THEN v ->> '$' ELSE nullif(v, 'null') || ' ' END"""


class JsonDecoder:
    """Picks the wanted columns out of JSON objects or, if a path starts with `EACH`, out of lists."""

    def __init__(self, columns: Sequence[Column], also_by_name: bool = False) -> None:
        """`also_by_name` looks for a column under its own name where its path finds nothing."""
        objects = {column.path.split(".")[0].lower() for column in columns if "." in column.path}
        self._routes = {
            column: _routes(column, also_by_name and column.name.lower() not in objects) for column in columns
        }
        leaves: dict[Route, Leaf] = {}
        for column, routes in self._routes.items():
            leaf: Leaf = "JSON" if column.decimal_scale is not None else leaf_for(column.type)
            for route in routes:  # where two columns share a route, text serves both
                leaves[route] = max(leaf, leaves.get(route, leaf), key=("DOUBLE", "VARCHAR", "JSON").index)
        self._decimals = [route for route, leaf in leaves.items() if leaf == "JSON"]
        self._paths = JsonPaths(leaves or {("id",): "VARCHAR"})
        self._opening = "[" if any(route[0] == EACH for route in leaves) else "{"

    def decode(self, values: pa.Array) -> RawBatch:
        """A row for each value that is a JSON object, and a reason for each of the others."""
        sieve = Sieve(values)
        _keep_opening(sieve, self._opening)
        found, is_valid = self._paths.find(_as_text(sieve.kept()))
        for route in self._decimals:
            found[route] = within(found[route], partial(compute, _DECIMAL_TEXT), route.count(EACH))
        columns = {
            column: first_given([found[route] for route in routes], column, len(is_valid))
            for column, routes in self._routes.items()
        }
        if not is_valid.all():
            _drop_unreadable(sieve, "invalid_json", ~is_valid)
            columns = {column: own.filter(is_valid) for column, own in columns.items()}
        return RawBatch(columns, sieve.rows, sieve.dropped)


def _keep_opening(sieve: Sieve, mark: str) -> None:
    other = Octets(sieve.values).at(0)[sieve.rows] != ord(mark)
    if other.any():
        trimmed = pc.ascii_ltrim_whitespace(_as_text(sieve.values.take(sieve.rows[other])))
        other[other.copy()] = ~flags(pc.starts_with(trimmed, mark))
        _drop_unreadable(sieve, "not_an_object" if mark == "{" else "no_list", other)


def _drop_unreadable(sieve: Sieve, reason: str, found: Mask) -> None:
    """Drops the found messages for that reason, or as invalid_utf8 if they are not even text."""
    not_text = np.zeros_like(found)
    not_text[found] = [
        not value.isascii() and value.decode(errors="ignore").encode() != value
        for value in sieve.values.take(sieve.rows[found]).to_pylist()
    ]
    sieve.drop("invalid_utf8", not_text)
    sieve.drop(reason, found[~not_text])


def _as_text(values: pa.Array) -> pa.Array:
    """Not checked for UTF-8, as the parser does that anyway."""
    return values.view(pa.string())


def _routes(column: Column, also_by_name: bool) -> list[Route]:
    """`a.b` is the key b inside the object a, or else a key with a dot in it."""
    outer, each, path = column.path.rpartition(f"{EACH}.")
    before, steps = (*outer.split(".")[:-1], EACH) if each else (), tuple(path.split("."))
    routes = [(*before, *steps)] if all(steps) else []
    routes += [(*before, path)] if EACH not in steps else []
    if also_by_name and not each and column.name.lower() != column.path.lower():
        routes.append((column.name,))
    return [(*route, *[EACH] * (column.type == "vector")) for route in dict.fromkeys(routes)]
