"""Reading a period of a topic, to be a model's reference.

It has a consumer of its own, outside the group. Its sample and offsets can be saved, so it carries on after a
restart though the topic has lost the period's start. The model reads the topic for itself once it has a plan.
"""

import logging
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from detectors.budgeted import State
from stream.alerts.standing import WarmupProgress
from stream.clock import Clock
from stream.config.model import ModelConfig
from stream.config.parts import Reference
from stream.config.root import Config
from stream.errors import ConfigError
from stream.events.batch import REFUSALS
from stream.events.messages import MessageBuffer, Messages
from stream.events.payloads.calls import stacked
from stream.events.payloads.pairing import PARTNER_WAIT_MS, MemoryWaiting, give_up, keep_waiting, paired
from stream.events.tally import Tally
from stream.moments import moment
from stream.pipeline.intake import Intake
from stream.plan.period import Period
from stream.plan.tumbling import Window
from stream.service.ends import EndWatch
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker, partitions_of
from stream.store.blobs import as_array, pack_events, pack_table, unpack_events, unpack_table
from stream.windows import watermark
from stream.windows.life import Filling, Horizon
from stream.windows.watermark import Partition, arrival_of, note_arrival

log = logging.getLogger(__name__)
_BATCH_BYTES = 8 * 2**20
_POLL_S = 0.05
_TURN_MS = 1000


@dataclass
class _Own:
    """All of a warm-up's state but its sample."""

    purpose: str
    partitions: dict[str, dict[int, Partition]]
    filling: Filling
    tally: Tally
    read_at_ms: int | None = None
    topic_ids: list[str | None] = field(default_factory=list)


_OWN = TypeAdapter(_Own)


class Warmup:
    """Gathers one model's reference a step at a time, so that the other models go on meanwhile."""

    def __init__(
        self, model: ModelConfig, reference: Reference, broker: Broker, formats: Formats, clock: Clock
    ) -> None:
        self._model, self._clock, self._topics = model, clock, model.topics
        self.period, self._intake, self._waiting = Period(model, reference), Intake(model), MemoryWaiting()
        self._decoders = {
            topic: formats.decoder(model.format, model.columns, topic, model.shape) for topic in self._topics
        }
        self._consumer = broker.consumer(
            "driftgauge-reference", formats.wanted([feed for feed in model.feeds if not feed.of_labels])
        )
        self._ends = EndWatch(self._consumer)
        self._buffers: dict[str, MessageBuffer] = defaultdict(lambda: MessageBuffer(_BATCH_BYTES))
        # What was gathered under other settings is of no use.
        purpose = repr(
            (
                self._topics,
                model.shape,
                model.columns,
                model.where,
                model.timezone,
                model.start,
                reference.model_dump(),
            )
        )
        self._own = _Own(purpose, {}, Filling(0, clock(), out_of_order=False), Tally())
        self.is_caught_up = False

    @property
    def progress(self) -> WarmupProgress:
        """For others to see."""
        return WarmupProgress(
            self._own.read_at_ms or self._own.filling.grew_at_ms, self._own.tally, self.period.span
        )

    def start(self, saved: State | None = None, since_ms: int | None = None) -> None:
        """It carries on from a saved state, or else reads from the record time `since_ms`, or else all."""
        everything = [
            partition for topic in self._topics for partition in partitions_of(self._consumer, topic)
        ]
        topic_ids = [*map(self._consumer.topic_id, self._topics)]
        if saved and (own := _OWN.validate_json(saved["own"].tobytes())).purpose == self._own.purpose:
            self._own = own if own.topic_ids == topic_ids else replace(own, partitions={})
            if "times_ms" in saved:
                self.period.add(unpack_events(saved))
            for is_request in (True, False):
                keep_waiting(self._waiting, is_request, unpack_table(saved[f"halves.{is_request}"].tobytes()))
        self._own.topic_ids, first = topic_ids, self._consumer.first_offsets(everything)
        starts = first if since_ms is None else self._consumer.offsets_at(everything, since_ms)
        for partition in everything:
            at = (
                self._own.partitions.setdefault(partition.topic, {})
                .setdefault(partition.partition, Partition())
                .next_offset
            )
            starts[partition] = starts[partition] if at is None else max(at, first[partition])
        self._ends.restart(everything, self._clock())
        self._consumer.seek(starts)

    def state(self) -> State:
        """As of the end of the last step."""
        events = self.period.gathered()
        held = self._waiting.held
        halves = {
            side: stacked([held[chunk] for chunk in held if chunk.is_request == side])
            for side in (True, False)
        }
        return {
            **{f"halves.{side}": as_array(pack_table(calls)) for side, calls in halves.items()},
            "own": as_array(_OWN.dump_json(self._own)),
            **(pack_events(events) if events else {}),
        }

    def step(self, is_final: bool = False) -> bool:
        """Reads for a second at most. Returns whether the period is complete, as a window would be.

        With `is_final` nothing more is expected, and only the wall clock must have passed the period.
        """
        started_ms = self._clock()
        while self._read() and self._clock() - started_ms < _TURN_MS:
            pass
        now_ms, grace_ms, span = self._clock(), self._model.grace_ms, self.period.span
        readings = self._ends.readings(now_ms)
        for (topic, number), reading in readings.items():
            self._own.partitions[topic][number].move_to(reading)
        partitions = [partition for own in self._own.partitions.values() for partition in own.values()]
        if unpaired := give_up(
            self._waiting, watermark.caught_up_at_ms(partitions) - max(PARTNER_WAIT_MS, grace_ms)
        ):
            self._own.tally.refused["unpaired"] += unpaired
        self.is_caught_up = all(reading.caught_up_at_ms for reading in readings.values())
        if not span or not self.is_caught_up:
            return False
        horizon = Horizon(now_ms, grace_ms)
        if not is_final:
            reached_ms = watermark.advance(None, partitions, span.end_ms, grace_ms, now_ms)
            horizon = Horizon(reached_ms, grace_ms, partitions, now_ms)
        return horizon.is_complete(span, self._own.filling)

    def close(self) -> None:
        """Closes its consumer."""
        self._consumer.close()

    def _read(self) -> bool:
        """Returns whether the batch was full, so that more is waiting."""
        buffers = self._buffers  # kept until taken, as decoding can fail
        started_ms, is_full = self._clock(), False
        while (
            not is_full and self._clock() - started_ms < _TURN_MS and (polled := self._consumer.poll(_POLL_S))
        ):
            for topic, messages in polled.items():
                buffers[topic].add(messages)
            is_full = sum(buffer.bytes for buffer in buffers.values()) >= _BATCH_BYTES
        if self._consumer.needs_seek:  # retention overtook it
            positions = self._consumer.positions()
            first = self._consumer.first_offsets(positions)
            self._consumer.seek({partition: max(at, first[partition]) for partition, at in positions.items()})
        for topic in list(buffers):
            self._take(topic, buffers[topic].messages(), self._clock())
            del buffers[topic]
        return is_full

    def _take(self, topic: str, messages: Messages, now_ms: int) -> None:
        raw = paired(self._decoders[topic].decode(messages), self._model.columns, self._waiting, now_ms)
        events, dropped, *_ = self._intake.admit(raw, now_ms, messages.record_times_ms)
        for reason in (dropped.keys() & REFUSALS) - self._own.tally.refused.keys():
            message = "%s: refusing events for the reference as %s: %s"
            log.warning(message, topic, reason, REFUSALS[reason])
        self._own.tally.count_dropped(dropped)
        numbers = messages.partitions[raw.records[events.rows]]
        arrival = arrival_of(events.times_ms, numbers, self._own.partitions[topic], self._model.grace_ms)
        note_arrival(self._own.partitions[topic], arrival, now_ms)
        if len(events) and (added := self.period.add(events)):
            own, span = self._own, self.period.span
            own.tally.events, own.read_at_ms = own.tally.events + added, now_ms
            own.filling = own.filling.after(
                own.tally.events, bool(span and arrival.is_out_of_order(span)), now_ms
            )


def past_period(config: Config, model: ModelConfig, span: Window, broker: Broker, clock: Clock) -> Period:
    """That period of the topic. Raises ConfigError if it is not over."""
    reference = Reference.model_validate({"from": moment(span.start_ms), "to": moment(span.end_ms)})
    with closing(Warmup(model, reference, broker, Formats(config), clock)) as warmup:
        warmup.start()
        while not warmup.step(is_final=True):
            if warmup.is_caught_up:
                raise ConfigError("reference: that period is not over yet. Give an earlier --to.")
    return warmup.period
