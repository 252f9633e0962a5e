"""Finding paths in JSON text, a batch at a time, with DuckDB's parser.

One pass reads all paths on a guess: that numbers are numbers, that a digit indexes a list, and that no string
holds JSON. A wrong guess gives null, so those texts are read again a step at a time. What it remembers from
one batch to the next changes its speed only, never its result.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, Literal

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Mask
from detectors.values import simplified
from stream.config.parts import Column
from stream.events.nested import EACH, has_null, is_index, is_list, item, regrouped, within
from stream.events.scalars import numbers_or_null
from stream.events.sql import compute, flags, literal

Route = tuple[str, ...]
Leaf = Literal["DOUBLE", "VARCHAR", "JSON"]
_OFTEN_NULL = 0.5
"""Past this share of nulls over the number of routes, reading a number as text beats reading rows twice."""
_FORGET_EVERY_BATCHES = 50


class JsonPaths:
    """A DOUBLE may come as text. A route with `EACH` gives a list for each text."""

    def __init__(self, leaves: Mapping[Route, Leaf], is_careful: bool = False) -> None:
        self._leaves, self._is_careful = leaves, is_careful
        self._by_step = _by_first_step(leaves)
        self._shapeless = {step for step, inner in self._by_step.items() if not _structure(inner)}
        self._stepwise = set(self._by_step) if is_careful else set()
        self._as_text = set(leaves) if is_careful else set()
        self._inner: dict[str, JsonPaths] = {}
        self._batches, self._expect_invalid = 0, False

    def find(self, text: pa.Array) -> tuple[dict[Route, pa.Array], Mask]:
        """Each route's values, and which of the texts are well-formed."""
        self._batches += 1
        if not self._batches % _FORGET_EVERY_BATCHES and not self._is_careful:
            self._stepwise = set()
        found, is_valid = self._one_pass(text)
        return found if self._is_careful else found | self._reread(text, found, is_valid), is_valid

    def _one_pass(self, text: pa.Array) -> tuple[dict[Route, pa.Array], Mask]:
        stepwise = self._stepwise | self._shapeless
        leaves: dict[Route, Leaf] = {
            route: "VARCHAR" if leaf == "DOUBLE" and route in self._as_text else leaf
            for route, leaf in self._leaves.items()
        }
        asked = {
            step: "VARCHAR" if step in stepwise and inner.keys() != {()} else _structure(inner)
            for step, inner in _by_first_step(leaves).items()
        }
        values: dict[str, pa.Array] = {}
        is_valid = np.zeros(len(text), bool)
        for keys in _told_apart(step for step in asked if step != EACH):
            parsed = self._parse({key: asked[key] for key in keys}, text)
            values |= zip(keys, parsed.flatten(), strict=True)
            is_valid |= flags(parsed.is_valid())
        if steps := [step for step in asked if step == EACH or is_index(step)]:
            inner = {route: leaf for route, leaf in leaves.items() if route[0] in steps}
            structure = None if stepwise & {*steps} else _structure(inner)
            items = self._parse(structure or ["VARCHAR"], text)
            is_valid |= flags(items.is_valid())
        found: dict[Route, pa.Array] = {}
        for step, inner_routes in self._by_step.items():
            ways = [self._follow(step, values[step])] if step in values else []
            if step == EACH:
                ways.append(
                    {rest: regrouped(own, items) for rest, own in self._follow(step, items.flatten()).items()}
                )
            elif is_index(step) and items.null_count < len(items):
                ways.append(self._follow(step, item(items, int(step))))
            for rest, leaf in inner_routes.items():
                found[step, *rest] = _either([way[rest] for way in ways], leaf, rest.count(EACH))
        return found, is_valid

    def _follow(self, step: str, values: pa.Array) -> dict[Route, pa.Array]:
        inner = self._by_step[step]
        if not pa.types.is_string(values.type) or inner.keys() == {()}:
            return follow(values, inner)
        if step not in self._inner:
            self._inner[step] = JsonPaths({rest: leaf for rest, leaf in inner.items() if rest})
        return {(): values} | self._inner[step].find(values)[0]

    def _parse(self, structure: object, text: pa.Array) -> pa.Array:
        if text.null_count == len(text):
            return pa.nulls(len(text), _type_of(structure))
        parse = f"from_json(v, {literal(json.dumps(structure))})"
        if not self._expect_invalid:
            try:
                return compute(parse, text)
            except duckdb.InvalidInputException, UnicodeDecodeError:  # its message may cut a character
                pass
        # The guard parses everything twice, so it is on only while bad messages keep coming.
        parsed = compute(f"CASE WHEN json_valid(v) THEN {parse} END", text)
        self._expect_invalid = parsed.null_count > text.null_count
        return parsed

    def _reread(
        self, text: pa.Array, found: Mapping[Route, pa.Array], is_valid: Mask
    ) -> dict[Route, pa.Array]:
        """As a DOUBLE, "abc" is as null as an absent key. So is all within a string that holds JSON."""
        nulls = {
            route: has_null(values) & is_valid
            for route, values in found.items()
            if (values.null_count or is_list(values)) and (len(route) > 1 or self._leaves[route] == "DOUBLE")
            if len(route) == 1 or route[0] not in self._stepwise | self._shapeless
        }
        numbers = [route for route in nulls if self._leaves[route] == "DOUBLE"]
        doubts = {route: nulls[route] for route in numbers if route not in self._as_text}
        self._as_text = {
            route for route in numbers if nulls[route].sum() > _OFTEN_NULL * len(text) / len(found)
        }
        self._as_text -= {
            route for route in numbers if route[-1] == EACH and not _inmost(found[route]).null_count
        }
        siblings = defaultdict(list)
        for route in found:
            siblings[route[:-1]].append(route)
        for parent, routes in siblings.items():
            if parent and nulls.keys() >= set(routes):
                is_empty = np.logical_and.reduce([nulls[route] for route in routes])
                doubts |= {route: is_empty for route in routes if route not in doubts}
                self._stepwise |= {parent[0]} if is_empty.sum() > len(text) / 2 else set()
        if not (doubts := {route: rows for route, rows in doubts.items() if rows.any()}):
            return {}
        rows = np.flatnonzero(np.any(list(doubts.values()), axis=0))
        again, _ = JsonPaths({route: self._leaves[route] for route in doubts}, True).find(text.take(rows))
        order = np.arange(len(text))
        order[rows] = len(text) + np.arange(len(rows))
        return {
            route: pa.concat_arrays(
                _alike([found[route], again[route]], self._leaves[route], route.count(EACH))
            ).take(order)
            for route in doubts
        }


def follow(values: pa.Array, leaves: Mapping[Route, Leaf]) -> dict[Route, pa.Array]:
    """What each route leads to in a column of any type. One that leads nowhere gives Arrow's null type."""
    found: dict[Route, pa.Array] = {(): values}
    onward = {route: leaf for route, leaf in leaves.items() if route}
    if not onward:
        return found
    if isinstance(values.type, pa.BaseExtensionType):
        values = values.storage
    if pa.types.is_dictionary(values.type) or pa.types.is_interval(values.type):
        values = simplified(values)
    if (
        pa.types.is_string(values.type)
        or pa.types.is_large_string(values.type)
        or pa.types.is_string_view(values.type)
    ):
        return found | JsonPaths(onward).find(values.cast(pa.string()))[0]
    # All in one pass: asking Arrow for one field costs as much as the struct is wide.
    is_struct = pa.types.is_struct(values.type)
    fields = dict(zip(values.type.names, values.flatten(), strict=True)) if is_struct else {}
    for step, inner in _by_first_step(onward).items():
        if step == EACH:
            lists = values if is_list(values) else pa.nulls(len(values), pa.list_(pa.null()))
            own = {rest: regrouped(items, lists) for rest, items in follow(lists.flatten(), inner).items()}
        elif is_list(values) and is_index(step):
            own = follow(item(values, int(step)), inner)
        elif pa.types.is_map(values.type):
            own = follow(look_up(values, step), inner)
        else:
            own = follow(fields[step] if step in fields else pa.nulls(len(values)), inner)
        found |= {(step, *rest): own[rest] for rest in inner}
    return found


def step_into(values: pa.Array, steps: Iterable[str], kind: str) -> pa.Array:
    """`follow` for one route, to a column of that type."""
    return follow(values, {(route := tuple(steps)): leaf_for(kind)})[route]


def steps_of(column: Column) -> list[str]:
    """A vector's path goes on to each of its numbers."""
    return [*column.path.split("."), *[EACH] * (column.type == "vector")]


def leaf_for(kind: str) -> Leaf:
    """How a column of that type is read."""
    return "DOUBLE" if kind in ("numeric", "vector") else "VARCHAR"


def look_up(maps: pa.Array, key: str) -> pa.Array:
    """Each map's value for the key."""
    try:
        return pc.map_lookup(maps, pa.scalar(key).cast(maps.type.key_type), "last")
    except pa.ArrowInvalid:  # the keys are numbers, and this is not one
        return pa.nulls(len(maps), maps.type.item_type)


def _by_first_step(leaves: Mapping[Route, Leaf]) -> dict[str, dict[Route, Leaf]]:
    found: dict[str, dict[Route, Leaf]] = defaultdict(dict)
    for route, leaf in leaves.items():
        found[route[0]][route[1:]] = leaf
    return dict(found)


def _structure(leaves: Mapping[Route, Leaf]) -> Any:
    """What DuckDB is told to expect; None if no one structure has room for all the routes."""
    if () in leaves:
        return leaves[()] if len(leaves) == 1 else None
    in_list = [route[0] == EACH or is_index(route[0]) for route in leaves]
    if all(in_list):
        # The items of a list are all read alike, and text serves for any.
        inner = _structure(
            {route[1:]: leaf for route, leaf in sorted(leaves.items(), key=lambda own: own[1])}
        )
        return inner and [inner]
    fields = {step: _structure(inner) for step, inner in _by_first_step(leaves).items()}
    is_one = not any(in_list) and all(fields.values()) and len({key.lower() for key in fields}) == len(fields)
    return fields if is_one else None


def _told_apart(keys: Iterable[str]) -> Iterator[Collection[str]]:
    """DuckDB takes keys that differ only in case for one, so those go into separate passes."""
    left = list(keys)
    while left:
        yield (chosen := dict.fromkeys({key.lower(): key for key in left}.values()))
        left = [key for key in left if key not in chosen]


def _type_of(structure: object) -> pa.DataType:
    if isinstance(structure, dict):
        return pa.struct({key: _type_of(inner) for key, inner in structure.items()})
    if isinstance(structure, list):
        return pa.list_(_type_of(structure[0]))
    return pa.float64() if structure == "DOUBLE" else pa.string()


def _inmost(values: pa.Array) -> pa.Array:
    return _inmost(values.flatten()) if is_list(values) else values


def _alike(parts: list[pa.Array], leaf: Leaf, depth: int) -> list[pa.Array]:
    cast = numbers_or_null if leaf == "DOUBLE" else partial(pa.Array.cast, target_type=pa.string())
    return [within(part, cast, depth) for part in parts]


def _either(ways: list[pa.Array], leaf: Leaf, depth: int) -> pa.Array:
    return ways[0] if len(ways) == 1 else pc.coalesce(*_alike(ways, leaf, depth))
