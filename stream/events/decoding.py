"""From a topic's messages to raw columns, whatever the format. Everything after this is shared."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from stream.config.parts import Column, Shape, is_of_record
from stream.events.batch import RawBatch
from stream.events.casts import to_numbers
from stream.events.decimals import from_base64
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import Messages, header_name
from stream.events.payloads.decoder import PayloadDecoder
from stream.events.rows import asked_for, unrolled
from stream.events.times import with_days_as_dates


class MessageDecoder(Protocol):
    """Reads columns from messages. It gives each of them, if only as nulls."""

    headers: frozenset[str]
    """Those that it needs in order to do so."""

    def decode(self, messages: Messages) -> RawBatch:
        """The rows of each message that can be read, and a reason for each of the others."""


class JsonBodies:
    """The `MessageDecoder` for plain JSON."""

    headers: frozenset[str] = frozenset()

    def __init__(self, columns: Sequence[Column]) -> None:
        self._decoder = JsonDecoder(columns)

    def decode(self, messages: Messages) -> RawBatch:
        return self._decoder.decode(messages.values)


class Decoder:
    """Reads a topic's columns, from its messages' bodies, keys and headers."""

    def __init__(
        self,
        columns: Sequence[Column],
        for_bodies: Callable[[Sequence[Column]], MessageDecoder],
        rows: str | None = None,
    ) -> None:
        self._columns, self._rows = list(dict.fromkeys(columns)), rows
        asked = list(dict.fromkeys(asked_for(self._columns, rows))) if rows else self._columns
        self._of_record = [column for column in asked if is_of_record(column.path)]
        self._bodies = for_bodies([column for column in asked if not is_of_record(column.path)])
        self.headers = self._bodies.headers | {header_name(column.path) for column in self._of_record}

    def decode(self, messages: Messages) -> RawBatch:
        """The bodies' columns with Kafka Connect's decimals and dates read, and the others as text."""
        raw = self._bodies.decode(messages)
        of_record = {column: messages.text_at(column.path).take(raw.records) for column in self._of_record}
        raw = replace(raw, columns={**raw.columns, **of_record})
        raw = with_plain_decimals(unrolled(raw, self._columns, self._rows) if self._rows else raw)
        dates = {
            column: with_days_as_dates(values)
            for column, values in raw.columns.items()
            if column.type == "time" and not column.format
        }
        return replace(raw, columns={**raw.columns, **dates})


def json_decoder(columns: Sequence[Column], topic: str | None, shape: Shape) -> MessageDecoder:
    """For the format `json`, which is also that of every payload."""
    return (
        PayloadDecoder(columns, shape, topic) if shape.payload else Decoder(columns, JsonBodies, shape.rows)
    )


def with_plain_decimals(raw: RawBatch) -> RawBatch:
    """Reads Kafka Connect's decimals, which are the base64 of their digits: "Aeh6" at scale 2 is 1250.50."""
    plain = {
        column: _from_base64(values, column.decimal_scale)
        for column, values in raw.columns.items()
        if column.decimal_scale is not None and pa.types.is_string(values.type)
    }
    return replace(raw, columns={**raw.columns, **plain}) if plain else raw


def _from_base64(text: pa.Array, scale: int) -> pa.Array:
    """What is not base64 is read as a plain number, which is how `decimal.format=NUMERIC` writes it."""
    encoded = pc.dictionary_encode(text)
    numbers = pa.array([from_base64(each, scale) for each in encoded.dictionary.to_pylist()], pa.float64())
    if numbers.null_count:
        numbers = pc.coalesce(numbers, pa.array(to_numbers(encoded.dictionary)))
    return numbers.take(encoded.indices)
