"""A log in memory with a consumer's interface, so that the engine can run with no broker."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping

import numpy as np

from stream.events.messages import Messages, pack, pack_headers
from stream.sources.kafka.interface import POLL_RECORDS, Offsets, TopicPartition, Wanted


class MemoryBroker:
    """A `Broker` that is its own `Producer`. Committed records are forgotten, unless `keep` is set."""

    name = "memory"

    def __init__(
        self,
        topics: Mapping[str, int],
        clock: Callable[[], int],
        wait: Callable[[float], None] = time.sleep,
        keep: bool = False,
    ) -> None:
        self.logs: dict[
            TopicPartition, deque[tuple[bytes | None, int, bytes | None, Mapping[str, bytes]]]
        ] = {
            TopicPartition(topic, number): deque()
            for topic, count in topics.items()
            for number in range(count)
        }
        self.first = dict.fromkeys(self.logs, 0)
        self._clock, self.wait, self.keep = clock, wait, keep

    def consumer(self, group: str, wanted: Wanted) -> MemoryConsumer:
        return MemoryConsumer(self, wanted)

    def producer(self) -> MemoryBroker:
        return self

    def send(
        self,
        topic: str,
        values: Collection[bytes | None],
        key: bytes | None = None,
        headers: Mapping[str, bytes] = {},
        partition: int = 0,
    ) -> None:
        now_ms = self._clock()
        self.logs[TopicPartition(topic, partition)].extend(
            [(value, now_ms, key, headers) for value in values]
        )

    def forget(self, offsets: Offsets) -> None:
        """Deletes what lies before the offsets, as retention does."""
        for partition, offset in offsets.items():
            while self.first[partition] < offset:
                self.logs[partition].popleft()
                self.first[partition] += 1

    def close(self) -> None:
        """There is nothing to deliver."""


class MemoryConsumer:
    """A `Consumer` that is the only member of its group."""

    def __init__(self, broker: MemoryBroker, wanted: Wanted) -> None:
        self._broker, self._wanted = broker, wanted
        self._paused: Collection[TopicPartition] = ()
        self._positions: Offsets = {}
        self._topics: Collection[str] = ()
        self.needs_seek = False

    def partitions(self, topic: str) -> list[int]:
        return [partition.partition for partition in self._broker.logs if partition.topic == topic]

    def topic_id(self, topic: str) -> str:
        return topic

    def subscribe(self, topics: Collection[str]) -> None:
        self._topics, self.needs_seek = topics, True

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        for partition, end in self.end_offsets(self._positions).items():
            start = self._positions[partition]
            offsets = np.arange(start, min(start + POLL_RECORDS, end))
            if len(offsets) and partition not in self._paused:
                log, first = self._broker.logs[partition], self._broker.first[partition]
                values, times_ms, keys, headers = zip(*(log[at] for at in offsets - first), strict=True)
                self._positions[partition] += len(offsets)
                numbers = np.full(len(offsets), partition.partition)
                packed = pack_headers(headers, keys, self._wanted.headers)
                return {partition.topic: Messages(pack(values), numbers, offsets, np.array(times_ms), packed)}
        self._broker.wait(timeout_s)
        return {}

    def assignment(self) -> list[TopicPartition]:
        return [partition for partition in self._broker.logs if partition.topic in self._topics]

    def seek(self, offsets: Offsets) -> None:
        self._positions, self._paused, self.needs_seek = dict(offsets), (), False

    def pause(self, partitions: Collection[TopicPartition]) -> None:
        self._paused = partitions

    def positions(self) -> Offsets:
        return dict(self._positions)

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return {partition: self._broker.first[partition] for partition in partitions}

    def offsets_at(self, partitions: Collection[TopicPartition], time_ms: int) -> Offsets:
        offsets = self.first_offsets(partitions)
        for partition in offsets:
            offsets[partition] += sum(at_ms < time_ms for _, at_ms, *_ in self._broker.logs[partition])
        return offsets

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        first, logs = self._broker.first, self._broker.logs
        return {partition: first[partition] + len(logs[partition]) for partition in partitions}

    def commit(self, offsets: Offsets) -> None:
        if not self._broker.keep:
            self._broker.forget(offsets)

    def close(self) -> None:
        """There is nothing to release."""
