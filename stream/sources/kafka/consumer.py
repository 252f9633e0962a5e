"""The `Consumer`, the same over either client.

A client that is denied, or whose topic is gone, mostly just returns no records, which looks like a quiet
stream. So the broker is asked outright, every few seconds, what this user may still read.

A client keeps old topics and old errors. So it is replaced when its topics change or its group fails.
"""

import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from stream.errors import BrokerError, DriftgaugeError, TopicError
from stream.events.messages import Messages
from stream.sources.kafka.interface import Offsets, Reader, TopicPartition, missing_topic
from stream.sources.kafka.refusals import Code, RefusedError, fenced, group_error, topic_error

_CHECK_EVERY_S = 5


class Description(NamedTuple):
    """What the broker says of a topic."""

    error_code: int = 0
    operations: Collection[str] = ()
    """What this user may do with it, if the broker tells."""
    partitions: Collection[int] = ()
    id: str | None = None


class Admin(Protocol):
    """Questions that join no group and create no topic."""

    def topics(self, names: Collection[str]) -> dict[str, Description]:
        """Freshly fetched."""

    def group_operations(self, group: str) -> Collection[str]:
        """What this user may do with the group, if the broker tells. A denial is a `RefusedError`."""

    def close(self) -> None:
        """Drops its connections."""


class Client(Reader, Protocol):
    """One client's consumer: a member of the group for fixed topics or, with none, outside any group."""

    @property
    def has_joined(self) -> bool:
        """Whether the group has ever given it an assignment, even an empty one."""

    def check_membership(self) -> None:
        """Raises a `RefusedError` if another has taken its place, and `poll` would not say so."""


class CheckedConsumer:
    """A `Consumer` that raises, with the cause and the fix, whenever it is kept from reading."""

    def __init__(
        self,
        admin: Admin,
        open_client: Callable[[list[str]], Client],
        group: str,
        properties: Mapping[str, str],
    ) -> None:
        self._admin, self._open_client = admin, open_client
        self._group = properties.get("group.id", group)
        self._instance = properties.get("group.instance.id")
        self._opened: Client | None = None
        self._subscribed: set[str] = set()
        self._sought: set[str] = set()
        self._must_seek = False
        self._check_at_s = 0.0
        self._group_error: BrokerError | None = None
        """Stands until the group has taken this member in."""
        self._fatal_error: DriftgaugeError | None = None

    def partitions(self, topic: str) -> list[int]:
        found = self._admin.topics([topic])[topic]
        if found.error_code != Code.UNKNOWN_TOPIC_OR_PARTITION:
            _check_topic(topic, found)
        return sorted(found.partitions)

    def topic_id(self, topic: str) -> str | None:
        return self._readable({topic})[topic].id

    def group_denial(self) -> BrokerError | None:
        """Asks, without joining, whether the ACLs deny the group. Raises if there is no answer."""
        try:
            if not _lacks_read(self._admin.group_operations(self._group)):
                return None
        except RefusedError as refusal:
            if refusal.code != Code.GROUP_AUTHORIZATION_FAILED:
                raise
        return group_error(self._group, Code.GROUP_AUTHORIZATION_FAILED)

    def subscribe(self, topics: Collection[str]) -> None:
        if set(topics) != self._subscribed:
            self._drop_client()
            self._subscribed = set(topics)
            self._group_error = self._group_error if topics else None

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        if self._fatal_error:
            raise self._fatal_error
        if time.monotonic() >= self._check_at_s:
            self._check_access()
            self._check_at_s = time.monotonic() + _CHECK_EVERY_S
        with self._client() as client:
            polled = client.poll(timeout_s)
        if self._group_error and not client.has_joined:
            raise self._group_error.with_traceback(None)
        self._group_error = None
        return polled

    @property
    def needs_seek(self) -> bool:
        return self._must_seek or bool(self._opened and self._opened.needs_seek)

    def assignment(self) -> list[TopicPartition]:
        return self._opened.assignment() if self._opened else []

    def seek(self, offsets: Offsets) -> None:
        topics = {partition.topic for partition in offsets}
        if not self._subscribed and self._sought - topics:
            self._drop_client()
        with self._client() as client:
            client.seek(offsets)
        self._sought, self._must_seek = topics, False

    def pause(self, partitions: Collection[TopicPartition]) -> None:
        with self._client() as client:
            client.pause(partitions)

    def positions(self) -> Offsets:
        with self._client() as client:
            return client.positions()

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return self._offsets(partitions, lambda client: client.first_offsets(partitions))

    def offsets_at(self, partitions: Collection[TopicPartition], time_ms: int) -> Offsets:
        return self._offsets(partitions, lambda client: client.offsets_at(partitions, time_ms))

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return self._offsets(partitions, lambda client: client.end_offsets(partitions))

    def commit(self, offsets: Offsets) -> None:
        if self._subscribed and self._opened:
            self._opened.commit(offsets)

    def close(self) -> None:
        self._drop_client()
        self._admin.close()

    def _offsets(self, partitions: Collection[TopicPartition], ask: Callable[[Client], Offsets]) -> Offsets:
        # Kafka gives the offsets of a topic that may not be read, and a client waits long for a missing one.
        topics = {partition.topic for partition in partitions}
        self._readable(topics)
        try:
            with self._client() as client:
                return ask(client)
        except BrokerError:
            self._readable(topics)  # one may have gone meanwhile
            raise

    def _readable(self, topics: set[str]) -> dict[str, Description]:
        found = self._admin.topics(topics) if topics else {}
        for topic in sorted(topics):
            _check_topic(topic, found[topic])
        return found

    def _check_access(self) -> None:
        try:
            self._readable(self._subscribed or self._sought)
        except TopicError:
            self._leave_group()
            raise
        if not self._subscribed:
            return
        try:
            denial = self.group_denial()
        except BrokerError:
            return  # the coordinator is starting or moving, which the client waits for by itself
        if denial:
            self._leave_group()
            self._group_error = denial
            raise denial
        with self._client() as client:
            client.check_membership()

    @contextmanager
    def _client(self) -> Iterator[Client]:
        try:
            self._opened = self._opened or self._open_client(sorted(self._subscribed))
            yield self._opened
        except RefusedError as refusal:
            self._leave_group()
            raise self._explain(refusal) from None

    def _explain(self, refusal: RefusedError) -> DriftgaugeError:
        if refusal.code == Code.FENCED_INSTANCE_ID:
            self._fatal_error = fenced(self._group, self._instance)
        elif refusal.is_fatal:
            self._fatal_error = DriftgaugeError(f"Kafka stopped this consumer for good: {refusal.cause}.")
        elif refusal.code == Code.TOPIC_AUTHORIZATION_FAILED:
            return topic_error(refusal.topic, refusal.code)
        else:
            self._group_error = group_error(self._group, refusal.code)
            return self._group_error
        return self._fatal_error

    def _leave_group(self) -> None:
        """A member that is not polled would hold its partitions, and stall the others' rebalances."""
        if self._subscribed:
            self._drop_client()

    def _drop_client(self) -> None:
        client, self._opened = self._opened, None
        self._sought, self._check_at_s = set(), 0.0
        if client:
            self._must_seek = True
            client.close()


def _lacks_read(operations: Collection[str]) -> bool:
    # Whoever got a description may describe. A list without that is from a broker that does not tell.
    return "DESCRIBE" in operations and "READ" not in operations


def _check_topic(topic: str, found: Description) -> None:
    if found.error_code == Code.UNKNOWN_TOPIC_OR_PARTITION:
        raise missing_topic(topic)
    if found.error_code or _lacks_read(found.operations):
        raise topic_error(topic, found.error_code or Code.TOPIC_AUTHORIZATION_FAILED)
