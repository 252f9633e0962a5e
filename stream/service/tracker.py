"""One model's progress, kept in the store.

Each record counts once: what a batch adds to windows is written in one transaction with its offsets,
and only if the stored offsets and plan are still those that the batch started from.
"""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from stream.clock import Clock
from stream.config.model import ModelConfig
from stream.config.parts import Feed
from stream.config.values import DAY_MS, moment_ms
from stream.errors import DriftgaugeError
from stream.events.batch import REFUSALS
from stream.events.decoded import Decoded
from stream.events.payloads.pairing import PARTNER_WAIT_MS, give_up
from stream.moments import END_OF_TIME_MS
from stream.pipeline.adding import add_rest, add_summaries
from stream.pipeline.joining import close_unwanted, join_labels
from stream.pipeline.judging import forget_before, judge_again, judge_complete_windows
from stream.service.reader import TopicReader
from stream.store.database import Store
from stream.store.transaction import SqlTransaction
from stream.windows import watermark
from stream.windows.life import OPEN_TO_LABELS, Horizon, WindowLife
from stream.windows.watermark import IN_ORDER, Partition, Reading, note_arrival, note_records

log = logging.getLogger(__name__)


_LEAST_REST_MS = 1000
_REST_PER_WORK = 10
_CROWDED_CALLS = 200_000  # several batches


class OvertakenError(Exception):
    """Another process has moved the offsets or changed the plan, so the batch in hand is void."""


class RemovedError(DriftgaugeError):
    """The model is no longer in the store, and must not come back by itself."""

    def __init__(self) -> None:
        super().__init__("it was renamed or deleted in the store. Reload the config.")


def start_ms_of(config: ModelConfig, transaction: SqlTransaction) -> int | None:
    """The record time at which a partition with no stored offset starts; None for its beginning."""
    if config.start in ("earliest", "latest"):
        return transaction.added_at_ms if config.start == "latest" else None
    return moment_ms(config.start, config.timezone)


class Tracker:
    """For one of a model's topics: its decisions or, with `of_labels`, the labels that come later."""

    def __init__(self, name: str, config: ModelConfig, store: Store, feed: Feed) -> None:
        self.name, self.config, self.feed = name, config, feed
        self.topic, self.of_labels = feed.topic, feed.of_labels
        self._store = store
        self._owned: dict[int, Partition] = {}
        self._past_the_end: set[tuple[int, int]] = set()
        self.write_at_ms: int | None = None
        """When its oldest open window next needs a write, as of the last one."""
        self.work_at_ms: int | None = None
        """When it next has labels to join or windows to judge again."""
        self.ahead: set[int] = set()
        """Its partitions that should pause, since what they give would only wait for the others."""
        self._rested_at_ms = 0
        with store.read(name) as transaction:
            self.start_ms = start_ms_of(config, transaction)
            self.reader = TopicReader(name, config, transaction, feed)

    def expect_partitions(self, numbers: Iterable[int], topic_id: str | None, now_ms: int) -> None:
        """Gives new partitions their rows. A topic that was made anew loses its stored offsets."""
        with self._writing(now_ms) as transaction:
            stored = transaction.partitions(self.topic).values()
            if topic_id and any(partition.topic_id not in (None, topic_id) for partition in stored):
                transaction.tally.lost += len(stored)  # at least: what the old one still held cannot be known
                transaction.forget_partitions(self.topic)
                log.error("%s: the topic %s was made anew. Reading it from its start", self.name, self.topic)
            transaction.add_partitions(self.topic, numbers, topic_id)

    def resume(self, logs: Mapping[int, range], starts: Mapping[int, int], now_ms: int) -> dict[int, int]:
        """Takes over the partitions, given the offsets that each holds. Returns where to read from."""
        offsets = {}
        with self._writing(now_ms) as transaction:
            stored = transaction.partitions(self.topic)
            if transaction.plan_id != self.reader.plan_id or not stored.keys() >= logs.keys():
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

    def advance(self, decoded: Decoded | None, readings: Mapping[int, Reading], now_ms: int) -> None:
        """Counts the batch, if there is one, and judges the windows that are complete."""
        with self._writing(now_ms) as transaction:
            # 1. Check that nobody else has counted these records.
            stored = transaction.partitions(self.topic)
            if transaction.plan_id != self.reader.plan_id or any(
                number not in stored or stored[number].next_offset != mine.next_offset
                for number, mine in self._owned.items()
            ):
                raise OvertakenError
            # 2. Add them.
            batch = self.reader.take(decoded, self._owned, transaction.waiting, now_ms) if decoded else None
            if batch:
                add_summaries(transaction, batch.additions, now_ms)
                add_rest(transaction, batch.admitted)
                transaction.tally.events -= 0 if self.of_labels else batch.repeats
                transaction.tally.labels -= batch.repeats if self.of_labels else 0
            # 3. Move the offsets.
            has_woken = any(
                stored[number].is_idle(now_ms, self.config.grace_ms)
                and stored[number].next_offset == reading.position < reading.end_offset
                for number, reading in readings.items()
            )
            for number, reading in readings.items():
                stored[number].move_to(reading)
            note_arrival(stored, batch.arrival if batch else IN_ORDER, now_ms)
            if decoded and self.feed.shape.payload:
                note_records(stored, decoded.partitions, decoded.record_times_ms)
            owned = {number: stored[number] for number in self._owned}
            transaction.save_partitions(self.topic, owned)
            # 4. Close windows, unless a partition that is marked idle turns out to have unread records.
            if not self.of_labels:
                transaction.read_at_ms = now_ms if owned else transaction.read_at_ms
                others = transaction.all_partitions(
                    topic for topic in self.config.topics if topic != self.topic
                )
                partitions = [*stored.values(), *others]
                if self.feed.shape.payload:
                    self._tend_halves(transaction, owned, partitions)
                # The model's other topics have had their turn before its last.
                if not has_woken and self.topic == self.config.topics[-1]:
                    self._close_windows(transaction, partitions, now_ms)
        self._owned = owned
        due_ms = [now_ms] if self.of_labels else [fold.work_at_ms for fold in transaction.folds.values()]
        self.work_at_ms = min(
            (max(at_ms, self._rested_at_ms) for at_ms in due_ms if at_ms is not None), default=None
        )

    def _tend_halves(
        self, transaction: SqlTransaction, owned: Mapping[int, Partition], partitions: list[Partition]
    ) -> None:
        wait_ms = max(PARTNER_WAIT_MS, self.config.grace_ms)
        if unpaired := give_up(transaction.waiting, watermark.caught_up_at_ms(partitions) - wait_ms):
            transaction.tally.refused["unpaired"] += unpaired
            log.warning("%s: refused %d messages as unpaired: %s", self.name, unpaired, REFUSALS["unpaired"])
        is_crowded = sum(chunk.calls for chunk in transaction.waiting.chunks()) > _CROWDED_CALLS
        self.ahead = watermark.ahead_of_the_rest(owned, partitions) if is_crowded else set()

    def _close_windows(self, transaction: SqlTransaction, partitions: list[Partition], now_ms: int) -> None:
        grace_ms, last_end_ms = self.config.grace_ms, transaction.windows.last_end_ms()
        newest_ms, tumbling = (
            max((partition.newest_ms or 0 for partition in partitions), default=0),
            self.reader.plan.tumbling,
        )
        is_date = tumbling.size.nominal_ms >= DAY_MS and not tumbling.local_ms(newest_ms) % DAY_MS
        reached_ms = watermark.advance(
            transaction.watermark_ms, partitions, last_end_ms, grace_ms, now_ms, DAY_MS * is_date
        )
        transaction.watermark_ms = reached_ms
        oldest = _judge(transaction, horizon := Horizon(reached_ms, grace_ms, partitions, now_ms))
        # Just after some were judged, the next may be waiting for nothing but its turn.
        self.write_at_ms = None
        if oldest:
            self.write_at_ms = max(horizon.due_at_ms(oldest.window, oldest.filling), transaction.judged_at_ms)

    def tidy(self, now_ms: int) -> None:
        """Retention counts back from the watermark, never from the wall clock, so old data is kept whole."""
        with self._writing(now_ms) as transaction:
            if not self.config.labels_come_later:
                close_unwanted(transaction, now_ms)
            if not self.config.payload:  # an edit took it away, and no partner will come
                give_up(transaction.waiting, END_OF_TIME_MS)
            open_lives = [life for stage in OPEN_TO_LABELS for life in transaction.windows.oldest(stage, 1)]
            transaction.pending.index.prune(
                min((life.window.start_ms for life in open_lives), default=END_OF_TIME_MS)
            )
            if transaction.watermark_ms is not None:
                keep_from_ms = transaction.watermark_ms - self.config.retention_ms
                ends_ms = transaction.windows.delete_before(keep_from_ms), transaction.deleted_to_ms
                transaction.deleted_to_ms = max(filter(None, ends_ms), default=None)
                forget_before(transaction, transaction.deleted_to_ms)

    def work(self, clock: Clock) -> None:
        """One bounded step of joining labels or judging again. Then it rests in proportion."""
        started_ms = clock()
        has_more = self._work(started_ms, is_final=False)
        cost_ms = clock() - started_ms
        self._rested_at_ms = clock() + (
            cost_ms if has_more else max(_LEAST_REST_MS, _REST_PER_WORK * cost_ms)
        )
        self.work_at_ms = self._rested_at_ms if has_more else None

    def finish(self, now_ms: int) -> None:
        """For when all has been read: judges every window that ended more than the grace ago."""
        horizon, has_more = Horizon(now_ms, self.config.grace_ms, now_ms=now_ms), not self.of_labels
        while has_more:
            with self._writing(now_ms) as transaction:
                oldest = _judge(transaction, horizon)
            has_more = oldest is not None and horizon.has_passed(oldest.window)
        while self._work(now_ms, is_final=True):
            pass

    def _work(self, now_ms: int, is_final: bool) -> bool:
        """Returns whether more may be waiting."""
        with self._writing(now_ms) as transaction:
            if self.of_labels:
                partitions = list(transaction.partitions(self.topic).values())
                return join_labels(transaction, self.config, partitions, now_ms, is_final)
            for judge, fold in transaction.folds.items():
                if fold.work_at_ms is not None and (is_final or fold.work_at_ms <= now_ms):
                    judge_again(transaction, judge, now_ms)
                    return True
        return False

    def unread(self, ends: Mapping[int, int]) -> int:
        """How many offsets lie before these ends, whichever replica is to read them."""
        with self._store.read(self.name) as transaction:
            stored = transaction.partitions(self.topic)
        offsets = {number: partition.next_offset for number, partition in stored.items()}
        return sum(max(0, end - (offsets.get(number) or 0)) for number, end in ends.items())

    @contextmanager
    def _writing(self, now_ms: int) -> Iterator[SqlTransaction]:
        """Logs what happened to changes, once it is committed."""
        with self._store.write(self.name) as transaction:
            if transaction.plan_id is None:
                raise RemovedError
            lost = transaction.tally.lost
            yield transaction
            if transaction.tally.lost > lost:
                transaction.tally.lost_at_ms = now_ms
        for news, change in transaction.news:
            about = f"{self.name}: change {change.id} {news}"
            if news in ("cleared", "withdrawn"):
                log.info("%s", about)
            else:
                level = logging.INFO if change.severity == "info" else logging.WARNING
                log.log(level, "%s, %s, %s: %s", about, change.severity, change.cause, change.what)


def _judge(transaction: SqlTransaction, horizon: Horizon) -> WindowLife | None:
    judged, oldest = judge_complete_windows(transaction, horizon)
    if judged:
        transaction.judged_at_ms = horizon.now_ms
    return oldest
