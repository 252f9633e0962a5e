"""JSON messages to raw columns, a batch at a time. Python touches no single field.

What the decoder remembers from one batch to the next changes its speed only, never its result.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Mask
from stream.config.parts import Column
from stream.events.batch import RawBatch
from stream.events.casts import to_numbers
from stream.events.scalars import Octets
from stream.events.sieve import Sieve
from stream.events.sql import compute, flags, literal

_OFTEN_NULL = 0.5
"""Past this share of nulls over the number of columns, reading a number as text beats reading rows twice."""
# The number 1250 and the base64 "1250" are different decimals. A space after a number keeps them apart.
_DECIMAL_TEXT = """CASE WHEN starts_with(v, '"') THEN v ->> '$' ELSE nullif(v, 'null') || ' ' END"""


class JsonDecoder:
    """Picks the wanted columns out of JSON objects, with DuckDB's parser."""

    def __init__(self, columns: Sequence[Column], also_by_name: bool = False) -> None:
        """`also_by_name` looks for a column under its own name where its path finds nothing."""
        objects = {column.path.split(".")[0].lower() for column in columns if "." in column.path}
        self._routes = {
            column: _routes(column, also_by_name and column.name.lower() not in objects) for column in columns
        }
        text_paths = {
            column.path for column in columns if column.type != "numeric" or column.decimal_scale is not None
        }
        self._decimals = {
            route for column in columns if column.decimal_scale is not None for route in self._routes[column]
        }
        self._numeric = [column for column in columns if column.path not in text_paths]
        self._as_double = set(self._numeric)
        self._expect_invalid = False

    def decode(self, values: pa.Array) -> RawBatch:
        """A row for each value that is a JSON object, and a reason for each of the others."""
        sieve = Sieve(values)
        _keep_objects(sieve)
        parsed = self._parse(_as_text(sieve.kept()))
        self._expect_invalid = parsed.null_count > 0
        if self._expect_invalid:
            _drop_unreadable(sieve, "invalid_json", flags(parsed.is_null()))
            parsed = parsed.drop_null()
        columns = self._find(parsed, self._routes)
        most_nulls = _OFTEN_NULL * len(parsed) / max(len(columns), 1)
        often_null = {column for column in self._numeric if columns[column].null_count > most_nulls}
        columns |= self._reread_nulls(sieve, {column: columns[column] for column in self._as_double})
        self._as_double = set(self._numeric) - often_null
        return RawBatch(columns, sieve.rows, sieve.dropped)

    def _parse(self, text: pa.Array) -> pa.Array:
        parse = self._from_json(self._routes, self._as_double)
        if not self._expect_invalid:
            try:
                return compute(parse, text)
            except (duckdb.InvalidInputException, UnicodeDecodeError):  # its message may cut a character
                pass
        # The guard parses everything twice, so it is on only while bad messages keep coming.
        return compute(f"CASE WHEN json_valid(v) THEN {parse} END", text)

    def _reread_nulls(self, sieve: Sieve, doubles: Mapping[Column, pa.Array]) -> dict[Column, pa.Array]:
        """As a DOUBLE, "abc" is as null as an absent key. Its text tells invalid from missing."""
        nulls = {column: flags(values.is_null()) for column, values in doubles.items() if values.null_count}
        if not nulls:
            return {}
        rows = np.flatnonzero(np.any(list(nulls.values()), axis=0))
        text = _as_text(sieve.values.take(sieve.rows[rows]))
        again = self._find(compute(self._from_json(nulls, set()), text), nulls)
        mended = {}
        for column, is_null in nulls.items():
            numbers = to_numbers(doubles[column]).copy()
            numbers[is_null] = to_numbers(again[column].filter(is_null[rows]))
            mended[column] = pa.array(numbers)
        return mended

    def _find(self, parsed: pa.Array, columns: Iterable[Column]) -> dict[Column, pa.Array]:
        leaves = dict(_leaves(parsed))
        leaves |= {route: compute(_DECIMAL_TEXT, leaves[route]) for route in self._decimals & leaves.keys()}
        found = {column: [leaves[route] for route in self._routes[column]] for column in columns}
        return {column: pc.coalesce(*ways) if len(ways) > 1 else ways[0] for column, ways in found.items()}

    def _from_json(self, columns: Iterable[Column], as_double: set[Column]) -> str:
        structure: dict[str, Any] = {}
        for column in columns:
            for *parents, leaf in self._routes[column]:
                level = structure
                for parent in parents:
                    level = level.setdefault(parent, {})
                if (*parents, leaf) in self._decimals:
                    level[leaf] = "JSON"
                elif level.get(leaf) != "VARCHAR":
                    level[leaf] = "DOUBLE" if column in as_double else "VARCHAR"
        return f"from_json(v, {literal(json.dumps(structure))})"


def _keep_objects(sieve: Sieve) -> None:
    """Drops the messages that do not open with a brace."""
    other = Octets(sieve.values).at(0)[sieve.rows] != ord("{")
    if other.any():
        trimmed = pc.ascii_ltrim_whitespace(_as_text(sieve.values.take(sieve.rows[other])))
        other[other.copy()] = ~flags(pc.starts_with(trimmed, "{"))
        _drop_unreadable(sieve, "not_an_object", other)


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


def _routes(column: Column, also_by_name: bool) -> list[tuple[str, ...]]:
    """`a.b` is the key b inside the object a, or else a key with a dot in it."""
    steps = tuple(column.path.split("."))
    routes = [steps if all(steps) else (column.path,), (column.path,)]
    if also_by_name and column.name.lower() != column.path.lower():  # DuckDB takes those for one key
        routes.append((column.name,))
    return list(dict.fromkeys(routes))


def _leaves(values: pa.Array, route: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], pa.Array]]:
    """All in one pass: asking Arrow for one field costs as much as the struct is wide."""
    if not pa.types.is_struct(values.type):
        yield route, values
        return
    for field, inner in zip(values.type, values.flatten(), strict=True):
        yield from _leaves(inner, (*route, field.name))
