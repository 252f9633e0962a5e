"""Reading a period of a topic, to be a model's reference.

It has a consumer of its own, outside the group. Its sample and offsets can be saved, so it carries on after a
restart though the topic has lost the period's start. The model reads the topic for itself once it has a plan.
"""

import logging
from contextlib import closing
from dataclasses import dataclass, replace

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
from stream.events.tally import Tally
from stream.moments import moment
from stream.pipeline.intake import Intake
from stream.plan.period import Period
from stream.plan.tumbling import Window
from stream.service.ends import EndWatch
from stream.sources.formats import Formats
from stream.sources.kafka.interface import Broker, Wanted, partitions_of
from stream.store.blobs import as_bytes, pack_events, unpack_events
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
    partitions: dict[int, Partition]
    filling: Filling
    tally: Tally
    read_at_ms: int | None = None
    topic_id: str | None = None


_OWN = TypeAdapter(_Own)


class Warmup:
    """Gathers one model's reference a step at a time, so that the other models go on meanwhile."""

    def __init__(
        self, model: ModelConfig, reference: Reference, broker: Broker, formats: Formats, clock: Clock
    ) -> None:
        self._model, self._clock, self._topic = model, clock, model.topic or ""
        self.period, self._intake = Period(model, reference), Intake(model)
        self._decoder = formats.decoder(model.format, model.columns, model.topic)
        self._consumer = broker.consumer(
            "driftgauge-reference", Wanted(not model.time_column, self._decoder.headers)
        )
        self._ends, self._buffer = EndWatch(self._consumer), MessageBuffer(_BATCH_BYTES)
        # What was gathered under other settings is of no use.
        purpose = repr(
            (self._topic, model.columns, model.where, model.timezone, model.start, reference.model_dump())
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
        everything, topic_id = (
            partitions_of(self._consumer, self._topic),
            self._consumer.topic_id(self._topic),
        )
        if saved and (own := _OWN.validate_json(saved["own"].tobytes())).purpose == self._own.purpose:
            self._own = own if own.topic_id == topic_id else replace(own, partitions={})
            if "times_ms" in saved:
                self.period.add(unpack_events(saved))
        self._own.topic_id, first = topic_id, self._consumer.first_offsets(everything)
        starts = first if since_ms is None else self._consumer.offsets_at(everything, since_ms)
        for partition in everything:
            at = self._own.partitions.setdefault(partition.partition, Partition()).next_offset
            starts[partition] = starts[partition] if at is None else max(at, first[partition])
        self._ends.restart(everything, self._clock())
        self._consumer.seek(starts)

    def state(self) -> State:
        """As of the end of the last step."""
        events = self.period.gathered()
        return {
            "own": as_bytes(_OWN.dump_json(self._own).decode()),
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
        for (_, number), reading in readings.items():
            self._own.partitions[number].move_to(reading)
        self.is_caught_up = all(reading.caught_up_at_ms for reading in readings.values())
        if not span or not self.is_caught_up:
            return False
        horizon = Horizon(now_ms, grace_ms)
        if not is_final:
            partitions = [*self._own.partitions.values()]
            reached_ms = watermark.advance(None, partitions, span.end_ms, grace_ms, now_ms)
            horizon = Horizon(reached_ms, grace_ms, partitions, now_ms)
        return horizon.is_complete(span, self._own.filling)

    def close(self) -> None:
        """Closes its consumer."""
        self._consumer.close()

    def _read(self) -> bool:
        """Returns whether the batch was full, so that more is waiting."""
        buffer, started_ms = self._buffer, self._clock()  # kept until it is taken, as decoding can fail
        while buffer.bytes < _BATCH_BYTES and self._clock() - started_ms < _TURN_MS:
            if not (messages := self._consumer.poll(_POLL_S).get(self._topic)):
                break
            buffer.add(messages)
        if self._consumer.needs_seek:  # retention overtook it
            positions = self._consumer.positions()
            first = self._consumer.first_offsets(positions)
            self._consumer.seek({partition: max(at, first[partition]) for partition, at in positions.items()})
        if buffer.records:
            self._take(buffer.messages(), self._clock())
            self._buffer = MessageBuffer(_BATCH_BYTES)
        return buffer.bytes >= _BATCH_BYTES

    def _take(self, messages: Messages, now_ms: int) -> None:
        raw = self._decoder.decode(messages)
        events, dropped, *_ = self._intake.admit(raw, now_ms, messages.record_times_ms)
        for reason in (dropped.keys() & REFUSALS) - self._own.tally.refused.keys():
            message = "%s: refusing events for the reference as %s: %s"
            log.warning(message, self._topic, reason, REFUSALS[reason])
        self._own.tally.count_dropped(dropped)
        numbers = messages.partitions[raw.records[events.rows]]
        arrival = arrival_of(events.times_ms, numbers, self._own.partitions, self._model.grace_ms)
        note_arrival(self._own.partitions, arrival, now_ms)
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
