"""The service's loop: read, write, and between batches do a bounded amount of other work.

After a rebalance or any failure, what is buffered is dropped and reading resumes from the store.
A fault of one model or one topic takes out only the models that it concerns.
"""

import logging
from collections.abc import Callable, Mapping
from operator import attrgetter
from threading import Event

from stream.clock import Clock, wall_clock_ms
from stream.config.root import Config
from stream.errors import BrokerError, StoreError
from stream.service.flush_schedule import TICK_MS
from stream.service.lane import Lane, of_topic
from stream.service.registry import ModelRegistry
from stream.service.tracker import OvertakenError, Tracker
from stream.sources.kafka.interface import GROUP_PREFIX, Broker, Offsets, TopicPartition, partitions_of
from stream.store.database import Store

log = logging.getLogger(__name__)

_FAR_BEHIND_RECORDS = 100_000  # under a second's reading
_CATCH_UP_POLL_MS = 50
_WORK_PER_STEP_MS = 500
_TIDY_EVERY_MS = 30_000
RETRY_S = 2
_UNHEALTHY_AFTER_MS = 120_000


class Service:
    """One replica: a consumer in the store's group, and a second for models that are far behind."""

    def __init__(
        self,
        config: Config,
        store: Store,
        broker: Broker,
        clock: Clock = wall_clock_ms,
        in_background: bool = False,
    ) -> None:
        """With `in_background`, references are fitted on another thread."""
        self._broker, self._clock = broker, clock
        self.registry = ModelRegistry(config, store, broker, clock, in_background)
        self._wanted = self.registry.wanted()
        self._main = Lane(broker.consumer(GROUP_PREFIX + store.id, self._wanted), self.registry, clock)
        self._catch_up: Lane | None = None
        self._topics: dict[str, tuple[list[int], str | None]] = {}
        """Those that it is subscribed to, with their partitions and their id."""
        self._expected: dict[Tracker, object] = {}
        self._committed: Offsets = {}
        self._must_resume, self._is_working, self._is_closed = True, False, False
        self._stepped_at_ms = self._listed_at_ms = clock()
        try:
            self._list_topics()
            self.registry.tend()
        except BaseException:
            self.close()
            raise

    def is_healthy(self) -> bool:
        """Whether the loop is turning. A broker or store that is down is not mended by a restart."""
        return self._clock() - self._stepped_at_ms < _UNHEALTHY_AFTER_MS

    def is_ready(self) -> bool:
        """Whether the last batch got through, from Kafka to the store, and some model can run."""
        return (
            self._is_working and self.is_healthy() and len(self.registry.failures) < len(self.registry.models)
        )

    def run(self, *stops: Event) -> None:
        """Steps until any of those is set, and keeps trying while the broker or the store is down."""
        while not any(stop.is_set() for stop in stops):
            try:
                self.step()
            except (BrokerError, StoreError) as error:
                log.error("%s Trying again.", error)
                stops[0].wait(RETRY_S)

    def run_once(self, stop: Event, progress: Callable[[float], None]) -> None:
        """Reads to the present end, and judges every window that ended more than the grace ago."""
        registry, most = self.registry, 0
        registry.expect_no_more()
        while registry.is_preparing and not stop.is_set():
            registry.tend()
        started_ms, ends = self._clock(), {}
        self._list_topics()
        for topic, (numbers, _) in self._topics.items():
            with registry.isolating():
                ends[topic] = of_topic(
                    self._main.consumer.end_offsets([TopicPartition(topic, at) for at in numbers]), topic
                )
        while not stop.is_set() and (
            unread := sum(tracker.unread(ends[tracker.topic]) for tracker in registry.trackers)
        ):
            most = max(most, unread)
            progress(1 - unread / most)
            while not self.step(in_haste=True) and registry.trackers and not stop.is_set():
                pass
        # Labels are joined to judged windows, and may then have some judged again.
        for tracker in (
            []
            if stop.is_set()
            else [*registry.trackers, *(own for own in registry.trackers if not own.of_labels)]
        ):
            with registry.isolating(tracker.name):
                tracker.finish(started_ms)
                tracker.tidy(started_ms)
        registry.tend()

    def step(self, in_haste: bool = False) -> bool:
        """Polls, and returns whether it wrote: when the buffer is full or due or, in haste, nothing came."""
        self._stepped_at_ms, has_written = self._clock(), False
        try:
            with self.registry.isolating():
                has_written = self._read(in_haste)
                self._do_chores()
        except OvertakenError:
            self._must_resume = True
        except BaseException:
            self._must_resume, self._is_working = True, False
            raise
        return has_written

    def close(self) -> None:
        """Leaves the group, so that its partitions move on at once. What is buffered will be read again."""
        if self._is_closed:
            return
        self._is_closed, self._is_working = True, False
        try:
            self.registry.close()
        finally:
            for lane in self._lanes:
                lane.consumer.close()

    @property
    def _lanes(self) -> list[Lane]:
        return [self._main, self._catch_up] if self._catch_up else [self._main]

    def _read(self, in_haste: bool) -> bool:
        if self.registry.has_changed:
            self._list_topics()  # a topic that cannot be read would fail every poll
        if self._must_resume and not self._is_working:
            self._main.consumer.poll(TICK_MS / 1000)  # joining the group takes polls that wait
        has_written = False
        is_busy = bool(self._catch_up) or any(tracker.work_at_ms for tracker in self.registry.trackers)
        for lane in self._lanes:
            # A poll that fails may have lost records.
            must_resume, self._must_resume = self._must_resume, True
            most_wait_ms = _CATCH_UP_POLL_MS if is_busy else TICK_MS
            has_polled = lane.poll(most_wait_ms if lane is self._lanes[-1] else 0)
            if must_resume or lane.consumer.needs_seek or self.registry.has_changed:
                self._resume()
                return False
            if lane.is_due or (in_haste and not has_polled and lane is self._lanes[-1]):
                lane.flush()
                has_written = self._is_working = True
            self._must_resume = False
        if has_written:
            self._commit()
        if self._catch_up and (readings := self._catch_up.readings.values()):
            self._must_resume = (
                sum(reading.end_offset - reading.position for reading in readings) < _FAR_BEHIND_RECORDS // 2
            )
        return has_written

    def _commit(self) -> None:
        positions = {
            partition: reading.position
            for lane in self._lanes
            for partition, reading in lane.readings.items()
        }
        if positions and positions != self._committed:
            self._main.consumer.commit(positions)
        self._committed = positions

    def _resume(self) -> None:
        self._must_resume = True
        self.registry.follow_plans()
        self.registry.has_changed = False
        self._list_topics()
        consumer, now_ms = self._main.consumer, self._clock()
        assigned = [partition for partition in consumer.assignment() if partition.topic in self._topics]
        first, ends = consumer.first_offsets(assigned), self._main.ends.restart(assigned, now_ms)
        positions: dict[Tracker, Offsets] = {}
        for tracker in self.registry.trackers:
            mine = [partition for partition in assigned if partition.topic == tracker.topic]
            starts = first if tracker.start_ms is None else consumer.offsets_at(mine, tracker.start_ms)
            held = {partition.partition: range(first[partition], ends[partition]) for partition in mine}
            with self.registry.isolating(tracker.name):
                if not held.keys() <= set(self._topics[tracker.topic][0]):
                    tracker.expect_partitions(held, self._topics[tracker.topic][1], now_ms)
                resumed = tracker.resume(held, of_topic(starts, tracker.topic), now_ms)
                positions[tracker] = {
                    TopicPartition(tracker.topic, number): at for number, at in resumed.items()
                }
        behind = _far_behind(positions)
        self._start_catching_up({tracker: positions.pop(tracker) for tracker in behind})
        self._main.start(positions, ends)  # a topic with no running model is read from its end
        self._must_resume = False

    def _start_catching_up(self, positions: Mapping[Tracker, Offsets]) -> None:
        if self._catch_up:
            lane, self._catch_up = self._catch_up, None
            lane.consumer.close()
        if positions:
            self._catch_up = Lane(
                self._broker.consumer("driftgauge-catch-up", self._wanted), self.registry, self._clock
            )
            self._catch_up.ends.restart(
                {partition for own in positions.values() for partition in own}, self._clock()
            )
            self._catch_up.start(positions, {})

    def _do_chores(self) -> None:
        started_ms, trackers = self._clock(), self.registry.trackers
        due = [
            tracker
            for tracker in trackers
            if tracker.work_at_ms is not None and tracker.work_at_ms <= started_ms
        ]
        for tracker in sorted(due, key=attrgetter("work_at_ms")):
            if self._clock() - started_ms < _WORK_PER_STEP_MS:
                with self.registry.isolating(tracker.name):
                    tracker.work(self._clock)
        if started_ms - self._listed_at_ms > _TIDY_EVERY_MS:
            self._list_topics()
            for tracker in self.registry.trackers:
                if not tracker.of_labels:
                    with self.registry.isolating(tracker.name):
                        tracker.tidy(started_ms)
        self.registry.tend()

    def _list_topics(self) -> None:
        """Subscribes to the topics that can be read, and gives new partitions their rows."""
        consumer, found, self._listed_at_ms = self._main.consumer, {}, self._clock()
        for topic in self.registry.topics:
            with self.registry.isolating():
                found[topic] = (
                    [number for _, number in partitions_of(consumer, topic)],
                    consumer.topic_id(topic),
                )
        expected = {tracker: found[tracker.topic] for tracker in self.registry.trackers}
        for tracker, (numbers, topic_id) in expected.items():
            if self._expected.get(tracker) != (numbers, topic_id):
                with self.registry.isolating(tracker.name):
                    tracker.expect_partitions(numbers, topic_id, self._listed_at_ms)
        if found.keys() != self._topics.keys():
            consumer.subscribe(found)
        self._topics, self._expected = found, dict(expected)


def _far_behind(positions: Mapping[Tracker, Offsets]) -> list[Tracker]:
    """Those that would hold up another model of their topic."""
    read = {tracker: sum(offsets.values()) for tracker, offsets in positions.items()}
    furthest = {tracker.topic: read[tracker] for tracker in sorted(read, key=read.__getitem__)}
    return [tracker for tracker in read if furthest[tracker.topic] - read[tracker] > _FAR_BEHIND_RECORDS]
