"""The service: poll Kafka, and hand each batch to every model of its topic.

After a rebalance, a failed check or any failure, the buffer is dropped and reading resumes from the store.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from threading import Event
from typing import TypeVar

from stream.config.model import ModelConfig
from stream.config.root import Config
from stream.engine.clock import Clock, wall_clock_ms
from stream.engine.ends import EndWatch
from stream.engine.reference import adopt_config
from stream.engine.tracker import OvertakenError, Tracker
from stream.errors import BrokerError, ConfigError, StoreError
from stream.events.messages import MessageBuffer
from stream.sources.kafka.interface import Broker, Offsets, TopicPartition
from stream.store.database import Store

log = logging.getLogger(__name__)
T = TypeVar("T")

TICK_MS = 500
# A decoding query costs 2 ms however small, and memory follows the batch.
_BATCH_RECORDS = 60_000
_BATCH_BYTES = 16 * 2**20
_LIST_PARTITIONS_EVERY_MS = 30_000
_JOIN_EVERY_MS, _JOIN_REST = 1000, 10
_RETRY_S = 2
_UNHEALTHY_AFTER_MS = 120_000


class Service:
    def __init__(self, config: Config, store: Store, broker: Broker, clock: Clock = wall_clock_ms) -> None:
        self._clock = clock
        self._trackers = [
            each for name, model in config.models.items() for each in _trackers(name, model, store, clock())
        ]
        record_times = not all(
            any(
                column.type == "time"
                for column in (each.config.label_columns if each.of_labels else each.config.columns)
            )
            for each in self._trackers
        )
        self._consumer = broker.consumer(f"driftgauge-{store.id}", record_times)
        self._partitions: dict[str, list[int]] = {tracker.topic: [] for tracker in self._trackers}
        self._ends = EndWatch(self._consumer)
        self._buffers: dict[str, MessageBuffer] = defaultdict(lambda: MessageBuffer(_BATCH_BYTES))
        self._committed: Offsets = {}
        self._must_resume = self._is_working = False
        self._stepped_at_ms = self._flushed_at_ms = self._listed_at_ms = self._join_at_ms = clock()
        try:
            self._list_partitions()
        except BaseException:
            self.close()
            raise
        self._consumer.subscribe(self._partitions)

    def is_healthy(self) -> bool:
        """Whether the loop is turning. A broker or store that is down is not mended by a restart."""
        return self._clock() - self._stepped_at_ms < _UNHEALTHY_AFTER_MS

    def is_ready(self) -> bool:
        """Whether the last batch got through, from Kafka to the store."""
        return self._is_working and self.is_healthy()

    def run(self, stop: Event) -> None:
        while not stop.is_set():
            try:
                self.step()
            except (BrokerError, StoreError) as error:
                log.error("%s Trying again.", error)
                stop.wait(_RETRY_S)

    def run_once(self, stop: Event, progress: Callable[[float], None]) -> None:
        """Reads to the present end, and judges every window that ended more than the grace ago."""
        started_ms = self._clock()
        ends = self._consumer.end_offsets(
            [
                TopicPartition(topic, number)
                for topic, numbers in self._partitions.items()
                for number in numbers
            ]
        )
        most = 0
        while unread := sum(tracker.unread(_of_topic(ends, tracker.topic)) for tracker in self._trackers):
            most = max(most, unread)
            progress(1 - unread / most)
            while not self.step():
                if stop.is_set():
                    return
            if stop.is_set():
                return
        for tracker in self._trackers:
            tracker.finish(started_ms)

    def step(self) -> bool:
        """Polls once, and writes the buffer if it is full or due. Returns whether it wrote."""
        self._stepped_at_ms = now_ms = self._clock()
        try:
            polled = self._consumer.poll(min(max(0, self._flushed_at_ms + TICK_MS - now_ms), TICK_MS) / 1000)
            if self._must_resume or self._consumer.needs_seek:
                self._resume()
                return False
            for topic, messages in polled.items():
                self._buffers[topic].add(messages)
            is_full = (
                sum(
                    max(each.bytes / _BATCH_BYTES, each.records / _BATCH_RECORDS)
                    for each in self._buffers.values()
                )
                >= 1
            )
            if not is_full and 0 <= self._clock() - self._flushed_at_ms < TICK_MS:
                return False
            self._flush()
        except OvertakenError:
            self._must_resume = True
            return False
        except BaseException:
            self._must_resume, self._is_working = True, False
            raise
        return True

    def close(self) -> None:
        """Leaves the group, so that its partitions move on at once. What is buffered will be read again."""
        self._consumer.close()

    def _resume(self) -> None:
        self._must_resume = True
        self._buffers.clear()
        assigned = self._consumer.assignment()
        if any(each.partition not in self._partitions[each.topic] for each in assigned):
            self._list_partitions(assigned)
        first, ends = self._consumer.first_offsets(assigned), self._ends.restart(assigned, self._clock())
        logs = {each: range(first[each], ends[each]) for each in assigned}
        offsets: Offsets = {}
        for tracker in self._trackers:
            for number, offset in tracker.resume(_of_topic(logs, tracker.topic)).items():
                partition = TopicPartition(tracker.topic, number)
                offsets[partition] = min(offset, offsets.get(partition, offset))
        self._consumer.seek(offsets)
        self._must_resume, self._flushed_at_ms = False, self._clock()

    def _flush(self) -> None:
        now_ms = self._clock()
        batches = {topic: buffer.messages() for topic, buffer in self._buffers.items()}
        self._buffers.clear()
        readings = self._ends.readings(now_ms)
        if self._consumer.needs_seek:  # the positions may be another assignment's
            raise OvertakenError
        for tracker in self._trackers:
            tracker.advance(batches.get(tracker.topic), _of_topic(readings, tracker.topic), now_ms)
        positions = {each: reading.position for each, reading in readings.items()}
        if positions and positions != self._committed:
            self._consumer.commit(positions)
        self._committed, self._is_working, self._flushed_at_ms = positions, True, self._clock()
        if now_ms >= self._join_at_ms:
            self._join_labels()
        if now_ms - self._listed_at_ms > _LIST_PARTITIONS_EVERY_MS:
            self._list_partitions()

    def _join_labels(self) -> None:
        """A join looks through all that is pending, so the longer it takes the less often it runs."""
        started_ms = self._clock()
        for tracker in self._trackers:
            if tracker.of_labels:
                tracker.join_labels(started_ms)
        self._join_at_ms = self._clock() + max(_JOIN_EVERY_MS, _JOIN_REST * (self._clock() - started_ms))

    def _list_partitions(self, assigned: Collection[TopicPartition] = ()) -> None:
        self._listed_at_ms = self._clock()
        for topic, known in self._partitions.items():
            numbers = sorted({*self._consumer.partitions(topic), *_of_topic(dict.fromkeys(assigned), topic)})
            if not numbers:
                raise BrokerError(
                    f'Kafka has no topic "{topic}". Create it, or correct the name in the config.'
                )
            if numbers != known:
                for tracker in self._trackers:
                    if tracker.topic == topic:
                        tracker.expect_partitions(numbers)
                self._partitions[topic] = numbers


def _trackers(name: str, model: ModelConfig, store: Store, now_ms: int) -> list[Tracker]:
    label_topic = model.labels and model.labels.topic
    if not model.topic or (model.labels_come_later and not label_topic):
        raise ConfigError(
            f"models.{name}.{'labels.' if model.topic else ''}topic: this key is required to run. Add it."
        )
    if model.window_size.unit == "rows":
        raise ConfigError(f"models.{name}.window: row windows are for files. Use a time, as in 1h.")
    adopt_config(name, model, store, now_ms)
    trackers = [Tracker(name, model, store, model.topic, of_labels=False)]
    return [*trackers, Tracker(name, model, store, label_topic, of_labels=True)] if label_topic else trackers


def _of_topic(by_partition: Mapping[TopicPartition, T], topic: str) -> dict[int, T]:
    return {each.partition: value for each, value in by_partition.items() if each.topic == topic}
