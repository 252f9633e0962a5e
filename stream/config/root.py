"""The whole of driftgauge.yaml."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationInfo, WithJsonSchema, field_validator, model_validator

from stream.config.model import ModelConfig
from stream.config.parts import Column, check_paths
from stream.config.values import Name, Section, Text, Topic, problem
from stream.errors import ConfigError, suggest

SEGMENT_MARK = "/"
DEFAULT_LISTEN = "127.0.0.1:19837"
ClientName = Literal["auto", "kafka-python", "confluent"]
_SQLITE = "sqlite:///"


def _folder(info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""))


class OAuthClient(Section):
    """A client of an OAuth 2 identity provider."""

    token_url: str = Field(pattern=r"^https?://")
    """The provider's token endpoint."""
    client_id: Text
    """The client's name there."""
    client_secret: Text = Field(repr=False)
    """Its secret."""
    scope: Text | None = None
    """The scopes to ask for, with spaces between them."""


class SchemaRegistry(Section):
    """How to reach the Schema Registry. A bare address is short for its `url`."""

    short_form = "url"
    url: str = Field(pattern=r"^https?://", repr=False)
    """The registry's address."""
    username: Text | None = None
    """For basic authentication."""
    password: Text | None = Field(None, repr=False)
    """For basic authentication."""
    token: Text | None = Field(None, repr=False)
    """A bearer token that does not expire."""
    oauth: OAuthClient | None = None
    """Where to get bearer tokens, with OAuth's client credentials."""
    headers: dict[str, Text] = Field({}, repr=False)
    """Sent with each request, as Confluent Cloud's `target-sr-cluster` must be."""
    ca_file: Path | None = None
    """The certificate authority to trust, if not the system's."""

    @field_validator("ca_file")
    @classmethod
    def _beside_the_config(cls, file: Path | None, info: ValidationInfo) -> Path | None:
        return file and _folder(info) / file

    @model_validator(mode="after")
    def _one_login(self) -> Self:
        if sum(map(bool, (self.username, self.token, self.oauth))) > 1:
            raise problem("", "give only one of username, token and oauth.")
        texts = [self.token or "", *self.headers, *self.headers.values()]
        if not all(text.isascii() and text.isprintable() for text in texts):
            raise problem("", "a token or header must be one line of ASCII. Look for a line end in it.")
        return self


class Publish(Section):
    """Publishing changes, on the same Kafka. A bare name is short for its `topic`."""

    short_form = "topic"
    topic: Topic
    """It must exist, unless the broker creates topics."""


class Config(Section):
    """The models to monitor, and the Kafka, store and address that they share."""

    kafka: Annotated[dict[str, Text], WithJsonSchema({"type": "object"})] = Field({}, repr=False)
    """Client settings under librdkafka's names, for either client. `bootstrap.servers` is required."""
    kafka_client: ClientName = "auto"
    """`auto` uses confluent-kafka when it is installed."""
    schema_registry: SchemaRegistry | None = None
    """Needed for Avro and Protobuf. It serves all models."""
    store: str = Field(f"{_SQLITE}driftgauge.db", validate_default=True, repr=False)
    """`sqlite:///FILE`, or `postgresql://USER:PASSWORD@HOST/DATABASE`."""
    listen: Text = DEFAULT_LISTEN
    """Where the page, the metrics and the probes are served."""
    publish: Publish | None = None
    """Where each change is published as CloudEvents. It is off unless given."""
    models: dict[Name, ModelConfig] = Field(min_length=1)
    """Each model by its name. The keys below belong to a model."""

    @field_validator("store")
    @classmethod
    def _beside_the_config(cls, url: str, info: ValidationInfo) -> str:
        if re.match(r"postgres(ql)?(\+psycopg)?://", url):
            return re.sub(r"^[^:]+", "postgresql", url)
        file = url.removeprefix(_SQLITE)
        if file in (url, "", ":memory:"):
            raise ValueError(f"write {_SQLITE}FILE, or postgresql://USER:PASSWORD@HOST/DATABASE")
        return f"{_SQLITE}{_folder(info) / file}"

    @field_validator("kafka")
    @classmethod
    def _resolve_certificates(cls, properties: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        is_path = re.compile(r"ssl\.(ca|certificate|key|crl|keystore)\.location").fullmatch
        paths = [name for name, value in properties.items() if is_path(name) and value != "probe"]
        return properties | {name: str(_folder(info) / properties[name]) for name in paths}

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
            for topic, _, form, wanted, _ in model.feeds:
                if formats.setdefault(topic, form) != form:
                    message = f'another model reads "{topic}" as {formats[topic]}.'
                    raise problem(f"models.{name}.format", message)
                if form in ("avro", "protobuf") and not self.schema_registry:
                    message = f"{form} needs it. Add it, as in {{url: http://localhost:8081}}."
                    raise problem("schema_registry", message)
                keyed = [replace(column, key=f"models.{name}.{column.key}") for column in wanted]
                columns.setdefault(topic, []).extend(keyed)
        if self.publish and self.publish.topic in formats:
            raise problem("publish.topic", "a model reads this topic. Give changes one of their own.")
        for shared in columns.values():
            check_paths(shared)
        return self

    @property
    def files(self) -> list[Path]:
        """The data that it names, which no output may replace."""
        paths = [model.reference.path for model in self.models.values() if model.reference]
        if self.store.startswith(_SQLITE):
            paths.append(Path(self.store.removeprefix(_SQLITE)))
        return [path for path in paths if path]

    def select(self, name: str | None) -> dict[str, ModelConfig]:
        """The named model with its segments, or all models."""
        if name is None:
            return self.models
        if name not in self.models:
            raise ConfigError(f'--model: there is no model "{name}". {suggest(name, self.models)}')
        return {key: model for key, model in self.models.items() if name in (key, key.split(SEGMENT_MARK)[0])}
