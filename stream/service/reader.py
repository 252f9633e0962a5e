"""From a topic's decoded messages to what they add to one model. Only halves of calls are stored here."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from detectors.arrays import Ints, Mask
from stream.config.model import ModelConfig
from stream.config.parts import Feed
from stream.config.values import WindowSize
from stream.events.batch import REFUSALS, Events, RawBatch, cast_events
from stream.events.decoded import Decoded
from stream.events.payloads.pairing import Waiting, paired
from stream.pipeline.adding import Addition
from stream.pipeline.intake import Admitted, Intake, Skipped
from stream.plan.tumbling import Tumbling
from stream.store.transaction import PlanSpan, SqlTransaction
from stream.windows.summary import WindowSummary
from stream.windows.watermark import Arrival, Partition, arrival_of

log = logging.getLogger(__name__)

_LOG_EVERY_MS = 60_000


class Batch(NamedTuple):
    """What some messages add to one model."""

    admitted: Admitted
    arrival: Arrival
    additions: list[Addition]
    repeats: int
    """How many of those admitted were counted before, and are being reprocessed."""


class TopicReader:
    """For one topic: the model's decisions or, with `of_labels`, the labels that come later."""

    def __init__(self, name: str, config: ModelConfig, transaction: SqlTransaction, feed: Feed) -> None:
        plans, of_labels, again = transaction.plans(), feed.of_labels, transaction.standing.reprocessing
        self._counted_to = again.counted_to.get(feed.topic, {}) if again else {}
        self._again_from_ms = again.from_ms if again else 0
        if again and of_labels:  # a label with a date and no time looks older than its decision
            self._again_from_ms = Tumbling(WindowSize.parse("1d"), config.timezone).at(again.from_ms).start_ms
        self._name, self._grace_ms, self._of_labels = name, config.grace_ms, of_labels
        self._plans = [] if of_labels else plans
        newest, *_ = plans
        self.plan_id, self.plan = newest.id, newest.alert_set.plan
        self.intake = Intake(
            self.plan.config,
            of_labels,
            self.plan.labelling,
            segments={} if of_labels else config.segment_values,
        )
        # An older plan may read other fields, which its late events need.
        older = (column for span in self._plans for column in span.alert_set.plan.config.columns)
        self.columns = list(dict.fromkeys([*self.intake.columns, *older]))
        self._logged_at_ms: dict[str, int] = {}

    def take(
        self,
        decoded: Decoded,
        partitions: Mapping[int, Partition],
        waiting: Waiting,
        now_ms: int,
    ) -> Batch:
        """Of the messages that lie at or past the partitions' offsets."""
        # Models on one topic share a consumer, which starts at the offset of the one furthest behind.
        offsets = {number: own.next_offset or 0 for number, own in partitions.items()}
        is_unread = decoded.raw.once(("unread", *offsets.items()), lambda: _unread(decoded, offsets))
        raw = paired(decoded.raw, self.columns, waiting, now_ms, is_unread)
        admitted, repeats = self.intake.admit(raw, now_ms, decoded.record_times_ms, is_unread), 0
        if self._counted_to:
            admitted, repeats = _without_repeats(
                admitted, raw, _lie_before(decoded, self._counted_to), self._again_from_ms
            )
        self._log_refusals(decoded, admitted.dropped, now_ms)
        events = admitted.events
        numbers = decoded.partitions[raw.records[events.rows]]
        arrival = arrival_of(events.times_ms, numbers, partitions, self._grace_ms)
        additions = [*self._additions(raw, events, arrival), *self._skipped(admitted.skipped)]
        return Batch(admitted, arrival, additions, repeats)

    def _skipped(self, skipped: Skipped) -> Iterator[Addition]:
        for span in self._plans:
            is_own = skipped.seconds_ms >= span.starts_ms
            for summary in span.alert_set.summariser.of_skipped(*skipped.among(is_own)):
                yield Addition(_within(summary, span), span.id)
            skipped = skipped.among(~is_own)

    def _additions(self, raw: RawBatch, events: Events, arrival: Arrival) -> Iterator[Addition]:
        for span in self._plans:
            older = events.times_ms < span.starts_ms
            own, events, config = events[~older], events[older], span.alert_set.plan.config
            if len(own) and span.id != self.plan_id:
                is_own = np.isin(np.arange(len(raw.records)), own.rows)
                own = replace(
                    cast_events(raw, config.columns, config.timezone)[is_own], times_ms=own.times_ms
                )
            for summary in span.alert_set.summariser.by_window(own):
                yield Addition(_within(summary, span), span.id, arrival.is_out_of_order(summary.window))
            if not len(events):
                return

    def _log_refusals(self, decoded: Decoded, dropped: Mapping[str, Ints], now_ms: int) -> None:
        for reason in dropped.keys() & REFUSALS:
            if len(dropped[reason]) and now_ms >= self._logged_at_ms.get(reason, 0) + _LOG_EVERY_MS:
                self._logged_at_ms[reason], first = now_ms, dropped[reason][0]
                log.warning(
                    "%s: refused %d %s as %s, the first at partition %d offset %d: %s",
                    *(self._name, len(dropped[reason]), "labels" if self._of_labels else "events", reason),
                    *(decoded.partitions[first], decoded.offsets[first], REFUSALS[reason]),
                )


def _within(summary: WindowSummary, span: PlanSpan) -> WindowSummary:
    return summary._replace(
        window=summary.window._replace(start_ms=max(summary.window.start_ms, span.starts_ms))
    )


def _unread(decoded: Decoded, offsets: Mapping[int, int]) -> Mask | None:
    """None if all are."""
    was_read = _lie_before(decoded, offsets)
    return ~was_read if was_read.any() else None


def _lie_before(decoded: Decoded, offsets: Mapping[int, int]) -> Mask:
    by_partition = np.array([offsets.get(number, 0) for number in range(decoded.partitions.max() + 1)])
    return np.asarray(decoded.offsets < by_partition[decoded.partitions])


def _without_repeats(
    admitted: Admitted, raw: RawBatch, was_counted: Mask, from_ms: int
) -> tuple[Admitted, int]:
    """Of the records that were counted before, only events from that time on, and how many those are."""
    is_repeat = was_counted[raw.records[admitted.events.rows]]
    keep = ~is_repeat | (admitted.events.times_ms >= from_ms)
    dropped = {reason: records[~was_counted[records]] for reason, records in admitted.dropped.items()}
    events, labels = admitted.events[keep], admitted.labels
    if labels and is_repeat.any():
        kept_ids = () if events.ids is None else events.ids
        labels = labels[(labels.times_ms >= from_ms) | np.isin(labels.ids, kept_ids)]
    unsegmented = Counter[str]() if is_repeat.any() else admitted.unsegmented
    skipped = admitted.skipped.among((admitted.skipped.seconds_ms >= from_ms) | ~was_counted.any())
    rest = Admitted(events, dropped, labels, admitted.cast, unsegmented, skipped)
    return rest, int(np.sum(is_repeat & keep))
