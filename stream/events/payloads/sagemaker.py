"""SageMaker's data capture: a request and its response in one message, each as CSV, JSON or base64."""

import csv
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints
from stream.config.parts import Column, is_output
from stream.events.json_decoder import JsonDecoder
from stream.events.nested import grouped, lengths, owners
from stream.events.payloads.json_calls import JsonCalls
from stream.events.payloads.side import MALFORMED, Calls, Side, at, side_in_order
from stream.events.payloads.tensors import Tensors
from stream.events.sql import compute, flags

_SIDES = ("captureData.endpointInput", "captureData.endpointOutput")
_FROM_BASE64 = "coalesce(try(decode(from_base64(v))), '{')"  # what is not text is read as broken JSON
_HAS_ROWS = (
    r'^\{(?s:.*)"(instances|inputs|dataframe_records|dataframe_split|predictions|outputs)"\s*:\s*[\[{]'
)
_FLAT_LIST = r'^\[[^\[{"]*\]$'


class SageMakerCalls:
    """Read as `JsonCalls` are."""

    def __init__(self, columns: Sequence[Column], inputs: Sequence[str], shared: Sequence[Column]) -> None:
        self._inputs, self._shared = inputs, shared
        self._of_input = [column for column in columns if not is_output(column.path)]
        self._of_output = [column for column in columns if is_output(column.path)]
        self._json = JsonCalls(self._of_input, inputs, ()), JsonCalls(self._of_output, inputs, ())
        self._decoder = JsonDecoder(
            [*(at(f"{side}.{key}") for side in _SIDES for key in ("data", "encoding")), *shared]
        )

    def read(self, values: pa.Array) -> Iterator[Calls]:
        """A side that was not captured is absent."""
        raw = self._decoder.decode(values)
        asked, answered = (
            _text(raw.columns[at(f"{side}.data")], raw.columns[at(f"{side}.encoding")]) for side in _SIDES
        )
        requests = self._side(asked, None)
        shared = {column: raw.columns[column] for column in self._shared}
        yield Calls(raw.records, requests, self._side(answered, requests.counts), shared, raw.dropped)

    def _side(self, text: pa.Array, expected: Ints | None) -> Side:
        """`expected` is given for responses, whose plain numbers are cut into as many rows as were asked."""
        is_flat = flags(pc.match_substring_regex(text, _FLAT_LIST)) & (expected is not None)
        is_json = flags(pc.match_substring_regex(text, r"^[\[{]")) & ~is_flat
        parts = []
        if len(rows := np.flatnonzero(flags(text.is_valid()) & ~is_json)):
            cells = _cells(pc.utf8_trim(text.take(rows), "[]") if is_flat.any() else text.take(rows))
            if expected is None:
                parts.append((rows, Tensors.of_rows(cells).as_inputs(self._of_input, self._inputs)))
            else:
                parts.append((rows, Tensors.of_rows(_cut(cells, expected[rows])).as_outputs(self._of_output)))
        if len(rows := np.flatnonzero(is_json)):
            bodies = _with_key(text.take(rows), "instances" if expected is None else "predictions")
            for calls in self._json[expected is not None].read(bodies.cast(pa.binary())):
                parts.append((rows[calls.records], calls.requests if expected is None else calls.responses))
                parts += [(rows[own], Side(np.full(len(own), MALFORMED))) for own in calls.dropped.values()]
        return side_in_order(parts, len(text))


def _text(data: pa.Array, encoding: pa.Array) -> pa.Array:
    if (is_encoded := flags(pc.equal(encoding, "BASE64"))).any():
        data = pc.replace_with_mask(
            data, pa.array(is_encoded), compute(_FROM_BASE64, data.filter(is_encoded))
        )
    return pc.utf8_trim(data, " \r\n")


def _with_key(text: pa.Array, key: str) -> pa.Array:
    """A bare list is a list of rows. A bare object is one row, and JSON Lines are several."""
    objects = pc.binary_join_element_wise(
        "[", pc.replace_substring_regex(text, r"\}\s*\n\s*\{", "},{"), "]", ""
    )
    keyed = pc.binary_join_element_wise(
        f'{{"{key}":', pc.if_else(pc.starts_with(text, "["), text, objects), "}", ""
    )
    return pc.if_else(pc.match_substring_regex(text, _HAS_ROWS), text, keyed)


def _cells(text: pa.Array) -> pa.Array:
    """For each CSV, its lines' cells."""
    lines = pc.split_pattern(pc.replace_substring(text, "\r", ""), "\n")
    cells = grouped(pc.split_pattern(lines.flatten(), ","), lengths(lines))
    if not len(quoted := np.flatnonzero(flags(pc.match_substring(text, '"')))):
        return cells
    order = np.arange(len(text))
    order[quoted] = len(text) + np.arange(len(quoted))
    return pa.concat_arrays(
        [cells, pa.array(map(_unquoted, text.take(quoted).to_pylist()), cells.type)]
    ).take(order)


def _unquoted(text: str) -> list[list[str]]:
    try:
        return list(csv.reader(text.splitlines(keepends=True)))
    except csv.Error:
        return [[]]


def _cut(cells: pa.Array, expected: Ints) -> pa.Array:
    """Containers part a response's rows with commas or with line ends, as they please."""
    rows, sizes = lengths(cells), lengths(cells.flatten())
    totals = np.bincount(owners(rows), sizes, len(rows)).astype(np.int64)
    is_recut = (rows == 1) & (expected > 1) & (totals % np.maximum(expected, 1) == 0)
    copies = np.repeat(np.where(is_recut, expected, 1), rows)
    return grouped(
        grouped(cells.flatten().flatten(), np.repeat(sizes // copies, copies)),
        np.where(is_recut, expected, rows),
    )
