"""Whether Kafka would let the service into its consumer group. The group is asked about, never joined."""

from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from stream.config.root import Config
from stream.errors import BrokerError, DriftgaugeError, TopicError
from stream.onboarding.check.remarks import Remark, problem, warning
from stream.sources.kafka.consumer import CheckedConsumer
from stream.sources.kafka.interface import Broker, Wanted
from stream.store import tables
from stream.store.backends import parse_url, postgres_engine
from stream.store.probe import _read_only

_GROUP_PREFIX = "driftgauge-"


def remarks(broker: Broker, config: Config, topic: str) -> Iterator[Remark]:
    """Only what is wrong with the group. Raises if Kafka cannot be reached."""
    store_id = _store_id(config.store)
    # A new store gets a random id, so the ACLs must allow any.
    with closing(broker.consumer(f"{_GROUP_PREFIX}{store_id or uuid4().hex}", Wanted())) as consumer:
        with suppress(TopicError):  # said of each model that reads the topic
            consumer.partitions(topic)
        try:
            denial = consumer.group_denial() if isinstance(consumer, CheckedConsumer) else None
        except BrokerError as error:
            yield warning(f"the consumer group's ACLs were not checked. {error}")
            return
    if denial and (store_id or "group.id" in config.kafka):
        yield problem(denial)
    elif denial:
        hint = f'That name is an example until the store is made, so allow the prefix "{_GROUP_PREFIX}".'
        yield problem(BrokerError(f"{denial} {hint}"))


def _store_id(url: str) -> str | None:
    """None if the store is yet to be made, or cannot be read, which the store's own check reports."""
    with suppress(DriftgaugeError, DBAPIError):
        parsed = parse_url(url)
        is_sqlite = parsed.get_backend_name() == "sqlite"
        if (
            engine := _read_only(Path(str(parsed.database)).absolute())
            if is_sqlite
            else postgres_engine(parsed)
        ):
            try:
                with engine.connect() as connection:
                    return str(connection.execute(select(tables.identity.c.id)).scalar_one())
            finally:
                engine.dispose()
    return None
