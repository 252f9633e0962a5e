"""Calls in JSON: KServe's two protocols, MLflow's four layouts, and SageMaker's own.

A few searches tell each message's layout. Those of one layout are then parsed together, in one pass.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from stream.config.parts import Column, is_output
from stream.events.json_decoder import JsonDecoder
from stream.events.nested import EACH, grouped, lengths, starts, within
from stream.events.payloads.side import ABSENT, MALFORMED, Calls, Side, absent, at
from stream.events.payloads.tensors import Tensors
from stream.events.rows import in_row
from stream.events.scalars import Octets, numbers_or_null
from stream.events.sql import compute, flags

Found = Mapping[Column, pa.Array]
_REQUEST = (
    r'"(?P<layout>(?:instances|inputs|dataframe_records|dataframe_split)"\s*:\s*'
    r'(?:\[\s*\{\s*"features"\s*:\s*\[|\[\s*[\[{]?|\{))'
)
_SIGNS = {
    "is_cloud_event": r'"specversion"\s*:',
    "is_wrapped": r'"request"\s*:\s*\{',
    "has_tensors": r'"datatype"\s*:',
    "is_nested": r'"data"\s*:\s*\[\s*\[',
    "has_text": r'"(data|instances|inputs)"\s*:\s*\[(?s:.*[\[,])?\s*"([^"\\]|\\.)*"\s*[,\]]',
}
_BRACKETS = r'("(?:[^"\\]|\\.)*")|[\[\]]'
_AS_ONE_LIST = """CASE WHEN json_valid('[' || v || ']') THEN from_json('[' || v || ']', '["VARCHAR"]') END"""


class _Layout(NamedTuple):
    request: str
    """The key of the request's rows, and the marks that open them. It is empty if there is none."""
    is_cloud_event: bool
    is_wrapped: bool
    has_tensors: bool
    is_nested: bool
    has_text: bool


class JsonCalls:
    """`shared` are the columns that are looked for in the message as a whole."""

    def __init__(self, columns: Sequence[Column], inputs: Sequence[str], shared: Sequence[Column]) -> None:
        self._columns, self._inputs, self._shared = columns, inputs, shared
        self._readers: dict[_Layout, _Reader] = {}

    def read(self, values: pa.Array) -> Iterator[Calls]:
        """One for each layout."""
        for layout, rows in _by_layout(values):
            if layout not in self._readers:
                self._readers[layout] = _Reader(layout, self._columns, self._inputs, self._shared)
            calls = self._readers[layout].read(values if len(rows) == len(values) else values.take(rows))
            yield calls.placed(rows)


def _by_layout(values: pa.Array) -> Iterator[tuple[_Layout, Ints]]:
    found = pc.struct_field(pc.extract_regex(values, _REQUEST), 0).fill_null(b"").dictionary_encode()
    requests = [re.sub(r'[\s":]', "", text.decode()) for text in found.dictionary.to_pylist()]
    distinct, by_spelling = np.unique(requests, return_inverse=True)
    codes = by_spelling[found.indices.to_numpy()]
    everything = Octets(values).joined()  # most signs are in no message, which one search shows
    for pattern in _SIGNS.values():
        is_anywhere = pc.match_substring_regex(everything, pattern)[0].as_py()
        codes = 2 * codes + (is_anywhere and flags(pc.match_substring_regex(values, pattern)))
    for code in np.flatnonzero(np.bincount(codes)).tolist():
        signs = (bool(code >> bit & 1) for bit in reversed(range(len(_SIGNS))))
        yield _Layout(str(distinct[code >> len(_SIGNS)]), *signs), np.flatnonzero(codes == code)


class _Reader:
    def __init__(
        self, layout: _Layout, columns: Sequence[Column], inputs: Sequence[str], shared: Sequence[Column]
    ) -> None:
        self._layout, self._inputs, self._shared = layout, inputs, shared
        self._of_input = [column for column in columns if not is_output(column.path)]
        self._of_output = [column for column in columns if is_output(column.path)]
        request, response = ("request.", "response.") if layout.is_wrapped else ("", "")
        if layout.is_cloud_event:
            request = response = "data."
        key = re.match(r"\w*", layout.request)[0]  # type: ignore[index]
        self._request, self._opening, self._response = request + key, layout.request[len(key) :], response
        self._is_protocol = layout.has_tensors and layout.request == "inputs[{"
        self._asked: dict[Column, None] = {}
        self._found: Found | None = None
        self._sides(0)  # a dry run, in which `_values` notes what is asked for
        self._decoder = JsonDecoder([*self._asked, *shared])

    def read(self, values: pa.Array) -> Calls:
        raw = self._decoder.decode(values)
        self._found = raw.columns
        requests, responses = self._sides(len(raw.records))
        self._found = None
        return Calls(
            raw.records, requests, responses, {own: raw.columns[own] for own in self._shared}, raw.dropped
        )

    def _values(self, column: Column) -> pa.Array:
        if self._found is not None:
            return self._found[column]
        self._asked[column], kind = None, pa.string()
        for _ in range(column.path.split(".").count(EACH)):
            kind = pa.list_(kind)
        return pa.array([], kind)

    def _cells(self, path: str) -> pa.Array:
        """As numbers where no cell is text, which is five times as fast."""
        return self._values(at(path, "categorical" if self._layout.has_text else "numeric"))

    def _sides(self, messages: int) -> tuple[Side, Side]:
        if self._layout.has_tensors and (self._is_protocol or not self._layout.request):
            outputs = self._tensors(f"{self._response}outputs")
            # A request may list the outputs that it wants, by name alone.
            responses = outputs.as_outputs(self._of_output)
            responses.counts[(responses.counts == MALFORMED) & self._is_protocol] = ABSENT
        else:
            inner = {own: replace(own, path=own.path.partition(".")[2]) for own in self._of_output}
            responses = self._objects(f"{self._response}predictions", inner)
        return self._requests() if self._layout.request else absent(messages), responses

    def _requests(self) -> Side:
        path, opening = self._request, self._opening
        if self._is_protocol:
            tensors = self._tensors(path)
        elif path.endswith("dataframe_split"):
            tensors = Tensors.of_rows(
                self._cells(f"{path}.data.{EACH}.{EACH}"), self._values(at(f"{path}.columns.{EACH}"))
            )
        elif opening == "[{":
            return self._objects(path, {column: column for column in self._of_input})
        elif opening == "{":
            return self._by_column(path)
        elif opening == "[":
            cells = self._cells(f"{path}.{EACH}")
            tensors = Tensors.of_rows(within(cells, lambda items: grouped(items, np.ones(len(items), int))))
        else:
            tensors = Tensors.of_rows(
                self._cells(f"{path}.{EACH}{'.features' * ('features' in opening)}.{EACH}")
            )
        return tensors.as_inputs(self._of_input, self._inputs)

    def _objects(self, path: str, inner: Mapping[Column, Column]) -> Side:
        lists = {column: self._values(in_row(own, path)) for column, own in inner.items()}
        first = next(iter(lists.values())) if lists else self._values(in_row(at("id"), path))
        return Side(np.where(flags(first.is_null()), ABSENT, lengths(first)), lists)

    def _by_column(self, path: str) -> Side:
        if any(column.type == "raw" for column in self._of_input):
            rows = list(map(_transposed, self._values(at(path)).to_pylist()))
            lists = dict.fromkeys(
                (own for own in self._of_input if own.type == "raw"), pa.array(rows, pa.list_(pa.string()))
            )
        else:
            lists = {
                own: self._values(replace(own, path=f"{path}.{own.path}.{EACH}")) for own in self._of_input
            }
        if not lists:
            return absent(len(self._values(at(path))))
        sizes = np.array([np.where(flags(own.is_null()), ABSENT, lengths(own)) for own in lists.values()])
        counts = sizes.max(axis=0)
        return Side(np.where(np.all((sizes == counts) | (sizes == ABSENT), axis=0), counts, MALFORMED), lists)

    def _tensors(self, path: str) -> Tensors:
        names = self._values(at(f"{path}.{EACH}.name"))
        shapes = within(self._values(at(f"{path}.{EACH}.shape.{EACH}", "numeric")), numbers_or_null, 2)
        if self._layout.is_nested:
            flat = pc.replace_substring_regex(
                self._values(at(f"{path}.{EACH}.data")).flatten(), _BRACKETS, r"\1"
            )
            cells = compute(_AS_ONE_LIST, flat)
        else:
            cells = self._cells(f"{path}.{EACH}.data.{EACH}").flatten()
        sizes = lengths(cells)
        return Tensors.shaped(
            names, shapes.flatten(), sizes, starts(sizes), [cells.flatten()], np.zeros(len(sizes), int)
        )


def _transposed(table: str | None) -> list[str]:
    """An object of columns as rows of JSON."""
    given = json.loads(table) if table and table.startswith("{") else {}
    columns = {name: cells for name, cells in given.items() if isinstance(cells, list)}
    return [json.dumps(dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=False)]
