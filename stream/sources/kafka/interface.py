"""What the engine needs of a Kafka client. Failures are raised as `BrokerError`.

A fault of one topic is a `TopicError`. A consumer that can never read again raises a bare `DriftgaugeError`.
"""

from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

from stream.errors import TopicError
from stream.events.messages import Messages

POLL_RECORDS = 500
REQUEST_TIMEOUT_S = 10
FETCH_WAIT_MS = 250
"""A request for end offsets waits behind the fetch in flight, so that must not be long."""
GROUP_PREFIX = "driftgauge-"
"""Of the service's consumer group, which ends with the store's id."""


class TopicPartition(NamedTuple):
    """A partition's name, the same whichever client is in use."""

    topic: str
    partition: int


Offsets = dict[TopicPartition, int]


class Wanted(NamedTuple):
    """What is taken from each record besides its value. Each costs time."""

    record_times: bool = False
    headers: frozenset[str] = frozenset()


class Reader(Protocol):
    """Reads only committed records, from where it is told to."""

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        """The next few records, by topic. They are worthless if `needs_seek` is then true."""

    @property
    def needs_seek(self) -> bool:
        """Whether partitions changed hands, or a position left the log, since the last `seek`."""

    def assignment(self) -> list[TopicPartition]:
        """The partitions that this member owns now."""

    def seek(self, offsets: Offsets) -> None:
        """Read on from these offsets, one for each assigned partition. With no subscription, this assigns."""

    def pause(self, partitions: Collection[TopicPartition]) -> None:
        """Reads nothing from those, and reads on from all others, until the next `pause` or `seek`."""

    def positions(self) -> Offsets:
        """The next offset of each assigned partition, past transaction markers and aborted records."""

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        """The oldest offset that each partition still holds."""

    def offsets_at(self, partitions: Collection[TopicPartition], time_ms: int) -> Offsets:
        """Of the first record with that record time or a later one; the end if there is none."""

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        """Freshly fetched, and short of any open transaction."""

    def commit(self, offsets: Offsets) -> None:
        """Tells Kafka, for lag tools only, without waiting. The store holds the offsets that count."""

    def close(self) -> None:
        """Leaves the group without committing."""


class Consumer(Reader, Protocol):
    """A `Reader` that is a member of a consumer group while it subscribes. It never creates a topic."""

    def partitions(self, topic: str) -> list[int]:
        """All of the topic's, whoever owns them; none if there is no such topic."""

    def topic_id(self, topic: str) -> str | None:
        """It changes if the topic is deleted and made again. Brokers before Kafka 2.8 have none."""

    def subscribe(self, topics: Collection[str]) -> None:
        """Joins the group for just these topics, or leaves it for none. Later polls assign partitions."""


class Producer(Protocol):
    """Writes messages, for `send`, `publish` and the demo."""

    def send(
        self,
        topic: str,
        values: Collection[bytes],
        key: bytes | None = None,
        headers: Mapping[str, bytes] = {},
    ) -> None:
        """All get the same key and headers. They may still be in flight when it returns."""

    def close(self) -> None:
        """Waits until the broker has every message."""


class Broker(Protocol):
    """One Kafka cluster's settings, from which clients are made."""

    name: str

    def consumer(self, group: str, wanted: Wanted) -> Consumer:
        """`group` is used unless the settings name one."""

    def producer(self) -> Producer:
        """A new producer, which the caller must close."""


def partitions_of(consumer: Consumer, topic: str) -> list[TopicPartition]:
    """All of a topic's partitions. Raises `TopicError` if it is missing or may not be read."""
    if numbers := consumer.partitions(topic):
        return [TopicPartition(topic, number) for number in numbers]
    raise missing_topic(topic)


def missing_topic(topic: str) -> TopicError:
    """The error for a topic that was never made, or has been deleted."""
    return TopicError(f'Kafka has no topic "{topic}". Create it, or correct the name in the config.', topic)
