"""The kafka-python adapter, on that client's public API but for `_NetClient`."""

import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from operator import attrgetter
from typing import Any

import kafka
import numpy as np
from kafka.admin import MemberToRemove
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.errors import (
    CoordinatorLoadInProgressError,
    CoordinatorNotAvailableError,
    GroupIdNotFoundError,
    KafkaError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
    for_code,
)
from kafka.net.compat import KafkaNetClient

from stream.errors import BrokerError, ConfigError, install, suggest
from stream.events.messages import Messages, pack, pack_headers
from stream.sources.kafka.consumer import CheckedConsumer, Description
from stream.sources.kafka.interface import (
    FETCH_WAIT_MS,
    POLL_RECORDS,
    REQUEST_TIMEOUT_S,
    Offsets,
    TopicPartition,
    Wanted,
)
from stream.sources.kafka.oauth import TokenLogin
from stream.sources.kafka.python_security import TLS_PROPERTIES, last_failure, security_settings
from stream.sources.kafka.refusals import REFUSALS, Code, RefusedError
from stream.sources.kafka.security import explain

_TIMEOUT_MS = REQUEST_TIMEOUT_S * 1000


class _NetClient(KafkaNetClient):  # type: ignore[misc]
    """Passes `allow_auto_create_topics` on to the metadata requests, as kafka-python 3.0.13 does not."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.cluster.config["allow_auto_create_topics"] = settings["allow_auto_create_topics"]


def _boolean(text: str) -> bool:
    return bool(("false", "true").index(text.lower()))


# From librdkafka's name to kafka-python's, with the value's type.
_PROPERTIES: dict[str, tuple[str, Callable[[str], Any]]] = {
    "bootstrap.servers": ("bootstrap_servers", lambda text: [server.strip() for server in text.split(",")]),
    "client.id": ("client_id", str),
    "client.rack": ("client_rack", str),
    "group.id": ("group_id", str),
    "group.instance.id": ("group_instance_id", str),
    "session.timeout.ms": ("session_timeout_ms", int),
    "heartbeat.interval.ms": ("heartbeat_interval_ms", int),
    "max.poll.interval.ms": ("max_poll_interval_ms", int),
    "metadata.max.age.ms": ("metadata_max_age_ms", int),
    "topic.metadata.refresh.interval.ms": ("metadata_max_age_ms", int),
    "fetch.min.bytes": ("fetch_min_bytes", int),
    "fetch.max.bytes": ("fetch_max_bytes", int),
    "fetch.wait.max.ms": ("fetch_max_wait_ms", int),
    "max.partition.fetch.bytes": ("max_partition_fetch_bytes", int),
    "reconnect.backoff.ms": ("reconnect_backoff_ms", int),
    "reconnect.backoff.max.ms": ("reconnect_backoff_max_ms", int),
    "check.crcs": ("check_crcs", _boolean),
    "security.protocol": ("security_protocol", str.upper),
    "sasl.mechanism": ("sasl_mechanism", str.upper),
    "sasl.mechanisms": ("sasl_mechanism", str.upper),
    "sasl.username": ("sasl_plain_username", str),
    "sasl.password": ("sasl_plain_password", str),
}
_DEFAULTS = {"bootstrap_timeout_ms": _TIMEOUT_MS, "reconnect_backoff_max_ms": 5000, "metrics_enabled": False}
_CONSUMER_FIXED = {
    "isolation_level": "read_committed",
    "enable_auto_commit": False,
    "auto_offset_reset": "none",
    "allow_auto_create_topics": False,
    "kafka_client": _NetClient,
    "partition_assignment_strategy": (RangePartitionAssignor,),
    "max_poll_records": POLL_RECORDS,
}


class PythonBroker:
    """The `Broker` on kafka-python, with librdkafka's property names translated to its own."""

    name = "kafka-python"

    def __init__(self, properties: Mapping[str, str], login: TokenLogin | None = None) -> None:
        self._properties, self._login = properties, login
        self._settings = _DEFAULTS | security_settings(properties, login)
        others = {name: value for name, value in properties.items() if name not in TLS_PROPERTIES}
        self._settings |= dict(_translate(name, value) for name, value in others.items())

    def consumer(self, group: str, wanted: Wanted) -> CheckedConsumer:
        def open_client(topics: list[str]) -> PythonConsumer:
            settings = {"group_id": group, "fetch_max_wait_ms": FETCH_WAIT_MS, **self._settings}
            if not topics:
                settings |= {"group_id": None, "group_instance_id": None}
            with self.asking():
                consumer = kafka.KafkaConsumer(**settings | _CONSUMER_FIXED)
            return PythonConsumer(self, admin, consumer, wanted, topics)

        admin = PythonAdmin(self)
        return CheckedConsumer(admin, open_client, group, self._properties)

    def producer(self) -> PythonProducer:
        producer = self.client(kafka.KafkaProducer, linger_ms=20, batch_size=2**18, max_block_ms=_TIMEOUT_MS)
        return PythonProducer(self, producer)

    def client(self, kind: Any, **own: object) -> Any:
        """With the settings that this kind of client has."""
        settings = {name: value for name, value in self._settings.items() if name in kind.DEFAULT_CONFIG}
        with self.asking():
            return kind(**own, **settings)

    @contextmanager
    def asking(self) -> Iterator[None]:
        """Turns the client's errors into a `BrokerError` that gives the underlying cause."""
        last_failure.forget()
        if self._login:
            self._login.check()  # here, as the client would ask for it on the thread that sends heartbeats
        try:
            yield
        except KafkaError as error:
            if (code := getattr(error, "errno", 0)) in REFUSALS:
                topics = [name for each in error.args if isinstance(each, set) for name in each]
                raise RefusedError(code, error, min(topics, default="")) from None
            raise BrokerError(explain(self._properties, last_failure.cause or error)) from None


def _translate(name: str, value: str) -> tuple[str, Any]:
    if name not in _PROPERTIES:
        raise ConfigError(
            f"kafka.{name}: kafka-python has no such property. Remove it, or run {install('fast')} "
            f"for confluent-kafka. {suggest(name, [*_PROPERTIES, *TLS_PROPERTIES])}"
        )
    setting, cast = _PROPERTIES[name]
    try:
        return setting, cast(value)
    except ValueError:
        raise ConfigError(f'kafka.{name}: "{value}" is not a value that it takes. Correct it.') from None


class PythonAdmin:
    """The `Admin` on kafka-python. After a failure it connects afresh, as the client keeps dead addresses."""

    def __init__(self, broker: PythonBroker) -> None:
        self._broker = broker
        self._admin: Any = None

    def topics(self, names: Collection[str]) -> dict[str, Description]:
        with self._asking() as admin:
            return {topic["name"]: _description(topic) for topic in admin.describe_topics(list(names))}

    def group_operations(self, group: str) -> list[str]:
        with self._asking() as admin:
            if found := _describe_group(admin, group):
                return list(found.get("authorized_operations") or ())
            # Kafka lists no operations for a group that is yet to be made. Leaving it takes Read, as joining
            # does, and changes nothing.
            admin.remove_group_members(group, [MemberToRemove(member_id="driftgauge-no-member")])
            return []

    def holder(self, group: str, instance: str) -> str | None:
        """The id of the member that has this `group.instance.id`."""
        with self._asking() as admin:
            members = _describe_group(admin, group).get("members", ())
        return next((each["member_id"] for each in members if each["group_instance_id"] == instance), None)

    def remove(self, group: str, member: str, instance: str) -> None:
        """Takes a static member out of the group, unless another has its place."""
        with self._asking() as admin:
            admin.remove_group_members(group, [MemberToRemove(member, instance)])

    def close(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            admin.close()

    @contextmanager
    def _asking(self) -> Iterator[Any]:
        self._admin = self._admin or self._broker.client(
            kafka.KafkaAdminClient, request_timeout_ms=_TIMEOUT_MS
        )
        try:
            with self._broker.asking():
                yield self._admin
        except BrokerError:
            self.close()
            raise


def _description(topic: dict[str, Any]) -> Description:
    numbers = [partition["partition_index"] for partition in topic["partitions"]]
    topic_id = str(topic["topic_id"]) if topic.get("topic_id") else None
    return Description(topic["error_code"], topic.get("authorized_operations") or (), numbers, topic_id)


def _describe_group(admin: Any, group: str) -> dict[str, Any]:
    """Empty if there is no such group."""
    deadline_s = time.monotonic() + REQUEST_TIMEOUT_S
    while True:
        try:
            found: dict[str, Any] = admin.describe_groups([group])[group]
            # The client gives a group's error as text, in which the code comes first.
            if code := re.search(r"\d+", found["error"] or ""):
                raise for_code(int(code[0]))(group)
            return found
        except GroupIdNotFoundError:
            return {}
        except CoordinatorNotAvailableError, CoordinatorLoadInProgressError:  # as on a new cluster
            if time.monotonic() > deadline_s:
                raise
            time.sleep(0.1)


class _Rebalances(kafka.ConsumerRebalanceListener):  # type: ignore[misc]
    """Called on the client's I/O thread, where blocking would stop heartbeats. So it only counts."""

    count = 0
    has_joined = False

    def on_partitions_revoked(self, _: object) -> None:
        self.count += 1

    def on_partitions_assigned(self, _: object) -> None:
        self.count += 1
        self.has_joined = True


class PythonConsumer:
    """The `Client` on kafka-python. It counts rebalances to know when a seek is due."""

    def __init__(
        self, broker: PythonBroker, admin: PythonAdmin, consumer: Any, wanted: Wanted, topics: list[str]
    ) -> None:
        self._broker = broker
        self._admin = admin
        self._consumer = consumer
        self._wanted = wanted
        self._rebalances = _Rebalances()
        self._assigned_at = 0
        self._sought_at: int | None = 0
        self._sought: list[TopicPartition] = []
        self._unlisted = list(topics)
        if topics:
            consumer.subscribe(topics, listener=self._rebalances)

    @property
    def has_joined(self) -> bool:
        return self._rebalances.has_joined

    def check_membership(self) -> None:
        """When its heartbeat is fenced, the client only stops sending them."""
        member = self._consumer.group_metadata()
        if member.group_instance_id and member.member_id:
            try:
                holder = self._admin.holder(member.group_id, member.group_instance_id)
            except BrokerError:
                return  # the next check will tell
            if holder not in (None, member.member_id) and self._consumer.group_metadata() == member:
                raise RefusedError(Code.FENCED_INSTANCE_ID, f"{holder} has this member's place")

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        with self._broker.asking():
            while self._unlisted:  # a leader that joins before it knows the partitions assigns none, for good
                self._consumer.partitions_for_topic(self._unlisted[-1])
                self._unlisted.pop()
            try:
                polled = self._consumer.poll(timeout_s * 1000)
            except NoOffsetForPartitionError, OffsetOutOfRangeError:
                self._sought_at = None
                return {}
        by_topic: dict[str, list[Any]] = {}
        for partition, records in polled.items():
            by_topic.setdefault(partition.topic, []).extend(records)
        return {topic: self._columns(records) for topic, records in by_topic.items() if records}

    def _columns(self, records: list[Any]) -> Messages:
        def column(name: str) -> Any:
            return np.fromiter(map(attrgetter(name), records), np.int64, len(records))

        values = pack(list(map(attrgetter("value"), records)))
        times_ms = column("timestamp") if self._wanted.record_times else None
        headers = pack_headers(
            map(attrgetter("headers"), records), map(attrgetter("key"), records), self._wanted.headers
        )
        return Messages(values, column("partition"), column("offset"), times_ms, headers)

    @property
    def needs_seek(self) -> bool:
        return self._sought_at != self._rebalances.count

    def assignment(self) -> list[TopicPartition]:
        self._assigned_at = self._rebalances.count
        return [TopicPartition(*partition) for partition in self._consumer.assignment()]

    def seek(self, offsets: Offsets) -> None:
        if offsets and not self._consumer.subscription():
            self._consumer.assign([kafka.TopicPartition(*partition) for partition in offsets])
        self.pause(())
        # The I/O thread may have taken a partition since `assignment`; `needs_seek` then stays true.
        with suppress(ValueError, KeyError):
            for partition, offset in offsets.items():
                self._consumer.seek(kafka.TopicPartition(*partition), offset)
            self._sought, self._sought_at = list(offsets), self._assigned_at

    def pause(self, partitions: Collection[TopicPartition]) -> None:
        with suppress(ValueError, KeyError):  # as in `seek`
            self._consumer.resume(*self._consumer.paused())
            self._consumer.pause(*(kafka.TopicPartition(*partition) for partition in partitions))

    def positions(self) -> Offsets:
        with self._broker.asking():
            found = {
                partition: self._consumer.position(kafka.TopicPartition(*partition), _TIMEOUT_MS)
                for partition in self._sought
            }
            if None in found.values():
                raise KafkaError("a partition has no position")
        return found

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return self._list_offsets(partitions, self._consumer.beginning_offsets)

    def offsets_at(self, partitions: Collection[TopicPartition], time_ms: int) -> Offsets:
        ends = self.end_offsets(partitions)
        found = self._list_offsets(
            partitions,
            lambda asked, *timeout: self._consumer.offsets_for_times(dict.fromkeys(asked, time_ms), *timeout),
        )
        return {partition: getattr(found.get(partition), "offset", end) for partition, end in ends.items()}

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return self._list_offsets(partitions, self._consumer.end_offsets)

    def _list_offsets(self, partitions: Collection[TopicPartition], ask: Any) -> Offsets:
        if not partitions:
            return {}
        with self._broker.asking():
            found = ask([kafka.TopicPartition(*partition) for partition in partitions], _TIMEOUT_MS)
        return {TopicPartition(*partition): offset for partition, offset in found.items()}

    def commit(self, offsets: Offsets) -> None:
        committed = {
            kafka.TopicPartition(*partition): kafka.OffsetAndMetadata(offset, "", -1)
            for partition, offset in offsets.items()
        }
        with suppress(KafkaError):
            self._consumer.commit_async(committed)

    def close(self) -> None:
        member = self._consumer.group_metadata()
        self._consumer.close(autocommit=False, timeout_ms=_TIMEOUT_MS)
        # The client keeps a static member's place. On its return it would get its old topics' partitions.
        if member.group_instance_id and member.member_id:
            with suppress(BrokerError):
                self._admin.remove(member.group_id, member.member_id, member.group_instance_id)


class PythonProducer:
    """The `Producer` on kafka-python. Each `send` waits for its deliveries."""

    def __init__(self, broker: PythonBroker, producer: Any) -> None:
        self._broker = broker
        self._producer = producer

    def send(
        self,
        topic: str,
        values: Collection[bytes],
        key: bytes | None = None,
        headers: Mapping[str, bytes] = {},
    ) -> None:
        with self._broker.asking():
            deliveries = [self._producer.send(topic, value, key, [*headers.items()]) for value in values]
            self._producer.flush()
            for delivery in deliveries:
                if delivery.failed():
                    raise BrokerError(f"Kafka did not take every message: {delivery.exception}.")

    def close(self) -> None:
        self._producer.close(timeout=REQUEST_TIMEOUT_S)
