"""Which decoder reads which format. The decoders of one config share what the registry has said."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import pyarrow as pa

from stream.config.parts import FLAT, Column, Feed, Format, Shape
from stream.config.root import Config
from stream.errors import ConfigError, install
from stream.events.decoding import Decoder, MessageDecoder, json_decoder
from stream.events.registered import JsonSchemaBodies, Lookup, ReaderOf, RegisteredBodies, Schema
from stream.sources.kafka.interface import Wanted
from stream.sources.registry import Registry


class Formats:
    """Makes the decoders of one config, and connects to its registry only if one needs it."""

    def __init__(self, config: Config) -> None:
        self._config, self.has_registry = config, bool(config.schema_registry)

    def decoder(
        self, form: Format, columns: Sequence[Column], topic: str | None = None, shape: Shape = FLAT
    ) -> MessageDecoder:
        """A decoder of those columns in that format. The topic tells the registry whose schemas are meant."""
        if form == "json":
            return json_decoder(columns, topic, shape)
        if form == "json_schema":
            return Decoder(columns, JsonSchemaBodies, shape.rows)
        kind, reader_of = form.upper(), codec_of(form).reader_of
        return Decoder(
            columns, partial(RegisteredBodies, kind, reader_of, self.lookup(kind, topic)), shape.rows
        )

    def wanted(self, feeds: Sequence[Feed]) -> Wanted:
        """What a consumer of those feeds must take from each record."""
        alike = {(feed.format, feed.shape, tuple(feed.columns)) for feed in feeds}
        headers = [self.decoder(form, columns, None, shape).headers for form, shape, columns in alike]
        has_times = all(
            not feed.shape.payload and any(own.role == "time" for own in feed.columns) for feed in feeds
        )
        return Wanted(not has_times, frozenset().union(*headers))

    def lookup(self, kind: str, topic: str | None) -> Lookup:
        """Of that topic's schemas, by id."""
        return partial(self._registry.schema, kind=kind, topic=topic)

    @cached_property
    def _registry(self) -> Registry:
        if not self._config.schema_registry:
            raise ConfigError("schema_registry: this format needs it. Add it, as in http://localhost:8081.")
        return Registry(self._config.schema_registry)


class Codec(NamedTuple):
    """What reads one format's bodies, given their schema."""

    reader_of: ReaderOf
    objects: Callable[[Schema, tuple[int, ...], pa.Array], dict[int, Any]]
    """Slowly and whole, for `init`."""


def codec_of(form: Format) -> Codec:
    """Its packages are imported only now."""
    try:
        if form == "avro":
            from stream.events.avro import avro_objects, avro_reader

            return Codec(avro_reader, avro_objects)
        from stream.events.protobuf import ProtobufReader, protobuf_objects

        return Codec(ProtobufReader, protobuf_objects)
    except ModuleNotFoundError:
        raise ConfigError(f"format: {form} needs more packages. Run: {install(form)}") from None
