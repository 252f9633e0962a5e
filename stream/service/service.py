"""The service: poll Kafka, decode each batch once, and hand it to every model of its topic.

After a rebalance, a failed check or any failure, the buffer is dropped and reading resumes from the store.
"""

import logging
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from threading import Event
from typing import TypeVar

from stream.clock import Clock, wall_clock_ms
from stream.config.root import Config
from stream.errors import BrokerError, RegistryError, StoreError
from stream.events.decoding import Decoder
from stream.events.messages import MessageBuffer
from stream.service.ends import EndWatch
from stream.service.flush_schedule import TICK_MS, FlushSchedule
from stream.service.registry import ModelRegistry
from stream.service.tracker import OvertakenError
from stream.sources.kafka.interface import Broker, Offsets, TopicPartition, partitions_of
from stream.store.database import Store

log = logging.getLogger(__name__)
T = TypeVar("T")

# A decoding query costs 2 ms however small, and memory follows the batch.
_BATCH_RECORDS = 60_000
_BATCH_BYTES = 16 * 2**20
_TIDY_EVERY_MS = 30_000
_JOIN_EVERY_MS = 1000
_REST_PER_JOIN = 10
_RETRY_S = 2
_UNHEALTHY_AFTER_MS = 120_000


class Service:
    """One replica: a consumer in the store's group, and the loop that drives every model from it."""

    def __init__(self, config: Config, store: Store, broker: Broker, clock: Clock = wall_clock_ms) -> None:
        self._clock = clock
        self._registry = ModelRegistry(config, store, broker, clock)
        self._consumer = broker.consumer(f"driftgauge-{store.id}", self._registry.wanted())
        self._ends = EndWatch(self._consumer)
        self._decoders: dict[str, Decoder] = {}
        self._buffers: dict[str, MessageBuffer] = defaultdict(lambda: MessageBuffer(_BATCH_BYTES))
        self._partitions: set[TopicPartition] = set()
        self._topic_ids: dict[str, str | None] = {}
        self._committed: Offsets = {}
        self._must_resume = self._must_join = self._is_working = False
        self._unsettled = True
        """Whether the last write left something that the next would change, even with no more records."""
        self._stepped_at_ms = self._listed_at_ms = self._join_at_ms = clock()
        self._schedule = FlushSchedule(clock(), clock())
        try:
            self._list_partitions()
        except BaseException:
            self.close()
            raise
        self._consumer.subscribe(self._registry.topics)

    def is_healthy(self) -> bool:
        """Whether the loop is turning. A broker or store that is down is not mended by a restart."""
        return self._clock() - self._stepped_at_ms < _UNHEALTHY_AFTER_MS

    def is_ready(self) -> bool:
        """Whether the last batch got through, from Kafka to the store."""
        return self._is_working and self.is_healthy()

    def run(self, stop: Event) -> None:
        """Steps until stopped, and keeps trying while the broker, registry or store is down."""
        while not stop.is_set():
            try:
                self.step()
            except (BrokerError, RegistryError, StoreError) as error:
                log.error("%s Trying again.", error)
                stop.wait(_RETRY_S)

    def run_once(self, stop: Event, progress: Callable[[float], None]) -> None:
        """Reads to the present end, and judges every window that ended more than the grace ago."""
        warmups = self._registry.warmups
        while not all(warmup.is_caught_up for warmup in warmups.values()) and not stop.is_set():
            self._warm_up(is_final=True)
        started_ms, ends, most = self._clock(), self._consumer.end_offsets(self._partitions), 0
        trackers = self._registry.trackers
        while not stop.is_set() and (
            unread := sum(tracker.unread(_of_topic(ends, tracker.topic)) for tracker in trackers)
        ):
            most = max(most, unread)
            progress(1 - unread / most)
            while not self.step(in_haste=True) and not stop.is_set():
                pass
        for tracker in [] if stop.is_set() else trackers:
            tracker.finish(started_ms)
            tracker.prune()

    def step(self, in_haste: bool = False) -> bool:
        """Polls, and returns whether it wrote: when the buffer is full or due or, in haste, nothing came."""
        self._stepped_at_ms = self._clock()
        try:
            polled = self._consumer.poll(min(self._wait_ms(), TICK_MS) / 1000)
            if self._must_resume or self._consumer.needs_seek:
                self._resume()
                return False
            for topic, messages in polled.items():
                self._buffers[topic].add(messages)
            fill = sum(
                max(buffer.bytes / _BATCH_BYTES, buffer.records / _BATCH_RECORDS)
                for buffer in self._buffers.values()
            )
            if fill < 1 and self._wait_ms() and (polled or not in_haste):
                return False
            self._flush()
            self._do_chores()
        except OvertakenError:
            self._must_resume = True
            return False
        except BaseException:
            self._must_resume, self._is_working = True, False
            raise
        return True

    def close(self) -> None:
        """Leaves the group, so that its partitions move on at once. What is buffered will be read again."""
        self._registry.close()
        self._consumer.close()

    def _wait_ms(self) -> int:
        has_news = bool(self._buffers or self._registry.warmups or self._unsettled or self._must_join)
        return self._schedule.wait_ms(self._clock(), has_news)

    def _resume(self) -> None:
        self._must_resume = True
        self._buffers.clear()
        assigned = self._consumer.assignment()
        self._list_partitions(assigned)
        first, ends = self._consumer.first_offsets(assigned), self._ends.restart(assigned, self._clock())
        offsets = dict(ends)  # a topic whose models are all warming up is not read yet
        for tracker in self._registry.trackers:
            mine = [partition for partition in assigned if partition.topic == tracker.topic]
            starts = first if tracker.start_ms is None else self._consumer.offsets_at(mine, tracker.start_ms)
            held = {partition: range(first[partition], ends[partition]) for partition in mine}
            resumed = tracker.resume(_of_topic(held, tracker.topic), _of_topic(starts, tracker.topic))
            for number, offset in resumed.items():
                partition = TopicPartition(tracker.topic, number)
                offsets[partition] = min(offset, offsets[partition])
        self._decoders = self._registry.decoders()
        self._consumer.seek(offsets)
        self._must_resume, self._unsettled = False, True

    def _flush(self) -> None:
        now_ms = self._clock()
        buffers, trackers = self._buffers, self._registry.trackers
        batches = {topic: buffer.messages() for topic, buffer in buffers.items() if topic in self._decoders}
        self._buffers.clear()
        readings = self._ends.readings(now_ms)
        if self._consumer.needs_seek:  # the positions may be another assignment's
            raise OvertakenError
        started_ms = self._clock()
        decoded = {topic: (batch, self._decoders[topic].decode(batch)) for topic, batch in batches.items()}
        for tracker in trackers:
            tracker.advance(decoded.get(tracker.topic), _of_topic(readings, tracker.topic), now_ms)
        positions = {partition: reading.position for partition, reading in readings.items()}
        if positions and positions != self._committed:
            self._consumer.commit(positions)
        is_behind = any(reading.position < reading.end_offset for reading in readings.values())
        self._unsettled = bool(batches) or is_behind
        self._committed, self._is_working = positions, True
        self._must_join |= bool(batches) and any(tracker.of_labels for tracker in trackers)
        closings = [tracker.closes_at_ms for tracker in trackers if tracker.closes_at_ms is not None]
        self._schedule = FlushSchedule(started_ms, self._clock(), closings)

    def _do_chores(self) -> None:
        started_ms = self._clock()
        if started_ms >= self._join_at_ms:
            moved = [tracker.join(started_ms) for tracker in self._registry.trackers if tracker.of_labels]
            self._must_join = any(moved)
            # A join looks through all that is pending, so the longer it takes the less often it runs.
            rest_ms = max(_JOIN_EVERY_MS, _REST_PER_JOIN * (self._clock() - started_ms))
            self._join_at_ms = self._clock() + rest_ms
        if started_ms - self._listed_at_ms > _TIDY_EVERY_MS:
            self._list_partitions()
            for tracker in self._registry.trackers:
                tracker.prune()
        self._warm_up()

    def _warm_up(self, is_final: bool = False) -> None:
        if self._registry.warm_up(is_final):
            self._partitions, self._must_resume = set(), True
            self._list_partitions()

    def _list_partitions(self, assigned: Collection[TopicPartition] = ()) -> None:
        self._listed_at_ms = self._clock()
        topics = self._registry.topics
        found = set(assigned).union(*(partitions_of(self._consumer, topic) for topic in topics))
        topic_ids = {topic: self._consumer.topic_id(topic) for topic in topics}
        if (found, topic_ids) != (self._partitions, self._topic_ids):
            for tracker in self._registry.trackers:
                numbers = [number for topic, number in found if topic == tracker.topic]
                tracker.expect_partitions(numbers, topic_ids[tracker.topic])
            self._partitions, self._topic_ids = found, topic_ids


def _of_topic(by_partition: Mapping[TopicPartition, T], topic: str) -> dict[int, T]:
    return {number: value for (name, number), value in by_partition.items() if name == topic}
