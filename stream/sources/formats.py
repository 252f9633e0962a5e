"""Which decoder reads which format."""

from collections.abc import Sequence

from stream.config.parts import Column, Format
from stream.config.root import Config
from stream.errors import ConfigError
from stream.events.decoding import Decoder, JsonBodies


class Formats:
    def __init__(self, config: Config) -> None:
        self._config = config

    def decoder(self, form: Format, columns: Sequence[Column]) -> Decoder:
        if form != "json":
            raise ConfigError(f"format: {form} cannot be read yet.")
        return Decoder(columns, JsonBodies)
