"""The confluent-kafka adapter."""

import logging
import struct
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import groupby
from typing import Any
from uuid import UUID

import confluent_kafka as ck
import numpy as np
from confluent_kafka.admin import AdminClient

from stream.errors import BrokerError, ConfigError
from stream.events.messages import Messages, pack, pack_headers
from stream.sources.kafka.interface import FETCH_WAIT_MS, REQUEST_TIMEOUT_S, Offsets, TopicPartition, Wanted
from stream.sources.kafka.security import explain, is_refusal, mechanism_of, without_secrets

log = logging.getLogger(__name__)
# Few enough that the client's message objects are freed while they are still in the processor's cache.
_MAX_POLL_RECORDS = 2000
_MAX_POLL_BYTES = 2**19
_CONSUMER_DEFAULTS = {
    "fetch.wait.max.ms": FETCH_WAIT_MS,
    "fetch.queue.backoff.ms": 10,  # by default librdkafka sleeps a second whenever its queue fills
    "queued.max.messages.kbytes": 16_384,
    "queued.min.messages": 20_000,
}
_CONSUMER_FIXED = {
    "isolation.level": "read_committed",
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "auto.offset.reset": "error",
    "allow.auto.create.topics": False,
    "partition.assignment.strategy": "range",
    "enable.partition.eof": True,
}


class ConfluentBroker:
    """The `Broker` on librdkafka, which is the faster client."""

    name = "confluent-kafka"

    def __init__(self, properties: Mapping[str, str]) -> None:
        # librdkafka takes a mechanism only in capitals.
        names = {"sasl.mechanism", "sasl.mechanisms"} & properties.keys()
        self._properties = {**properties, **dict.fromkeys(names, mechanism_of(properties))}

    def consumer(self, group: str, wanted: Wanted) -> "ConfluentConsumer":
        settings = {"group.id": group, **_CONSUMER_DEFAULTS, **self._properties, **_CONSUMER_FIXED}
        return ConfluentConsumer(_Client(ck.Consumer, settings), wanted, self._properties)

    def producer(self) -> "ConfluentProducer":
        settings = {"enable.idempotence": True, "linger.ms": 20, "message.timeout.ms": 60_000}
        return ConfluentProducer(_Client(ck.Producer, {**settings, **self._properties}))


class _Client:
    """A librdkafka handle. It reports why a broker cannot be reached only through a callback."""

    def __init__(self, kind: Any, settings: dict[str, Any]) -> None:
        self._settings = settings
        self.last_error: str | None = None
        try:
            logger = logging.getLogger("rdkafka")
            self.handle = kind({**settings, "error_cb": self._remember, "logger": logger})
        except ck.KafkaException as error:
            cause = without_secrets(settings, error.args[0].str())
            raise ConfigError(f"kafka: {cause}. Correct or remove that property.") from None

    def _remember(self, error: ck.KafkaError) -> None:
        # A refusal is often followed by a bare disconnection, which must not hide it.
        hides_cause = is_refusal(self.last_error) and not is_refusal(error.str())
        if error.code() != ck.KafkaError._ALL_BROKERS_DOWN and not hides_cause:
            self.last_error = error.str()

    @contextmanager
    def asking(self) -> Iterator[Any]:
        try:
            yield self.handle
        except ck.KafkaException as error:
            raise BrokerError(explain(self._settings, self.last_error or error.args[0].str())) from None
        finally:
            self.last_error = None  # it would be taken for the cause of some later failure

    def describe(self, topic: str) -> Any:
        """The topic's metadata. Only for use before subscribing, as it may poll."""
        with self.asking() as handle:
            try:
                return handle.list_topics(topic, timeout=REQUEST_TIMEOUT_S).topics[topic]
            except ck.KafkaException:
                handle.poll(0)  # delivers the cause to `_remember`
                raise


class ConfluentConsumer:
    """The `Consumer` on librdkafka. It sizes each poll by the messages of the last."""

    def __init__(self, client: _Client, wanted: Wanted, properties: Mapping[str, str]) -> None:
        self._properties = properties
        self._client = client
        self._consumer = client.handle
        self._wanted = wanted
        self._topics: list[str] = []
        self._assigned: list[TopicPartition] = []
        # Kept from what `poll` returned, since the client's own position can outlive a seek.
        self._positions: Offsets = {}
        self._poll_records = 8
        self.needs_seek = False

    def partitions(self, topic: str) -> list[int]:
        if self._topics:
            with self._client.asking() as consumer:
                found = consumer.list_topics(topic, timeout=REQUEST_TIMEOUT_S).topics[topic]
        else:
            found = self._client.describe(topic)
        if found.error and found.error.code() != ck.KafkaError.UNKNOWN_TOPIC_OR_PART:
            raise BrokerError(f'Kafka refused to describe the topic "{topic}": {found.error.str()}.')
        return sorted(found.partitions)

    @cached_property
    def _admin(self) -> _Client:
        return _Client(AdminClient, dict(self._properties))

    def topic_id(self, topic: str) -> str | None:
        with self._admin.asking() as admin:
            asked = admin.describe_topics(ck.TopicCollection([topic]), request_timeout=REQUEST_TIMEOUT_S)
            found = asked[topic].result().topic_id
        halves = (found.get_most_significant_bits(), found.get_least_significant_bits())
        return str(UUID(bytes=struct.pack(">qq", *halves))) if any(halves) else None

    def subscribe(self, topics: Collection[str]) -> None:
        def assigned(consumer: ck.Consumer, partitions: list[ck.TopicPartition]) -> None:
            # Left alone, it would fetch from the group's offsets, and report their absence after our seek.
            consumer.assign([])
            self._assigned, self.needs_seek = list(_from_client(partitions)), True

        def revoked(*_: object) -> None:
            self._assigned, self.needs_seek = [], True

        self._topics = list(topics)
        self._consumer.subscribe(self._topics, on_assign=assigned, on_revoke=revoked, on_lost=revoked)

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        records = self._consumer.consume(self._poll_records, timeout_s)
        if any(map(ck.Message.error, records)):
            for notice in filter(ck.Message.error, records):
                self._handle(notice)
            records = [record for record in records if not record.error()]
        if not records:
            return {}
        polled = {topic: self._columns(topic, group) for topic, group in self._by_topic(records).items()}
        # `consume` is bounded in records alone, and that many large ones would be gigabytes.
        size = sum(messages.values.get_total_buffer_size() for messages in polled.values())
        fitting = _MAX_POLL_BYTES * len(records) // size
        self._poll_records = max(1, min(fitting, 2 * self._poll_records, _MAX_POLL_RECORDS))
        return polled

    def _by_topic(self, records: list[ck.Message]) -> dict[Any, list[ck.Message]]:
        if len(self._topics) == 1:
            return {self._topics[0]: records}
        by_topic: dict[Any, list[ck.Message]] = {}
        for topic, run in groupby(records, ck.Message.topic):
            by_topic.setdefault(topic, []).extend(run)
        return by_topic

    def _handle(self, notice: Any) -> None:
        error = notice.error()
        if error.code() == ck.KafkaError._PARTITION_EOF:
            self._reach(TopicPartition(notice.topic(), notice.partition()), notice.offset())
        elif error.code() == ck.KafkaError._AUTO_OFFSET_RESET:
            self.needs_seek = True
        elif error.fatal():
            raise BrokerError(f"Kafka stopped this consumer: {error.str()}.")
        else:
            log.warning("Kafka: %s", error.str())

    def _reach(self, partition: TopicPartition, offset: int) -> None:
        if partition in self._positions:
            self._positions[partition] = max(self._positions[partition], offset)

    def _columns(self, topic: str, records: list[ck.Message]) -> Messages:
        numbers: list[Any] = list(map(ck.Message.partition, records))
        first, last = records[0].offset() or 0, records[-1].offset() or 0
        # Nearly always the records are one unbroken run, and then their offsets need not be asked for.
        if last - first + 1 == len(records) == numbers.count(numbers[0]):
            partitions, offsets = np.full(len(records), numbers[0]), np.arange(first, last + 1)
            self._reach(TopicPartition(topic, numbers[0]), last + 1)
        else:
            partitions, offsets = np.array(numbers), np.array(list(map(ck.Message.offset, records)))
            for number, offset in dict(zip(numbers, offsets.tolist(), strict=True)).items():
                self._reach(TopicPartition(topic, number), offset + 1)
        wanted = self._wanted
        times_ms = np.array([record.timestamp()[1] for record in records]) if wanted.record_times else None
        headers = pack_headers(map(ck.Message.headers, records), wanted.headers)
        return Messages(pack(list(map(ck.Message.value, records))), partitions, offsets, times_ms, headers)

    def assignment(self) -> list[TopicPartition]:
        return list(self._assigned)

    def seek(self, offsets: Offsets) -> None:
        # `seek` fails on a partition that is not yet fetching. Assigning again does not.
        with self._client.asking() as consumer:
            if offsets:
                consumer.assign(_to_client(offsets))
        self._topics = self._topics or list({partition.topic for partition in offsets})
        self._positions, self.needs_seek = dict(offsets), False

    def positions(self) -> Offsets:
        return dict(self._positions)

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return self._list_offsets(partitions, ck.OFFSET_BEGINNING)

    def offsets_at(self, partitions: Collection[TopicPartition], time_ms: int) -> Offsets:
        ends = self.end_offsets(partitions)
        found = self._list_offsets(partitions, time_ms)
        return {partition: offset if offset >= 0 else ends[partition] for partition, offset in found.items()}

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return self._list_offsets(partitions, ck.OFFSET_END)

    def _list_offsets(self, partitions: Collection[TopicPartition], which: int) -> Offsets:
        """One request for all partitions: Kafka reads the times -1 and -2 as the end and the beginning."""
        if not partitions:
            return {}
        with self._client.asking() as consumer:
            asked = _to_client(dict.fromkeys(partitions, which))
            found = consumer.offsets_for_times(asked, REQUEST_TIMEOUT_S)
            if error := next((partition.error for partition in found if partition.error), None):
                raise ck.KafkaException(error)
        return _from_client(found)

    def commit(self, offsets: Offsets) -> None:
        with suppress(ck.KafkaException):
            self._consumer.commit(offsets=_to_client(offsets), asynchronous=True)

    def close(self) -> None:
        # With group.instance.id set, closing hangs if an assignment is waiting to be served.
        self._consumer.unsubscribe()
        self._consumer.poll(0)
        self._consumer.close()


class ConfluentProducer:
    """The `Producer` on librdkafka. A failed delivery is raised by a later `send`, or by `close`."""

    def __init__(self, client: _Client) -> None:
        self._client = client
        self._topics: set[str] = set()
        self._failure: ck.KafkaError | None = None

    def send(self, topic: str, values: Collection[bytes]) -> None:
        if topic not in self._topics:
            self._client.describe(topic)  # fails in seconds if the broker is not there
            self._topics.add(topic)
        with self._client.asking() as producer:
            for value in values:
                while True:
                    try:
                        producer.produce(topic, value, on_delivery=self._delivered)
                        break
                    except BufferError:
                        producer.poll(0.1)
            producer.poll(0)
        self._raise_failure()

    def close(self) -> None:
        self._client.handle.flush()
        self._raise_failure()

    def _delivered(self, error: ck.KafkaError | None, _: ck.Message) -> None:
        self._failure = self._failure or error

    def _raise_failure(self) -> None:
        if self._failure:
            raise BrokerError(f"Kafka did not take every message: {self._failure.str()}.")


def _to_client(offsets: Offsets) -> list[ck.TopicPartition]:
    return [ck.TopicPartition(*partition, offset) for partition, offset in offsets.items()]


def _from_client(partitions: list[ck.TopicPartition]) -> Offsets:
    return {TopicPartition(entry.topic, entry.partition): entry.offset for entry in partitions}
