"""The whole of driftgauge.yaml."""

import re
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from stream.config.model import ModelConfig
from stream.config.values import Name, Section, Text
from stream.errors import ConfigError, suggest

DEFAULT_LISTEN = "127.0.0.1:19837"
ClientName = Literal["auto", "kafka-python", "confluent"]
_SQLITE = "sqlite:///"


class Config(Section):
    kafka: dict[str, Text] = Field({}, repr=False)
    kafka_client: ClientName = "auto"
    store: str = Field(f"{_SQLITE}driftgauge.db", validate_default=True, repr=False)
    listen: Text = DEFAULT_LISTEN
    models: dict[Name, ModelConfig] = Field(min_length=1)

    @field_validator("store")
    @classmethod
    def _beside_the_config(cls, url: str, info: ValidationInfo) -> str:
        file = url.removeprefix(_SQLITE)
        if file in (url, "", ":memory:"):
            raise ValueError(f"this must name a SQLite file, as in {_SQLITE}driftgauge.db")
        return f"{_SQLITE}{Path((info.context or {}).get('folder', '')) / file}"

    @field_validator("listen")
    @classmethod
    def _host_and_port(cls, listen: str) -> str:
        match = re.fullmatch(r"[\w.-]+:(\d{1,5})", listen)
        if not match or int(match[1]) > 65535:
            raise ValueError(f'"{listen}" is not an address. Write host:port, as in {DEFAULT_LISTEN}')
        return listen

    def select(self, name: str | None) -> dict[str, ModelConfig]:
        """The named model, or all of them."""
        if name is None:
            return self.models
        if name not in self.models:
            raise ConfigError(f'--model: there is no model "{name}". {suggest(name, self.models)}')
        return {name: self.models[name]}
