"""One model's progress, kept in the store.

Each record counts once: what a batch adds to windows is written in one transaction with its offsets,
and only if the stored offsets and plan are still those that the batch started from.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from stream.config.model import ModelConfig
from stream.config.values import moment_ms
from stream.engine.intake import Batch, Intake
from stream.engine.join import Join
from stream.engine.judging import judge_due_windows
from stream.events.batch import RawBatch
from stream.events.messages import Messages
from stream.events.times import EARLIEST_MS
from stream.sources.formats import Formats
from stream.store.database import Store
from stream.store.ledger import Ledger
from stream.windows import watermark
from stream.windows.layout import EVENTS
from stream.windows.watermark import Partition

log = logging.getLogger(__name__)
_WINDOWS_PER_STATEMENT = 500


class Reading(NamedTuple):
    """How far the consumer has come in a partition."""

    position: int
    end_offset: int
    caught_up_at_ms: int | None


class OvertakenError(Exception):
    """Another process has moved the offsets or changed the plan, so the batch in hand is void."""


def start_ms_of(config: ModelConfig, ledger: Ledger) -> int | None:
    """The record time at which a partition with no stored offset starts; None for its beginning."""
    if config.start in ("earliest", "latest"):
        return ledger.added_at_ms if config.start == "latest" else None
    return moment_ms(config.start, config.timezone)


class Tracker:
    """For one of a model's topics: its decisions or, with `of_labels`, the labels that come later."""

    def __init__(
        self, name: str, config: ModelConfig, store: Store, formats: Formats, topic: str, of_labels: bool
    ) -> None:
        self.name, self.config, self.topic, self.of_labels = name, config, topic, of_labels
        self._store, self._formats = store, formats
        self._owned: dict[int, Partition] = {}
        self._past_the_end: set[tuple[int, int]] = set()
        self.closes_at_ms: int | None = None
        """The soonest that its oldest open window can close, as of the last write."""
        with store.read(name) as ledger:
            self.start_ms = start_ms_of(config, ledger)
            self.intake = Intake(name, config, ledger.plans(), formats, of_labels)

    def expect_partitions(self, numbers: Iterable[int], topic_id: str | None) -> None:
        with self._store.write(self.name) as ledger:
            stored = ledger.partitions(self.topic).values()
            if topic_id and any(each.topic_id not in (None, topic_id) for each in stored):
                ledger.tally.lost += len(stored)  # at least: what the old one still held cannot be known
                ledger.forget_partitions(self.topic)
                log.error("%s: the topic %s was made anew. Reading it from its start", self.name, self.topic)
            ledger.add_partitions(self.topic, numbers, topic_id)

    def resume(self, logs: Mapping[int, range], starts: Mapping[int, int]) -> dict[int, int]:
        """Takes over the partitions, given the offsets that each holds. Returns where to read from."""
        offsets = {}
        with self._store.write(self.name) as ledger:
            if ledger.plan_id != self.intake.plan_id:
                self.intake = Intake(self.name, self.config, ledger.plans(), self._formats, self.of_labels)
            stored = ledger.partitions(self.topic)
            if not stored.keys() >= logs.keys():
                raise OvertakenError
            self._owned = {number: stored[number] for number in logs}
            for number, partition in self._owned.items():
                at = partition.next_offset
                offsets[number] = (
                    starts[number] if at is None else self._resume_at(ledger, number, at, logs[number])
                )
                partition.next_offset, partition.end_offset = offsets[number], logs[number].stop
                partition.caught_up_at_ms = None
            ledger.save_partitions(self.topic, self._owned)
        return offsets

    def _resume_at(self, ledger: Ledger, number: int, stored: int, held: range) -> int:
        if held.start <= stored <= held.stop:
            return stored
        if stored > held.stop and (number, stored) not in self._past_the_end:
            # The last owner may have written since the end was fetched, so it is fetched again.
            self._past_the_end.add((number, stored))
            raise OvertakenError
        nearest = min(max(stored, held.start), held.stop)
        ledger.tally.lost += abs(nearest - stored)
        cause = "expired unread" if stored < held.start else "were cut from the log"
        log.error(
            "%s: in partition %d the records at offset %d %s. Reading on from %d",
            self.name,
            number,
            stored,
            cause,
            nearest,
        )
        return nearest

    def advance(
        self, decoded: tuple[Messages, RawBatch] | None, readings: Mapping[int, Reading], now_ms: int
    ) -> None:
        batch = self._take(*decoded, now_ms) if decoded else Batch()
        with self._store.write(self.name) as ledger:
            # 1. Check that nobody else has counted these records.
            stored = ledger.partitions(self.topic)
            if ledger.plan_id != self.intake.plan_id or any(
                number not in stored or stored[number].next_offset != mine.next_offset
                for number, mine in self._owned.items()
            ):
                raise OvertakenError
            # 2. Add them.
            _add(ledger, batch, now_ms)
            # 3. Move the offsets.
            has_woken = any(
                stored[number].is_idle(now_ms, self.config.grace_ms)
                and stored[number].next_offset == reading.position < reading.end_offset
                for number, reading in readings.items()
            )
            for number, reading in readings.items():
                _move(stored[number], reading, batch.newest_ms.get(number), now_ms)
            owned = {number: stored[number] for number in self._owned}
            ledger.save_partitions(self.topic, owned)
            # 4. Close windows, unless a partition that is marked idle turns out to have unread records.
            if not self.of_labels:
                ledger.read_at_ms = now_ms if owned else ledger.read_at_ms
                if not has_woken:
                    self._close_windows(ledger, [*stored.values()], now_ms)
        self._owned = owned

    def _close_windows(self, ledger: Ledger, partitions: list[Partition], now_ms: int) -> None:
        grace_ms, last_end_ms = self.config.grace_ms, ledger.windows.last_end_ms()
        ledger.watermark_ms = watermark.advance(
            ledger.watermark_ms, partitions, last_end_ms, grace_ms, now_ms
        )
        oldest = judge_due_windows(self.config, ledger, partitions, now_ms)
        # Just after some were judged, the next may be waiting for nothing but its turn.
        self.closes_at_ms = oldest and max(
            watermark.reached_at_ms(partitions, oldest.end_ms + grace_ms), ledger.judged_at_ms
        )

    def prune(self) -> None:
        """Retention counts back from the watermark, never from the wall clock, so old data is kept whole."""
        with self._store.write(self.name) as ledger:
            if ledger.watermark_ms is not None:
                end_ms = ledger.windows.delete_before(ledger.watermark_ms - self.config.retention_ms)
                ledger.deleted_to_ms = max(filter(None, (end_ms, ledger.deleted_to_ms)), default=None)

    def join_labels(self, now_ms: int) -> bool:
        """Returns whether it moved any window on, so that more may be waiting."""
        with self._store.write(self.name) as ledger:
            return Join(self.config, ledger, now_ms).run() > 0

    def finish(self, now_ms: int) -> None:
        """For when all has been read: judges every window that ended more than the grace ago."""
        moved = True
        while moved:
            with self._store.write(self.name) as ledger:
                if self.of_labels:
                    moved = Join(self.config, ledger, now_ms, is_final=True).run() > 0
                else:
                    oldest = judge_due_windows(self.config, ledger, None, now_ms)
                    moved = oldest is not None and now_ms >= oldest.end_ms + self.config.grace_ms

    def unread(self, ends: Mapping[int, int]) -> int:
        """How many offsets lie before these ends, whichever replica is to read them."""
        with self._store.read(self.name) as ledger:
            stored = ledger.partitions(self.topic)
        return sum(
            max(0, end - (stored.get(number, Partition()).next_offset or 0)) for number, end in ends.items()
        )

    def _take(self, messages: Messages, raw: RawBatch, now_ms: int) -> Batch:
        # Models on one topic share a consumer, which starts at the offset of the one furthest behind.
        starts = np.zeros(messages.partitions.max() + 1, np.int64)
        for number, partition in self._owned.items():
            starts[number : number + 1] = partition.next_offset
        is_new = messages.offsets >= starts[messages.partitions]
        newest_ms = {number: partition.newest_ms for number, partition in self._owned.items()}
        return self.intake.take(messages, raw, is_new, newest_ms, now_ms)


def _add(ledger: Ledger, batch: Batch, now_ms: int) -> None:
    for start in range(0, len(batch.additions), _WINDOWS_PER_STATEMENT):
        given = batch.additions[start : start + _WINDOWS_PER_STATEMENT]
        kept = [each for each in given if each.part.window.end_ms > (ledger.deleted_to_ms or EARLIEST_MS)]
        taken = ledger.windows.with_room(kept)
        events = [int(sum(each.part.summary[EVENTS] for each in some)) for some in (given, kept, taken)]
        ledger.tally.refused += Counter(
            deleted_window=events[0] - events[1], too_many_windows=events[1] - events[2]
        )
        ledger.tally.events += events[2]
        late, awaiting = ledger.windows.add(taken, now_ms)
        ledger.tally.late += late
        for window, _, cohort in awaiting:
            if cohort:
                ledger.pending.add_decisions(window.start_ms, cohort)
    if batch.labels:
        ledger.pending.add_labels(batch.labels)
        ledger.tally.labels += int(np.isfinite(batch.labels.values).sum())
    ledger.tally.count_dropped(batch.dropped)


def _move(partition: Partition, reading: Reading, newest_ms: int | None, now_ms: int) -> None:
    partition.next_offset = max(partition.next_offset or 0, reading.position)
    partition.end_offset, partition.caught_up_at_ms = reading.end_offset, reading.caught_up_at_ms
    if newest_ms is not None:
        partition.newest_ms, partition.event_at_ms = newest_ms, now_ms
