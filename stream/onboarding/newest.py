"""A topic's newest messages, read outside the consumer group so that a running service is not disturbed."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stream.clock import Clock
from stream.config.parts import Column
from stream.errors import BrokerError
from stream.events.batch import RawBatch, end_to_end, merged
from stream.events.decoding import MessageDecoder
from stream.events.framing import SCHEMA_HEADER, unframe
from stream.events.messages import MessageBuffer, Messages
from stream.events.payloads.pairing import MemoryWaiting, paired
from stream.sources.kafka.interface import REQUEST_TIMEOUT_S, Broker, Wanted, partitions_of

_MAX_MESSAGES = 20_000
_MAX_BYTES = 128 * 2**20
_POLL_S = 0.1


class Newest(NamedTuple):
    """The last messages of each partition of a topic."""

    messages: Messages
    is_everything: bool
    """Whether the topic holds no others."""

    @property
    def is_framed(self) -> bool:
        """Whether most were written for a Schema Registry, with a schema's id in front or in a header."""
        values = self.messages.values
        return bool(len(unframe(self.messages).rows) > (len(values) - values.null_count) / 2)


def read_newest(broker: Broker, topic: str, headers: Collection[str], clock: Clock) -> Newest | None:
    """Reads an equal share from the end of each partition; None if the topic is empty."""
    wanted = Wanted(record_times=True, headers=frozenset({*headers, SCHEMA_HEADER}))
    with closing(broker.consumer("driftgauge-sample", wanted)) as consumer:
        partitions = partitions_of(consumer, topic)
        first, ends = consumer.first_offsets(partitions), consumer.end_offsets(partitions)
        filled = [partition for partition in partitions if ends[partition] > first[partition]]
        if not filled:
            return None
        share = max(1, _MAX_MESSAGES // len(filled))
        starts = {partition: max(first[partition], ends[partition] - share) for partition in filled}
        consumer.seek(starts)
        buffer, deadline_ms, is_done = MessageBuffer(2**20), clock() + 2000 * REQUEST_TIMEOUT_S, False
        while not is_done and buffer.bytes < _MAX_BYTES and clock() < deadline_ms:
            if messages := consumer.poll(_POLL_S).get(topic):
                buffer.add(messages)
            positions = consumer.positions()
            is_done = all(positions.get(partition, 0) >= ends[partition] for partition in filled)
    if not buffer.records and not is_done:
        raise BrokerError(f'Kafka gave none of the messages in "{topic}". Check that this user may read it.')
    is_everything = is_done and all(starts[partition] == first[partition] for partition in filled)
    return Newest(buffer.messages(), is_everything) if buffer.records else None


def together(newest: Mapping[str, Newest]) -> Messages:
    """Several topics' messages, one after another. Each topic's partitions follow the last one's."""
    buffer, first = MessageBuffer(2**20), 0
    for messages, _ in newest.values():
        buffer.add(replace(messages, partitions=messages.partitions + first))
        first += int(messages.partitions.max()) + 1
    return buffer.messages()


def decoded(
    newest: Mapping[str, Newest], decoders: Mapping[str, MessageDecoder], columns: Sequence[Column]
) -> RawBatch:
    """The rows of those messages `together`. A call that is cut off by the sample's edge is left out."""
    waiting, parts, first = MemoryWaiting(), [], 0
    for topic, (messages, _) in newest.items():
        raw = paired(decoders[topic].decode(messages), columns, waiting, 0)
        parts.append(
            RawBatch(raw.columns, raw.records + first, {why: own + first for why, own in raw.dropped.items()})
        )
        first += len(messages)
    whole = end_to_end(parts, columns)
    if waiting.chunks() and not len(whole.records):
        unpaired = np.arange(sum(chunk.calls for chunk in waiting.chunks()))
        return replace(whole, dropped=merged(whole.dropped, {"unpaired": unpaired}))
    return whole
