"""The confluent-kafka adapter."""

import logging
import struct
import time
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from itertools import groupby
from typing import Any
from uuid import UUID

import confluent_kafka as ck
import numpy as np
from confluent_kafka.admin import AdminClient

from stream.errors import BrokerError, ConfigError
from stream.events.messages import Messages, pack, pack_headers
from stream.sources.kafka.consumer import CheckedConsumer, Description
from stream.sources.kafka.interface import FETCH_WAIT_MS, REQUEST_TIMEOUT_S, Offsets, TopicPartition, Wanted
from stream.sources.kafka.oauth import TokenLogin
from stream.sources.kafka.refusals import OF_GROUP, REFUSALS, Code, RefusedError
from stream.sources.kafka.security import explain, is_refusal, mechanism_of, without_secrets
from stream.sources.tokens import Token, TokenError

log = logging.getLogger(__name__)
# Few enough that the client's message objects are freed while they are still in the processor's cache.
_MAX_POLL_RECORDS = 2000
_MAX_POLL_BYTES = 2**19
_LEAVE_WAIT_S = 2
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

    def __init__(self, properties: Mapping[str, str], login: TokenLogin | None = None) -> None:
        self._login = login
        # librdkafka takes a mechanism only in capitals.
        names = {"sasl.mechanism", "sasl.mechanisms"} & properties.keys()
        self._properties = {**properties, **dict.fromkeys(names, mechanism_of(properties))}

    def consumer(self, group: str, wanted: Wanted) -> CheckedConsumer:
        def open_client(topics: list[str]) -> ConfluentConsumer:
            settings = {"group.id": group, **_CONSUMER_DEFAULTS, **self._properties, **_CONSUMER_FIXED}
            if not topics:  # librdkafka insists on a group's name, but will not join it
                settings.pop("group.instance.id", None)
            return ConfluentConsumer(_Client(ck.Consumer, settings, self._login), wanted, topics)

        admin = ConfluentAdmin(_Client(AdminClient, dict(self._properties), self._login))
        return CheckedConsumer(admin, open_client, group, self._properties)

    def producer(self) -> ConfluentProducer:
        settings = {"enable.idempotence": True, "linger.ms": 20, "message.timeout.ms": 60_000}
        return ConfluentProducer(_Client(ck.Producer, {**settings, **self._properties}, self._login))


class _Client:
    """A librdkafka handle. It reports why a broker cannot be reached only through a callback."""

    def __init__(self, kind: Any, settings: dict[str, Any], login: TokenLogin | None) -> None:
        self._settings = settings
        if login:
            login.check()
            settings = {**settings, "oauth_cb": lambda _: (*_fresh(login), "driftgauge", login.extensions)}
        self.last_error: str | None = None
        try:
            logger = logging.getLogger("rdkafka")
            self.handle = kind({**settings, "error_cb": self._remember, "logger": logger})
        except ck.KafkaException as error:
            cause = without_secrets(settings, error.args[0].str())
            if "No provider for SASL mechanism GSSAPI" in cause:
                raise ConfigError(
                    "kafka.sasl.mechanism: this confluent-kafka was built without GSSAPI, as its Linux "
                    "wheels are. Install a librdkafka that has it, and run: "
                    "pip install --force-reinstall --no-binary confluent-kafka confluent-kafka"
                ) from None
            raise ConfigError(f"kafka: {cause}. Correct or remove that property.") from None

    def close(self) -> None:
        """Left to the garbage collector, a handle would go on renewing its token on a thread of its own, and
        abort the process if it were collected on that thread.
        """
        self.handle.__exit__(None, None, None)  # the admin client has no `close`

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

    @contextmanager
    def asking_and_polling(self) -> Iterator[Any]:
        """As `asking`, but it serves the handle's callbacks. Not for a consumer, which would lose records."""
        with self.asking() as handle:
            try:
                yield handle
            finally:
                handle.poll(0)  # delivers the cause of a failure to `_remember`


class ConfluentAdmin:
    """The `Admin` on librdkafka."""

    def __init__(self, client: _Client) -> None:
        self._client = client

    def topics(self, names: Collection[str]) -> dict[str, Description]:
        with self._client.asking_and_polling() as admin:
            asked = admin.describe_topics(ck.TopicCollection(list(names)), **_describing())
            return {name: _description(answer) for name, answer in asked.items()}

    def group_operations(self, group: str) -> list[str]:
        with self._client.asking_and_polling() as admin:
            answer = admin.describe_consumer_groups([group], **_describing())[group]
            if _code_of(answer) == Code.GROUP_AUTHORIZATION_FAILED:
                raise RefusedError(Code.GROUP_AUTHORIZATION_FAILED, answer.exception())
            return _operations(answer.result())

    def close(self) -> None:
        self._client.close()


def _fresh(login: TokenLogin) -> Token:
    """librdkafka asks again late in a token's life, and an error here would surface in some later call."""
    try:
        return login.token()
    except TokenError as error:
        log.error("Kafka's login %s", error)
        return login.token.last._replace(expires_at_s=time.time() + REQUEST_TIMEOUT_S)


def _describing() -> dict[str, Any]:
    return {"include_authorized_operations": True, "request_timeout": REQUEST_TIMEOUT_S}


def _code_of(answer: Future[Any]) -> int:
    """The broker's codes are positive, and librdkafka's own are negative."""
    error = answer.exception()
    return int(error.args[0].code()) if isinstance(error, ck.KafkaException) else 0


def _operations(described: Any) -> list[str]:
    return [operation.name for operation in described.authorized_operations or ()]


def _description(answer: Future[Any]) -> Description:
    if (code := _code_of(answer)) > 0:
        return Description(code)
    topic = answer.result()
    halves = (topic.topic_id.get_most_significant_bits(), topic.topic_id.get_least_significant_bits())
    topic_id = str(UUID(bytes=struct.pack(">qq", *halves))) if any(halves) else None
    return Description(0, _operations(topic), [partition.id for partition in topic.partitions], topic_id)


class ConfluentConsumer:
    """The `Client` on librdkafka. It sizes each poll by the messages of the last."""

    def __init__(self, client: _Client, wanted: Wanted, topics: list[str]) -> None:
        self._client = client
        self._consumer = client.handle
        self._wanted = wanted
        self._subscribed = self._topics = topics
        self._assigned: list[TopicPartition] = []
        # Kept from what `poll` returned, since the client's own position can outlive a seek.
        self._positions: Offsets = {}
        self._poll_records = 8
        self._refusal: RefusedError | None = None
        self.needs_seek = self.has_joined = False
        if topics:
            self._consumer.subscribe(
                topics, on_assign=self._on_assign, on_revoke=self._on_revoke, on_lost=self._on_revoke
            )

    def _on_assign(self, consumer: ck.Consumer, partitions: list[ck.TopicPartition]) -> None:
        # Left alone, it would fetch from the group's offsets, and report their absence after our seek.
        consumer.assign([])
        self._assigned, self.needs_seek, self.has_joined = list(_from_client(partitions)), True, True

    def _on_revoke(self, *_: object) -> None:
        self._assigned, self.needs_seek = [], True

    def check_membership(self) -> None:
        """librdkafka reports a lost place through `poll`."""

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        if refusal := self._refusal:  # held back, so that the records that came with it were returned
            self._refusal = None
            raise refusal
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
        elif error.fatal() or error.code() == ck.KafkaError._FATAL:
            # A fatal error comes under one code, with `fatal()` false. Only its words tell which it is.
            code = Code.FENCED_INSTANCE_ID if "fenced" in error.str().lower() else error.code()
            self._refusal = RefusedError(code, error.str(), is_fatal=True)
        elif error.code() in OF_GROUP and not self._subscribed:
            pass  # librdkafka looks up even a group that it will not join
        elif error.code() in REFUSALS:
            self._refusal = self._refusal or RefusedError(error.code(), error.str(), notice.topic() or "")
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
        headers = pack_headers(map(ck.Message.headers, records), map(ck.Message.key, records), wanted.headers)
        return Messages(pack(list(map(ck.Message.value, records))), partitions, offsets, times_ms, headers)

    def assignment(self) -> list[TopicPartition]:
        return list(self._assigned)

    def seek(self, offsets: Offsets) -> None:
        # `seek` fails on a partition that is not yet fetching. Assigning again does not.
        with self._client.asking() as consumer:
            if offsets:
                consumer.assign(_to_client(offsets))
        self._topics = self._subscribed or list({partition.topic for partition in offsets})
        self._positions, self.needs_seek = dict(offsets), False

    def pause(self, partitions: Collection[TopicPartition]) -> None:
        # By assigning anew, so that reading goes on from the positions that are kept here.
        with self._client.asking() as consumer:
            consumer.assign(
                _to_client({own: at for own, at in self._positions.items() if own not in partitions})
            )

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
        with suppress(ck.KafkaException):  # after a fatal error, every call fails
            self._consumer.unsubscribe()
            self._consumer.poll(0)
            # Closed before it has left, a static member keeps its place and its old topics' partitions.
            deadline_s = time.monotonic() + _LEAVE_WAIT_S
            while self._subscribed and self._consumer.memberid() and time.monotonic() < deadline_s:
                self._consumer.poll(0.01)
        with suppress(ck.KafkaException):
            self._client.close()


class ConfluentProducer:
    """The `Producer` on librdkafka. A failed delivery is raised by a later `send`, or by `close`."""

    def __init__(self, client: _Client) -> None:
        self._client = client
        self._topics: set[str] = set()
        self._failure: ck.KafkaError | None = None

    def send(
        self,
        topic: str,
        values: Collection[bytes],
        key: bytes | None = None,
        headers: Mapping[str, bytes] = {},
    ) -> None:
        if topic not in self._topics:
            with self._client.asking_and_polling() as producer:  # fails in seconds if the broker is not there
                producer.list_topics(topic, timeout=REQUEST_TIMEOUT_S)
            self._topics.add(topic)
        with self._client.asking() as producer:
            for value in values:
                while True:
                    try:
                        producer.produce(
                            topic, value, key, headers=dict(headers), on_delivery=self._delivered
                        )
                        break
                    except BufferError:
                        producer.poll(0.1)
            producer.poll(0)
        self._raise_failure()

    def close(self) -> None:
        self._client.handle.flush()
        self._client.close()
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
