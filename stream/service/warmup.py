"""Reading a period of a topic, to be a model's reference.

It has a consumer of its own, outside the group, and keeps its sample in memory only: after a restart it
reads the period again. The model itself reads nothing until its plan is fitted, and then starts afresh.
"""

import logging
from contextlib import closing

from stream.clock import Clock
from stream.config.model import ModelConfig
from stream.config.parts import Reference
from stream.config.root import Config
from stream.errors import ConfigError
from stream.events.batch import REFUSALS
from stream.events.messages import MessageBuffer, Messages
from stream.moments import moment
from stream.pipeline.intake import Intake
from stream.pipeline.training import Trained
from stream.plan.period import Period
from stream.service.ends import EndWatch
from stream.sources.formats import Formats
from stream.sources.kafka import broker_for
from stream.sources.kafka.interface import Broker, Wanted, partitions_of
from stream.sources.reference import fit_period
from stream.windows import watermark
from stream.windows.life import Filling, Horizon
from stream.windows.watermark import Partition, arrival_of, note_arrival

log = logging.getLogger(__name__)
_BATCH_BYTES = 8 * 2**20
_POLL_S = 0.05
_TURN_MS = 1000


class Warmup:
    """Gathers one model's reference a step at a time, so that the other models go on meanwhile."""

    def __init__(
        self,
        model: ModelConfig,
        reference: Reference,
        broker: Broker,
        formats: Formats,
        clock: Clock,
        since_ms: int | None = None,
    ) -> None:
        """It reads the records from the record time `since_ms` on; by default, all that the topic holds."""
        self._model, self._clock, self._topic = model, clock, model.topic or ""
        self._period, self._intake = Period(model, reference), Intake(model)
        self._decoder = formats.decoder(model.format, model.columns)
        wanted = Wanted(not model.time_column, self._decoder.headers)
        self._consumer = broker.consumer("driftgauge-reference", wanted)
        everything = partitions_of(self._consumer, self._topic)
        self._ends = EndWatch(self._consumer)
        self._ends.restart(everything, clock())
        first = self._consumer.first_offsets(everything)
        self._consumer.seek(first if since_ms is None else self._consumer.offsets_at(everything, since_ms))
        self._partitions = {number: Partition() for _, number in everything}
        self._buffer = MessageBuffer(_BATCH_BYTES)
        self._refused: set[str] = set()
        self._events, self._filling = 0, Filling(0, clock(), out_of_order=False)
        self.is_caught_up = False

    def step(self, is_final: bool = False) -> Trained | None:
        """Reads for a second at most. Returns the plan once the period is complete, as a window would be.

        With `is_final` nothing more is expected, and only the wall clock must have passed the period.
        """
        started_ms = self._clock()
        while self._read() and self._clock() - started_ms < _TURN_MS:
            pass
        now_ms, grace_ms, span = self._clock(), self._model.grace_ms, self._period.span
        readings = self._ends.readings(now_ms)
        for (_, number), reading in readings.items():
            self._partitions[number].move_to(reading)
        self.is_caught_up = all(reading.caught_up_at_ms for reading in readings.values())
        if not span or not self.is_caught_up:
            return None
        horizon = Horizon(now_ms, grace_ms)
        if not is_final:
            partitions = [*self._partitions.values()]
            reached_ms = watermark.advance(None, partitions, span.end_ms, grace_ms, now_ms)
            horizon = Horizon(reached_ms, grace_ms, partitions, now_ms)
        is_complete = horizon.is_complete(span, self._filling)
        return fit_period(self._model, self._period, now_ms) if is_complete else None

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
        for reason in (dropped.keys() & REFUSALS) - self._refused:
            self._refused.add(reason)
            message = "%s: refusing events for the reference as %s: %s"
            log.warning(message, self._topic, reason, REFUSALS[reason])
        numbers = messages.partitions[raw.records[events.rows]]
        arrival = arrival_of(events.times_ms, numbers, self._partitions, self._model.grace_ms)
        note_arrival(self._partitions, arrival, now_ms)
        if len(events) and (added := self._period.add(events)) and (span := self._period.span):
            self._events += added
            self._filling = self._filling.after(self._events, arrival.is_out_of_order(span), now_ms)


def fit_past_period(config: Config, model: ModelConfig, from_ms: int, to_ms: int, clock: Clock) -> Trained:
    """Fits a plan to that period of the topic. Raises ConfigError if the period is not over."""
    period = Reference.model_validate({"from": moment(from_ms), "to": moment(to_ms)})
    with closing(Warmup(model, period, broker_for(config), Formats(config), clock)) as warmup:
        while not (trained := warmup.step(is_final=True)):
            if warmup.is_caught_up:
                raise ConfigError("reference: that period is not over yet. Give an earlier --to.")
    return trained
