"""One consumer, and the trackers that it feeds: poll, decode each batch once, and hand it to each of them."""

from collections import defaultdict
from collections.abc import Mapping

from stream.clock import Clock
from stream.config.parts import Shape
from stream.events.decoded import Decoded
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
# A write costs by the field, however few its records, so many fields wait for more batches.
_FIELDS_A_BATCH = 50
_MOST_BATCHES = 16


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
        self._decoded: dict[tuple[str, Shape], list[Decoded]] = defaultdict(list)
        self._batches = self._batches_a_write = 0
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
        self._decoded.clear()
        fields = sum(len(tracker.reader.columns) for tracker in self.trackers)
        self._batches, self._batches_a_write = 0, min(max(fields // _FIELDS_A_BATCH, 1), _MOST_BATCHES)
        self._paused = set()
        self._decoders = self._registry.decoders(self.trackers)
        self.consumer.seek(offsets)

    def poll(self, most_wait_ms: int) -> bool:
        """Returns whether any record came."""
        polled = self.consumer.poll(min(self._wait_ms(), most_wait_ms) / 1000)
        for topic in polled.keys() & {topic for topic, _ in self._decoders}:
            self._buffers[topic].add(polled[topic])
        if self._is_full and self._batches + 1 < self._batches_a_write:
            self._decode()
        return bool(polled)

    @property
    def is_due(self) -> bool:
        """Whether it holds all that it can, or has waited long enough."""
        return self._is_full or not self._wait_ms()

    def flush(self) -> None:
        """Has each tracker write. One that fails takes only its own model out."""
        now_ms, had_records = self._clock(), bool(self._buffers or self._batches)
        readings = self.ends.readings(now_ms)
        if self.consumer.needs_seek:  # the positions may be another assignment's
            raise OvertakenError
        started_ms = self._clock()
        self._decode()
        decoded = {feed: Decoded.join(parts) for feed, parts in self._decoded.items()}
        self._decoded.clear()
        self._batches = 0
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
        self._unsettled = had_records or any(
            reading.position < reading.end_offset for reading in readings.values()
        )
        closings = [tracker.write_at_ms for tracker in self.trackers if tracker.write_at_ms is not None]
        self._schedule = FlushSchedule(started_ms, self._clock(), closings)

    @property
    def _is_full(self) -> bool:
        fills = (
            max(own.bytes / _BATCH_BYTES, own.records / _BATCH_RECORDS) for own in self._buffers.values()
        )
        return sum(fills) >= 1

    def _decode(self) -> None:
        batches = {topic: buffer.messages() for topic, buffer in self._buffers.items()}
        self._buffers.clear()
        self._batches += 1
        for (topic, shape), decoder in self._decoders.items():
            if topic in batches:
                names = (own.name for own in self.trackers if (own.topic, own.feed.shape) == (topic, shape))
                with self._registry.isolating(*names):
                    part = Decoded.of(batches[topic], decoder.decode(batches[topic]))
                    self._decoded[topic, shape].append(part)

    def _wait_ms(self) -> int:
        return self._schedule.wait_ms(self._clock(), bool(self._buffers or self._batches or self._unsettled))


def of_topic[T](by_partition: Mapping[TopicPartition, T], topic: str) -> dict[int, T]:
    """That topic's, by partition number."""
    return {number: value for (name, number), value in by_partition.items() if name == topic}
