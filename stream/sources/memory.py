"""A log in memory with a consumer's interface, so that the engine can run with no broker."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping

import numpy as np

from stream.events.messages import Messages, pack
from stream.sources.kafka.interface import POLL_RECORDS, Offsets, TopicPartition


class MemoryBroker:
    """Its own producer and only consumer. Committed records are forgotten, unless `keep` is set."""

    name = "memory"

    def __init__(
        self,
        topics: Mapping[str, int],
        clock: Callable[[], int],
        wait: Callable[[float], None] = time.sleep,
        keep: bool = False,
    ) -> None:
        self._logs: dict[TopicPartition, deque[tuple[bytes | None, int]]] = {
            TopicPartition(topic, number): deque()
            for topic, count in topics.items()
            for number in range(count)
        }
        self._first = dict.fromkeys(self._logs, 0)
        self._positions: Offsets = {}
        self._topics: Collection[str] = ()
        self._clock, self._wait, self._keep = clock, wait, keep
        self.needs_seek = False

    def consumer(self, group: str, record_times: bool) -> "MemoryBroker":
        return self

    def producer(self) -> "MemoryBroker":
        return self

    def send(self, topic: str, values: Collection[bytes | None], partition: int = 0) -> None:
        now_ms = self._clock()
        self._logs[TopicPartition(topic, partition)].extend([(value, now_ms) for value in values])

    def partitions(self, topic: str) -> list[int]:
        return [each.partition for each in self._logs if each.topic == topic]

    def subscribe(self, topics: Collection[str]) -> None:
        self._topics, self._positions, self.needs_seek = topics, {}, True

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        for each, end in self.end_offsets(self._positions).items():
            offsets = np.arange(self._positions[each], min(self._positions[each] + POLL_RECORDS, end))
            if len(offsets):
                values, times_ms = zip(
                    *(self._logs[each][at] for at in offsets - self._first[each]), strict=True
                )
                self._positions[each] += len(offsets)
                numbers = np.full(len(offsets), each.partition)
                return {each.topic: Messages(pack(values), numbers, offsets, np.array(times_ms))}
        self._wait(timeout_s)
        return {}

    def assignment(self) -> list[TopicPartition]:
        return [each for each in self._logs if each.topic in self._topics]

    def seek(self, offsets: Offsets) -> None:
        self._positions, self.needs_seek = dict(offsets), False

    def positions(self) -> Offsets:
        return dict(self._positions)

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return {each: self._first[each] for each in partitions}

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return {each: self._first[each] + len(self._logs[each]) for each in partitions}

    def commit(self, offsets: Offsets) -> None:
        if not self._keep:
            self.forget(offsets)

    def forget(self, offsets: Offsets) -> None:
        """Deletes what lies before the offsets, as retention does."""
        for each, offset in offsets.items():
            while self._first[each] < offset:
                self._logs[each].popleft()
                self._first[each] += 1

    def close(self) -> None:
        """There is nothing to release."""
