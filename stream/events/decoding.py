"""From a topic's messages to raw columns, whatever the format. Everything after this is shared."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import pyarrow as pa
import pyarrow.compute as pc

from stream.config.parts import HEADER, Column
from stream.events.batch import RawBatch
from stream.events.casts import to_numbers
from stream.events.decimals import from_base64
from stream.events.json_decoder import JsonDecoder
from stream.events.messages import Messages
from stream.events.sql import compute
from stream.events.times import with_days_as_dates


class BodyDecoder(Protocol):
    """Reads the columns that are in a message's value. It gives each of them, if only as nulls."""

    headers: frozenset[str]
    """Those that it needs in order to do so."""

    def decode(self, messages: Messages) -> RawBatch:
        """A row for each message that can be read, and a reason for each of the others."""


class JsonBodies:
    """The `BodyDecoder` for plain JSON."""

    headers: frozenset[str] = frozenset()

    def __init__(self, columns: Sequence[Column]) -> None:
        self._decoder = JsonDecoder(columns)

    def decode(self, messages: Messages) -> RawBatch:
        return self._decoder.decode(messages.values)


class Decoder:
    """Reads a topic's columns, from its messages' bodies and their headers."""

    def __init__(
        self, columns: Sequence[Column], for_bodies: Callable[[Sequence[Column]], BodyDecoder]
    ) -> None:
        in_headers = [column for column in columns if column.path.startswith(HEADER)]
        self._in_headers = {column: column.path.removeprefix(HEADER) for column in in_headers}
        self._bodies = for_bodies([column for column in dict.fromkeys(columns) if column not in in_headers])
        self.headers = self._bodies.headers | set(self._in_headers.values())

    def decode(self, messages: Messages) -> RawBatch:
        """The bodies' columns with Kafka Connect's decimals and dates read, and the headers' as text."""
        raw = with_plain_decimals(self._bodies.decode(messages))
        dates = {
            column: with_days_as_dates(values)
            for column, values in raw.columns.items()
            if column.type == "time" and not column.format
        }
        headers = {
            column: compute("try(decode(v))", messages.headers[name].take(raw.records))
            for column, name in self._in_headers.items()
        }
        return replace(raw, columns={**raw.columns, **dates, **headers})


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
