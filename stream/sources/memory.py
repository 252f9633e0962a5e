"""A log in memory with a consumer's interface, so that the engine can run with no broker."""

import time
from collections import deque
from collections.abc import Callable, Collection, Mapping

import numpy as np

from stream.events.messages import Messages, pack
from stream.sources.kafka.interface import POLL_RECORDS, Offsets, TopicPartition, Wanted


class MemoryBroker:
    """It is its own producer. Committed records are forgotten, unless `keep` is set."""

    name = "memory"

    def __init__(
        self,
        topics: Mapping[str, int],
        clock: Callable[[], int],
        wait: Callable[[float], None] = time.sleep,
        keep: bool = False,
    ) -> None:
        self.logs: dict[TopicPartition, deque[tuple[bytes | None, int]]] = {
            TopicPartition(topic, number): deque()
            for topic, count in topics.items()
            for number in range(count)
        }
        self.first = dict.fromkeys(self.logs, 0)
        self._clock, self.wait, self.keep = clock, wait, keep

    def consumer(self, group: str, wanted: Wanted) -> "MemoryConsumer":
        return MemoryConsumer(self)

    def producer(self) -> "MemoryBroker":
        return self

    def send(self, topic: str, values: Collection[bytes | None], partition: int = 0) -> None:
        now_ms = self._clock()
        self.logs[TopicPartition(topic, partition)].extend([(value, now_ms) for value in values])

    def forget(self, offsets: Offsets) -> None:
        """Deletes what lies before the offsets, as retention does."""
        for each, offset in offsets.items():
            while self.first[each] < offset:
                self.logs[each].popleft()
                self.first[each] += 1

    def close(self) -> None:
        """There is nothing to deliver."""


class MemoryConsumer:
    """The only member of its group."""

    def __init__(self, broker: MemoryBroker) -> None:
        self._broker = broker
        self._positions: Offsets = {}
        self._topics: Collection[str] = ()
        self.needs_seek = False

    def partitions(self, topic: str) -> list[int]:
        return [each.partition for each in self._broker.logs if each.topic == topic]

    def subscribe(self, topics: Collection[str]) -> None:
        self._topics, self.needs_seek = topics, True

    def poll(self, timeout_s: float) -> dict[str, Messages]:
        for each, end in self.end_offsets(self._positions).items():
            offsets = np.arange(self._positions[each], min(self._positions[each] + POLL_RECORDS, end))
            if len(offsets):
                log, first = self._broker.logs[each], self._broker.first[each]
                values, times_ms = zip(*(log[at] for at in offsets - first), strict=True)
                self._positions[each] += len(offsets)
                return {
                    each.topic: Messages(
                        pack(values), np.full(len(offsets), each.partition), offsets, np.array(times_ms)
                    )
                }
        self._broker.wait(timeout_s)
        return {}

    def assignment(self) -> list[TopicPartition]:
        return [each for each in self._broker.logs if each.topic in self._topics]

    def seek(self, offsets: Offsets) -> None:
        self._positions, self.needs_seek = dict(offsets), False

    def positions(self) -> Offsets:
        return dict(self._positions)

    def first_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return {each: self._broker.first[each] for each in partitions}

    def offsets_at(self, partitions: Collection[TopicPartition], time_ms: int) -> Offsets:
        earlier = {each: sum(at_ms < time_ms for _, at_ms in self._broker.logs[each]) for each in partitions}
        return {each: self._broker.first[each] + count for each, count in earlier.items()}

    def end_offsets(self, partitions: Collection[TopicPartition]) -> Offsets:
        return {each: self._broker.first[each] + len(self._broker.logs[each]) for each in partitions}

    def commit(self, offsets: Offsets) -> None:
        if not self._broker.keep:
            self._broker.forget(offsets)

    def close(self) -> None:
        """There is nothing to release."""
