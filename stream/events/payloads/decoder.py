"""A model server's messages to whole calls, and to halves that have yet to meet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from detectors.arrays import Ints, Mask
from stream.config.parts import HEADER, KEY, Column, Shape, is_of_record, is_output
from stream.errors import ConfigError, install
from stream.events.batch import MAX_MESSAGE_ROWS, RawBatch, merged
from stream.events.casts import among, to_categories
from stream.events.identity import NO_ID, hash_text
from stream.events.messages import Messages, header_name
from stream.events.payloads.calls import CALL_ID, RECORD, ROWS, name_of, rows_of, stacked, together
from stream.events.payloads.json_calls import JsonCalls
from stream.events.payloads.sagemaker import SageMakerCalls
from stream.events.payloads.side import ABSENT, MALFORMED, WRONG_WIDTH, Calls, Side, at, storable
from stream.events.scalars import Octets, first_given

if TYPE_CHECKING:
    from stream.events.payloads.protobuf_calls import ProtobufCalls

_CLOUD = f"{HEADER}ce_"
_IDS = {
    "kserve": (f"{_CLOUD}id", "id", KEY),
    "seldon": (KEY, "id"),
    "mlflow": (f"{_CLOUD}id", "id", "request_id", "client_request_id", KEY),
    "sagemaker": ("eventMetadata.inferenceId", "eventMetadata.eventId"),
}
_TIMES = {
    "kserve": (f"{_CLOUD}time", "time"),
    "seldon": ("time",),
    "mlflow": (f"{_CLOUD}time", "time", "timestamp"),
    "sagemaker": ("eventMetadata.inferenceTime",),
}
"""Where a call's `id` and `time` are looked for, in order. Failing those, its time is its record's."""


class PayloadDecoder:
    """The `Decoder` of a model with a `payload`. It needs the records' times."""

    def __init__(self, columns: Sequence[Column], shape: Shape, topic: str | None) -> None:
        assert shape.payload
        self._columns, self._shape = list(dict.fromkeys(columns)), shape
        self._is_of_responses = (topic or "").endswith("outputs") or (
            topic == shape.response_topic and not (topic or "inputs").endswith("inputs")
        )
        self._own = {"id": _IDS[shape.payload], "time": _TIMES[shape.payload]}
        self._in_rows = [column for column in self._columns if not is_of_record(column.path)]
        self._in_calls = [
            own
            for own in self._columns
            if own.path and not is_output(own.path) and own.path not in shape.inputs
        ]
        paths = [*(path for own in self._own.values() for path in own), *(path for path, _ in shape.where)]
        asked = [*map(at, paths), *(own for own in self._in_calls if own.path not in self._own)]
        self.headers = frozenset(header_name(column.path) for column in asked if is_of_record(column.path))
        self._shared = list(dict.fromkeys(filter(None, map(_in_body, asked))))
        reader = SageMakerCalls if shape.payload == "sagemaker" else JsonCalls
        self._json = reader(self._in_rows, shape.inputs, self._shared)

    def decode(self, messages: Messages) -> RawBatch:
        """Rows for the messages that hold a whole call, and halves for the others."""
        tables: tuple[list[pa.Table], ...] = [], [], []
        dropped: list[Mapping[str, Ints]] = []
        for calls in self._read(messages.values):
            dropped.append(calls.dropped)
            self._sort(_Lookup(messages, calls), tables, dropped)
        whole, requests, responses = map(stacked, tables)
        raw = rows_of(whole, self._columns, merged(*dropped))
        return replace(raw, halves=(requests, responses)) if len(requests) or len(responses) else raw

    def _read(self, values: pa.Array) -> Iterator[Calls]:
        is_binary = (Octets(values).at(0) != ord("{")) & (self._shape.payload == "seldon")
        if len(rows := np.flatnonzero(is_binary)):
            yield self._protobuf.read(values.filter(is_binary)).placed(rows)
        if len(rows := np.flatnonzero(~is_binary)):
            for calls in self._json.read(values.filter(~is_binary) if is_binary.any() else values):
                yield calls.placed(rows)

    @cached_property
    def _protobuf(self) -> ProtobufCalls:
        try:
            from stream.events.payloads.protobuf_calls import ProtobufCalls
        except ModuleNotFoundError:
            raise ConfigError(f"payload: seldon needs more packages. Run: {install('protobuf')}") from None
        return ProtobufCalls(self._in_rows, self._shape.inputs, self._shared, self._is_of_responses)

    def _sort(
        self, found: _Lookup, tables: Sequence[list[pa.Table]], dropped: list[Mapping[str, Ints]]
    ) -> None:
        """Each message goes into one of the tables, or is dropped for the first reason that applies."""
        calls, ids = found.calls, found.first_of(self._own["id"])
        asked, answered, hashes = calls.requests.counts, calls.responses.counts, hash_text(ids)
        is_whole = (asked >= 0) & (answered >= 0)
        is_ours = [among(to_categories(found.value(at(path))), values) for path, values in self._shape.where]
        faults = {
            "filter": ~np.all([np.ones(len(ids), bool), *is_ours], axis=0),
            "not_a_call": (asked == ABSENT) & (answered == ABSENT),
            "malformed_tensor": (asked == MALFORMED)
            | (answered == MALFORMED)
            | (is_whole & (asked != answered)),
            "wrong_width": asked == WRONG_WIDTH,
            "too_many_rows": np.maximum(asked, answered) > MAX_MESSAGE_ROWS,
            "no_rows": np.maximum(asked, answered) == 0,
        }
        is_kept = np.ones(len(ids), bool)
        for reason, has_fault in faults.items():
            dropped.append({reason: calls.records[has_fault & is_kept]})
            is_kept &= ~has_fault
        shared = {}
        for column in self._in_calls:
            if column.path == "time":
                own = found.time(self._own["time"])
            else:
                own = ids if column.path == "id" else found.value(column)
            if own.null_count < len(own):
                shared[name_of(column, "call")] = storable(own, column, 0)
        shared |= {CALL_ID: np.where(is_whole, NO_ID, hashes), RECORD: calls.records}

        def table(side: Side, is_chosen: Mask) -> pa.Table:
            lists = {name_of(column, "row"): storable(own, column, 1) for column, own in side.lists.items()}
            every = pa.table(shared | lists | {ROWS: side.counts})
            return every if is_chosen.all() else every.filter(is_chosen)

        if (is_chosen := is_kept & is_whole).any():
            tables[0].append(together(table(calls.requests, is_chosen), table(calls.responses, is_chosen)))
        for halves, side in zip(tables[1:], (calls.requests, calls.responses), strict=True):
            if (is_chosen := is_kept & ~is_whole & (side.counts > 0)).any():
                halves.append(table(side, is_chosen))


class _Lookup:
    """Values of calls as a whole, from their records or their bodies."""

    def __init__(self, messages: Messages, calls: Calls) -> None:
        self._messages, self.calls = messages, calls

    def value(self, column: Column) -> pa.Array:
        ways = (
            [self._messages.text_at(column.path).take(self.calls.records)]
            if is_of_record(column.path)
            else []
        )
        ways += [self.calls.shared[own] for own in [_in_body(column)] if own]
        return first_given(ways, column, len(self.calls.records))

    def first_of(self, paths: Sequence[str]) -> pa.Array:
        found = pa.nulls(len(self.calls.records), pa.string())
        for path in paths:
            if found.null_count:
                own = self.value(at(path)).cast(pa.string())
                own = pc.if_else(pc.equal(own, ""), None, own) if 0 in Octets(own).sizes else own
                found = own if found.null_count == len(found) else pc.coalesce(found, own)
        return found

    def time(self, paths: Sequence[str]) -> pa.Array:
        found, recorded_ms = self.first_of(paths), self._messages.record_times_ms
        if not found.null_count or recorded_ms is None:
            return found
        recorded_ms = recorded_ms[self.calls.records]
        return pc.coalesce(found, pa.array(recorded_ms, mask=recorded_ms < 0).cast(pa.string()))


def _in_body(column: Column) -> Column | None:
    """A structured CloudEvent has in its body what a binary one has in its headers."""
    if column.path.startswith(_CLOUD):
        return at(column.path.removeprefix(_CLOUD))
    return None if is_of_record(column.path) else column
