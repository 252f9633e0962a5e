"""Kafka, through either client. Settings use librdkafka's property names for both."""

from collections.abc import Mapping
from importlib.util import find_spec

from stream.config.root import Config
from stream.errors import ConfigError, install
from stream.sources.kafka.interface import Broker
from stream.sources.kafka.oauth import token_login
from stream.sources.kafka.security import check_security

# Counting each record once depends on these.
_RESERVED = (
    "isolation.level",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "auto.offset.reset",
    "allow.auto.create.topics",
    "partition.assignment.strategy",
    "group.protocol",
    "enable.partition.eof",
)
_DEFAULTS = {
    "session.timeout.ms": "10000",  # how long a killed replica holds its partitions
    "heartbeat.interval.ms": "1000",
    "topic.metadata.refresh.interval.ms": "30000",  # a new partition holds windows open until it is assigned
    "client.id": "driftgauge",
}


def broker_for(config: Config) -> Broker:
    """The Kafka that the config names, through the client that it asks for."""
    return connect(config.kafka, config.kafka_client)


def connect(properties: Mapping[str, str], client: str = "auto") -> Broker:
    """Checks the settings and picks a client. Nothing is sent until a consumer or a producer is made."""
    if "bootstrap.servers" not in properties:
        raise ConfigError("kafka.bootstrap.servers: this key is required. Add it, as in localhost:9092.")
    for name in _RESERVED:
        if name in properties:
            raise ConfigError(
                f"kafka.{name}: driftgauge sets this itself, to count each record once. Remove it."
            )
    check_security(properties)
    login, properties = token_login(properties)
    has_confluent = find_spec("confluent_kafka") is not None
    if client == "confluent" and not has_confluent:
        raise ConfigError(f"kafka_client: this needs confluent-kafka. Run: {install('fast')}")
    if client != "kafka-python" and has_confluent:
        from stream.sources.kafka.confluent import ConfluentBroker

        return ConfluentBroker({**_DEFAULTS, **properties}, login)
    from stream.sources.kafka.python import PythonBroker

    return PythonBroker({**_DEFAULTS, **properties}, login)
