"""The whole of driftgauge.yaml."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from stream.config.model import ModelConfig
from stream.config.parts import Column, check_paths
from stream.config.values import Name, Section, Text, problem
from stream.errors import ConfigError, suggest

SEGMENT_MARK = "/"
DEFAULT_LISTEN = "127.0.0.1:19837"
ClientName = Literal["auto", "kafka-python", "confluent"]
_SQLITE = "sqlite:///"


class SchemaRegistry(Section):
    short_form = "url"
    url: str = Field(pattern=r"^https?://", repr=False)
    username: Text | None = None
    password: Text | None = Field(None, repr=False)
    ca_file: Path | None = None


class Config(Section):
    kafka: dict[str, Text] = Field({}, repr=False)
    kafka_client: ClientName = "auto"
    schema_registry: SchemaRegistry | None = None
    store: str = Field(f"{_SQLITE}driftgauge.db", validate_default=True, repr=False)
    listen: Text = DEFAULT_LISTEN
    models: dict[Name, ModelConfig] = Field(min_length=1)

    @field_validator("store")
    @classmethod
    def _beside_the_config(cls, url: str, info: ValidationInfo) -> str:
        if re.match(r"postgres(ql)?(\+psycopg)?://", url):
            return re.sub(r"^[^:]+", "postgresql", url)
        file = url.removeprefix(_SQLITE)
        if file in (url, "", ":memory:"):
            raise ValueError(f"write {_SQLITE}FILE, or postgresql://USER:PASSWORD@HOST/DATABASE")
        return f"{_SQLITE}{Path((info.context or {}).get('folder', '')) / file}"

    @field_validator("listen")
    @classmethod
    def _host_and_port(cls, listen: str) -> str:
        match = re.fullmatch(r"[\w.-]+:(\d{1,5})", listen)
        if not match or int(match[1]) > 65535:
            raise ValueError(f'"{listen}" is not an address. Write host:port, as in {DEFAULT_LISTEN}')
        return listen

    @model_validator(mode="after")
    def _topics_agree(self) -> Self:
        formats: dict[str, str] = {}
        columns: dict[str, list[Column]] = {}
        for name, model in self.models.items():
            if SEGMENT_MARK in name:
                raise problem(f"models.{name}", f'a name cannot hold "{SEGMENT_MARK}", which marks segments.')
            feeds = [(model.topic, model.format, model.columns)]
            feeds += [(model.labels.topic, model.label_format, model.label_columns)] if model.labels else []
            for topic, form, wanted in feeds:
                if topic and formats.setdefault(topic, form) != form:
                    raise problem(
                        f"models.{name}.format", f'another model reads "{topic}" as {formats[topic]}.'
                    )
                if topic and form in ("avro", "protobuf") and not self.schema_registry:
                    raise problem(
                        "schema_registry", f"{form} needs it. Add it, as in {{url: http://localhost:8081}}."
                    )
                columns.setdefault(topic or name, []).extend(
                    replace(each, key=f"models.{name}.{each.key}") for each in wanted if topic
                )
        for shared in columns.values():
            check_paths(shared)
        return self

    def select(self, name: str | None) -> dict[str, ModelConfig]:
        """The named model with its segments, or all models."""
        if name is None:
            return self.models
        if name not in self.models:
            raise ConfigError(f'--model: there is no model "{name}". {suggest(name, self.models)}')
        return {
            each: model for each, model in self.models.items() if name in (each, each.split(SEGMENT_MARK)[0])
        }
