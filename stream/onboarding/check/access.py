"""Whether Kafka would let the service into its consumer group. The group is asked about, never joined."""

from collections.abc import Iterator
from contextlib import closing, suppress
from uuid import uuid4

from stream.config.root import Config
from stream.errors import BrokerError, TopicError
from stream.onboarding.check.remarks import Remark, problem, warning
from stream.sources.kafka.consumer import CheckedConsumer
from stream.sources.kafka.interface import GROUP_PREFIX, Broker, Wanted
from stream.store.probe import stored_id


def remarks(broker: Broker, config: Config, topic: str) -> Iterator[Remark]:
    """Only what is wrong with the group. Raises if Kafka cannot be reached."""
    store_id = stored_id(config.store)
    # A new store gets a random id, so the ACLs must allow any.
    with closing(broker.consumer(f"{GROUP_PREFIX}{store_id or uuid4().hex}", Wanted())) as consumer:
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
        hint = f'That name is an example until the store is made, so allow the prefix "{GROUP_PREFIX}".'
        yield problem(BrokerError(f"{denial} {hint}"))
