"""Which decoder reads which format. The decoders of one config share what the registry has said."""

from collections.abc import Sequence
from functools import cached_property, partial

from stream.config.parts import Column, Format
from stream.config.root import Config
from stream.errors import ConfigError, install
from stream.events.decoding import Decoder, JsonBodies
from stream.events.registered import JsonSchemaBodies, ReaderOf, RegisteredBodies
from stream.sources.registry import Registry


class Formats:
    """Makes the decoders of one config, and connects to its registry only if one needs it."""

    def __init__(self, config: Config) -> None:
        self._config = config

    def decoder(self, form: Format, columns: Sequence[Column], topic: str | None = None) -> Decoder:
        """A decoder of those columns in that format. The topic tells the registry whose schemas are meant."""
        if form == "json":
            return Decoder(columns, JsonBodies)
        if form == "json_schema":
            return Decoder(columns, JsonSchemaBodies)
        kind, reader_of = form.upper(), _reader_of(form)
        lookup = partial(self._registry.schema, kind=kind, topic=topic)
        return Decoder(columns, partial(RegisteredBodies, kind, reader_of, lookup))

    @cached_property
    def _registry(self) -> Registry:
        if not self._config.schema_registry:
            raise ConfigError("schema_registry: this format needs it. Add it, as in http://localhost:8081.")
        return Registry(self._config.schema_registry)


def _reader_of(form: Format) -> ReaderOf:
    try:
        if form == "avro":
            from stream.events.avro import avro_reader

            return avro_reader
        from stream.events.protobuf import ProtobufReader

        return ProtobufReader
    except ModuleNotFoundError:
        raise ConfigError(f"format: {form} needs more packages. Run: {install(form)}") from None
