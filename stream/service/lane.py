"""One consumer, and the trackers that it feeds: poll, decode each batch once, and hand it to each of them."""

from collections import defaultdict
from collections.abc import Mapping

from stream.clock import Clock
from stream.config.parts import Shape
from stream.events.decoding import MessageDecoder
from stream.events.messages import MessageBuffer
from stream.service.ends import EndWatch
from stream.service.flush_schedule import FlushSchedule
from stream.service.registry import ModelRegistry
from stream.service.tracker import OvertakenError, Tracker
from stream.sources.kafka.interface import Consumer, Offsets, TopicPartition
from stream.windows.watermark import Reading

# A decoding query costs 2 ms however small, and memory follows the batch.
_BATCH_RECORDS = 60_000
_BATCH_BYTES = 16 * 2**20


class Lane:
    """It holds records only until its next write, and drops them when it is started again."""

    def __init__(self, consumer: Consumer, registry: ModelRegistry, clock: Clock) -> None:
        self.consumer, self.ends, self._registry, self._clock = consumer, EndWatch(consumer), registry, clock
        self.readings: dict[TopicPartition, Reading] = {}
        """As of its last write."""
        self.trackers: list[Tracker] = []
        self._decoders: dict[tuple[str, Shape], MessageDecoder] = {}
        self._paused: set[TopicPartition] = set()
        self._buffers: dict[str, MessageBuffer] = defaultdict(lambda: MessageBuffer(_BATCH_BYTES))
        self._schedule = FlushSchedule(clock(), clock())
        self._unsettled = True
        """Whether the last write left something that the next would change, even with no more records."""

    def start(self, positions: Mapping[Tracker, Offsets], idle: Offsets) -> None:
        """Reads each partition from its rearmost tracker's offset, or else from the one in `idle`."""
        offsets = dict(idle)
        for own in positions.values():
            offsets |= {partition: min(at, offsets.get(partition, at)) for partition, at in own.items()}
        self.trackers, self.readings, self._unsettled = list(positions), {}, True
        self._buffers.clear()
        self._paused = set()
        self._decoders = self._registry.decoders(self.trackers)
        self.consumer.seek(offsets)

    def poll(self, most_wait_ms: int) -> bool:
        """Returns whether any record came."""
        polled = self.consumer.poll(min(self._wait_ms(), most_wait_ms) / 1000)
        for topic in polled.keys() & {topic for topic, _ in self._decoders}:
            self._buffers[topic].add(polled[topic])
        return bool(polled)

    @property
    def is_due(self) -> bool:
        """Whether its buffer is full, or has waited long enough."""
        fill = sum(
            max(buffer.bytes / _BATCH_BYTES, buffer.records / _BATCH_RECORDS)
            for buffer in self._buffers.values()
        )
        return fill >= 1 or not self._wait_ms()

    def flush(self) -> None:
        """Has each tracker write. One that fails takes only its own model out."""
        now_ms, batches = self._clock(), {topic: buffer.messages() for topic, buffer in self._buffers.items()}
        self._buffers.clear()
        readings = self.ends.readings(now_ms)
        if self.consumer.needs_seek:  # the positions may be another assignment's
            raise OvertakenError
        started_ms, decoded = self._clock(), {}
        for (topic, shape), decoder in self._decoders.items():
            if topic in batches:
                names = (own.name for own in self.trackers if (own.topic, own.feed.shape) == (topic, shape))
                with self._registry.isolating(*names):
                    decoded[topic, shape] = batches[topic], decoder.decode(batches[topic])
        for tracker in self.trackers:
            if self._registry.is_running(tracker):
                with self._registry.isolating(tracker.name):
                    own = decoded.get((tracker.topic, tracker.feed.shape))
                    tracker.advance(own, of_topic(readings, tracker.topic), now_ms)
        ahead = {
            TopicPartition(tracker.topic, number) for tracker in self.trackers for number in tracker.ahead
        }
        if ahead != self._paused:
            self.consumer.pause(ahead)
            self._paused = ahead
        self.readings = readings
        self._unsettled = bool(batches) or any(
            reading.position < reading.end_offset for reading in readings.values()
        )
        closings = [tracker.closes_at_ms for tracker in self.trackers if tracker.closes_at_ms is not None]
        self._schedule = FlushSchedule(started_ms, self._clock(), closings)

    def _wait_ms(self) -> int:
        return self._schedule.wait_ms(self._clock(), bool(self._buffers or self._unsettled))


def of_topic[T](by_partition: Mapping[TopicPartition, T], topic: str) -> dict[int, T]:
    """That topic's, by partition number."""
    return {number: value for (name, number), value in by_partition.items() if name == topic}
