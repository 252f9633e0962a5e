"""One model's progress, kept in the store.

Each record counts once: what a batch adds to windows is written in one transaction with its offsets,
and only if the stored offsets and plan are still those that the batch started from.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from stream.config.model import ModelConfig
from stream.config.values import moment_ms
from stream.events.batch import RawBatch
from stream.events.messages import Messages
from stream.pipeline.adding import add_rest, add_summaries
from stream.pipeline.joining import join_labels
from stream.pipeline.judging import judge_complete_windows
from stream.service.reader import TopicReader
from stream.sources.formats import Formats
from stream.store.database import Store
from stream.store.transaction import SqlTransaction
from stream.windows import watermark
from stream.windows.life import Horizon, WindowLife
from stream.windows.watermark import IN_ORDER, Partition, Reading, note_arrival

log = logging.getLogger(__name__)


class OvertakenError(Exception):
    """Another process has moved the offsets or changed the plan, so the batch in hand is void."""


def start_ms_of(config: ModelConfig, transaction: SqlTransaction) -> int | None:
    """The record time at which a partition with no stored offset starts; None for its beginning."""
    if config.start in ("earliest", "latest"):
        return transaction.added_at_ms if config.start == "latest" else None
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
        with store.read(name) as transaction:
            self.start_ms = start_ms_of(config, transaction)
            self.reader = TopicReader(name, config, transaction.plans(), formats, of_labels)

    def expect_partitions(self, numbers: Iterable[int], topic_id: str | None) -> None:
        """Gives new partitions their rows. A topic that was made anew loses its stored offsets."""
        with self._store.write(self.name) as transaction:
            stored = transaction.partitions(self.topic).values()
            if topic_id and any(partition.topic_id not in (None, topic_id) for partition in stored):
                transaction.tally.lost += len(stored)  # at least: what the old one still held cannot be known
                transaction.forget_partitions(self.topic)
                log.error("%s: the topic %s was made anew. Reading it from its start", self.name, self.topic)
            transaction.add_partitions(self.topic, numbers, topic_id)

    def resume(self, logs: Mapping[int, range], starts: Mapping[int, int]) -> dict[int, int]:
        """Takes over the partitions, given the offsets that each holds. Returns where to read from."""
        offsets = {}
        with self._store.write(self.name) as transaction:
            if transaction.plan_id != self.reader.plan_id:
                plans = transaction.plans()
                self.reader = TopicReader(self.name, self.config, plans, self._formats, self.of_labels)
            stored = transaction.partitions(self.topic)
            if not stored.keys() >= logs.keys():
                raise OvertakenError
            self._owned = {number: stored[number] for number in logs}
            for number, partition in self._owned.items():
                at = partition.next_offset
                offsets[number] = (
                    starts[number] if at is None else self._resume_at(transaction, number, at, logs[number])
                )
                partition.next_offset, partition.end_offset = offsets[number], logs[number].stop
                partition.caught_up_at_ms = None
            transaction.save_partitions(self.topic, self._owned)
        return offsets

    def _resume_at(self, transaction: SqlTransaction, number: int, stored: int, held: range) -> int:
        if held.start <= stored <= held.stop:
            return stored
        if stored > held.stop and (number, stored) not in self._past_the_end:
            # The last owner may have written since the end was fetched, so it is fetched again.
            self._past_the_end.add((number, stored))
            raise OvertakenError
        nearest = min(max(stored, held.start), held.stop)
        transaction.tally.lost += abs(nearest - stored)
        cause = "expired unread" if stored < held.start else "were cut from the log"
        message = "%s: in partition %d the records at offset %d %s. Reading on from %d"
        log.error(message, self.name, number, stored, cause, nearest)
        return nearest

    def advance(
        self, decoded: tuple[Messages, RawBatch] | None, readings: Mapping[int, Reading], now_ms: int
    ) -> None:
        """Counts the batch, if there is one, and judges the windows that are complete."""
        batch = self.reader.take(*decoded, self._owned, now_ms) if decoded else None
        with self._writing() as transaction:
            # 1. Check that nobody else has counted these records.
            stored = transaction.partitions(self.topic)
            if transaction.plan_id != self.reader.plan_id or any(
                number not in stored or stored[number].next_offset != mine.next_offset
                for number, mine in self._owned.items()
            ):
                raise OvertakenError
            # 2. Add them.
            if batch:
                add_summaries(transaction, batch.additions, now_ms)
                add_rest(transaction, batch.admitted)
            # 3. Move the offsets.
            has_woken = any(
                stored[number].is_idle(now_ms, self.config.grace_ms)
                and stored[number].next_offset == reading.position < reading.end_offset
                for number, reading in readings.items()
            )
            for number, reading in readings.items():
                stored[number].move_to(reading)
            note_arrival(stored, batch.arrival if batch else IN_ORDER, now_ms)
            owned = {number: stored[number] for number in self._owned}
            transaction.save_partitions(self.topic, owned)
            # 4. Close windows, unless a partition that is marked idle turns out to have unread records.
            if not self.of_labels:
                transaction.read_at_ms = now_ms if owned else transaction.read_at_ms
                if not has_woken:
                    self._close_windows(transaction, [*stored.values()], now_ms)
        self._owned = owned

    def _close_windows(self, transaction: SqlTransaction, partitions: list[Partition], now_ms: int) -> None:
        grace_ms, last_end_ms = self.config.grace_ms, transaction.windows.last_end_ms()
        reached_ms = watermark.advance(transaction.watermark_ms, partitions, last_end_ms, grace_ms, now_ms)
        transaction.watermark_ms = reached_ms
        oldest = _judge(transaction, Horizon(reached_ms, grace_ms, partitions, now_ms))
        # Just after some were judged, the next may be waiting for nothing but its turn.
        self.closes_at_ms = None
        if oldest:
            reached_at_ms = watermark.reached_at_ms(partitions, oldest.window.end_ms + grace_ms)
            self.closes_at_ms = max(reached_at_ms, transaction.judged_at_ms)

    def prune(self) -> None:
        """Retention counts back from the watermark, never from the wall clock, so old data is kept whole."""
        with self._store.write(self.name) as transaction:
            if transaction.watermark_ms is not None:
                keep_from_ms = transaction.watermark_ms - self.config.retention_ms
                ends_ms = transaction.windows.delete_before(keep_from_ms), transaction.deleted_to_ms
                transaction.deleted_to_ms = max(filter(None, ends_ms), default=None)

    def join(self, now_ms: int, is_final: bool = False) -> bool:
        """Returns whether it moved any window on, so that more may be waiting."""
        with self._writing() as transaction:
            partitions = list(transaction.partitions(self.topic).values())
            return join_labels(transaction, self.config, partitions, now_ms, is_final) > 0

    def finish(self, now_ms: int) -> None:
        """For when all has been read: judges every window that ended more than the grace ago."""
        horizon, has_more = Horizon(now_ms, self.config.grace_ms, now_ms=now_ms), True
        while has_more and self.of_labels:
            has_more = self.join(now_ms, is_final=True)
        while has_more:
            with self._writing() as transaction:
                oldest = _judge(transaction, horizon)
            has_more = oldest is not None and horizon.has_passed(oldest.window)

    def unread(self, ends: Mapping[int, int]) -> int:
        """How many offsets lie before these ends, whichever replica is to read them."""
        with self._store.read(self.name) as transaction:
            stored = transaction.partitions(self.topic)
        offsets = {number: partition.next_offset for number, partition in stored.items()}
        return sum(max(0, end - (offsets.get(number) or 0)) for number, end in ends.items())

    @contextmanager
    def _writing(self) -> Iterator[SqlTransaction]:
        """Logs what happened to incidents, once it is committed."""
        with self._store.write(self.name) as transaction:
            yield transaction
        for incident in transaction.cleared:
            log.info("%s: incident %s cleared", self.name, incident.id)
        for incident in transaction.raised:
            if incident.cleared_ms is None:
                log.warning("%s: incident %s, %s: %s", self.name, incident.id, incident.kind, incident.what)


def _judge(transaction: SqlTransaction, horizon: Horizon) -> WindowLife | None:
    judged, oldest = judge_complete_windows(transaction, horizon)
    if judged:
        transaction.judged_at_ms = horizon.now_ms
    return oldest
