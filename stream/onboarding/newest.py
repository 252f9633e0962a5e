"""A topic's newest messages, read outside the consumer group so that a running service is not disturbed."""

from collections.abc import Collection
from contextlib import closing
from typing import NamedTuple

import pyarrow.compute as pc

from stream.clock import Clock
from stream.errors import BrokerError
from stream.events.framing import SCHEMA_HEADER
from stream.events.messages import MessageBuffer, Messages
from stream.events.sql import flags
from stream.sources.kafka.interface import REQUEST_TIMEOUT_S, Broker, Wanted, partitions_of

_MOST_MESSAGES, _MOST_BYTES = 20_000, 128 * 2**20
_POLL_S = 0.1


class Newest(NamedTuple):
    messages: Messages
    is_everything: bool
    """Whether the topic holds no others."""

    @property
    def is_framed(self) -> bool:
        """Whether most were written for a Schema Registry, with a schema's id in front or in a header."""
        values, header = self.messages.values, self.messages.headers.get(SCHEMA_HEADER)
        framed = flags(pc.starts_with(values, "\0")) | (header is not None and flags(header.is_valid()))
        return bool(framed.sum() > (len(values) - values.null_count) / 2)


def read_newest(broker: Broker, topic: str, headers: Collection[str], clock: Clock) -> Newest | None:
    """None if the topic is empty."""
    wanted = Wanted(record_times=True, headers=frozenset({*headers, SCHEMA_HEADER}))
    with closing(broker.consumer("driftgauge-sample", wanted)) as consumer:
        partitions = partitions_of(consumer, topic)
        first, ends = consumer.first_offsets(partitions), consumer.end_offsets(partitions)
        filled = [each for each in partitions if ends[each] > first[each]]
        if not filled:
            return None
        starts = {
            each: max(first[each], ends[each] - max(1, _MOST_MESSAGES // len(filled))) for each in filled
        }
        consumer.seek(starts)
        buffer, deadline_ms, is_done = MessageBuffer(2**20), clock() + 2000 * REQUEST_TIMEOUT_S, False
        while not is_done and buffer.bytes < _MOST_BYTES and clock() < deadline_ms:
            if messages := consumer.poll(_POLL_S).get(topic):
                buffer.add(messages)
            positions = consumer.positions()
            is_done = all(positions.get(each, 0) >= ends[each] for each in filled)
    if not buffer.records and not is_done:
        raise BrokerError(f'Kafka gave none of the messages in "{topic}". Check that this user may read it.')
    is_everything = is_done and all(starts[each] == first[each] for each in filled)
    return Newest(buffer.messages(), is_everything) if buffer.records else None
