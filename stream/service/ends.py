"""How far behind the consumer is. A busy partition is never at its end, but it does pass earlier ends."""

from collections.abc import Collection

from stream.sources.kafka.interface import Consumer, Offsets, TopicPartition
from stream.windows.watermark import Reading

_ASK_EVERY_MS = 1000


class EndWatch:
    """Notes when each partition was last read up to an end that it had."""

    def __init__(self, consumer: Consumer) -> None:
        self._consumer = consumer
        self._ends: Offsets = {}
        self._asked_at_ms = 0
        self._targets: dict[TopicPartition, tuple[int, int]] = {}
        """The oldest end not yet reached, and when it was the end."""
        self._caught_up_at_ms: dict[TopicPartition, int] = {}

    def restart(self, assigned: Collection[TopicPartition], now_ms: int) -> Offsets:
        """Forgets all progress, as after a seek, and returns the partitions' ends."""
        self._targets, self._caught_up_at_ms = {}, {}
        self._ask(assigned, now_ms)
        return self._ends

    def readings(self, now_ms: int) -> dict[TopicPartition, Reading]:
        """Each assigned partition's progress. The broker is asked for ends once a second at most."""
        if not 0 <= now_ms - self._asked_at_ms < _ASK_EVERY_MS:
            self._ask(list(self._ends), now_ms)
        readings = {}
        for partition, position in self._consumer.positions().items():
            newest = (self._ends[partition], self._asked_at_ms)
            for end, at_ms in (self._targets.setdefault(partition, newest), newest):
                if position >= end:
                    self._caught_up_at_ms[partition], self._targets[partition] = at_ms, newest
            caught_up_at_ms = self._caught_up_at_ms.get(partition)
            readings[partition] = Reading(position, self._ends[partition], caught_up_at_ms)
        return readings

    def _ask(self, partitions: Collection[TopicPartition], now_ms: int) -> None:
        self._ends, self._asked_at_ms = self._consumer.end_offsets(partitions), now_ms
